// Limits on the bulk memory of the host and of each device: the server's, and a client's share.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "matrix/account.h"

namespace sktune {

class Budget final : public Account {
 public:
  /// Frees something of that memory, or returns false. It is called from within an allocation.
  using Evict = std::function<bool(int memory)>;

  /// The server's, with a limit in bytes for each memory.
  Budget(const std::map<int, std::int64_t>& limits, Evict evict);
  /// A part of it.
  Budget(std::shared_ptr<Budget> whole, double share, Evict evict);

  /// Also throws `Abandoned`: work that takes long takes memory often.
  void charge(int memory, std::size_t bytes) override;
  void refund(int memory, std::size_t bytes) noexcept override;

  /// Throws `OverBudget` if that much would not fit even with everything evicted.
  void check(int memory, double bytes) const;

  [[nodiscard]] std::int64_t used_bytes(int memory) const { return pools_.at(memory).used_bytes; }
  [[nodiscard]] std::int64_t limit_bytes(int memory) const { return pools_.at(memory).limit_bytes; }

 private:
  struct Pool {
    std::int64_t limit_bytes = 0;
    std::atomic<std::int64_t> used_bytes = 0;

    bool try_take(std::int64_t bytes);
  };

  void take(int memory, std::int64_t bytes);
  [[noreturn]] void refuse(int memory, double bytes) const;

  std::map<int, Pool> pools_;
  std::shared_ptr<Budget> whole_;
  bool is_partial_ = false;
  Evict evict_;
  /// Of the whole. Whoever finds nothing to evict must first see what others are freeing.
  std::mutex evicting_;
};

}  // namespace sktune
