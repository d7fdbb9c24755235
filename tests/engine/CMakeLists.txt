sktune_test(engine SOURCES engine_test.cpp plan_run_test.cpp sharing_test.cpp
  LIBRARIES sktune_engine)
