#include "matrix/io/matrix_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "matrix/io/edge_list.h"
#include "matrix/io/input_file.h"
#include "matrix/io/matrix_market.h"
#include "matrix/io/npy.h"
#include "matrix/io/npz.h"
#include "matrix/io/text_reader.h"

namespace sktune {
namespace {

/// Beside NAME/NAME.mtx, such an archive may hold right-hand sides and coordinates as .mtx too.
void seek_collection_matrix(io::InputFile& file) {
  for (; const auto& member = file.member(); file.next_member()) {
    const std::filesystem::path name = *member;
    if (name.extension() == ".mtx" && name.stem() == name.parent_path().filename()) return;
  }
  file.refuse(
      "the archive has no NAME/NAME.mtx, as the SuiteSparse Collection's Matrix Market "
      "downloads do; unpack it and name the matrix's file");
}

/// That format has no mark of its own, but its third line starts with a type such as RUA.
void refuse_harwell_boeing(io::InputFile& file) {
  std::string_view start = file.peek(512);
  io::take_line(start);
  io::take_line(start);
  const std::string line = io::lower_case(io::take_line(start));
  const auto is_among = [&](std::size_t place, std::string_view letters) {
    return place < line.size() && letters.find(line[place]) != std::string_view::npos;
  };
  if (is_among(0, "rcpiq") && is_among(1, "suhzr") && is_among(2, "ae") && is_among(3, " ") &&
      is_among(4, " ")) {
    file.refuse(
        "this is a Harwell-Boeing or Rutherford-Boeing file, which sktune does not read; "
        "convert it to Matrix Market");
  }
}

GraphFile read_any(const std::filesystem::path& path, bool takes_edge_list) {
  io::InputFile file(path);
  if (io::is_npy(file)) {
    if (file.member()) return {{io::read_npz(file), 0}};
    file.refuse("this is a dense NumPy array; write a matrix with scipy.sparse.save_npz");
  }
  if (file.member()) seek_collection_matrix(file);
  refuse_harwell_boeing(file);
  io::TextReader text(file);
  const auto first_line = text.next_line();
  if (!first_line) file.refuse("the file is empty");
  if (io::is_matrix_market_banner(*first_line)) {
    const io::MatrixMarketHeader header = io::read_matrix_market_header(*first_line, text);
    return {{io::read_matrix_market_entries(header, text).to_matrix(header.rows, header.columns)}};
  }
  // After a misspelt banner, the size line would pass for an edge.
  if (takes_edge_list && !io::lower_case(*first_line).starts_with("%%mat")) {
    return io::read_edge_list(*first_line, text);
  }
  text.refuse(
      fmt::format("expected a banner such as \"%%MatrixMarket matrix coordinate real general\", "
                  "but found {}",
                  io::quote(*first_line)));
}

}  // namespace

MatrixFile read_matrix_file(const std::filesystem::path& path) {
  GraphFile file = read_any(path, false);
  return {std::move(file.matrix), file.first_index};
}

GraphFile read_graph_file(const std::filesystem::path& path) {
  return read_any(path, true);
}

std::optional<std::int32_t> GraphFile::vertex_of(std::int64_t id) const {
  if (ids.empty()) {
    if (id < first_index || id - first_index >= matrix.rows) return std::nullopt;
    return id - first_index;
  }
  const auto found = std::ranges::lower_bound(ids, id);
  if (found == ids.end() || *found != id) return std::nullopt;
  return found - ids.begin();
}

bool has_matrix_extension(const std::filesystem::path& path) {
  constexpr std::array compressions{".gz", ".bz2", ".xz", ".zst"};
  constexpr std::array formats{".mtx", ".mm", ".npz", ".tar", ".tgz"};
  std::filesystem::path name = io::lower_case(path.filename().string());
  if (std::ranges::count(compressions, name.extension().string()) > 0) name = name.stem();
  return std::ranges::count(formats, name.extension().string()) > 0;
}

}  // namespace sktune
