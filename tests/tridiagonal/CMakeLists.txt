sktune_test(tridiagonal SOURCES tridiagonal_test.cpp LIBRARIES sktune_engine hwy)
