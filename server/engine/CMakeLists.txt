find_package(OpenSSL REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(sktune_engine ${sources})
target_link_libraries(sktune_engine
  PUBLIC sktune_db sktune_operations sktune_solvers sktune_tuner
  PRIVATE OpenSSL::Crypto spdlog::spdlog)
