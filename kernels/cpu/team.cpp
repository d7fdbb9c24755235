#include "kernels/cpu/team.h"

#include <cpuid.h>
#include <fmt/format.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <exception>
#include <future>

#include "kernels/cpu/crowding.h"
#include "kernels/cpu/quota.h"
#include "matrix/account.h"
#include "sktune/error.h"

namespace sktune {
namespace {

/// Long enough to bridge the gap between a client's solves, since waking a sleeper takes longer
/// than many solves do.
constexpr std::chrono::milliseconds stay_awake{2};
/// A job this small is done alone sooner than its caller could sleep and be woken for a turn.
constexpr Turns::Seconds tiny_job{100e-6};
/// Others wait at least so long, since a caller that works alone takes a CPU from the team.
constexpr Turns::Seconds least_patience{500e-6};
constexpr Turns::Seconds scheduler_slice{3e-3};

bool take_turn(Turns& turns, Turns::Seconds time_alone) {
  if (time_alone < scheduler_slice && Crowding::is_by_another_thread()) return false;
  if (time_alone < tiny_job) return turns.try_lock();
  return turns.lock_unless_held_for(std::max(least_patience, time_alone));
}

int checked_size(int size) {
  if (size < 0 || size > Team::max_size) {
    throw Error(Code::invalid_argument, "BAD_OPTION",
                fmt::format("the thread count must be from 1 to {}, not {}", Team::max_size, size));
  }
  return size > 0 ? size : std::min({omp_get_num_procs(), cpu_quota(), Team::max_size});
}

/// Those that this thread may use.
std::vector<int> usable_cpus() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

void stay_on(int cpu) {
  cpu_set_t only{};
  CPU_SET(cpu, &only);
  sched_setaffinity(0, sizeof only, &only);
}

}  // namespace

Team::Team(int size) : size_(checked_size(size)), cpus_(usable_cpus()), mailboxes_(size_) {
  if (size_ == 1) return;
  if (std::ssize(cpus_) != size_) cpus_.clear();
  std::promise<int> promise;
  std::future<int> granted = promise.get_future();
  host_ = std::thread([this, wanted = size_, started = std::move(promise)]() mutable {
#pragma omp parallel num_threads(wanted)
    {
      if (omp_get_thread_num() == 0) started.set_value(omp_get_num_threads());
      serve(omp_get_thread_num());
    }
  });
  size_ = granted.get();  // OMP_THREAD_LIMIT may grant fewer.
}

Team::~Team() {
  order(size_, -1, nullptr);
  if (host_.joinable()) host_.join();
}

void Team::serve(int member) {
  if (!cpus_.empty()) stay_on(cpus_[member]);
  Mailbox& mailbox = mailboxes_[member];
  for (std::uint32_t seen = 0;;) {
    const auto bedtime = std::chrono::steady_clock::now() + stay_awake;
    const auto has_order = [&] { return mailbox.ordered.load() != seen; };
    spin_until([&] { return has_order() || std::chrono::steady_clock::now() > bedtime; });
    if (!has_order()) {
      mailbox.asleep.store(true);
      mailbox.ordered.wait(seen);
      mailbox.asleep.store(false);
    }
    seen = mailbox.ordered.load();
    if (mailbox.job == nullptr) return;
    (*mailbox.job)(member);
    mailbox.finished.store(seen, std::memory_order_release);
  }
}

void Team::order(int members, int stand_in, const std::function<void(int)>* job) {
  for (int member = 0; member < members; ++member) {
    if (member == stand_in) continue;
    Mailbox& mailbox = mailboxes_[member];
    mailbox.job = job;
    mailbox.ordered.store(++job_number_, std::memory_order_release);
  }
  // A member that is falling asleep either sees its order or is seen here.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (int member = 0; member < members; ++member) {
    Mailbox& mailbox = mailboxes_[member];
    if (member != stand_in && mailbox.asleep.load()) mailbox.ordered.notify_one();
  }
}

void Team::run_in_turn(int members, const std::function<void(int)>& job) {
  const auto here = static_cast<int>(std::ranges::find(cpus_, sched_getcpu()) - cpus_.begin());
  const int stand_in = here < members ? here : 0;
  order(members, stand_in, &job);
  job(stand_in);
  for (int member = 0; member < members; ++member) {
    const Mailbox& mailbox = mailboxes_[member];
    const std::uint32_t ordered = mailbox.ordered.load(std::memory_order_relaxed);
    spin_until([&] { return mailbox.finished.load(std::memory_order_acquire) == ordered; });
  }
}

bool Team::try_run(int members, double work, const std::function<void(int)>& job) {
  const ChargeTo nobody(nullptr);  // An account may refuse, and the job must not throw.
  if (members == 1) {
    job(0);
    return true;
  }
  if (!take_turn(turn_, Turns::Seconds(1e-9 * work))) return false;
  const std::scoped_lock lock(std::adopt_lock, turn_);
  run_in_turn(members, job);
  return true;
}

void Team::run(int members, double work, const std::function<void(int)>& job) {
  if (try_run(members, work, job)) return;
  const ChargeTo nobody(nullptr);
  for (int member = 0; member < members; ++member) job(member);
}

void Team::for_pieces(std::int64_t count, std::int64_t grain,
                      const std::function<void(std::int64_t, std::int64_t)>& body) {
  std::atomic<std::int64_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto job = [&, account = ChargeTo::current()](int /*member*/) {
    const ChargeTo payer(account);
    try {
      for (auto first = next.fetch_add(grain); first < count; first = next.fetch_add(grain)) {
        body(first, std::min(first + grain, count));
      }
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  const auto members = static_cast<int>(std::min<std::int64_t>(size_, (count + grain - 1) / grain));
  std::unique_lock lock(turn_, std::defer_lock);
  if (members > 1 && lock.try_lock()) {
    run_in_turn(members, job);
  } else {
    job(0);
  }
  if (failure) std::rethrow_exception(failure);
}

std::string cpu_model() {
  std::array<std::array<unsigned, 4>, 4> brand{};  // The last part stays zero, ending the text.
  for (unsigned part = 0; part < 3; ++part) {
    auto& [a, b, c, d] = brand.at(part);
    __get_cpuid(0x80000002 + part, &a, &b, &c, &d);
  }
  std::string name = std::bit_cast<std::array<char, sizeof brand>>(brand).data();
  name.erase(name.find_last_not_of(' ') + 1);
  // Virtual machines often hide the model's name, but not its number.
  std::array<unsigned, 4> version{};
  auto& [signature, b, c, d] = version;
  __get_cpuid(1, &signature, &b, &c, &d);
  return fmt::format("{} ({:x})", name, signature);
}

}  // namespace sktune
