// The vectors that an operation is tuned on, on both sides, and the result that they should give.
#pragma once

#include <cstdint>
#include <functional>

#include "kernels/hardware.h"
#include "kernels/operation.h"
#include "kernels/stage.h"

namespace sktune {

/// A number of either sign and a size from 0.5 to 1, the same on every machine.
double scrambled(std::uint64_t seed);

class TestVectors {
 public:
  struct Shape {
    Index input_rows = 0;
    Index output_rows = 0;
    Index columns = 1;
  };
  /// Applies the serial reference to one column. Its results should be about 1 in size.
  using Reference = std::function<void(std::span<const std::byte>, std::span<std::byte>)>;

  TestVectors(Hardware& hardware, Precision precision, Shape shape, const Reference& reference);

  [[nodiscard]] Operands operands(Location location);
  void poison_result();
  [[nodiscard]] bool result_matches(Location location);
  [[nodiscard]] Crossing measure_crossing();

 private:
  /// A vector on both sides.
  struct Mirrored {
    Mirrored(std::size_t bytes, Device* device);

    Buffer<std::byte> host;
    std::shared_ptr<void> pin;
    DeviceBuffer copy;
  };

  [[nodiscard]] Device* gpu() const { return hardware_->gpu.get(); }

  Hardware* hardware_;
  Precision precision_;
  Shape shape_;
  Mirrored b_;
  Mirrored x_;
  Buffer<std::byte> expected_;
};

}  // namespace sktune
