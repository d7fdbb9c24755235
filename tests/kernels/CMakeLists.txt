sktune_test(kernels SOURCES reference_test.cpp team_test.cpp variants_test.cpp LIBRARIES sktune_kernels)
