#include "kernels/triangular/solver.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "kernels/triangular/packing.h"
#include "kernels/triangular/reference.h"
#include "sktune/error.h"

namespace sktune::triangular {
namespace {

/// Bounds the device memory that a call with very many right-hand sides takes.
constexpr std::size_t max_batch_bytes = std::size_t{1} << 29;

}  // namespace

void SolverSchedule::RowSpan::include(RowSpan other) {
  *this = first == end ? other : RowSpan{std::min(first, other.first), std::max(end, other.end)};
}

SolverSchedule::SolverSchedule(Context context, const Plan& plan) : context_(std::move(context)) {
  for (const Segment& segment : plan) {
    const Side side = segment.choice.side();
    steps_.push_back({side, span_of(segment.levels), lay_out(context_, segment)});
    (side == Side::gpu ? uses_gpu_ : uses_cpu_) = true;
  }
}

SolverSchedule::RowSpan SolverSchedule::span_of(LevelRange levels) const {
  const Sweep& sweep = *context_.sweep;
  RowSpan span{0, sweep.rows()};
  while (!levels.contains(sweep.level(span.first))) ++span.first;
  while (!levels.contains(sweep.level(span.end - 1))) --span.end;
  return span;
}

std::unique_ptr<Runner> SolverSchedule::bind(std::shared_ptr<const ValueArray> values) const {
  return std::make_unique<Solver>(shared_from_this(), std::move(values));
}

Solver::Solver(std::shared_ptr<const SolverSchedule> schedule,
               std::shared_ptr<const ValueArray> values)
    : schedule_(std::move(schedule)),
      values_(std::move(values)),
      column_bytes_(schedule_->context_.sweep->rows() * bytes_of(schedule_->context_.precision)) {
  try {
    for (const auto& step : schedule_->steps_) stages_.push_back(step.layout->bind(*values_));
    if (std::ranges::none_of(stages_, std::logical_not())) return;
  } catch (const Error& error) {
    spdlog::warn("The CPU will stand in for the GPU: {}", error.what());
  }
  stages_.clear();
}

bool Solver::run(std::span<const std::byte> b, std::span<std::byte> x) const {
  try {
    if (attempt_in_batches(b, x)) return true;
  } catch (const Error& error) {
    spdlog::warn("The CPU stands in for the GPU: {}", error.what());
  }
  const Context& context = schedule_->context_;
  ValueArray copy;
  solve_by_reference(*context.sweep, in_order(*values_, context, copy), b, x);
  return false;
}

bool Solver::attempt_in_batches(std::span<const std::byte> b, std::span<std::byte> x) const {
  for (std::size_t start = 0; start < b.size();) {
    const std::size_t columns = std::clamp<std::size_t>(max_batch_bytes / column_bytes_, 1,
                                                        (b.size() - start) / column_bytes_);
    Operands operands;
    operands.columns = static_cast<Index>(columns);
    operands.b = b.subspan(start, columns * column_bytes_);
    operands.x = x.subspan(start, columns * column_bytes_);
    if (!attempt(std::move(operands), Location::host)) return false;
    start += columns * column_bytes_;
  }
  return true;
}

bool Solver::attempt(Operands operands, Location location) const {
  if (stages_.empty()) return false;
  if (location == Location::host && !schedule_->uses_gpu_) {
    return std::ranges::all_of(stages_, [&](const auto& stage) { return stage->run(operands); });
  }
  Queue queue = schedule_->context_.hardware->gpu->take_queue();
  operands.queue = &queue;
  return attempt_with_queue(std::move(operands), location);
}

// The side that is running holds all of x so far. So a hand-over may copy any range that covers the
// rows solved since the last one, and one copy serves all columns.
bool Solver::attempt_with_queue(Operands operands, Location location) const {
  using RowSpan = SolverSchedule::RowSpan;
  Queue& queue = *operands.queue;
  const std::size_t bytes = operands.columns * column_bytes_;
  const std::size_t real_bytes = bytes_of(schedule_->context_.precision);
  const auto part = [&](auto vector, RowSpan rows) {
    return vector.subspan(rows.first * real_bytes,
                          bytes - column_bytes_ + ((rows.end - rows.first) * real_bytes));
  };
  const auto wait = [&] {
    const Alarms alarms = queue.wait();
    if (alarms.timed_out) throw Error(Code::internal, "DEVICE_FAULT", "a kernel's wait timed out");
    return !alarms.not_finite;
  };

  const Side home = side_of(location);
  RowSpan away_rows;
  for (const auto& step : schedule_->steps_) {
    if (step.side != home) away_rows.include(step.rows);
  }
  if (location == Location::host) {
    operands.device_b = queue.device_scratch(0, bytes);
    operands.device_x = queue.device_scratch(1, bytes);
    operands.stage_copies = schedule_->steps_.front().layout->copies_vectors();
    if (operands.stage_copies) return stages_.front()->run(operands) && wait();
    queue.write(operands.device_b, away_rows.first * real_bytes, part(operands.b, away_rows));
  } else if (schedule_->uses_cpu_) {
    const std::span<std::byte> host_b = queue.host_scratch(0, bytes);
    operands.b = host_b;
    operands.x = queue.host_scratch(1, bytes);
    queue.read(operands.device_b, away_rows.first * real_bytes, part(host_b, away_rows));
  }

  Side running = home;
  RowSpan fresh;
  const auto move_to = [&](Side side) {
    if (std::exchange(running, side) == side) return true;
    if (fresh.first != fresh.end && side == Side::gpu) {
      queue.write(operands.device_x, fresh.first * real_bytes, part(operands.x, fresh));
    } else if (fresh.first != fresh.end) {
      queue.read(operands.device_x, fresh.first * real_bytes, part(operands.x, fresh));
    }
    fresh = {};
    return side == Side::gpu || wait();
  };
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    const auto& step = schedule_->steps_[index];
    if (!move_to(step.side) || !stages_[index]->run(operands)) return false;
    fresh.include(step.rows);
  }
  return move_to(home) && (home == Side::cpu || wait());
}

}  // namespace sktune::triangular
