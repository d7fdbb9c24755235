#include "kernels/test_vectors.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/floating.h"
#include "kernels/opencl/crossing.h"

namespace sktune {
namespace {

/// Columns differ by exact factors, so one run of the reference checks them all.
double column_scale(std::int64_t column) {
  return (column % 2 == 0 ? 1.0 : -1.0) * static_cast<double>(std::int64_t{1} << (column / 2 % 32));
}

}  // namespace

double scrambled(std::uint64_t seed) {
  seed = (seed + 1) * 0x9e3779b97f4a7c15;
  seed = (seed ^ seed >> 29) * 0xbf58476d1ce4e5b9;
  const double fraction = static_cast<double>(seed >> 40) / (1 << 24);
  return fraction < 0.5 ? fraction - 1 : fraction;
}

TestVectors::Mirrored::Mirrored(std::size_t bytes, Device* device) : host(bytes) {
  if (device == nullptr) return;
  pin = device->pin(host);
  copy = device->allocate(bytes);
}

TestVectors::TestVectors(Hardware& hardware, Precision precision, Shape shape,
                         const Reference& reference)
    : hardware_(&hardware),
      precision_(precision),
      shape_(shape),
      b_(bytes_of(precision) * shape.input_rows * shape.columns, gpu()),
      x_(bytes_of(precision) * shape.output_rows * shape.columns, gpu()),
      expected_(bytes_of(precision) * shape.output_rows) {
  with_real(precision, [&]<class Real>(Real) {
    const auto b = as_reals<Real>(std::span(b_.host));
    hardware.team.for_pieces(std::ssize(b), 1 << 14, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t item = first; item < end; ++item) {
        b[item] = scrambled(~(item % shape.input_rows)) * column_scale(item / shape.input_rows);
      }
    });
  });
  reference(std::span(b_.host).first(bytes_of(precision) * shape.input_rows), expected_);
  if (gpu() != nullptr) gpu()->take_queue().write(b_.copy, 0, b_.host);
}

Operands TestVectors::operands(Location location) {
  Operands operands;
  operands.columns = shape_.columns;
  if (location == Location::host) {
    operands.b = b_.host;
    operands.x = x_.host;
  } else {
    operands.device_b = b_.copy;
    operands.device_x = x_.copy;
  }
  return operands;
}

void TestVectors::poison_result() {
  std::ranges::fill(x_.host, std::byte{0xff});
  if (gpu() != nullptr) gpu()->take_queue().fill(x_.copy, 0xff);
}

bool TestVectors::result_matches(Location location) {
  if (location == Location::device) gpu()->take_queue().read(x_.copy, 0, x_.host);
  return with_real(precision_, [&]<class Real>(Real) {
    const auto x = as_reals<Real>(std::span(x_.host));
    const auto expected = as_reals<Real>(std::span(expected_));
    const double worst = greatest(hardware_->team, std::ssize(x), [&](std::int64_t item) {
      const auto [column, row] = std::div(item, std::ssize(expected));
      const double difference = std::abs((x[item] / column_scale(column)) - expected[row]);
      return std::isnan(difference) ? 1 : difference;
    });
    return worst <= 256 * std::numeric_limits<Real>::epsilon();
  });
}

Crossing TestVectors::measure_crossing() {
  Crossing crossing = sktune::measure_crossing(*gpu(), x_.host, x_.copy);
  crossing.row_seconds /= shape_.output_rows;
  return crossing;
}

}  // namespace sktune
