// Who pays for bulk memory. Buffers on the host and on a device are charged, as they are allocated,
// to the account of the thread that asks, so that no operation has to count its own bytes.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <string>
#include <utility>

namespace sktune {

/// The host's memory. A device's goes by its index.
inline constexpr int host_memory = -1;

/// It is no `Error`, which the engine would take for a fault of the plan that was being laid out.
class OverBudget : public std::bad_alloc {
 public:
  explicit OverBudget(std::string cause) : cause_(std::move(cause)) {}
  [[nodiscard]] const char* what() const noexcept override { return cause_.c_str(); }

 private:
  std::string cause_;
};

/// Thread-safe, and held by a `shared_ptr`.
class Account : public std::enable_shared_from_this<Account> {
 public:
  virtual ~Account() = default;

  /// Throws `OverBudget`.
  virtual void charge(int memory, std::size_t bytes) = 0;
  virtual void refund(int memory, std::size_t bytes) noexcept = 0;
};

/// While it lives, this thread's allocations go to an account, or with null to none.
class ChargeTo {
 public:
  explicit ChargeTo(Account* account) : previous_(std::exchange(current_, account)) {}
  ~ChargeTo() { current_ = previous_; }
  ChargeTo(const ChargeTo&) = delete;
  ChargeTo& operator=(const ChargeTo&) = delete;

  [[nodiscard]] static Account* current() { return current_; }

 private:
  static inline thread_local Account* current_ = nullptr;
  Account* previous_;
};

/// Bytes on this thread's account, until it is destroyed by any thread.
class Charge {
 public:
  Charge(int memory, std::size_t bytes) : memory_(memory), bytes_(bytes) {
    if (Account* account = ChargeTo::current()) {
      account->charge(memory, bytes);
      account_ = account->shared_from_this();
    }
  }
  ~Charge() {
    if (account_) account_->refund(memory_, bytes_);
  }
  Charge(Charge&&) noexcept = default;
  Charge& operator=(Charge&&) = delete;

 private:
  std::shared_ptr<Account> account_;
  int memory_;
  std::size_t bytes_;
};

}  // namespace sktune
