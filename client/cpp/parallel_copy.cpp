#include "client/cpp/parallel_copy.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <memory>
#include <mutex>
#include <thread>

namespace sktune::client {
namespace {

constexpr std::size_t piece_bytes = 256 << 10;
constexpr std::size_t least_shared_bytes = 4 * piece_bytes;
constexpr unsigned max_threads = 4;

/// Pieces go by ticket, so the caller never waits for a thread that has not been scheduled.
class Copy {
 public:
  Copy(std::span<const std::byte> source, std::byte* destination)
      : source_(source), destination_(destination) {}

  void work() {
    for (std::size_t start = 0; (start = taken_.fetch_add(piece_bytes)) < source_.size();) {
      const std::size_t size = std::min(piece_bytes, source_.size() - start);
      std::memcpy(destination_ + start, &source_[start], size);
      copied_ += size;
    }
  }
  void finish() {
    work();
    while (copied_ < source_.size()) std::this_thread::yield();
  }

 private:
  std::span<const std::byte> source_;
  std::byte* destination_;
  std::atomic<std::size_t> taken_ = 0;
  std::atomic<std::size_t> copied_ = 0;
};

/// Not OpenMP, whose idle threads spin on the cores that the server is about to need.
class Copiers {
 public:
  Copiers() {
    const unsigned count = std::min(max_threads, std::thread::hardware_concurrency());
    for (unsigned started = 1; started < count; ++started) std::thread([this] { help(); }).detach();
  }

  void offer(std::shared_ptr<Copy> copy) {
    {
      const std::scoped_lock lock(mutex_);
      latest_ = std::move(copy);
    }
    offered_.notify_all();
  }

 private:
  [[noreturn]] void help() {
    for (std::shared_ptr<Copy> copy;;) {
      std::unique_lock lock(mutex_);
      offered_.wait(lock, [&] { return latest_ != copy; });
      copy = latest_;
      lock.unlock();
      copy->work();
    }
  }

  std::mutex mutex_;
  std::condition_variable offered_;
  std::shared_ptr<Copy> latest_;
};

}  // namespace

void parallel_copy(std::span<const std::byte> source, std::byte* destination) {
  if (source.size() < least_shared_bytes) {
    // GCC 12's `ranges::copy` goes byte by byte from a constant source.
    std::copy_n(source.data(), source.size(), destination);
    return;
  }
  static Copiers& copiers = *new Copiers;  // Its threads last as long as the process.
  const auto copy = std::make_shared<Copy>(source, destination);
  copiers.offer(copy);
  copy->finish();
}

}  // namespace sktune::client
