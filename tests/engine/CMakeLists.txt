sktune_test(engine SOURCES engine_test.cpp sharing_test.cpp LIBRARIES sktune_engine)
