// The process's one OpenMP team.
//
// A single parallel region stays open for the team's life, and its threads take orders from
// mailboxes. The caller joins in, in place of one of them. So any thread can start parallel work in
// about a microsecond, a job can use only some members, and an idle team sleeps.
//
// A team as large as the machine keeps each member on a CPU of its own, and the caller stands in
// for the member whose CPU it is on. Otherwise two that wake together may share a CPU for many
// milliseconds, and a member's data would not stay in one cache.
#pragma once

#include <immintrin.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "kernels/cpu/turns.h"

namespace sktune {

/// Two lines, since Intel's processors fetch them in pairs.
inline constexpr std::size_t false_sharing_bytes = 128;

/// Waits for another member. It gives up the CPU after a while, in case that member needs it.
template <class Condition>
void spin_until(const Condition& done) {
  constexpr int spins_before_yielding = 512;
  for (int spins = 0; !done();) {
    if (spins < spins_before_yielding) {
      ++spins;
      _mm_pause();
    } else {
      std::this_thread::yield();
    }
  }
}

class Team {
 public:
  static constexpr int max_size = 256;

  /// With 0 it has a member for each CPU that the process may use.
  explicit Team(int size);
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  [[nodiscard]] int size() const { return size_; }

  /// Calls `job(member)`, which must not throw, on `members` threads at once. Jobs take turns; one
  /// for a single member just runs on the caller. `work` is about the nanoseconds that one thread
  /// would take, or the multiply-adds. Once another job has kept the team for that long, this
  /// returns false with nothing done, and the caller had better work alone.
  [[nodiscard]] bool try_run(int members, double work, const std::function<void(int)>& job);
  /// Likewise, for members that never wait for each other. Behind a long job the caller does each
  /// one's share.
  void run(int members, double work, const std::function<void(int)>& job);

  /// Calls `body(first, end)` on pieces of [0, count), each of `grain` items at most. If the team
  /// is busy the caller does them all.
  void for_pieces(std::int64_t count, std::int64_t grain,
                  const std::function<void(std::int64_t, std::int64_t)>& body);

 private:
  struct Mailbox {
    alignas(false_sharing_bytes) std::atomic<std::uint32_t> ordered = 0;
    std::atomic<bool> asleep = false;
    const std::function<void(int)>* job = nullptr;  ///< Null means "leave".
    alignas(false_sharing_bytes) std::atomic<std::uint32_t> finished = 0;
  };

  void serve(int member);
  void order(int members, int stand_in, const std::function<void(int)>* job);
  void run_in_turn(int members, const std::function<void(int)>& job);

  int size_;
  std::vector<int> cpus_;  ///< Of each member, or empty if they roam.
  std::uint32_t job_number_ = 0;
  Turns turn_;
  std::vector<Mailbox> mailboxes_;
  std::thread host_;
};

/// The processor's model, as its maker names it.
std::string cpu_model();

}  // namespace sktune
