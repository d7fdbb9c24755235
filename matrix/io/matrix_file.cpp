#include "matrix/io/matrix_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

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
bool is_harwell_boeing(io::TextReader& after_first_line) {
  after_first_line.next_line();
  const std::string line = io::lower_case(after_first_line.next_line().value_or(""));
  const auto is_among = [&](std::size_t place, std::string_view letters) {
    return place < line.size() && letters.find(line[place]) != std::string_view::npos;
  };
  return is_among(0, "rcpiq") && is_among(1, "suhzr") && is_among(2, "ae") && is_among(3, " ");
}

MatrixInput read_text_matrix(io::InputFile& file) {
  io::TextReader text(file);
  const auto banner = text.next_line();
  if (!banner) file.refuse("the file is empty");
  if (!io::is_matrix_market_banner(*banner)) {
    const std::string found = io::quote(*banner);
    const std::int64_t line = text.line_number();
    if (is_harwell_boeing(text)) {
      file.refuse(
          "this is a Harwell-Boeing or Rutherford-Boeing file, which sktune does not read; "
          "convert it to Matrix Market");
    }
    file.refuse(fmt::format("expected a banner such as \"%%MatrixMarket matrix coordinate real "
                            "general\", but found {}",
                            found),
                line);
  }
  const io::MatrixMarketHeader header = io::read_matrix_market_header(*banner, text);
  return io::read_matrix_market_entries(header, text).to_matrix(header.rows, header.columns);
}

}  // namespace

MatrixFile read_matrix_file(const std::filesystem::path& path) {
  io::InputFile file(path);
  if (io::is_npy(file)) {
    if (file.member()) return {io::read_npz(file), 0};
    file.refuse("this is a dense NumPy array; write a matrix with scipy.sparse.save_npz");
  }
  if (file.member()) seek_collection_matrix(file);
  return {read_text_matrix(file), 1};
}

bool has_matrix_extension(const std::filesystem::path& path) {
  constexpr std::array compressions{".gz", ".bz2", ".xz", ".zst"};
  constexpr std::array formats{".mtx", ".mm", ".npz", ".tar", ".tgz"};
  std::filesystem::path name = io::lower_case(path.filename().string());
  if (std::ranges::count(compressions, name.extension().string()) > 0) name = name.stem();
  return std::ranges::count(formats, name.extension().string()) > 0;
}

}  // namespace sktune
