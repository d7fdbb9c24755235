add_library(sktune_tuner path.cpp profile.cpp race.cpp search.cpp timer.cpp tuner.cpp)
target_link_libraries(sktune_tuner PUBLIC sktune_kernels)
