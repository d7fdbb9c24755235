#include "kernels/product/slices.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <numeric>

namespace sktune::product {
namespace {

constexpr Index no_entry = -1;
constexpr Index past_all = std::numeric_limits<Index>::max();
using LaneEntries = std::array<Index, slice_lanes>;

Index length_of(const Pattern& pattern, Index row) {
  return pattern.row_offsets[row + 1] - pattern.row_offsets[row];
}

Buffer<Index> sorted_rows(const Context& context, Index window) {
  if (window == 1) return {};
  const Pattern& pattern = *context.pattern;
  Buffer<Index> rows(pattern.rows);
  context.hardware->team.for_pieces(pattern.rows, window, [&](Index first, Index end) {
    std::iota(rows.begin() + first, rows.begin() + end, first);
    std::stable_sort(rows.begin() + first, rows.begin() + end, [&](Index one, Index other) {
      return length_of(pattern, one) > length_of(pattern, other);
    });
  });
  return rows;
}

/// The rows of one slice.
class Lanes {
 public:
  Lanes(const Pattern& pattern, const Buffer<Index>& rows, Index slice) : pattern_(&pattern) {
    for (Index lane = 0; lane < std::min(slice_lanes, pattern.rows - (slice * slice_lanes));
         ++lane) {
      const Index position = (slice * slice_lanes) + lane;
      const Index row = rows.empty() ? position : rows[position];
      first_[lane] = pattern.row_offsets[row];
      end_[lane] = pattern.row_offsets[row + 1];
      longest_ = std::max(longest_, length_of(pattern, row));
    }
  }

  [[nodiscard]] Index longest() const { return longest_; }

  /// Calls `take(base, entries)` for each step until it returns false, and says if it never did. A
  /// step is the lowest diagonal that is left, or else every lane's next entry.
  template <class Take>
  bool walk(Form form, const Take& take) const {
    const Index slant = form == Form::diagonal ? 1 : 0;
    LaneEntries next = first_;
    while (true) {
      LaneEntries keys;
      Index base = past_all;
      for (Index lane = 0; lane < slice_lanes; ++lane) {
        keys[lane] = next[lane] < end_[lane] ? column(next[lane]) - (slant * lane) : past_all;
        base = std::min(base, keys[lane]);
      }
      if (base == past_all) return true;
      LaneEntries entries;
      for (Index lane = 0; lane < slice_lanes; ++lane) {
        const bool joins = form == Form::diagonal ? keys[lane] == base : keys[lane] != past_all;
        entries[lane] = joins ? next[lane]++ : no_entry;
      }
      if (!take(base, entries)) return false;
    }
  }

  /// The form that takes the fewest bytes.
  [[nodiscard]] Slice shape(std::size_t real_bytes) const {
    // Diagonals also spare the processor its gathers, which is worth another byte or two.
    const std::size_t most_diagonals = longest_ * (real_bytes + 4) / real_bytes;
    std::uint32_t diagonals = 0;
    const auto is_worthwhile = [&](Index base, const LaneEntries& /*entries*/) {
      return ++diagonals <= most_diagonals && base >= 0 && base + slice_lanes <= pattern_->columns;
    };
    if (walk(Form::diagonal, is_worthwhile)) return {.steps = diagonals};
    const auto is_narrow = [&](Index base, const LaneEntries& entries) {
      return std::ranges::all_of(entries, [&](Index entry) {
        return entry == no_entry || column(entry) - base <= 0xffff;
      });
    };
    const Form form = walk(Form::narrow, is_narrow) ? Form::narrow : Form::wide;
    return {.steps = static_cast<std::uint32_t>(longest_),
            .form = static_cast<std::uint32_t>(form)};
  }

  void write(const Slice& slice, Sliced& sliced) const {
    std::size_t step = slice.first_step;
    std::uint16_t* words = sliced.offsets.data() + (std::size_t{slice.first_offset} * slice_lanes);
    const auto form = static_cast<Form>(slice.form);
    walk(form, [&](Index base, const LaneEntries& entries) {
      std::uint32_t mask = 0;
      for (Index lane = 0; lane < slice_lanes; ++lane, words += slice.form) {
        const bool is_entry = entries[lane] != no_entry;
        mask |= static_cast<std::uint32_t>(is_entry) << lane;
        sliced.sources[(step * slice_lanes) + lane] = is_entry ? entries[lane] : zero_source;
        const Index offset = is_entry ? column(entries[lane]) - base : 0;
        if (form == Form::narrow) *words = offset;
        if (form == Form::wide) std::memcpy(words, &offset, sizeof offset);
      }
      sliced.steps[step++] = {base, mask};
      return true;
    });
  }

 private:
  [[nodiscard]] Index column(Index entry) const { return pattern_->column_indices[entry]; }

  const Pattern* pattern_;
  LaneEntries first_{};
  LaneEntries end_{};
  Index longest_ = 0;
};

Index slice_count(const Pattern& pattern) {
  return (pattern.rows + slice_lanes - 1) / slice_lanes;
}

std::int64_t least_places(const Pattern& pattern, const Buffer<Index>& rows) {
  std::int64_t steps = 0;
  for (Index slice = 0; slice < slice_count(pattern); ++slice) {
    steps += Lanes(pattern, rows, slice).longest();
  }
  return steps * slice_lanes;
}

}  // namespace

Parameter sorting_windows() {
  return {"window", {1, 1 << 8, 1 << 11, 1 << 14, 1 << 17}};
}

WindowChoice choose_window(const Context& context) {
  const Pattern& pattern = *context.pattern;
  WindowChoice choice;
  for (const int window : sorting_windows().values) {
    choice = {window, least_places(pattern, sorted_rows(context, window))};
    if (choice.places <= std::int64_t{pattern.entries()} * 9 / 8 || window >= pattern.rows) break;
  }
  return choice;
}

Sliced make_slices(const Context& context, Index window) {
  const Pattern& pattern = *context.pattern;
  Sliced sliced;
  sliced.rows = sorted_rows(context, window);
  check_padding(pattern, least_places(pattern, sliced.rows), "sliced ELLPACK");
  sliced.slices.resize(slice_count(pattern));
  const auto for_each_slice = [&](const auto& body) {
    context.hardware->team.for_pieces(slice_count(pattern), 64, [&](Index first, Index end) {
      for (Index index = first; index < end; ++index) {
        body(Lanes(pattern, sliced.rows, index), sliced.slices[index]);
      }
    });
  };

  for_each_slice(
      [&](const Lanes& lanes, Slice& slice) { slice = lanes.shape(bytes_of(context.precision)); });
  std::size_t steps = 0;
  std::size_t offsets = 0;
  for (Slice& slice : sliced.slices) {
    slice.first_step = steps;
    slice.first_offset = offsets;
    steps += slice.steps;
    offsets += std::size_t{slice.steps} * slice.form;
  }
  sliced.steps.resize(steps);
  sliced.sources.resize(steps * slice_lanes);
  sliced.offsets.resize(offsets * slice_lanes);
  for_each_slice([&](const Lanes& lanes, const Slice& slice) { lanes.write(slice, sliced); });
  return sliced;
}

}  // namespace sktune::product
