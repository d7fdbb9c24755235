find_package(LibArchive REQUIRED)

add_library(sktune_matrix_io
  edge_list.cpp input_file.cpp matrix_file.cpp matrix_market.cpp matrix_market_header.cpp npy.cpp
  npz.cpp number.cpp output_file.cpp table.cpp text_reader.cpp vector_file.cpp)
target_link_libraries(sktune_matrix_io
  PUBLIC sktune_matrix
  PRIVATE LibArchive::LibArchive Threads::Threads)
