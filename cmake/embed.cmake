# sktune_embed(TARGET files...) gives TARGET a header for each text file. For folder/name.cl it is
# "folder/name.cl.h", which holds the text as `sktune::name_cl`. That is not `inline`, or the linker
# would take the files of one name in two folders for the same.
function(sktune_embed target)
  set(root ${PROJECT_BINARY_DIR}/embedded)
  foreach(file ${ARGN})
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE header)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} name)
    file(READ ${file} text)
    file(CONFIGURE OUTPUT ${root}/${header}.h @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace sktune {
constexpr std::string_view @name@ = R"embedded(@text@)embedded";
}
]])
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${root})
endfunction()
