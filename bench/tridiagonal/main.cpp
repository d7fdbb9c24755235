// Times tridiagonal solves in fp64 beside cuSPARSE and LAPACK, and prints Markdown tables.
#include <fmt/format.h>

#include <cstdio>
#include <map>
#include <set>
#include <stdexcept>

#include "bench/tridiagonal/cusparse.h"
#include "bench/tridiagonal/systems.h"
#include "kernels/stopwatch.h"
#include "kernels/tridiagonal/reference.h"
#include "kernels/tridiagonal/solve_operation.h"
#include "sktune/error.h"
#include "tuner/tuner.h"

extern "C" void dgtsv_(const int* rows, const int* columns, double* lower, double* diagonal,
                       double* upper, double* b, const int* b_rows, int* status);

namespace sktune::bench {
namespace {

using namespace tridiagonal;

constexpr std::string_view usage = R"(usage: bench_tridiagonal [OPTION]... [PART]...
  PART          gpu-single, gpu-batches, cpu-large, cpu-small or accuracy; all if none is named
  --quick       Take the best of the variants' starting settings, in place of tuning
  --candidates  Print every plan that is timed
  --device N    An OpenCL device's index (auto)
  --threads N   (all)
  --largest N   Batches and the largest system have 2^N rows (24)
)";

struct Options {
  std::set<std::string> parts;
  std::map<std::string, std::string> values{
      {"--device", "auto"}, {"--threads", "0"}, {"--largest", "24"}};
  bool is_quick = false;
  bool lists_candidates = false;

  [[nodiscard]] bool has(const std::string& part) const {
    return parts.empty() || parts.contains(part);
  }
  [[nodiscard]] int number(const std::string& name) const { return std::stoi(values.at(name)); }
  [[nodiscard]] int largest() const { return std::clamp(number("--largest"), 12, 28); }
};

constexpr int runs = 11;

struct Timing {
  double seconds = NAN;
  double error = NAN;
  std::string plan = {};
  double kept_seconds = NAN;  ///< With values that it has solved with before.
};

/// One batch, and everyone's ways to solve it.
class Contest {
 public:
  Contest(const Options& options, Hardware& hardware, Kind kind, const Shape& shape)
      : options_(&options),
        context_{shape, kind > Kind::poisson, Precision::f64, &hardware},
        values_(
            std::make_shared<ValueArray>(make_values<double>(kind, shape, 1, 0, hardware.team))),
        b_(make_vector<double>(shape.size(), 1, hardware.team)),
        x_(make_vector<double>(shape.size(), 2, hardware.team)),
        repeats_(std::max<std::int64_t>(1, 2048 / shape.size())) {}

  /// With values that nothing is known of, and b and x on `side`. Throws if the answer is wrong.
  Timing ours(Side side, bool is_fresh = true) {
    Device* gpu = context_.hardware->gpu.get();
    Operands operands;
    operands.b = std::as_bytes(std::span(b_));
    operands.x = std::as_writable_bytes(std::span(x_));
    if (side == Side::gpu) {
      operands.device_b = gpu->upload(operands.b);
      operands.device_x = gpu->allocate(operands.x.size());
    }
    const auto time = [&](const Runner& runner, Mode mode, int count) {
      const auto& solver = static_cast<const Solver&>(runner);
      const std::int64_t repeats = side == Side::cpu ? repeats_ : 1;
      const auto run = [&] {
        for (std::int64_t left = repeats; left > 0; --left) {
          if (!solver.attempt(operands, home_of(side), mode)) throw std::runtime_error("no answer");
        }
      };
      run();
      return median_seconds(count, run) / static_cast<double>(repeats);
    };

    Timing best{INFINITY};
    std::unique_ptr<Runner> winner;
    for (const Plan& plan : candidates(side)) try {
        auto runner = SolveOperation(context_).schedule(plan)->bind(values_);
        const double seconds = time(*runner, {.is_fresh = is_fresh}, 5);
        const std::string text = to_text(plan).substr(std::string_view("levels 0..1 ").size());
        if (options_->lists_candidates) fmt::print("    {:.2f} us: {}\n", 1e6 * seconds, text);
        if (seconds >= best.seconds) continue;
        best = {seconds, NAN, text};
        winner = std::move(runner);
      } catch (const Error& declined) {
        fmt::print(stderr, "{}: {}\n", to_text(plan), declined.what());
      }
    if (!winner) throw std::runtime_error("no plan can run");
    if (side == Side::cpu) best.kept_seconds = time(*winner, {}, runs);
    if (side == Side::gpu) gpu->take_queue().fill(operands.device_x, 0xff);
    spoil_x();
    best.seconds = time(*winner, {.is_fresh = is_fresh}, runs);
    if (side == Side::gpu) gpu->take_queue().read(operands.device_x, 0, operands.x);
    best.error = error();
    if (best.error > backward_error_bound(Precision::f64)) {
      throw std::runtime_error(fmt::format("{} has an error of {:.1e}", best.plan, best.error));
    }
    return best;
  }

  /// It overwrites its arguments, so each call gets copies that are made beforehand.
  Timing lapack(int count) {
    const Shape& shape = context_.shape;
    const std::int64_t size = shape.size();
    Buffer<double> copies(4 * size * repeats_);
    std::vector<double> samples(count);
    for (double& sample : samples) {
      context_.hardware->team.for_pieces(std::ssize(copies), 1 << 16, [&](auto first, auto end) {
        for (auto own = first % (4 * size); first < end; ++first) {
          copies[first] = own < 3 * size ? reals()[own] : b_[own - (3 * size)];
          own = own + 1 == 4 * size ? 0 : own + 1;
        }
      });
      sample = seconds_of([&] {
        for (double* copy = copies.data(); copy < std::to_address(copies.end()); copy += 4 * size) {
          for (double* own = copy; own < copy + size; own += shape.rows) {
            const int columns = 1;
            int status = 0;
            dgtsv_(&shape.rows, &columns, own + 1, own + size, own + (2 * size), own + (3 * size),
                   &shape.rows, &status);
          }
        }
      });
    }
    std::copy(copies.end() - size, copies.end(), x_.begin());
    return {median(samples) / static_cast<double>(repeats_), error()};
  }

  /// Not a number without cuSPARSE, or where it fails.
  Timing cusparse([[maybe_unused]] Routine routine) {
#ifdef SKTUNE_HAS_CUSPARSE
    try {
      return {cusparse_seconds(routine, context_.shape, reals(), b_, x_, runs), error()};
    } catch (const std::runtime_error& failure) {
      fmt::print(stderr, "{}\n", failure.what());
    }
#endif
    return {};
  }

 private:
  [[nodiscard]] const Buffer<double>& reals() const { return std::get<Buffer<double>>(*values_); }

  void spoil_x() {
    context_.hardware->team.for_pieces(std::ssize(x_), 1 << 16, [&](auto first, auto end) {
      std::fill(x_.begin() + first, x_.begin() + end, NAN);
    });
  }

  [[nodiscard]] double error() const {
    return backward_error({context_.shape, values_.get()}, std::as_bytes(std::span(b_)),
                          std::as_bytes(std::span(x_)), context_.hardware->team);
  }

  [[nodiscard]] std::vector<Plan> candidates(Side side) const {
    const SolveOperation operation(context_);
    std::vector<Plan> plans;
    if (!options_->is_quick) {
      Pace pace;
      const std::vector<RaceResult> race = tune(operation, {}, Effort::normal, pace).back().race;
      return {parse_plan(std::ranges::find(race, name_of(side), &RaceResult::devices)->plan, 1)};
    }
    for (const SearchSpace& space : operation.spaces(1)) {
      for (const Settings& start : space.starts) {
        const Choice choice{space.variant, start};
        if (choice.side() == side) plans.push_back({{{0, 1}, choice}});
      }
    }
    return plans;
  }

  const Options* options_;
  Context context_;
  std::shared_ptr<const ValueArray> values_;
  Buffer<double> b_;
  Buffer<double> x_;
  std::int64_t repeats_;  ///< Of a small solve, so that a sample outlasts the clock's noise.
};

void heading(std::string_view title, std::initializer_list<std::string_view> columns) {
  fmt::print("\n## {}\n\n| {} |\n|{}\n", title, fmt::join(columns, " | "),
             fmt::join(std::vector<std::string_view>(columns.size(), "---|"), ""));
}

std::string_view name_of(Kind kind) {
  return kind_names.at(static_cast<int>(kind));
}

std::string cells(const Timing& timing) {
  return fmt::format("{:.{}f} | {:.0e}", 1e6 * timing.seconds, timing.seconds < 1e-5 ? 3 : 1,
                     timing.error);
}

void gpu_single(const Options& options, Hardware& hardware) {
  heading("One system on the GPU: gtsv2_nopivot if dominant, otherwise gtsv2",
          {"Values", "Rows", "us", "Error", "cuSPARSE", "Error", "Ratio", "Plan"});
  for (const Kind kind : {Kind::dominant, Kind::random}) {
    for (const int power : {24, 20, 18, 16, 14, 12}) {
      if (power > options.largest()) continue;
      Contest contest(options, hardware, kind, {1 << power});
      const Timing own = contest.ours(Side::gpu);
      const Timing peer =
          contest.cusparse(kind == Kind::dominant ? Routine::gtsv2_nopivot : Routine::gtsv2);
      fmt::print("| {} | 2^{} | {} | {} | {:.2f} | {} |\n", name_of(kind), power, cells(own),
                 cells(peer), peer.seconds / own.seconds, own.plan);
    }
  }
}

void gpu_batches(const Options& options, Hardware& hardware) {
  double copy_rate = NAN;
#ifdef SKTUNE_HAS_CUSPARSE
  if (hardware.gpu->has_warps()) copy_rate = device_copy_bytes_per_second();
#endif
  heading(fmt::format("Dominant batches on the GPU, which copies {:.0f} GB/s", 1e-9 * copy_rate),
          {"Layout", "Rows", "Systems", "us", "Error", "cuSPARSE", "Error", "Ratio to its better",
           "Share of copy", "Plan"});
  for (const Index rows : {16, 250, 2048}) {
    const Index systems = (1 << options.largest()) / rows;
    std::array<Timing, 2> own;
    std::array<Timing, 2> peer;
    for (const int layout : {0, 1}) {
      Contest contest(options, hardware, Kind::dominant, {rows, systems, layout == 1});
      own.at(layout) = contest.ours(Side::gpu);
      peer.at(layout) =
          contest.cusparse(layout == 1 ? Routine::interleaved_thomas : Routine::strided_batch);
    }
    for (const int layout : {0, 1}) {
      const double seconds = own.at(layout).seconds;
      fmt::print("| {} | {} | {} | {} | {} | {:.2f} | {:.0f}% | {} |\n",
                 layout == 1 ? "interleaved" : "strided", rows, systems, cells(own.at(layout)),
                 cells(peer.at(layout)), std::fmin(peer[0].seconds, peer[1].seconds) / seconds,
                 100.0 * 5 * sizeof(double) * rows * systems / seconds / copy_rate,
                 own.at(layout).plan);
    }
  }
}

void cpu_table(const Options& options, Hardware& hardware, std::string_view title,
               std::initializer_list<Shape> shapes) {
  heading(fmt::format("{} on {} threads", title, hardware.team.size()),
          {"Values", "Rows", "Systems", "us", "Error", "dgtsv", "Error", "Ratio", "Only b is new",
           "Plan"});
  for (const Kind kind : {Kind::dominant, Kind::random}) {
    Timing peer;
    for (const Shape& shape : shapes) {
      Contest contest(options, hardware, kind, shape);
      const Timing own = contest.ours(Side::cpu);
      // LAPACK has no interleaved form, so such a batch follows its strided twin.
      if (!shape.interleaved) {
        peer = contest.lapack(options.is_quick && shape.size() > 1 << 20 ? 3 : runs);
      }
      fmt::print("| {} | {} | {}{} | {} | {} | {:.2f} | {:.3f} | {} |\n", name_of(kind), shape.rows,
                 shape.systems, shape.interleaved ? " interleaved" : "", cells(own), cells(peer),
                 peer.seconds / own.seconds, 1e6 * own.kept_seconds, own.plan);
    }
  }
}

void accuracy(const Options& options, Hardware& hardware) {
  heading("Backward error on 100,003 rows", {"Values", "CPU", "GPU", "dgtsv"});
  for (std::size_t kind = 0; kind < kind_names.size(); ++kind) {
    Contest contest(options, hardware, static_cast<Kind>(kind), {100'003});
    fmt::print("| {} | {:.1e} | {:.1e} | {:.1e} |\n", kind_names.at(kind),
               contest.ours(Side::cpu, false).error,
               hardware.gpu ? contest.ours(Side::gpu, false).error : NAN, contest.lapack(1).error);
  }
}

Options parse(std::span<char*> words) {
  const std::set<std::string> parts{"gpu-single", "gpu-batches", "cpu-large", "cpu-small",
                                    "accuracy"};
  Options options;
  for (auto next = words.begin(); next != words.end();) {
    const std::string word = *next++;
    if (options.values.contains(word) && next != words.end()) {
      options.values[word] = *next++;
    } else if (parts.contains(word)) {
      options.parts.insert(word);
    } else if (word == "--quick" || word == "--candidates") {
      (word == "--quick" ? options.is_quick : options.lists_candidates) = true;
    } else {
      throw std::invalid_argument(std::string(usage));
    }
  }
  return options;
}

/// Says whether all parts gave right answers. One that fails doesn't stop the others.
bool run(const Options& options) {
  bool passed = true;
  const auto part = [&](const std::string& name, const std::function<void()>& body) {
    try {
      if (options.has(name)) fmt::print("\nThat took {:.1f} s.\n", seconds_of(body));
    } catch (const std::exception& failure) {
      fmt::print("{} FAILED: {}\n", name, failure.what());
      passed = false;
    }
  };
  if (options.has("gpu-single") || options.has("gpu-batches") || options.has("accuracy")) {
    Hardware hardware(options.values.at("--device"), options.number("--threads"));
    fmt::print("GPU: {}\n", hardware.gpu ? hardware.gpu->info().name : "none");
    if (hardware.gpu) part("gpu-single", [&] { gpu_single(options, hardware); });
    if (hardware.gpu) part("gpu-batches", [&] { gpu_batches(options, hardware); });
    part("accuracy", [&] { accuracy(options, hardware); });
  }
  Hardware hardware("cpu", options.number("--threads"));
  fmt::print("CPU: {}\n", cpu_model());
  part("cpu-small",
       [&] { cpu_table(options, hardware, "Small systems", {{8}, {32}, {128}, {1024}, {8192}}); });
  part("cpu-large", [&] {
    const Index size = 1 << options.largest();
    const Index batch = size / 4;
    cpu_table(options, hardware, "Large systems and batches",
              {{size},
               {size / 16},
               {16, batch / 16},
               {16, batch / 16, true},
               {250, batch / 250},
               {250, batch / 250, true}});
  });
  return passed;
}

}  // namespace
}  // namespace sktune::bench

int main(int count, char** words) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return sktune::bench::run(sktune::bench::parse(std::span(words, count).subspan(1))) ? 0 : 1;
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 2;
}
