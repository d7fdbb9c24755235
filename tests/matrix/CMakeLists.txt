sktune_test(matrix
  SOURCES canonical_test.cpp matrix_file_test.cpp vector_file_test.cpp
  LIBRARIES sktune_matrix_io)
