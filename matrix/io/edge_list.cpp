#include "matrix/io/edge_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "matrix/io/matrix_market_header.h"
#include "matrix/io/number.h"
#include "matrix/io/table.h"

namespace sktune::io {
namespace {

using Ids = Buffer<std::int64_t>;

/// An integer, also as NumPy and R spell it: 1.000000000000000000e+00 or 1e+05.
std::optional<std::int64_t> parse_id(std::string_view cell) {
  if (const auto integer = parse_integer(cell)) return integer;
  // A spreadsheet rounds ids from here on, and 1.000 may be a thousand.
  constexpr double least_rounded = 1e11;
  const auto real = parse_real(cell);
  const bool may_group = cell.size() > 4 && cell[cell.size() - 4] == '.';
  if (!real || *real != std::floor(*real) || std::abs(*real) >= least_rounded || may_group) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(*real);
}

/// Replaces ids by their ranks, and returns the distinct ones in order.
Ids renumber(const std::array<Ids, 2>& ends, std::array<Buffer<std::int32_t>, 2>& vertices) {
  const std::int64_t least = std::min(std::ranges::min(ends[0]), std::ranges::min(ends[1]));
  const std::int64_t greatest = std::max(std::ranges::max(ends[0]), std::ranges::max(ends[1]));
  const auto span = static_cast<std::uint64_t>(greatest - least);
  Ids ids;
  Buffer<std::int32_t> ranks;  // By id, where that takes no more memory than the edges do.
  if (span < 4 * ends[0].size()) {
    ranks.assign(span + 1, 0);
    for (const Ids& end : ends) {
      for (const std::int64_t id : end) ranks[id - least] = 1;
    }
    for (std::size_t place = 0; place < ranks.size(); ++place) {
      if (ranks[place] == 0) continue;
      ranks[place] = static_cast<std::int32_t>(ids.size());
      ids.push_back(least + static_cast<std::int64_t>(place));
    }
  } else {
    for (const Ids& end : ends) std::ranges::unique_copy(end, std::back_inserter(ids));
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
    ids.shrink_to_fit();
  }
  for (std::size_t side = 0; side < 2; ++side) {
    vertices[side].resize(ends[side].size());
    std::ranges::transform(ends[side], vertices[side].begin(), [&](std::int64_t id) {
      return ranks.empty() ? std::ranges::lower_bound(ids, id) - ids.begin() : ranks[id - least];
    });
  }
  return ids;
}

class EdgeParser {
 public:
  explicit EdgeParser(const TextReader& text) : text_(text) {}

  void add(std::string_view line) {
    if (width_ == 2 && columns_[0] == 0 && columns_[1] == 1 && take_plain_line(line)) return;
    if (is_matrix_market_banner(line)) text_.refuse("the banner must be the file's first line");
    if (is_comment(line)) {
      if (width_ == 0) find_columns(split_words(line.substr(1)), true);  // As SNAP names them.
      return;
    }
    // NetworkX ends a line with the edge's attributes in braces.
    const std::string_view data = trim(line.substr(0, std::min(line.find('{'), line.find(" #"))));
    if (width_ == 0) separator_ = separator_of(data);
    const Cells cells = split_cells(data, separator_);
    if (cells.empty() || (width_ == 0 && take_heading(cells, line))) return;

    if (cells.size() <= std::ranges::max(columns_)) {
      text_.refuse(fmt::format("an edge needs two vertex ids, but the line is {}", quote(line)));
    }
    const auto separators = is_blank(separator_) ? -1 : std::ranges::count(data, separator_);
    if (width_ == 0) {
      width_ = cells.size();
      separators_ = separators;
    }
    // This tells an edge list from lists of neighbours, and from one under a line of sizes.
    if (cells.size() != width_ && (separators < 0 || separators != separators_)) {
      text_.refuse(fmt::format("the edges above have {} columns, but {} has {}", width_,
                               quote(line), cells.size()));
    }
    const std::int64_t from = id_in(cells[columns_[0]]);
    append(from, id_in(cells[columns_[1]]));
  }

  GraphFile finish() && {
    if (width_ == 0 && first_heading_line_ != 0) {
      text_.file().refuse(fmt::format("expected a Matrix Market banner, or edges as pairs of whole "
                                      "numbers, but found {}",
                                      first_heading_),
                          first_heading_line_);
    }
    if (width_ == 0) text_.file().refuse("the file holds no edges");
    std::array<Buffer<std::int32_t>, 2> vertices;
    Ids ids = renumber(ends_, vertices);
    const std::int64_t count = std::ssize(ids);
    text_.file().check_shape(count, count, std::ssize(vertices[0]));
    return {{{Format::coo, count, count, std::move(vertices[0]), std::move(vertices[1]), {}}, 0},
            std::move(ids)};
  }

 private:
  /// The fast path: two numbers and one separator.
  bool take_plain_line(std::string_view line) {
    const char* const first = line.data();
    const char* const end = first + line.size();
    std::int64_t from = -1;
    std::int64_t to = -1;
    const char* gap = std::from_chars(first, end, from).ptr;
    if (from < 0 || gap == end || *gap != separator_) return false;
    if (std::from_chars(gap + 1, end, to).ptr != end || to < 0) return false;
    append(from, to);
    return true;
  }

  /// Takes a title or the columns' names: a line with no number where the ids belong.
  bool take_heading(const Cells& cells, std::string_view line) {
    const auto is_number = [&](std::size_t column) {
      return column < cells.size() && parse_real(cells[column]);
    };
    // pandas and R leave the first name empty above their row labels.
    const bool labels_rows = cells.front().empty();
    if (!labels_rows && std::ranges::any_of(columns_, is_number)) return false;
    if (first_heading_line_ == 0) {
      first_heading_ = quote(line);
      first_heading_line_ = text_.line_number();
    }
    if (labels_rows) columns_ = {1, 2};
    find_columns(cells, separator_ == ' ');
    return true;
  }

  /// Names say where the ids are. A sentence may have "from" and "to" as well, so only the first
  /// two of what `may_be_prose` count.
  void find_columns(const Cells& names, bool may_be_prose) {
    const auto place_of = [&](std::initializer_list<std::string_view> wanted) -> std::size_t {
      return std::ranges::find_first_of(names, wanted, {}, lower_case) - names.begin();
    };
    const std::array places{place_of({"source", "src", "from", "fromnodeid"}),
                            place_of({"target", "dst", "to", "tonodeid", "destination"})};
    const std::size_t last = std::ranges::max(places);
    if (last < names.size() && (!may_be_prose || last < 2)) columns_ = places;
  }

  [[nodiscard]] std::int64_t id_in(std::string_view cell) const {
    const auto id = parse_id(cell);
    if (id && *id >= 0) return *id;
    text_.refuse(fmt::format(
        "{} is not a vertex id, which is a whole number from 0 in plain digits", quote(cell)));
  }

  void append(std::int64_t from, std::int64_t to) {
    if (std::ssize(ends_[0]) == max_entries) {
      text_.refuse(fmt::format("the list is past the limit of {} edges", max_entries));
    }
    ends_[0].push_back(from);
    ends_[1].push_back(to);
  }

  const TextReader& text_;
  char separator_ = ' ';
  std::size_t width_ = 0;          ///< The edges' number of cells, once there is one.
  std::ptrdiff_t separators_ = 0;  ///< On the first edge's line, whose last cells may be empty.
  std::array<std::size_t, 2> columns_{0, 1};
  std::string first_heading_;
  std::int64_t first_heading_line_ = 0;
  std::array<Ids, 2> ends_;
};

}  // namespace

GraphFile read_edge_list(std::string_view first_line, TextReader& text) {
  EdgeParser parser(text);
  for (std::optional line = first_line; line; line = text.next_line()) parser.add(*line);
  return std::move(parser).finish();
}

}  // namespace sktune::io
