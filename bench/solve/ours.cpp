#include "bench/solve/ours.h"

#include <malloc.h>

#include <algorithm>

#include "kernels/stopwatch.h"
#include "kernels/triangular/solve_operation.h"
#include "kernels/triangular/solver.h"
#include "tuner/search.h"

namespace sktune::bench {
namespace {

double heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

double time_plan(const System& system, Hardware& hardware, const std::string& name,
                 const std::string& plan, Location location, Figures& figures) {
  Buffer<std::byte> x(system.b.size(), std::byte{0xff});
  triangular::Operands operands;
  operands.columns = system.columns;
  if (location == Location::host) {
    operands.b = system.b;
    operands.x = x;
  } else {
    operands.device_b = hardware.gpu->upload(system.b);
    operands.device_x = hardware.gpu->upload(x);
  }

  const auto device_bytes = [&] { return hardware.gpu ? hardware.gpu->allocated_bytes() : 0; };
  const std::size_t device_before = device_bytes();
  const double heap_before = heap_bytes();
  const triangular::Solver solver(
      std::make_shared<triangular::SolverSchedule>(
          triangular::Context{system.sweep, system.precision, &hardware},
          parse_plan(plan, system.sweep->all_levels().end)),
      system.values);
  figures[name + "_heap_bytes"] = heap_bytes() - heap_before;
  figures[name + "_device_bytes"] = static_cast<double>(device_bytes() - device_before);

  return system.time(
      plan,
      [&] {
        if (!solver.attempt(operands, location)) throw std::runtime_error(plan + " failed");
      },
      [&] {
        if (location == Location::device) hardware.gpu->take_queue().read(operands.device_x, 0, x);
        return std::span(x);
      });
}

/// Tunes a handle, and keeps it for timing. The one-off figures go straight into `figures`.
struct Served {
  Served(const System& system, Engine& engine, Effort effort, Figures& figures);
  ~Served() {
    engine.forget_plans(handle->summary().fingerprint);
    engine.release(name);
  }
  Served(const Served&) = delete;
  Served& operator=(const Served&) = delete;

  void solve() { handle->run({use, b, x}); }
  double time(const std::string& plan) {
    return system.time(plan, [&] { solve(); }, [&] { return std::span(x); });
  }

  const System& system;
  Engine& engine;
  const Use use{.rhs_count = system.columns};
  Buffer<std::byte> b = system.b;
  Buffer<std::byte> x = b;
  const std::array<std::shared_ptr<void>, 2> pins{engine.pin(b), engine.pin(x)};
  std::string name;
  std::shared_ptr<Handle> handle;
};

Served::Served(const System& system, Engine& engine, Effort effort, Figures& figures)
    : system(system), engine(engine) {
  const Pattern& pattern = system.pattern();
  MatrixInput input{Format::csr,         pattern.rows,           pattern.columns,
                    pattern.row_offsets, pattern.column_indices, *system.values};
  figures["upload"] = seconds_of([&] {
    name = engine.add(std::move(input), TriangleOptions{.precision = system.precision});
    handle = engine.find(name);
  });
  figures["first_answer"] = seconds_of([&] { solve(); });
  figures["estimated"] = time("the estimated plan");
  figures["tuning"] = seconds_of([&] { handle->tune({use, effort}, {}); });

  std::vector<double> updates(3);
  for (double& seconds : updates) {
    ValueArray values = *system.values;
    seconds = seconds_of([&] {
                handle->update_values(std::move(values));
                solve();
              }) -
              seconds_of([&] { solve(); });
  }
  figures["new_values"] = median(updates);
}

}  // namespace

Tuned tune_ours(const System& system, Engine& engine, Hardware& hardware, Effort effort,
                Figures& figures) {
  const auto served = std::make_shared<Served>(system, engine, effort, figures);
  Plans plans;
  const auto add = [&](const std::string& name, const RaceResult& result) {
    plans[name] = result.plan;
    figures[name + "_recorded"] = result.seconds;
  };
  for (const TuningRecord& record :
       engine.stored_plans(served->handle->summary().fingerprint, Detail::summary)) {
    for (const RaceResult& result : record.race) {
      figures.emplace(record.key.location + "_race_" + result.devices, result.seconds);
    }
    const bool is_resident = record.key.location == name_of(Location::device);
    add(is_resident ? "resident" : "host", record.race.front());
    if (!is_resident) add("cpu", *std::ranges::find(record.race, "cpu", &RaceResult::devices));
  }
  return {plans, [&system, &hardware, served, plans](Figures& round) {
            for (const auto& [name, plan] : plans) {
              const Location location = name == "resident" ? Location::device : Location::host;
              round[name] = name == "host"
                                ? served->time("the tuned plan")
                                : time_plan(system, hardware, name, plan, location, round);
            }
          }};
}

Tuned tune_resident(const System& system, Hardware& hardware, Effort effort) {
  if (!hardware.gpu) throw std::runtime_error("resident vectors need an OpenCL device");
  const triangular::SolveOperation operation({system.sweep, system.precision, &hardware});
  const LevelRange levels = system.sweep->all_levels();
  Pace pace;
  Timer timer(operation, system.columns, effort, pace, {});
  const std::string plan = to_text(Plan{{levels, search(timer, Side::gpu, levels).at(0).choice}});
  return {{{"resident", plan}}, [&system, &hardware, plan](Figures& round) {
            round["resident"] =
                time_plan(system, hardware, "resident", plan, Location::device, round);
          }};
}

}  // namespace sktune::bench
