// One line on standard error that follows a long call. It is drawn only on a terminal.
#pragma once

#include <string>
#include <string_view>

namespace sktune::cli {

class ProgressBar {
 public:
  explicit ProgressBar(std::string_view label);
  /// Leaves the line blank.
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void update(std::string_view phase, double fraction);

 private:
  std::string label_;
  bool visible_;
  std::string drawn_;
};

}  // namespace sktune::cli
