// cpu.single and cpu.team: the tasks of program.h, in order on one thread or shared among several.
#include <x86intrin.h>

#include <algorithm>
#include <bit>

#include "kernels/lu/cpu/program.h"

namespace sktune::lu {
namespace {

/// Fill decays towards zero far from the diagonal, and subnormal numbers take a hundred cycles an
/// operation. Rows are scaled to about 1, so nothing is lost by flushing them.
class FlushToZero {
 public:
  FlushToZero() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushToZero() { _mm_setcsr(saved_); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
};

class TaskLayout : public RefactorLayout {
 public:
  /// Tickets balance the load. Without them a task runs where it ran before, and finds its data.
  TaskLayout(const Context& context, LevelRange levels, const Grain& grain, int threads,
             bool by_ticket)
      : context_(context),
        program_(compile(*context.structure, levels, grain)),
        threads_(std::clamp<int>(static_cast<int>(program_.task_count()), 1, threads)),
        by_ticket_(by_ticket) {}

  void run(const Job& job) const override {
    const std::uint32_t tasks = program_.task_count();
    const std::size_t rows = context_.structure->size() + false_sharing_bytes;
    std::vector<std::atomic<bool>> finished(tasks);
    std::vector<std::uint64_t> stamps(job.trace != nullptr ? tasks : 0);
    Buffer<std::uint8_t> tile_rows_of(rows * threads_);
    int members = threads_;
    alignas(false_sharing_bytes) std::atomic<std::uint32_t> ticket = members;
    const auto work = [&](int member) {
      const FlushToZero flushing;
      Frame frame{context_.structure.get(), &program_, &job, finished.data(),
                  &tile_rows_of[rows * member]};
      for (std::uint32_t task = member; task < tasks;
           task = by_ticket_ ? ticket++ : task + members) {
        execute(frame, task);
        finished[task].store(true, std::memory_order_release);
        if (!stamps.empty()) stamps[task] = __rdtsc();
      }
    };
    const std::uint64_t start = __rdtsc();
    if (!context_.hardware->team.try_run(members, context_.structure->cost.work, std::cref(work))) {
      ticket = members = 1;  // A task's bits don't depend on who runs it.
      work(0);
    }

    if (job.trace == nullptr) return;
    job.trace->assign(context_.trace_groups(), 0);
    for (std::uint32_t task = 0; task < tasks; ++task) {
      double& time = (*job.trace)[program_.task_levels[task] / context_.trace_group_size];
      time = std::max(time, static_cast<double>(std::max(stamps[task], start) - start));
    }
  }

 private:
  Context context_;
  Program program_;
  int threads_;
  bool by_ticket_;
};

constexpr int least_work = 1 << 10;
constexpr int greatest_work = 1 << 22;
/// A thread repays its start and its cache misses from about so much work on.
constexpr std::int64_t thread_work = 1 << 15;
/// Below this, a team can win a trial and still lose in use, where the values come from the
/// caller's cache and the factors go back there.
constexpr std::int64_t least_shared_work = 1 << 18;

Parameter subtree_work() {
  Parameter parameter{"subtree_work", {0}};
  for (int work = least_work; work <= greatest_work; work *= 4) parameter.values.push_back(work);
  return parameter;
}

SearchSpace single_space(const Context& /*context*/, Index /*columns*/) {
  return {"cpu.single", {subtree_work()}, {{{"subtree_work", 1 << 16}}}};
}

std::unique_ptr<Layout> lay_out_single(const Context& context, LevelRange levels,
                                       const Settings& settings) {
  return std::make_unique<TaskLayout>(context, levels, Grain{settings.at("subtree_work"), 1 << 14},
                                      1, false);
}

SearchSpace team_space(const Context& context, Index /*columns*/) {
  const std::vector<int> counts = thread_counts(context.hardware->team, 2);
  SearchSpace space{"cpu.team",
                    {{"threads", counts},
                     subtree_work(),
                     {"task_work", {1 << 9, 1 << 11, 1 << 13, 1 << 15, 1 << 17}},
                     {"tickets", {0, 1}}},
                    {}};
  const std::int64_t work = total_work(*context.structure);
  if (context.hardware->team.size() == 1 || work < least_shared_work) return space;

  const auto worthwhile = std::ranges::lower_bound(counts, work / thread_work);
  const int threads = worthwhile == counts.end() ? counts.back() : *worthwhile;
  int subtree = least_work;
  while (subtree < greatest_work && work / threads / 16 > subtree) subtree *= 4;
  for (const int tickets : {1, 0}) {
    space.starts.push_back({{"threads", threads},
                            {"subtree_work", subtree},
                            {"task_work", 1 << 13},
                            {"tickets", tickets}});
  }
  return space;
}

std::unique_ptr<Layout> lay_out_team(const Context& context, LevelRange levels,
                                     const Settings& settings) {
  return std::make_unique<TaskLayout>(
      context, levels, Grain{settings.at("subtree_work"), settings.at("task_work"), true},
      settings.at("threads"), settings.at("tickets") != 0);
}

}  // namespace

const Variant cpu_single{"cpu.single", single_space, lay_out_single};
const Variant cpu_team{"cpu.team", team_space, lay_out_team};

}  // namespace sktune::lu
