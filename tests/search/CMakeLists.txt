sktune_test(search SOURCES search_test.cpp LIBRARIES sktune_engine)
