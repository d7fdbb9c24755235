sktune_test(engine SOURCES engine_test.cpp LIBRARIES sktune_engine)
