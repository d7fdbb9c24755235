#include "kernels/product/multiplier.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "kernels/stopwatch.h"
#include "sktune/error.h"

namespace sktune::product {
namespace {

/// Bounds the device memory that a call with very many vectors takes.
constexpr std::size_t max_batch_bytes = std::size_t{1} << 29;

}  // namespace

MultiplierSchedule::MultiplierSchedule(Context context, const Plan& plan)
    : context_(std::move(context)) {
  if (plan.empty()) return;
  side_ = plan.front().choice.side();
  layout_ = lay_out(context_, plan.front());
}

std::unique_ptr<Runner> MultiplierSchedule::bind(std::shared_ptr<const ValueArray> values) const {
  return std::make_unique<Multiplier>(shared_from_this(), std::move(values));
}

Multiplier::Multiplier(std::shared_ptr<const MultiplierSchedule> schedule,
                       std::shared_ptr<const ValueArray> values)
    : schedule_(std::move(schedule)),
      values_(std::move(values)),
      x_bytes_(schedule_->context_.pattern->columns * bytes_of(schedule_->context_.precision)),
      y_bytes_(schedule_->context_.pattern->rows * bytes_of(schedule_->context_.precision)) {
  try {
    if (schedule_->layout_) stage_ = schedule_->layout_->bind(*values_);
  } catch (const Error& error) {
    spdlog::warn("The CPU will stand in for the GPU: {}", error.what());
  }
}

bool Multiplier::run(std::span<const std::byte> x, std::span<std::byte> y) const {
  return y.empty() || multiply({static_cast<Index>(y.size() / y_bytes_), x, y}, nullptr);
}

bool Multiplier::multiply(const Product& product, Phases* phases) const {
  try {
    if (product.y.empty() || attempt_in_batches(product, phases)) return true;
  } catch (const Error& error) {
    spdlog::warn("The CPU stands in for the GPU: {}", error.what());
  }
  const double seconds =
      seconds_of([&] { multiply_by_reference(*schedule_->context_.pattern, *values_, product); });
  if (phases != nullptr) *phases = {.kernel_seconds = seconds};
  return false;
}

bool Multiplier::attempt_in_batches(const Product& product, Phases* phases) const {
  if (product.beta != 0)
    std::copy_n(product.initial.data(), product.initial.size(), product.y.data());
  const auto batch = static_cast<Index>(
      std::clamp<std::size_t>(max_batch_bytes / std::max(x_bytes_, y_bytes_), 1, product.count));
  for (Index first = 0; first < product.count; first += batch) {
    Operands operands;
    operands.columns = std::min(batch, product.count - first);
    operands.b = product.x.subspan(first * x_bytes_, operands.columns * x_bytes_);
    operands.x = product.y.subspan(first * y_bytes_, operands.columns * y_bytes_);
    operands.alpha = product.alpha;
    operands.beta = product.beta;
    if (!attempt(std::move(operands), Location::host, phases)) return false;
  }
  return true;
}

bool Multiplier::attempt(Operands operands, Location location, Phases* phases) const {
  if (!stage_) return false;
  const Side side = schedule_->side_;
  bool finite = true;
  const auto phase = [&](double Phases::* seconds, const auto& work) {
    if (phases == nullptr) return work();
    phases->*seconds += seconds_of([&] {
      work();
      if (operands.queue != nullptr) finite &= !operands.queue->wait().not_finite;
    });
  };
  const auto compute = [&] {
    phase(&Phases::kernel_seconds, [&] { finite &= stage_->run(operands); });
  };
  if (location == Location::host && side == Side::cpu) {
    compute();
    return finite;
  }

  Queue queue = schedule_->context_.hardware->gpu->take_queue();
  operands.queue = &queue;
  const std::size_t x_bytes = operands.columns * x_bytes_;
  const std::size_t y_bytes = operands.columns * y_bytes_;
  if (location == home_of(side)) {
    compute();
  } else if (side == Side::gpu) {
    operands.device_b = queue.device_scratch(0, x_bytes);
    operands.device_x = queue.device_scratch(1, y_bytes);
    phase(&Phases::upload_seconds, [&] {
      queue.write(operands.device_b, 0, operands.b);
      if (operands.beta != 0) queue.write(operands.device_x, 0, operands.x);
    });
    compute();
    phase(&Phases::download_seconds, [&] { queue.read(operands.device_x, 0, operands.x); });
  } else {
    const std::span<std::byte> x = queue.host_scratch(0, x_bytes);
    operands.b = x;
    operands.x = queue.host_scratch(1, y_bytes);
    queue.read(operands.device_b, 0, x);
    if (operands.beta != 0) queue.read(operands.device_x, 0, operands.x);
    static_cast<void>(queue.wait());
    compute();
    queue.write(operands.device_x, 0, operands.x);
  }
  return !queue.wait().not_finite && finite;
}

}  // namespace sktune::product
