#include "server/engine/general_pattern.h"

#include <fmt/format.h>

#include "kernels/product/product_operation.h"
#include "kernels/product/reference.h"

namespace sktune {

GeneralPattern::GeneralPattern(Services& services, Pattern pattern, const GeneralOptions& options)
    : SharedPattern(services, std::move(pattern), options.precision,
                    {"product", std::string(name_of(options.storage)), product::kernel_version}),
      storage_(options.storage) {
  finish_construction(Part::whole);
}

GeneralPattern::Direction GeneralPattern::analyse(std::shared_ptr<const Pattern> pattern,
                                                  bool /*transposed*/) const {
  const auto operation = std::make_shared<product::ProductOperation>(
      product::Context{std::move(pattern), summary().precision, &hardware(), storage_});
  return {operation, {operation->likeliest(Side::gpu, 1), [operation](const Segment& segment) {
                        return lay_out(operation->context(), segment);
                      }}};
}

const Pattern& GeneralPattern::oriented(bool transposed) {
  const Operation& operation = *direction(transposed).operation;
  return *static_cast<const product::ProductOperation&>(operation).context().pattern;
}

void GeneralPattern::check_values(const ValueArray& values) {
  product::check_values(*pattern(), values, hardware().team);
}

std::shared_ptr<GeneralPattern> share_general(Services& services, Pattern pattern,
                                              const GeneralOptions& options) {
  auto made = std::make_shared<GeneralPattern>(services, std::move(pattern), options);
  return services.patterns.get(fmt::format("general {} {} {}", made->summary().fingerprint,
                                           name_of(options.storage), name_of(options.precision)),
                               [&] { return made; });
}

}  // namespace sktune
