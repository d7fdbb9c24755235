#include "server/engine/budget.h"

#include <fmt/core.h>

#include <utility>

#include "server/engine/activity.h"

namespace sktune {

Budget::Budget(const std::map<int, std::int64_t>& limits, Evict evict) : evict_(std::move(evict)) {
  for (const auto& [memory, bytes] : limits) pools_[memory].limit_bytes = bytes;
}

Budget::Budget(std::shared_ptr<Budget> whole, double share, Evict evict)
    : whole_(std::move(whole)), is_partial_(share < 1), evict_(std::move(evict)) {
  for (const auto& [memory, pool] : whole_->pools_) {
    pools_[memory].limit_bytes = static_cast<std::int64_t>(share * pool.limit_bytes);
  }
}

bool Budget::Pool::try_take(std::int64_t bytes) {
  for (std::int64_t used = used_bytes; bytes <= limit_bytes - used;) {
    if (used_bytes.compare_exchange_weak(used, used + bytes)) return true;
  }
  return false;
}

void Budget::refuse(int memory, double bytes) const {
  const auto text_of = [](double size) {
    constexpr double mebibyte = 1 << 20;
    return size < mebibyte ? fmt::format("{:.0f} bytes", size)
                           : fmt::format("{:.1f} MiB", size / mebibyte);
  };
  throw OverBudget(fmt::format("{} more would pass {} of {} of {} memory", text_of(bytes),
                               is_partial_ ? "this client's share" : "the server's budget",
                               text_of(static_cast<double>(limit_bytes(memory))),
                               memory == host_memory ? "host" : "GPU"));
}

void Budget::check(int memory, double bytes) const {
  if (bytes > static_cast<double>(limit_bytes(memory))) refuse(memory, bytes);
}

void Budget::take(int memory, std::int64_t bytes) {
  Pool& pool = pools_.at(memory);
  if (pool.try_take(bytes)) return;
  const std::scoped_lock lock((whole_ ? *whole_ : *this).evicting_);
  while (!pool.try_take(bytes)) {
    if (!evict_(memory)) refuse(memory, static_cast<double>(bytes));
  }
}

void Budget::charge(int memory, std::size_t bytes) {
  check(memory, static_cast<double>(bytes));
  constexpr std::size_t large_bytes = 64 << 10;
  if (bytes >= large_bytes) stop_if_abandoned();
  const auto amount = static_cast<std::int64_t>(bytes);
  take(memory, amount);
  try {
    if (whole_) whole_->take(memory, amount);
  } catch (...) {
    pools_.at(memory).used_bytes -= amount;
    throw;
  }
  if (memory != host_memory) Activity::current().took_device_memory = true;
}

void Budget::refund(int memory, std::size_t bytes) noexcept {
  pools_.at(memory).used_bytes -= static_cast<std::int64_t>(bytes);
  if (whole_) whole_->refund(memory, bytes);
}

}  // namespace sktune
