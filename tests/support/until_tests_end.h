// Things that a suite's tests share.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <utility>

namespace sktune::testing {

/// Makes a thing that is destroyed after the last test but before `main` returns. By the time that
/// statics are destroyed, Oclgrind can no longer take a device's calls.
template <class Thing, class... Arguments>
Thing& until_tests_end(Arguments&&... arguments) {
  struct Keeper : ::testing::EmptyTestEventListener {
    void OnTestProgramEnd(const ::testing::UnitTest& /*tests*/) override { thing.reset(); }
    std::unique_ptr<Thing> thing;
  };
  auto keeper = std::make_unique<Keeper>();
  keeper->thing = std::make_unique<Thing>(std::forward<Arguments>(arguments)...);
  Thing& thing = *keeper->thing;
  ::testing::UnitTest::GetInstance()->listeners().Append(keeper.release());
  return thing;
}

}  // namespace sktune::testing
