// A job that keeps a team for as long as a test likes.
#pragma once

#include <latch>
#include <thread>

#include "kernels/cpu/team.h"

namespace sktune::testing {

class LongJob {
 public:
  explicit LongJob(Team& team)
      : caller_([this, &team] {
          constexpr double endless_work = 1e15;
          team.run(2, endless_work, [this](int /*member*/) {
            started_.count_down();
            released_.wait();
          });
        }) {
    started_.wait();
  }
  ~LongJob() { released_.count_down(); }
  LongJob(const LongJob&) = delete;
  LongJob& operator=(const LongJob&) = delete;

 private:
  std::latch started_{2};
  std::latch released_{1};
  std::jthread caller_;
};

}  // namespace sktune::testing
