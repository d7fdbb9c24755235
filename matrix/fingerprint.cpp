#include "matrix/fingerprint.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>
#include <bit>
#include <initializer_list>
#include <memory>

#include "sktune/error.h"

namespace sktune {
namespace {

static_assert(std::endian::native == std::endian::little);

std::string digest(std::initializer_list<std::span<const std::byte>> parts) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  bool ok = context && EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) == 1;
  for (const auto part : parts) {
    ok = ok && EVP_DigestUpdate(context.get(), part.data(), part.size()) == 1;
  }
  std::array<unsigned char, 32> bytes{};
  if (!ok || EVP_DigestFinal_ex(context.get(), bytes.data(), nullptr) != 1) {
    throw Error(Code::internal, "INTERNAL", "OpenSSL could not compute a SHA-256");
  }
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace

std::string fingerprint(const Pattern& pattern) {
  constexpr std::string_view tag = "sktune1\n";
  const std::array shape{pattern.rows, pattern.columns};
  return digest({std::as_bytes(std::span(tag)), std::as_bytes(std::span(shape)),
                 std::as_bytes(std::span(pattern.row_offsets)),
                 std::as_bytes(std::span(pattern.column_indices))});
}

std::string sha256(std::string_view text) {
  return digest({std::as_bytes(std::span(text))});
}

}  // namespace sktune
