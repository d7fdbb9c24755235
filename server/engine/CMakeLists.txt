find_package(OpenSSL REQUIRED)

add_library(sktune_engine
  background.cpp
  chain_handle.cpp
  engine.cpp
  factorization.cpp
  general_handle.cpp
  general_pattern.cpp
  iterate.cpp
  lu_handle.cpp
  lu_pattern.cpp
  lu_plans.cpp
  operator.cpp
  pacer.cpp
  plan_slot.cpp
  preconditioner_handle.cpp
  shared_pattern.cpp
  triangle.cpp
  triangle_handle.cpp)
target_link_libraries(sktune_engine
  PUBLIC sktune_db sktune_solvers sktune_tuner
  PRIVATE OpenSSL::Crypto spdlog::spdlog)
