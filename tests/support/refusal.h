// Lets a test state an error's reason and words in one line.
#pragma once

#include <functional>
#include <string>

#include "sktune/error.h"

namespace sktune::testing {

/// "REASON: message" of the `Error` that `action` throws.
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.reason() + ": " + error.what();
  }
  return "nothing was refused";
}

}  // namespace sktune::testing
