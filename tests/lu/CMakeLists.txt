sktune_test(lu_kernels SOURCES kernels_test.cpp LIBRARIES sktune_lu)
sktune_test(lu_engine SOURCES engine_test.cpp LIBRARIES sktune_engine)
