find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

add_executable(sktune_cli
  arguments.cpp devices.cpp fingerprints.cpp iterate.cpp json.cpp main.cpp matrices.cpp multiply.cpp
  progress_bar.cpp record_text.cpp search.cpp settle.cpp show.cpp solve.cpp stored_plans.cpp text.cpp
  tune.cpp upload.cpp vectors.cpp)
set_target_properties(sktune_cli PROPERTIES OUTPUT_NAME sktune)
sktune_embed(sktune_cli report_page.html)
target_compile_definitions(sktune_cli PRIVATE SKTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(sktune_cli PRIVATE
  sktune_client sktune_matrix_io sktune_rpc CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)
install(TARGETS sktune_cli)
