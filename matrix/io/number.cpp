#include "matrix/io/number.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

namespace sktune::io {
namespace {

template <class Number>
std::optional<Number> parse_whole(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  Number number{};
  const auto [end, status] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (status != std::errc{} || end != word.data() + word.size()) return std::nullopt;
  return number;
}

}  // namespace

std::optional<std::int64_t> parse_integer(std::string_view word) {
  return parse_whole<std::int64_t>(word);
}

std::optional<double> parse_real(std::string_view word) {
  if (const auto plain = parse_whole<double>(word)) return plain;

  std::string respelled(word);
  std::ranges::replace_if(
      respelled, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
  if (const auto fortran = parse_whole<double>(respelled)) return fortran;

  // from_chars fails alike on overflow and underflow; the wider type tells them apart.
  const auto wide = parse_whole<long double>(respelled);
  if (wide && std::abs(*wide) < 1) return static_cast<double>(*wide);
  return std::nullopt;
}

}  // namespace sktune::io
