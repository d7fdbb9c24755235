find_package(OpenSSL REQUIRED)

add_library(sktune_matrix canonical.cpp fingerprint.cpp pattern.cpp)
set_source_files_properties(canonical.cpp PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
target_include_directories(sktune_matrix PUBLIC ${PROJECT_SOURCE_DIR} include)
target_link_libraries(sktune_matrix PUBLIC fmt::fmt PRIVATE OpenSSL::Crypto)

add_subdirectory(io)
