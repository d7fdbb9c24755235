find_package(SQLite3 3.37 REQUIRED)

add_library(sktune_db database.cpp file.cpp schema.cpp sqlite.cpp)
target_link_libraries(sktune_db PUBLIC sktune_matrix PRIVATE SQLite::SQLite3)
