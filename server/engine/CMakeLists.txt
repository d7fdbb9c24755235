find_package(OpenSSL REQUIRED)

add_library(sktune_engine
  background.cpp engine.cpp pacer.cpp plan_slot.cpp triangle.cpp triangle_handle.cpp)
target_link_libraries(sktune_engine
  PUBLIC sktune_db sktune_tuner
  PRIVATE OpenSSL::Crypto spdlog::spdlog)
