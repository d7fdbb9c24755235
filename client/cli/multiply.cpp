#include <fmt/core.h>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/matrices.h"
#include "client/cli/text.h"
#include "client/cli/vectors.h"

namespace sktune::cli {
namespace {

using client::ProductResult;

template <class Real>
ProductResult multiply_vectors(const client::Matrix& matrix, const Vectors& x, std::int64_t rows,
                               const Vectors* y, const Arguments& arguments) {
  Arrays<Real> arrays(x, "x", rows, y);
  const auto run = [&](bool is_last) {
    return matrix.multiply(arrays.input(), arrays.fresh_result(),
                           {.alpha = arguments.alpha,
                            .beta = y != nullptr ? arguments.beta : 0,
                            .transposed = arguments.use.transposed,
                            .time_phases = true,
                            .measure_error = is_last,
                            .verify = is_last && arguments.verify});
  };
  ProductResult result =
      repeat(arguments, run, &ProductResult::run_seconds, &ProductResult::upload_seconds,
             &ProductResult::kernel_seconds, &ProductResult::download_seconds,
             &ProductResult::gigaflops, &ProductResult::gigabytes_per_second);
  arrays.write_result(arguments);
  return result;
}

std::string describe_phases(const ProductResult& result) {
  return fmt::format("upload {}, kernel {}, download {}: {:.3g} GFLOP/s, {:.3g} GB/s",
                     format_seconds(result.upload_seconds), format_seconds(result.kernel_seconds),
                     format_seconds(result.download_seconds), result.gigaflops,
                     result.gigabytes_per_second);
}

}  // namespace

ExitStatus multiply(const Arguments& arguments, client::Client& client) {
  VectorSource inputs(arguments.right_hand_sides);
  VectorSource addends(arguments.initial);
  const auto multiply_and_report = [&](const std::string& file, Handles& handles) {
    const client::Matrix& matrix = handles.general.value();
    const client::MatrixSummary& summary = matrix.summary();
    const bool transposed = arguments.use.transposed;
    const std::int64_t rows = transposed ? summary.columns : summary.rows;
    const Vectors& x = inputs.of_length(transposed ? summary.rows : summary.columns);
    const Vectors* y = addends.beside(x, rows);
    const ProductResult result = summary.precision == client::Precision::f32
                                     ? multiply_vectors<float>(matrix, x, rows, y, arguments)
                                     : multiply_vectors<double>(matrix, x, rows, y, arguments);
    const std::string plan = matrix.report({transposed, std::max<std::int64_t>(x.columns, 1)}).plan;
    report(arguments, file, summary, product_json(file, summary, x.columns, result, plan),
           fmt::format("multiplied{} {}\n  {}\n  {}", describe_count(x.columns, "vectors"),
                       describe(result), plan, describe_phases(result)));
  };
  return for_each_matrix(arguments.inputs, Upload::with_values, arguments, client,
                         multiply_and_report);
}

}  // namespace sktune::cli
