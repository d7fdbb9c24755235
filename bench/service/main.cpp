// A daemon under many clients.
#include <fmt/core.h>

#include <exception>

#include "bench/service/modes.h"

int main(int count, char** arguments) try {
  std::vector<std::string> words(arguments + 1, arguments + count);
  const auto take = [&] {
    std::string word = words.front();
    words.erase(words.begin());
    return word;
  };
  const std::string mode = words.empty() ? "" : take();
  if (mode == "load") {
    sktune::bench::measure_load(words);
    return 0;
  }
  if (mode == "soak") {
    const bool has_time = !words.empty() && !words.front().starts_with('-');
    const double seconds = has_time ? std::stod(take()) : 600;
    return sktune::bench::soak(seconds, words) ? 0 : 1;
  }
  fmt::print(stderr, "usage: bench_service load|soak [SECONDS] [sktuned's flags]\n");
  return 2;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
