// The handles by name, in the order of their use: whose they are, where, and which may go.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "matrix/account.h"
#include "server/engine/handle.h"

namespace sktune {

/// Thread-safe. It frees handles outside its lock, since a large one takes milliseconds.
class HandleTable {
 public:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    std::string name;
    std::string owner;
    std::shared_ptr<Handle> handle;
    int device = host_memory;
    bool iterates = false;  ///< It is a general matrix or a preconditioner.
    bool holds_device_memory = false;
    Clock::time_point last_use = Clock::now();
    /// For all that is in no `Buffer`, so that tiny matrices too fill a budget.
    Charge overhead{host_memory, 16 << 10};
  };
  using Condition = std::function<bool(const Entry&)>;

  void add(Entry entry);
  /// Null if there is none, or if it is someone else's.
  [[nodiscard]] std::shared_ptr<Handle> find(std::string_view name, std::string_view owner);
  void release(std::string_view name, std::string_view owner);

  /// Frees the least recently used of those that meet the condition and that nobody holds.
  bool evict(const Condition& condition);
  /// Frees one that was last used before then. A handle that somebody holds is in use.
  bool expire(Clock::time_point before);

  /// Holds the lock meanwhile.
  void for_each(const std::function<void(Entry&)>& visit);

 private:
  using Entries = std::list<Entry>;

  [[nodiscard]] Entries::iterator locate(std::string_view name, std::string_view owner);
  void touch(Entries::iterator entry);
  void remove(Entries::iterator entry, std::unique_lock<std::mutex> lock);

  std::mutex mutex_;
  Entries entries_;  ///< The least recently used comes first.
  std::map<std::string_view, Entries::iterator> by_name_;
};

}  // namespace sktune
