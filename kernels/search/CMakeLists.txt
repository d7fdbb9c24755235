add_library(sktune_search
  check.cpp
  graph.cpp
  rule.cpp
  search_operation.cpp
  searcher.cpp
  cpu/variants.cpp
  gpu/variants.cpp)
sktune_embed(sktune_search gpu/frontier.cl gpu/pull.cl gpu/push.cl)
target_link_libraries(sktune_search PUBLIC sktune_kernels PRIVATE spdlog::spdlog)
target_link_libraries(sktune_operations INTERFACE sktune_search)
