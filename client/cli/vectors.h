// What the commands that take vectors to a result have in common.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/cli/arguments.h"
#include "matrix/io/vector_file.h"

namespace sktune::cli {

/// A file's vectors for one matrix after another, or ones if no file is named. A pipe can be read
/// only once, so the last that were read are kept.
class VectorSource {
 public:
  explicit VectorSource(std::string file) : file_(std::move(file)) {}

  const Vectors& of_length(std::int64_t rows);
  /// Null if no file is named. Otherwise there must be one vector for each of `others`.
  const Vectors* beside(const Vectors& others, std::int64_t rows);

 private:
  std::string file_;
  std::optional<Vectors> vectors_;
};

/// The arrays of some runs, where a server on this host can reach them. `Real` is float or double.
template <class Real>
class Arrays {
 public:
  /// Throws OVERFLOW for a value that `Real` can't hold.
  Arrays(const Vectors& input, std::string_view input_name, std::int64_t result_rows,
         const Vectors* initial = nullptr);

  [[nodiscard]] std::span<const Real> input() const { return input_; }
  /// Holds the initial vectors again, if there are any.
  [[nodiscard]] std::span<Real> fresh_result();
  /// To `-o`, if that was given.
  void write_result(const Arguments& arguments) const;

 private:
  Vectors result_shape_;
  client::SharedArray<Real> input_;
  client::SharedArray<Real> result_;
  std::vector<Real> initial_;
};

/// Calls `run(is_last)` as often as `--repeat` says. The result is the last run's, with the medians
/// of the `times`, which are pointers to its members.
template <class Run, class... Times>
auto repeat(const Arguments& arguments, const Run& run, Times... times) {
  std::vector<decltype(run(true))> results;
  for (int left = arguments.repeat; left-- > 0;) results.push_back(run(left == 0));
  auto last = results.back();
  const auto take_median = [&](auto time) {
    std::ranges::sort(results, {}, time);
    last.*time = (results[(results.size() - 1) / 2].*time + results[results.size() / 2].*time) / 2;
  };
  (take_median(times), ...);
  return last;
}

/// " 3 right-hand sides", or nothing for one.
std::string describe_count(std::int64_t count, std::string_view things);
/// "in 41.0 µs by the cached plan, backward error 1.1e-16"
std::string describe(const client::SolveResult& result);
/// Prints a matrix's line of JSON or its text, clear of any data on standard output.
void report(const Arguments& arguments, const std::string& file,
            const client::MatrixSummary& matrix, const std::string& json, const std::string& text);

}  // namespace sktune::cli
