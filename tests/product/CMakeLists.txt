sktune_test(product SOURCES iteration_test.cpp variants_test.cpp LIBRARIES sktune_engine)
