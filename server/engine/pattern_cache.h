// Finds the analysis that other handles already use.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace sktune {

/// Thread-safe. It keeps nothing alive.
class PatternCache {
 public:
  /// What is known under `key`, or else what `make` returns. A key always stands for one type.
  template <class Make>
  auto get(const std::string& key, const Make& make) {
    using Kind = decltype(make())::element_type;
    std::unique_lock lock(mutex_);
    std::erase_if(known_, [](const auto& item) { return item.second.expired(); });
    if (auto known = known_[key].lock()) return std::static_pointer_cast<Kind>(known);

    lock.unlock();  // Analysis takes a while, and other uploads need not wait for it.
    auto made = make();
    lock.lock();
    if (auto known = known_[key].lock()) return std::static_pointer_cast<Kind>(known);
    known_[key] = made;
    return made;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<void>> known_;
};

}  // namespace sktune
