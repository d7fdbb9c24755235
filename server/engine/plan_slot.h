// The plan in use for one key: stored if there is one, otherwise estimated until it is tuned.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "kernels/operation.h"
#include "server/engine/outlook.h"
#include "server/engine/services.h"
#include "server/engine/slow_watch.h"

namespace sktune {

struct ActivePlan {
  PlanStatus status;
  std::string text;
  std::shared_ptr<const Schedule> schedule;
  double recorded_seconds = 0;  ///< Its time when it was tuned, if it was.
  int threads = 1;              ///< The most that a segment takes of the team.
};

/// Thread-safe, and shared by all handles on a pattern. It knows no particular operation.
class PlanSlot : public std::enable_shared_from_this<PlanSlot> {
 public:
  struct Recipe {
    std::shared_ptr<const Operation> operation;
    PlanKey key;
    /// Of what the fingerprint names. The operation may be on its transpose, or on its factors.
    LevelSize pattern_size;
    ResidentWay resident = {};
    std::string attachment = {};  ///< See `StoredPlan`.
  };

  PlanSlot(Services& services, Recipe recipe);

  /// Lays the plan out on the first call. It never waits for tuning, and never fails for the sake
  /// of the database.
  [[nodiscard]] std::shared_ptr<const ActivePlan> current();

  /// Likewise, except that with no stored plan the very first run gets the serial reference. That
  /// is done sooner than any layout, which a pattern that is solved only once would never repay.
  [[nodiscard]] std::shared_ptr<const ActivePlan> current_or_quickest();

  /// The plan that always works.
  [[nodiscard]] std::shared_ptr<const ActivePlan> reference() const;
  [[nodiscard]] double entries() const { return entries_; }

  /// For iterations, which choose one side for all of their operations. Lays nothing out.
  [[nodiscard]] std::shared_ptr<const Outlook> outlook();

  /// What to name when the serial reference stood in for `plan`.
  [[nodiscard]] PlanStatus stand_in_for(const ActivePlan& plan) const;

  /// Has the plan tuned in the background, once, if it is only estimated.
  void want_tuning();

  /// Has it tuned again if, with the machine to itself, it keeps taking much longer than recorded.
  void note_run(const ActivePlan& plan, double seconds, std::int64_t rhs_count);

  /// What those two ask for.
  void tune_in_background();
  /// Makes the stored plan current, if there is one.
  bool adopt_stored();

  /// Returns once a tuned plan is stored and current. Without `force`, one that is stored will do.
  void tune(Effort effort, bool force, const ProgressCallback& progress);

  [[nodiscard]] PlanReport report(const ActivePlan& plan) const;

 private:
  [[nodiscard]] const PlanKey& key() const { return stored_.key(); }
  [[nodiscard]] std::shared_ptr<const ActivePlan> activate(const std::string& text,
                                                           PlanSource source,
                                                           double recorded_seconds = 0) const;
  [[nodiscard]] std::shared_ptr<const ActivePlan> estimated() const;
  /// Null if none is stored, or if it can't be read or can't run. `known` is reused if it is that.
  [[nodiscard]] std::shared_ptr<const ActivePlan> stored(
      std::shared_ptr<const ActivePlan> known) const;
  /// Sets `current_` to the stored plan or null, on first use. The caller holds `mutex_`.
  void look_up();
  void switch_to(std::shared_ptr<const ActivePlan> plan);
  void search(Effort effort, const ProgressCallback& progress);

  Services* services_;
  std::shared_ptr<const Operation> operation_;
  StoredPlan stored_;
  ResidentWay resident_;
  LevelSize pattern_size_;
  double entries_;
  std::atomic_flag is_queued_;
  SlowWatch slow_watch_;
  std::atomic<bool> is_slow_ = false;
  std::mutex mutex_;
  bool is_looked_up_ = false;
  bool has_run_ = false;
  std::shared_ptr<const ActivePlan> current_;
  std::shared_ptr<const Outlook> outlook_;
};

}  // namespace sktune
