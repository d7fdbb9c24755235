#include "matrix/canonical.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <type_traits>
#include <utility>

#include "matrix/pieces.h"
#include "sktune/error.h"

namespace sktune {
namespace {

[[noreturn]] void refuse(const char* reason, std::string cause, Position position = {}) {
  throw Error(Code::invalid_argument, reason, std::move(cause), position);
}

/// The array as 32-bit indices, each checked to lie in [0, end).
Buffer<Index> take_indices(IndexArray& array, std::int64_t end, const char* what) {
  return std::visit(
      [&]<class Given>(Buffer<Given>& given) {
        const auto outside = [limit = static_cast<std::make_unsigned_t<Given>>(end)](Given index) {
          return static_cast<decltype(limit)>(index) >= limit;
        };
        constexpr bool is_wide = !std::is_same_v<Given, Index>;
        Buffer<Index> narrow(is_wide ? given.size() : 0);
        const auto take = [&](std::int64_t first, std::int64_t last) {
          const std::span piece(given.data() + first, given.data() + last);
          if (is_wide) std::ranges::copy(piece, narrow.begin() + first);
          return std::ranges::count_if(piece, outside) == 0;  // Unlike a search, this vectorizes.
        };
        if (!holds_in_pieces(std::ssize(given), std::ssize(given), take)) {
          const auto bad = std::ranges::find_if(given, outside);
          refuse("INDEX_OUT_OF_RANGE", fmt::format("{} {}, at position {}, is outside [0, {})",
                                                   what, *bad, bad - given.begin(), end));
        }
        Buffer<Given> taken = std::move(given);
        if constexpr (!is_wide) narrow = std::move(taken);
        return narrow;
      },
      array);
}

Buffer<Index> take_offsets(IndexArray& array, std::int64_t lines, std::int64_t entries) {
  if (std::cmp_not_equal(size_of(array), lines + 1)) {
    refuse("LENGTH_MISMATCH",
           fmt::format("there are {} offsets where the shape needs {}", size_of(array), lines + 1));
  }
  std::visit(
      [&](const auto& offsets) {
        if (const auto fall = std::ranges::is_sorted_until(offsets); fall != offsets.end()) {
          refuse("BAD_OFFSETS", fmt::format("the offsets decrease, from {} to {}, at position {}",
                                            *(fall - 1), *fall, fall - offsets.begin()));
        }
        if (offsets.front() != 0 || offsets.back() != entries) {
          refuse("BAD_OFFSETS",
                 fmt::format("the offsets run from {} to {}, but there are {} indices",
                             offsets.front(), offsets.back(), entries));
        }
      },
      array);
  return take_indices(array, entries + 1, "offset");
}

/// The lines' offsets, from each entry's line. Those must not fall.
Buffer<Index> compress(const Buffer<Index>& lines, Index line_count) {
  Buffer<Index> offsets(line_count + 1, 0);
  for (Index entry = 0; const Index line : lines) offsets[line + 1] = ++entry;
  for (Index line = 0; line < line_count; ++line) {
    offsets[line + 1] = std::max(offsets[line + 1], offsets[line]);
  }
  return offsets;
}

/// Each entry's line, from the lines' offsets.
Buffer<Index> expand(const Buffer<Index>& offsets) {
  Buffer<Index> lines(offsets.back());
  for (std::size_t line = 0; line + 1 < offsets.size(); ++line) {
    std::fill(lines.begin() + offsets[line], lines.begin() + offsets[line + 1], line);
  }
  return lines;
}

bool keeps(Part part, Index row, Index column) {
  return part == Part::whole || (part == Part::lower ? column <= row : column >= row);
}

/// The columns may fail to rise only where a row begins. Counting those places takes no branch that
/// depends on a row's length.
bool are_canonical(const Pattern& pattern, Part part, Index first_row, Index end_row) {
  const Index* columns = pattern.column_indices.data();
  const Index start = pattern.row_offsets[first_row];
  const Index stop = pattern.row_offsets[end_row];
  Index falls = 0;
  for (Index entry = start + 1; entry < stop; ++entry) {
    falls += columns[entry] <= columns[entry - 1] ? 1 : 0;
  }
  for (Index row = first_row; row < end_row; ++row) {
    const Index first = pattern.row_offsets[row];
    const Index end = pattern.row_offsets[row + 1];
    if (first == end) continue;
    if (!keeps(part, row, columns[first]) || !keeps(part, row, columns[end - 1])) return false;
    if (first > start) falls -= columns[first] <= columns[first - 1] ? 1 : 0;
  }
  return falls == 0;
}

bool is_canonical(const Pattern& pattern, Part part) {
  return holds_in_pieces(
      pattern.rows, pattern.entries(), [&](std::int64_t first, std::int64_t end) {
        return are_canonical(pattern, part, static_cast<Index>(first), static_cast<Index>(end));
      });
}

/// Fills in `result`, whose shape is set, from coordinates in any order.
void sort_entries(const Buffer<Index>& rows, const Buffer<Index>& columns, Part part,
                  Canonical& result) {
  Pattern& pattern = result.pattern;
  Buffer<Index> ends(pattern.rows + 1, 0);
  for (std::size_t given = 0; given < rows.size(); ++given) {
    if (keeps(part, rows[given], columns[given])) ++ends[rows[given] + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());

  Buffer<std::pair<Index, Index>> by_row(ends.back());  // column, given position
  for (Index given = 0; std::cmp_less(given, rows.size()); ++given) {
    if (keeps(part, rows[given], columns[given])) {
      by_row[ends[rows[given]]++] = {columns[given], given};
    }
  }

  Buffer<Index> targets(rows.size(), ValueOrder::dropped);
  bool moved = by_row.size() != rows.size();
  pattern.row_offsets.assign(pattern.rows + 1, 0);
  pattern.column_indices.resize(by_row.size());
  Index entries = 0;
  for (Index row = 0; row < pattern.rows; ++row) {
    const std::span items(by_row.data() + (row == 0 ? 0 : ends[row - 1]),
                          by_row.data() + ends[row]);
    if (!std::ranges::is_sorted(items)) std::ranges::sort(items);
    Index previous = -1;
    for (const auto& [column, given] : items) {
      if (column != previous) pattern.column_indices[entries++] = column;
      previous = column;
      targets[given] = entries - 1;
      moved |= given != entries - 1;
    }
    pattern.row_offsets[row + 1] = entries;
  }
  pattern.column_indices.resize(entries);
  if (moved) result.order.targets = std::move(targets);
}

}  // namespace

void check_shape(std::int64_t rows, std::int64_t columns, std::int64_t entries,
                 std::int64_t offsets) {
  if (rows < 0 || columns < 0 || entries < 0) {
    refuse("BAD_SHAPE",
           fmt::format("a size is negative: {} x {} with {} entries", rows, columns, entries));
  }
  const std::int64_t side = std::max(rows, columns);
  if (side > max_rows || entries > max_entries) {
    throw Error(Code::resource_exhausted, "TOO_LARGE",
                fmt::format("{} x {} with {} entries is past the limits of {} rows and {} entries",
                            rows, columns, entries, max_rows, max_entries));
  }
  // Without this a few bytes could claim gigabytes.
  constexpr std::int64_t rows_without_data = std::int64_t{1} << 22;
  if (side > rows_without_data + 16 * (entries + std::min(offsets, max_rows))) {
    refuse("BAD_SHAPE", fmt::format("the declared size {} x {} is far beyond its {} entries", rows,
                                    columns, entries));
  }
}

Canonical canonicalize(MatrixInput& input, Part part) {
  const auto count = static_cast<std::int64_t>(size_of(input.inner));
  const auto outer_count = static_cast<std::int64_t>(size_of(input.outer));
  check_shape(input.rows, input.columns, count, input.format == Format::coo ? 0 : outer_count);
  if (input.values && std::cmp_not_equal(size_of(*input.values), count)) {
    refuse("LENGTH_MISMATCH",
           fmt::format("there are {} values for {} indices", size_of(*input.values), count));
  }

  Canonical result;
  Pattern& pattern = result.pattern;
  pattern.rows = static_cast<Index>(input.rows);
  pattern.columns = static_cast<Index>(input.columns);
  const auto sort_unless_canonical = [&] {
    if (is_canonical(pattern, part)) return;
    const Buffer<Index> columns = std::exchange(pattern.column_indices, {});
    sort_entries(expand(pattern.row_offsets), columns, part, result);
  };
  if (input.format == Format::csr) {
    pattern.row_offsets = take_offsets(input.outer, input.rows, count);
    pattern.column_indices = take_indices(input.inner, input.columns, "column index");
    sort_unless_canonical();
  } else if (input.format == Format::csc) {
    const Buffer<Index> columns = expand(take_offsets(input.outer, input.columns, count));
    sort_entries(take_indices(input.inner, input.rows, "row index"), columns, part, result);
  } else {
    if (outer_count != count) {
      refuse("LENGTH_MISMATCH",
             fmt::format("there are {} row indices for {} column indices", outer_count, count));
    }
    const Buffer<Index> rows = take_indices(input.outer, input.rows, "row index");
    Buffer<Index> columns = take_indices(input.inner, input.columns, "column index");
    if (std::ranges::is_sorted(rows)) {
      pattern.row_offsets = compress(rows, pattern.rows);
      pattern.column_indices = std::move(columns);
      sort_unless_canonical();
    } else {
      sort_entries(rows, columns, part, result);
    }
  }
  result.order.given_count = count;
  result.order.entries = pattern.entries();
  return result;
}

ValueOrder order_within(Canonical given, const Pattern& pattern) {
  if (given.pattern.rows != pattern.rows || given.pattern.columns != pattern.columns) {
    refuse("PATTERN_CHANGED",
           fmt::format("the new values are {} x {}, but the matrix is {} x {}", given.pattern.rows,
                       given.pattern.columns, pattern.rows, pattern.columns));
  }
  if (given.pattern == pattern) return std::move(given.order);

  Buffer<Index> places;
  places.reserve(given.pattern.entries());
  for (Index row = 0; row < pattern.rows; ++row) {
    Index place = pattern.row_offsets[row];
    const Index end = pattern.row_offsets[row + 1];
    for (const Index column : given.pattern.row(row)) {
      while (place < end && pattern.column_indices[place] < column) ++place;
      if (place == end || pattern.column_indices[place] != column) {
        refuse("PATTERN_CHANGED", "the new values have an entry that the matrix's pattern lacks",
               {row, column});
      }
      places.push_back(place);
    }
  }
  ValueOrder order = std::move(given.order);
  order.entries = pattern.entries();
  if (!order.targets) {
    order.targets = std::move(places);
  } else {
    for (Index& target : *order.targets) {
      if (target != ValueOrder::dropped) target = places[target];
    }
  }
  return order;
}

ValueArray arrange(ValueArray given, const ValueOrder& order, Precision precision) {
  if (size_of(given) != order.given_count) {
    refuse("LENGTH_MISMATCH", fmt::format("there are {} values, but the matrix was sent with {}",
                                          size_of(given), order.given_count));
  }
  return with_real(precision, [&]<class Real>(Real) {
    return std::visit(
        [&]<class Given>(Buffer<Given>& values) -> ValueArray {
          if (!order.targets) {
            if constexpr (std::is_same_v<Given, Real>) return std::move(values);
            return Buffer<Real>(values.begin(), values.end());
          }
          // Duplicates are summed before rounding, as a caller who cleans the matrix first would.
          Buffer<std::common_type_t<Given, Real>> sums(order.entries, 0);
          for (std::size_t place = 0; place < values.size(); ++place) {
            const Index target = (*order.targets)[place];
            if (target != ValueOrder::dropped) sums[target] += values[place];
          }
          if constexpr (std::is_same_v<decltype(sums), Buffer<Real>>) return sums;
          return Buffer<Real>(sums.begin(), sums.end());
        },
        given);
  });
}

}  // namespace sktune
