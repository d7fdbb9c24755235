sktune_test(tuner SOURCES path_test.cpp tuner_test.cpp LIBRARIES sktune_tuner)
