// A pattern of any shape, to be multiplied by.
#pragma once

#include "server/engine/shared_pattern.h"

namespace sktune {

class GeneralPattern : public SharedPattern {
 public:
  GeneralPattern(Services& services, Pattern pattern, const GeneralOptions& options);

  /// The pattern itself, or its transpose.
  [[nodiscard]] const Pattern& oriented(bool transposed);
  void check_values(const ValueArray& values) override;

 private:
  [[nodiscard]] Direction analyse(std::shared_ptr<const Pattern> pattern,
                                  bool transposed) const override;

  product::Storage storage_;
};

/// Throws UNSUITABLE_FORMAT.
std::shared_ptr<GeneralPattern> share_general(Services& services, Pattern pattern,
                                              const GeneralOptions& options);

}  // namespace sktune
