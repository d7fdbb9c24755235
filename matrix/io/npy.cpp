#include "matrix/io/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "matrix/io/extend.h"
#include "matrix/io/number.h"
#include "matrix/io/text_reader.h"

namespace sktune::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

std::string read_exactly(InputFile& file, std::size_t count) {
  std::string bytes(count, '\0');
  if (file.read(bytes) != count) file.refuse("the NumPy array is cut short");
  return bytes;
}

/// What follows `'key':` in the header's Python dictionary.
std::string_view value_of(std::string_view dictionary, std::string_view key,
                          const InputFile& file) {
  const std::size_t colon = dictionary.find(':', dictionary.find(fmt::format("'{}'", key)));
  if (colon == std::string_view::npos) file.refuse(fmt::format("the NumPy header lacks {}", key));
  return trim(dictionary.substr(colon + 1));
}

/// From a type such as '<f8'.
void parse_type(std::string_view text, NpyHeader& header, const InputFile& file) {
  const std::string_view type = text.substr(0, text.find('\'', 1));
  if (type.size() > 2 && type[2] == 'c') file.refuse(complex_cause);
  const auto size = type.size() > 3 && type[0] == '\'' ? parse_integer(type.substr(3)) : 0;
  if (!size || *size <= 0 || *size > 64) {
    file.refuse("the NumPy array holds records or Python objects, not plain numbers");
  }
  header.big_endian = type[1] == '>';
  header.kind = type[2];
  header.item_bytes = *size * (header.kind == 'U' ? 4 : 1);
}

/// From a tuple such as (3, 2).
void parse_shape(std::string_view text, NpyHeader& header, const InputFile& file) {
  std::string tuple(text.substr(0, text.find(')')));
  std::ranges::replace_if(tuple, [](char letter) { return letter == '(' || letter == ','; }, ' ');
  for (const std::string_view word : split_words(tuple)) {
    const std::int64_t size = parse_integer(word).value_or(-1);
    if (size < 0) file.refuse(fmt::format("the NumPy shape holds {}", quote(word)));
    if (size > max_entries || header.item_count * size > max_entries) {
      file.refuse(fmt::format("the NumPy array is past the limit of {} items", max_entries));
    }
    header.shape.push_back(size);
    header.item_count *= size;
  }
}

template <class Stored, class Number>
Buffer<Number> read_stored(InputFile& file, const NpyHeader& header) {
  constexpr std::size_t chunk_items = std::size_t{1} << 16;
  const auto item_count = static_cast<std::size_t>(header.item_count);
  Buffer<Number> items;
  while (items.size() < item_count) {
    const std::size_t count = std::min(chunk_items, item_count - items.size());
    std::string bytes = read_exactly(file, count * sizeof(Stored));
    for (char* next = bytes.data(); Number & item : extend(items, count, item_count)) {
      if (header.big_endian) std::reverse(next, next + sizeof(Stored));
      Stored stored{};
      std::memcpy(&stored, next, sizeof stored);
      next += sizeof stored;
      item = static_cast<Number>(stored);  // NOLINT(bugprone-signed-char-misuse): it is a number.
      if constexpr (std::is_integral_v<Stored> && !std::is_same_v<Stored, Number> &&
                    sizeof stored == 8) {
        if (static_cast<long double>(item) != static_cast<long double>(stored)) {
          file.refuse(fmt::format("the integer {} would lose digits", stored));
        }
      }
    }
  }
  return items;
}

/// Reorders from the first index running fastest to the last.
template <class Number>
Buffer<Number> to_c_order(const Buffer<Number>& items, std::span<const std::int64_t> shape) {
  Buffer<Number> ordered(items.size());
  for (std::size_t place = 0; place < items.size(); ++place) {
    std::size_t target = 0;
    for (std::size_t rest = place; const std::int64_t size : shape) {
      target = target * size + rest % size;
      rest /= size;
    }
    ordered[target] = items[place];
  }
  return ordered;
}

}  // namespace

bool is_npy(InputFile& file) {
  return file.peek(magic.size()) == magic;
}

NpyHeader read_npy_header(InputFile& file) {
  if (!is_npy(file)) file.refuse("this is not a NumPy array");
  const char major_version = read_exactly(file, magic.size() + 2)[magic.size()];
  const std::string length_bytes = read_exactly(file, major_version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > 0xffff) file.refuse("the NumPy header is too long for an array of plain numbers");

  const std::string dictionary = read_exactly(file, length);
  NpyHeader header;
  parse_type(value_of(dictionary, "descr", file), header, file);
  parse_shape(value_of(dictionary, "shape", file), header, file);
  header.fortran_order = value_of(dictionary, "fortran_order", file).starts_with("True");
  return header;
}

template <class Number>
Buffer<Number> read_npy_items(InputFile& file, const NpyHeader& header) {
  const std::string type = fmt::format("{}{}", header.kind, header.item_bytes);
  Buffer<Number> items = [&] {
    if constexpr (std::is_floating_point_v<Number>) {
      if (type == "f8") return read_stored<double, Number>(file, header);
      if (type == "f4") return read_stored<float, Number>(file, header);
    }
    if (type == "i8") return read_stored<std::int64_t, Number>(file, header);
    if (type == "i4") return read_stored<std::int32_t, Number>(file, header);
    if (type == "i2") return read_stored<std::int16_t, Number>(file, header);
    if (type == "i1") return read_stored<std::int8_t, Number>(file, header);
    if (type == "u8") return read_stored<std::uint64_t, Number>(file, header);
    if (type == "u4") return read_stored<std::uint32_t, Number>(file, header);
    if (type == "u2") return read_stored<std::uint16_t, Number>(file, header);
    if (type == "u1" || type == "b1") return read_stored<std::uint8_t, Number>(file, header);
    file.refuse(
        fmt::format("the NumPy type is {}, where {} are needed", quote(type),
                    std::is_integral_v<Number> ? "integers" : "float64, float32 or integers"));
  }();
  if (header.fortran_order && header.shape.size() > 1) return to_c_order(items, header.shape);
  return items;
}

template Buffer<double> read_npy_items(InputFile&, const NpyHeader&);
template Buffer<std::int64_t> read_npy_items(InputFile&, const NpyHeader&);

std::string read_npy_word(InputFile& file, const NpyHeader& header) {
  std::string word = read_exactly(file, header.item_bytes);
  std::erase(word, '\0');  // The padding, and the other three bytes of each UTF-32 letter.
  return word;
}

std::string format_npy_header(Precision precision, std::span<const std::int64_t> shape) {
  std::string dictionary =
      fmt::format("{{'descr': '<f{}', 'fortran_order': True, 'shape': ({},), }}",
                  bytes_of(precision), fmt::join(shape, ", "));
  // Version 1.0 and the length in two bytes. The format has the items start at a multiple of 64.
  constexpr std::size_t header_bytes = 128;
  constexpr std::size_t dictionary_bytes = header_bytes - magic.size() - 4;
  dictionary.resize(dictionary_bytes - 1, ' ');
  return std::string(magic) + std::string{1, 0, dictionary_bytes, 0} + dictionary + '\n';
}

}  // namespace sktune::io
