// cpu.single and cpu.team: the programs of compiler.h, on one thread for each right-hand side and
// on several threads for each.
#include <x86intrin.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <mutex>
#include <optional>

#include "kernels/floating.h"
#include "kernels/triangular/cpu/compiler.h"

namespace sktune::triangular {
namespace {

class TiledLayout : public Layout {
 public:
  /// `column_threads` is 1 unless `tiling.threads` is.
  TiledLayout(const Context& context, LevelRange levels, const Tiling& tiling, int column_threads,
              bool prefetches)
      : context_(context),
        threads_(tiling.threads),
        column_threads_(column_threads),
        prefetches_(prefetches),
        compiled_(compile(context, levels, tiling)) {
    relocate(compiled_.programs.sources, context);
  }

  [[nodiscard]] std::unique_ptr<Stage> bind(const ValueArray& values) const override;

  /// An LU's values change at every step, and fresh memory would fault on every page.
  ValueArray exchange_spare(ValueArray packed) const {
    const std::scoped_lock lock(spare_mutex_);
    if (context_.values_change) spare_.swap(packed);
    return packed;
  }

  [[nodiscard]] bool run(const ValueArray& packed, const Operands& operands) const {
    const int members = threads_ * std::min(column_threads_, operands.columns);
    const std::size_t groups = context_.trace_groups();
    std::vector<std::uint64_t> stamps(groups * members, 0);
    std::array<ThreadProgress, Team::max_size> progress;
    std::fill_n(progress.begin(), threads_, ThreadProgress{0});
    std::atomic<bool> finite = true;
    const auto job = [&](int member) {
      Frame frame{.thread = member % threads_,
                  .progress = progress.data(),
                  .stamps = stamps.data() + (groups * member)};
      const auto share = [&] { run_columns(packed, operands, member, members, frame); };
      if (!stays_finite(share)) finite = false;
    };
    const std::uint64_t start = __rdtsc();
    const double work = static_cast<double>(compiled_.programs.sources.size()) * operands.columns;
    if (!context_.hardware->team.try_run(members, work, std::cref(job))) {
      const Frame frame{.progress = progress.data(), .stamps = stamps.data()};
      finite = stays_finite([&] { run_alone(packed, operands, frame); });
    }

    if (operands.trace != nullptr) {
      operands.trace->assign(groups, 0);
      for (std::size_t place = 0; place < stamps.size(); ++place) {
        double& time = (*operands.trace)[place % groups];
        time = std::max(time, static_cast<double>(std::max(stamps[place], start) - start));
      }
    }
    return finite;
  }

 private:
  /// No barrier parts the columns: a thread that is done with one goes on to the next.
  void run_columns(const ValueArray& packed, const Operands& operands, int member, int members,
                   Frame frame) const {
    std::array<std::uint64_t, Team::max_size> seen;
    std::fill_n(seen.begin(), threads_, 0);
    frame.seen = seen.data();
    for (Index column = member / threads_; column < operands.columns;
         column += members / threads_) {
      run_from(compiled_.starts[frame.thread], packed, operands, column, frame);
    }
  }

  /// Goes round the threads' programs, and takes each as far as it can go. That gives their bits.
  void run_alone(const ValueArray& packed, const Operands& operands, Frame frame) const {
    std::array<std::uint64_t, Team::max_size> seen{};
    frame.seen = seen.data();
    for (Index column = 0; column < operands.columns; ++column) {
      std::vector<std::optional<Compiled::Start>> rests(compiled_.starts.begin(),
                                                        compiled_.starts.end());
      while (std::ranges::any_of(rests, [](const auto& rest) { return rest.has_value(); })) {
        for (frame.thread = 0; frame.thread < threads_; ++frame.thread) {
          auto& rest = rests[frame.thread];
          if (!rest) continue;
          Pause pause;
          frame.pause = &pause;
          run_from(*rest, packed, operands, column, frame);
          rest = Compiled::Start{rest->word + pause.words, rest->value + pause.values};
          if (!pause.is_paused) rest.reset();
        }
      }
    }
  }

  void run_from(Compiled::Start start, const ValueArray& packed, const Operands& operands,
                Index column, Frame& frame) const {
    const std::size_t column_bytes = operands.b.size() / operands.columns;
    frame.first_value = start.value;
    frame.prefetches = prefetches_;
    frame.column = column;
    frame.b = &operands.b[column * column_bytes];
    frame.x = &operands.x[column * column_bytes];
    execute(&compiled_.programs.words[start.word], packed, frame);
  }

  Context context_;
  int threads_;
  int column_threads_;
  bool prefetches_;
  Compiled compiled_;
  mutable std::mutex spare_mutex_;
  mutable ValueArray spare_;
};

class TiledStage : public Stage {
 public:
  TiledStage(const TiledLayout& layout, ValueArray packed)
      : layout_(&layout), packed_(std::move(packed)) {}
  ~TiledStage() override { layout_->exchange_spare(std::move(packed_)); }

  [[nodiscard]] bool run(const Operands& operands) const override {
    return layout_->run(packed_, operands);
  }

 private:
  const TiledLayout* layout_;
  ValueArray packed_;
};

std::unique_ptr<Stage> TiledLayout::bind(const ValueArray& values) const {
  // What one thread will solve with, and can keep in its cache, it had better pack itself.
  static Team alone(1);
  const auto& sources = compiled_.programs.sources;
  Team& team = threads_ == 1 && sources.size() < (1 << 17) ? alone : context_.hardware->team;
  auto packed = pack(sources, values, team, exchange_spare({}));
  return packed ? std::make_unique<TiledStage>(*this, std::move(*packed)) : nullptr;
}

constexpr int least_tile_work = 1 << 7;
constexpr int greatest_tile_work = 1 << 21;

std::vector<int> tile_works(int factor) {
  std::vector<int> works;
  for (int work = least_tile_work; work <= greatest_tile_work; work *= factor)
    works.push_back(work);
  return works;
}

/// It pays where a thread's share of the matrix is too large for its cache.
int likely_prefetch(const Context& context, int threads) {
  return context.sweep->pattern().entries() / threads > (1 << 17) ? 1 : 0;
}

SearchSpace single_space(const Context& context, Index columns) {
  SearchSpace space{"cpu.single",
                    {{"prefetch", {0, 1}},
                     {"band", {1, all_levels_band}, false},
                     {"tile_work", tile_works(4)},
                     {"column_threads", thread_counts(context.hardware->team, 1), columns > 1}},
                    {}};
  space.starts.push_back({{"band", all_levels_band},
                          {"tile_work", 1 << 15},
                          {"prefetch", likely_prefetch(context, 1)},
                          {"column_threads", columns > 1 ? context.hardware->team.size() : 1}});
  return space;
}

std::unique_ptr<Layout> lay_out_single(const Context& context, LevelRange levels,
                                       const Settings& settings) {
  const Tiling tiling{.ordering = {settings.at("band")}, .tile_work = settings.at("tile_work")};
  return std::make_unique<TiledLayout>(context, levels, tiling, settings.at("column_threads"),
                                       settings.at("prefetch") != 0);
}

SearchSpace team_space(const Context& context, Index /*columns*/) {
  const std::vector<int> counts = thread_counts(context.hardware->team, 2);
  SearchSpace space{"cpu.team",
                    {{"prefetch", {0, 1}},
                     {"tile_work", tile_works(2)},
                     {"threads", counts},
                     {"milestone_work", {32, 128, 512, 2048}},
                     {"band", {1, 4, 16, 64, 256, all_levels_band}},
                     {"cones", {0, 1}}},
                    {}};
  if (context.hardware->team.size() == 1) return space;

  const int entries = context.sweep->pattern().entries();
  const auto worthwhile = std::ranges::lower_bound(counts, entries / 8192);
  const int threads = worthwhile == counts.end() ? counts.back() : *worthwhile;
  const auto add = [&](int band, int work, int cones = 0) {
    const int tile_work =
        std::clamp<int>(std::bit_floor<unsigned>(work), least_tile_work, greatest_tile_work);
    space.starts.push_back({{"threads", threads},
                            {"band", band},
                            {"tile_work", tile_work},
                            {"milestone_work", 128},
                            {"cones", cones},
                            {"prefetch", likely_prefetch(context, threads)}});
  };
  const int row_entries = entries / std::max(context.sweep->rows(), 1);
  add(all_levels_band, entries / threads / 4);    // A pipeline of strips, as for a mesh.
  add(1, std::max(512, 16 * row_entries));        // Level by level.
  add(all_levels_band, entries / threads * 2);    // One strip for each thread.
  add(256, std::min(entries / threads, 16384));   // Chains of rows, as in a complete factor.
  add(64, std::min(entries / threads, 8192), 1);  // Cones, for a matrix numbered front by front.
  return space;
}

std::unique_ptr<Layout> lay_out_team(const Context& context, LevelRange levels,
                                     const Settings& settings) {
  const Tiling tiling{settings.at("threads"),
                      {settings.at("band"), settings.at("cones") != 0},
                      settings.at("tile_work"),
                      settings.at("milestone_work")};
  return std::make_unique<TiledLayout>(context, levels, tiling, 1, settings.at("prefetch") != 0);
}

}  // namespace

extern const Variant cpu_single{"cpu.single", single_space, lay_out_single};
extern const Variant cpu_team{"cpu.team", team_space, lay_out_team};

}  // namespace sktune::triangular
