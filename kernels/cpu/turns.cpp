#include "kernels/cpu/turns.h"

namespace sktune {
namespace {

/// Waking a sleeper takes longer than many turns do, so others may go first until it is overdue.
constexpr std::chrono::milliseconds overdue{1};

}  // namespace

bool Turns::take(const Waiter* self) {
  if (is_held_) return false;
  is_held_ = waiters_.empty() || &waiters_.front() == self ||
             Clock::now() - waiters_.front().arrival < overdue;
  return is_held_;
}

bool Turns::try_lock() {
  const std::scoped_lock lock(mutex_);
  return take(nullptr);
}

bool Turns::lock_unless_held_for(Seconds patience) {
  std::unique_lock lock(mutex_);
  if (take(nullptr)) return true;
  const auto self = waiters_.emplace(waiters_.end());
  bool is_taken = false;
  do {
    const auto now = Clock::now();
    if (is_held_ && !met_) met_ = now;
    const Seconds left = patience - (now - met_.value_or(now));
    if (is_held_ && left <= Seconds::zero()) break;
    self->woken.wait_for(lock, left);
    is_taken = take(&*self);
  } while (!is_taken);
  waiters_.erase(self);
  return is_taken;
}

void Turns::lock() {
  constexpr std::chrono::years for_ever{100};
  static_cast<void>(lock_unless_held_for(for_ever));
}

void Turns::unlock() {
  const std::scoped_lock lock(mutex_);
  is_held_ = false;
  met_.reset();
  if (!waiters_.empty()) waiters_.front().woken.notify_one();
}

}  // namespace sktune
