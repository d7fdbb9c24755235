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

std::vector<TuningRecord> time_engine(const System& system, Engine& engine, Effort effort,
                                      Figures& figures) {
  Buffer<std::byte> b = system.b;
  Buffer<std::byte> x(b.size(), std::byte{});
  const std::array pins{engine.pin(b), engine.pin(x)};
  const Pattern& pattern = system.pattern();
  const Use use{.rhs_count = system.columns};
  MatrixInput input{Format::csr,         pattern.rows,           pattern.columns,
                    pattern.row_offsets, pattern.column_indices, *system.values};
  std::string name;
  std::shared_ptr<Handle> handle;
  const auto solve = [&] { handle->run({use, b, x}); };
  const auto fetch = [&] { return std::span(x); };

  figures["upload"] = seconds_of([&] {
    name = engine.add(std::move(input), TriangleOptions{.precision = system.precision});
    handle = engine.find(name);
  });
  figures["first_answer"] = seconds_of(solve);
  figures["estimated"] = system.time("the estimated plan", solve, fetch);
  figures["tuning"] = seconds_of([&] { handle->tune({use, effort}, {}); });
  figures["host"] = system.time("the tuned plan", solve, fetch);

  std::vector<double> updates(3);
  for (double& seconds : updates) {
    ValueArray values = *system.values;
    seconds = seconds_of([&] {
      handle->update_values(std::move(values));
      solve();
    });
  }
  figures["new_values"] = median(updates) - figures["host"];

  auto records = engine.stored_plans(handle->summary().fingerprint, Detail::summary);
  engine.forget_plans(handle->summary().fingerprint);
  engine.release(name);
  return records;
}

}  // namespace

std::map<std::string, std::string> time_ours(const System& system, Engine& engine,
                                             Hardware& hardware, Effort effort, Figures& figures) {
  std::map<std::string, std::string> plans;
  const auto add = [&](const std::string& name, const RaceResult& result, Location location) {
    plans[name] = result.plan;
    figures[name + "_recorded"] = result.seconds;
    figures[name] = time_plan(system, hardware, name, result.plan, location, figures);
  };
  for (const TuningRecord& record : time_engine(system, engine, effort, figures)) {
    for (const RaceResult& result : record.race) {
      figures.emplace(record.key.location + "_race_" + result.devices, result.seconds);
    }
    if (record.key.location == name_of(Location::device)) {
      add("resident", record.race.front(), Location::device);
      continue;
    }
    plans["host"] = record.payload;
    figures["host_recorded"] = record.plan_seconds;
    add("cpu", *std::ranges::find(record.race, "cpu", &RaceResult::devices), Location::host);
  }
  return plans;
}

std::map<std::string, std::string> time_resident(const System& system, Hardware& hardware,
                                                 Effort effort, Figures& figures) {
  if (!hardware.gpu) throw std::runtime_error("resident vectors need an OpenCL device");
  const triangular::SolveOperation operation({system.sweep, system.precision, &hardware});
  const LevelRange levels = system.sweep->all_levels();
  Pace pace;
  Timer timer(operation, system.columns, effort, pace, {});
  const std::string plan = to_text(Plan{{levels, search(timer, Side::gpu, levels).at(0).choice}});
  figures["resident"] = time_plan(system, hardware, "resident", plan, Location::device, figures);
  return {{"resident", plan}};
}

}  // namespace sktune::bench
