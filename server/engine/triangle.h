// A triangular pattern, to be solved with.
#pragma once

#include "kernels/triangular/sweep.h"
#include "server/engine/shared_pattern.h"

namespace sktune {

class Triangle : public SharedPattern {
 public:
  /// `options.part` is lower or upper, and the pattern is that.
  Triangle(Services& services, Pattern pattern, const TriangleOptions& options);

  [[nodiscard]] const triangular::Sweep& sweep(bool transposed);
  void check_values(const ValueArray& values) override;

 private:
  [[nodiscard]] Direction analyse(std::shared_ptr<const Pattern> pattern,
                                  bool transposed) const override;

  bool unit_diagonal_;
};

/// Throws NOT_SQUARE, or NOT_TRIANGULAR with an entry that is on the wrong side.
std::shared_ptr<Triangle> share_triangle(Services& services, Pattern pattern,
                                         TriangleOptions options);

}  // namespace sktune
