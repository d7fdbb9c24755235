add_library(sktune_solvers
  bicgstab.cpp
  cg.cpp
  gmres.cpp
  incomplete.cpp
  krylov.cpp
  krylov_method.cpp
  lu_solve.cpp)
target_link_libraries(sktune_solvers PUBLIC sktune_kernels sktune_lu PRIVATE fmt::fmt)
