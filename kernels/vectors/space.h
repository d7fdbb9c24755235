// Where an iteration's vectors and scalars live, and the few things that it can do with them.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "kernels/hardware.h"
#include "kernels/operation.h"
#include "kernels/stage.h"
#include "kernels/vectors/formulas.h"

namespace sktune::vectors {

/// For one thread. Calls take effect in order, but only `get` and `store` wait for that; and only
/// after those is the device free for others. Equal calls give equal bits.
class Space {
 public:
  virtual ~Space() = default;

  /// Its elements are unspecified.
  [[nodiscard]] virtual Vector add_vector() = 0;
  /// `elements` must last until the next `get`.
  virtual void load(Vector vector, std::span<const std::byte> elements) = 0;
  virtual void store(Vector vector, std::span<std::byte> elements) = 0;

  /// Consecutive scalars. They are rounded to the space's precision.
  virtual void set(Scalar first, const std::vector<double>& values) = 0;
  [[nodiscard]] virtual std::vector<double> get(Scalar first, int count) = 0;

  /// One pass over memory: up to two updates, of which the second doesn't read the first's target,
  /// and then up to two sums. If a term's factor is not finite it only sets `stopped`.
  virtual void pass(std::initializer_list<Update> updates, std::initializer_list<Sum> sums) = 0;

  /// to = the linear map with that number, of those that the space was made with, times `from`.
  virtual void apply(int map, Vector from, Vector to) = 0;
};

struct Dimensions {
  Index rows = 0;  ///< Above 0.
  Precision precision = Precision::f64;
  int scalars = reserved_scalars;
};

/// The maps must outlive the space.
std::unique_ptr<Space> make_host_space(Team& team, Dimensions dimensions,
                                       std::vector<const Runner*> maps);
/// The maps are GPU stages. A failure of the device is DEVICE_FAULT.
std::unique_ptr<Space> make_device_space(Device& device, Dimensions dimensions,
                                         std::vector<const Stage*> maps);

}  // namespace sktune::vectors
