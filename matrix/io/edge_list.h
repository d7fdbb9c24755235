// A graph as text, with an edge on each line.
#pragma once

#include <string_view>

#include "matrix/io/matrix_file.h"
#include "matrix/io/text_reader.h"

namespace sktune::io {

/// Reads from `first_line`, which `text` returned last, to the end. The vertices are the ids that
/// appear, so memory grows with the edges and not with the ids.
GraphFile read_edge_list(std::string_view first_line, TextReader& text);

}  // namespace sktune::io
