#include "kernels/triangular/cpu/compiler.h"

#include <algorithm>
#include <array>
#include <limits>

namespace sktune::triangular {
namespace {

constexpr std::int64_t row_work = 2;

/// The old entries of a long row can be summed while the tiles just before it are still running,
/// which takes them off the critical path. A row is split where it reaches into the tiles that are
/// so many before its own.
constexpr std::array<std::size_t, 3> split_ages{12, 4, 1};
constexpr Index least_part_entries = 24;

/// Tasks between a wait and a signal.
struct Stretch {
  Index end = 0;  ///< In the tile's tasks.
  Index last_level = 0;
};

struct Tile {
  std::span<const Index> rows;
  int thread = 0;
  Index least_level = 0;
  std::int64_t work = 0;
  std::span<Task> tasks = {};
  std::vector<Task> split_tasks = {};  ///< Holds `tasks` if there are more of them than rows.
  std::vector<Stretch> stretches = {};
  Word first_milestone = 0;
};

Compiled join(std::vector<Program> pieces, std::size_t shares, Team& team) {
  Compiled compiled;
  std::vector<Compiled::Start> starts{{}};
  for (const Program& piece : pieces) {
    if ((starts.size() - 1) % shares == 0) compiled.starts.push_back(starts.back());
    starts.push_back(
        {starts.back().word + piece.words.size(), starts.back().value + piece.sources.size()});
  }
  auto& [words, sources] = compiled.programs;
  words.resize(starts.back().word);
  sources.resize(starts.back().value);
  team.for_pieces(std::ssize(pieces), 1, [&](std::size_t index, std::size_t /*end*/) {
    Program piece = std::move(pieces[index]);  // GCC 12 copies a const range item by item.
    std::ranges::copy(piece.words, words.data() + starts[index].word);
    std::ranges::copy(piece.sources, sources.data() + starts[index].value);
  });
  return compiled;
}

class Compiler {
 public:
  Compiler(const Context& context, LevelRange levels, const Tiling& tiling)
      : context_(context),
        sweep_(*context.sweep),
        team_(context.hardware->team),
        levels_(levels),
        tiling_(tiling),
        order_(order_rows(context, levels, tiling.ordering)),
        tasks_(order_.size()),
        marks_(sweep_.rows()) {}

  Compiled compile() {
    cut();
    for_each_tile([&](std::size_t tile) { schedule(tile); });
    if (is_shared()) number_milestones();

    std::vector<std::vector<const Tile*>> owned(tiling_.threads);
    for (const Tile& tile : tiles_) owned[tile.thread].push_back(&tile);
    const std::size_t shares =
        std::clamp<std::size_t>(sweep_.size_of(levels_).entries / (tiling_.threads << 15), 1,
                                (team_.size() + tiling_.threads - 1) / tiling_.threads);
    // A program is written in several shares, so that the whole team can help.
    std::vector<Program> pieces(shares * owned.size());
    team_.for_pieces(std::ssize(pieces), 1, [&](std::size_t piece, std::size_t /*end*/) {
      const std::span tiles(owned[piece / shares]);
      const std::size_t share = piece % shares;
      const std::size_t first = tiles.size() * share / shares;
      pieces[piece] = encode(tiles.subspan(first, (tiles.size() * (share + 1) / shares) - first));
      if (share + 1 == shares) pieces[piece].words.push_back(opcode::stop);
    });
    return join(std::move(pieces), shares, team_);
  }

 private:
  [[nodiscard]] bool is_shared() const { return tiling_.threads > 1; }
  [[nodiscard]] std::int64_t work_of(Index row) const {
    return std::ssize(sweep_.pattern().row(row)) + row_work;
  }

  template <class Body>
  void for_each_tile(const Body& body) {
    const std::int64_t grain = std::max<std::int64_t>(1, (1 << 14) / tiling_.tile_work);
    team_.for_pieces(std::ssize(tiles_), grain, [&](std::size_t first, std::size_t end) {
      for (std::size_t tile = first; tile < end; ++tile) body(tile);
    });
  }

  /// Small bands gather into one tile. A large one is cut evenly, and dealt from thread 0 so that a
  /// thread keeps to the same part of the matrix from band to band.
  void cut() {
    std::span<const Index> rest = order_;
    std::size_t gathered_rows = 0;
    std::int64_t gathered_work = 0;
    const auto close_gathered = [&] {
      const int thread = tiles_.empty() ? 0 : (tiles_.back().thread + 1) % tiling_.threads;
      if (gathered_rows > 0) take_tile(rest, gathered_work, thread);
      gathered_rows = 0;
      gathered_work = 0;
    };
    for (Index first = levels_.first; first < levels_.end; first += tiling_.ordering.band_levels) {
      const LevelSize band =
          sweep_.size_of({first, std::min(first + tiling_.ordering.band_levels, levels_.end)});
      std::int64_t work = band.entries + (row_work * band.rows);
      std::int64_t parts = work / tiling_.tile_work;
      if (parts < 2) {
        gathered_rows += band.rows;
        gathered_work += work;
        if (gathered_work >= tiling_.tile_work) close_gathered();
        continue;
      }
      close_gathered();
      if (parts > tiling_.threads) {
        const bool independent = is_shared() && tiling_.ordering.band_levels == 1;
        parts = independent ? tiling_.threads : parts - (parts % tiling_.threads);
      }
      for (std::int64_t part = 0; work > 0; ++part) {
        const std::int64_t share = (work + parts - part - 1) / (parts - part);
        work -= take_tile(rest, share, static_cast<int>(part % tiling_.threads));
      }
    }
    close_gathered();
  }

  /// Makes a tile of the first rows that hold `work`, and returns how much they do hold.
  std::int64_t take_tile(std::span<const Index>& rest, std::int64_t work, int thread) {
    Tile tile{.rows = {}, .thread = thread, .least_level = levels_.end};
    std::size_t count = 0;
    for (; tile.work < work; ++count) {
      tile.work += work_of(rest[count]);
      tile.least_level = std::min(tile.least_level, sweep_.level(rest[count]));
    }
    tile.rows = rest.first(count);
    tile.tasks = std::span(tasks_).subspan(order_.size() - rest.size(), count);
    rest = rest.subspan(count);
    return tiles_.emplace_back(std::move(tile)).work;
  }

  /// A row's level among its tile's rows alone. That makes larger groups than its true level does,
  /// but suits only a lone thread in the matrix's order, for which all earlier rows are done.
  Index depth_in(const Tile& tile, Index row) {
    const EntryRange range = sweep_.dependencies(row);
    Word depth = 0;
    for (Index rank = range.size() - 1; rank >= 0; --rank) {
      const Index column = sweep_.column(sweep_.entry_at(range, rank));
      if (sweep_.backward() ? column > tile.rows.front() : column < tile.rows.front()) break;
      if (levels_.first == 0 || sweep_.level(column) >= levels_.first) {
        depth = std::max(depth, marks_[column] + 1);
      }
    }
    marks_[row] = depth;
    return static_cast<Index>(depth);
  }

  /// Takes the leading entries that lie below `level` off a task, if they are worth a part.
  std::optional<Task> split_off(Task& task, Index level) const {
    Index count = 0;
    while (count < task.entries.size() &&
           sweep_.level(sweep_.column(sweep_.entry_at(task.entries, count))) < level) {
      ++count;
    }
    if (count < least_part_entries) return std::nullopt;
    Task part = task;
    part.ends_row = false;
    task.starts_row = false;
    if (sweep_.backward()) {
      part.entries.first = task.entries.end -= count;
    } else {
      part.entries.end = task.entries.first += count;
    }
    return part;
  }

  /// Orders a tile's tasks by round, which is their level, and then by falling length.
  void schedule(std::size_t index) {
    Tile& tile = tiles_[index];
    std::array<Index, split_ages.size()> split_levels{};
    for (std::size_t split = 0; is_shared() && split < split_ages.size(); ++split) {
      const std::span recent(&tiles_[index - std::min(index, split_ages.at(split))], &tile + 1);
      split_levels.at(split) =
          std::ranges::min_element(recent, {}, &Tile::least_level)->least_level;
    }

    std::vector<Task> tasks;
    std::vector<std::uint64_t> keys;
    tasks.reserve(tile.rows.size());
    keys.reserve(tile.rows.size());
    const auto add = [&](const Task& task, std::uint64_t round) {
      // Long rows need only be roughly in order, for the sake of their loops' branches.
      const Index length = task.entries.size();
      const Index size = task.is_short() ? length : std::min<Index>(17 + (length / 8), 63);
      tasks.push_back(task);
      keys.push_back(round << 6 | (63 - size));
    };
    const bool by_depth =
        !is_shared() && !tiling_.ordering.cones && tiling_.ordering.band_levels == all_levels_band;
    for (const Index row : tile.rows) {
      Task task{row, sweep_.dependencies(row)};
      const bool splits = is_shared() && task.entries.size() > 2 * least_part_entries;
      for (std::size_t split = 0; splits && split < split_levels.size(); ++split) {
        if (const auto part = split_off(task, split_levels.at(split))) add(*part, split);
      }
      const Index level = by_depth ? depth_in(tile, row) : sweep_.level(row) - tile.least_level;
      add(task, split_ages.size() + level);
    }

    if (tasks.size() > tile.rows.size()) {
      tile.split_tasks.resize(tasks.size());
      tile.tasks = tile.split_tasks;
    }
    const std::vector<Index> order = stable_order(keys);
    std::int64_t work = 0;
    for (std::size_t place = 0; place < order.size(); ++place) {
      const Task& task = tile.tasks[place] = tasks[order[place]];
      work += task.entries.size() + row_work;
      const bool is_last = place + 1 == order.size();
      if (!is_last && keys[order[place + 1]] >> 6 == keys[order[place]] >> 6) continue;
      if (is_last || ends_stretch(task, tasks[order[place + 1]], work)) {
        tile.stretches.push_back({static_cast<Index>(place + 1), sweep_.level(task.row)});
        work = 0;
      }
    }
  }

  /// Whether to break between the last task of one round and the first of the next.
  [[nodiscard]] bool ends_stretch(const Task& task, const Task& next, std::int64_t work) const {
    const Index group = context_.trace_group_size;
    return !task.ends_row || (is_shared() && work >= tiling_.milestone_work) ||
           (group > 0 && sweep_.level(task.row) / group != sweep_.level(next.row) / group);
  }

  /// Marks each row with the milestone that follows it, and rows of earlier levels with none.
  void number_milestones() {
    std::vector<std::size_t> counts(tiling_.threads, 0);
    for (Tile& tile : tiles_) {
      tile.first_milestone = tile.thread << milestone_bits | (counts[tile.thread] + 1);
      counts[tile.thread] += tile.stretches.size();
      if (counts[tile.thread] > max_milestone) refuse_plan("its tiles are too small");
    }
    if (levels_.first > 0) std::ranges::fill(marks_, 0);
    for_each_tile([&](std::size_t index) {
      const Tile& tile = tiles_[index];
      Word milestone = tile.first_milestone;
      Index place = 0;
      for (const Stretch& stretch : tile.stretches) {
        for (; place < stretch.end; ++place) marks_[tile.tasks[place].row] = milestone;
        ++milestone;
      }
    });
  }

  /// The milestones that `tasks` need, beyond those in `passed`, which it brings up to date.
  std::vector<Word> needs(std::span<const Task> tasks, std::vector<Word>& passed) const {
    std::array<Word, Team::max_size> latest;
    std::ranges::copy(passed, latest.begin());
    for (const Task& task : tasks) {
      for (Index entry = task.entries.first; entry < task.entries.end; ++entry) {
        const Word mark = marks_[sweep_.column(entry)];
        if (mark > latest[mark >> milestone_bits]) latest[mark >> milestone_bits] = mark;
      }
    }
    std::vector<Word> needed;
    for (std::size_t thread = 0; thread < passed.size(); ++thread) {
      if (latest[thread] > passed[thread]) needed.push_back(passed[thread] = latest[thread]);
    }
    return needed;
  }

  [[nodiscard]] Program encode(std::span<const Tile* const> tiles) const {
    std::size_t work = 0;
    for (const Tile* tile : tiles) work += tile->work;
    Encoder encoder(context_, work + (work / 8));
    std::vector<Word> passed(tiling_.threads, 0);
    for (const Tile* tile : tiles) {
      passed[tile->thread] = std::numeric_limits<Word>::max();
      Word milestone = tile->first_milestone & max_milestone;
      Index first = 0;
      for (const auto& [end, last_level] : tile->stretches) {
        const auto tasks = tile->tasks.subspan(first, end - first);
        first = end;
        const std::vector<Word> needed = is_shared() ? needs(tasks, passed) : std::vector<Word>();
        if (!needed.empty()) encoder.add(opcode::wait, needed.size(), needed);
        encoder.add(tasks);
        if (is_shared() && tasks.back().ends_row) encoder.add(opcode::signal, milestone);
        ++milestone;
        if (context_.trace_group_size > 0 && tasks.back().ends_row) {
          encoder.add(opcode::stamp, last_level / context_.trace_group_size);
        }
      }
    }
    return encoder.finish();
  }

  const Context& context_;
  const Sweep& sweep_;
  Team& team_;
  LevelRange levels_;
  Tiling tiling_;
  Buffer<Index> order_;
  Buffer<Task> tasks_;
  Buffer<Word> marks_;  ///< For each row: its depth for a lone thread, otherwise its milestone.
  std::vector<Tile> tiles_;
};

}  // namespace

Compiled compile(const Context& context, LevelRange levels, const Tiling& tiling) {
  return Compiler(context, levels, tiling).compile();
}

}  // namespace sktune::triangular
