sktune_test(db SOURCES database_test.cpp LIBRARIES sktune_db)
