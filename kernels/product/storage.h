// The families of layouts that a caller can hold a product to.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace sktune::product {

enum class Storage : std::uint8_t { automatic, csr, ellpack_r, sell };

constexpr std::string_view name_of(Storage storage) {
  constexpr std::array<std::string_view, 4> names{"auto", "csr", "ellpack-r", "sell"};
  return names.at(static_cast<int>(storage));
}

}  // namespace sktune::product
