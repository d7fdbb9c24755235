#include "client/cli/vectors.h"

#include <fmt/core.h>

#include <cmath>

#include "client/cli/record_text.h"
#include "client/cli/text.h"

namespace sktune::cli {
namespace {

template <class Real>
void round_into(std::span<Real> values, const Vectors& vectors, std::string_view name) {
  const auto& given = std::get<Buffer<double>>(vectors.values);
  for (std::int64_t place = 0; place < std::ssize(given); ++place) {
    values[place] = static_cast<Real>(given[place]);
    if (std::isinf(values[place]) && !std::isinf(given[place])) {
      throw Error(Code::invalid_argument, "OVERFLOW",
                  fmt::format("{} in {} is too large for f32", given[place], name),
                  {.row = place % vectors.rows});
    }
  }
}

}  // namespace

const Vectors& VectorSource::of_length(std::int64_t rows) {
  if (!vectors_ || vectors_->rows != rows) {
    vectors_ = file_.empty() ? Vectors{.rows = rows, .values = Buffer<double>(rows, 1)}
                             : read_vectors(file_, rows, max_rhs_count);
  }
  return *vectors_;
}

const Vectors* VectorSource::beside(const Vectors& others, std::int64_t rows) {
  if (file_.empty()) return nullptr;
  const Vectors& own = of_length(rows);
  if (own.columns == others.columns) return &own;
  throw Error(Code::invalid_argument, "LENGTH_MISMATCH",
              fmt::format("{} holds {}, not {}", file_, count_of(own.columns, "vector", "vectors"),
                          others.columns));
}

template <class Real>
Arrays<Real>::Arrays(const Vectors& input, std::string_view input_name, std::int64_t result_rows,
                     const Vectors* initial)
    : result_shape_{result_rows, input.columns, input.one_dimensional, {}},
      input_(size_of(input.values)),
      result_(result_rows * input.columns),
      initial_(initial != nullptr ? result_.size() : 0) {
  round_into<Real>(input_, input, input_name);
  if (initial != nullptr) round_into<Real>(initial_, *initial, "the initial vector");
}

template <class Real>
std::span<Real> Arrays<Real>::fresh_result() {
  std::ranges::copy(initial_, result_.begin());
  return result_;
}

template <class Real>
void Arrays<Real>::write_result(const Arguments& arguments) const {
  if (arguments.output.empty()) return;
  Vectors result = result_shape_;
  result.values = Buffer<Real>(result_.begin(), result_.end());
  write_vectors(arguments.output, result);
}

template class Arrays<float>;
template class Arrays<double>;

std::string describe_count(std::int64_t count, std::string_view things) {
  return count == 1 ? "" : fmt::format(" {} {}", format_count(count), things);
}

std::string describe(const client::SolveResult& result) {
  std::string text =
      fmt::format("in {} by the {} plan, backward error {:.1e}", format_seconds(result.run_seconds),
                  name_of(result.plan.source), result.backward_error.value_or(0));
  if (result.reference_difference) {
    text += fmt::format(", {:.1e} from the reference", *result.reference_difference);
  }
  return text;
}

void report(const Arguments& arguments, const std::string& file,
            const client::MatrixSummary& matrix, const std::string& json, const std::string& text) {
  say(arguments.json ? json : fmt::format("{}: {}\n  {}", file, describe(matrix), text),
      arguments.output == "-" ? stderr : stdout);
}

}  // namespace sktune::cli
