#include "matrix/io/vector_file.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <span>
#include <string>
#include <utility>

#include "matrix/io/input_file.h"
#include "matrix/io/matrix_market.h"
#include "matrix/io/npy.h"
#include "matrix/io/output_file.h"
#include "matrix/io/table.h"
#include "matrix/io/text_reader.h"
#include "sktune/error.h"

namespace sktune {
namespace {

/// What the caller needs of a file's shape.
struct Need {
  const io::InputFile& file;
  std::int64_t rows;
  std::int64_t max_columns;

  /// Empty vectors for a file of this shape, or a refusal that ends with `hint`.
  [[nodiscard]] Vectors accept(std::int64_t file_rows, std::int64_t file_columns,
                               std::string_view hint = "") const {
    if (file_rows == 1 && file_columns == rows && rows != 1) std::swap(file_rows, file_columns);
    if (file_rows != rows) {
      file.refuse(fmt::format("it holds {} x {} numbers, but the matrix needs {} rows{}", file_rows,
                              file_columns, rows, hint));
    }
    if (file_columns > max_columns) {
      file.refuse(
          fmt::format("its {} columns are past the limit of {}", file_columns, max_columns));
    }
    return {rows, file_columns, file_columns == 1, {}};
  }
};

Buffer<double> to_column_order(Buffer<double> by_row, const Vectors& shape) {
  if (shape.columns == 1) return by_row;
  Buffer<double> by_column(by_row.size());
  for (std::int64_t row = 0; row < shape.rows; ++row) {
    for (std::int64_t column = 0; column < shape.columns; ++column) {
      by_column[column * shape.rows + row] = by_row[row * shape.columns + column];
    }
  }
  return by_column;
}

Vectors read_npy(io::InputFile& file, const Need& need) {
  const io::NpyHeader header = io::read_npy_header(file);
  const std::size_t dimensions = header.shape.size();
  if (dimensions != 1 && dimensions != 2) {
    file.refuse(fmt::format("the array has {} dimensions, not 1 or 2", dimensions));
  }
  Vectors vectors = need.accept(header.shape[0], dimensions == 2 ? header.shape[1] : 1);
  vectors.one_dimensional = dimensions == 1;
  vectors.values = to_column_order(io::read_npy_items<double>(file, header), vectors);
  return vectors;
}

Vectors read_matrix_market(std::string_view banner, io::TextReader& text, const Need& need) {
  const io::MatrixMarketHeader header = io::read_matrix_market_header(banner, text);
  Vectors vectors = need.accept(header.rows, header.columns);
  const io::Entries entries = io::read_matrix_market_entries(header, text);
  Buffer<double> values(header.rows * header.columns, 0);
  for (std::size_t place = 0; place < entries.values.size(); ++place) {
    values[entries.columns[place] * header.rows + entries.rows[place]] += entries.values[place];
  }
  vectors.values = std::move(values);
  return vectors;
}

Vectors read_columns(std::string_view first_line, io::TextReader& text, const Need& need) {
  io::Table table = io::read_table(first_line, text);
  std::string hint;
  if (table.rows == need.rows + 1) hint = "; is the first row a heading?";
  if (table.rows < need.rows && !table.heading.empty()) {
    hint = fmt::format("; {} was taken for a heading", io::quote(table.heading));
  }
  Vectors vectors = need.accept(table.rows, table.columns, hint);
  vectors.values = to_column_order(std::move(table.values), vectors);
  return vectors;
}

/// The shortest spelling that reads back as the same double, and so as the same float. A whole
/// number gets a point, so that two columns don't look like one number with a decimal comma.
void write_number(OutputFile& file, double value, char separator) {
  std::array<char, 32> letters{};
  char* end = std::to_chars(letters.begin(), letters.end(), value).ptr;
  if (std::string_view(letters.data(), end).find_first_not_of("-0123456789") == std::string::npos) {
    *end++ = '.';
    *end++ = '0';
  }
  *end++ = separator;
  file.write({letters.data(), end});
}

std::string format_of(const std::filesystem::path& path) {
  return path == "-" ? ".csv" : io::lower_case(path.extension().string());
}

template <class Real>
void write_values(OutputFile& file, std::string_view format, const Vectors& shape,
                  const Buffer<Real>& values) {
  if (format == ".npy") {
    const std::array sizes{shape.rows, shape.columns};
    file.write(io::format_npy_header(sizeof(Real) == 4 ? Precision::f32 : Precision::f64,
                                     std::span(sizes).first(shape.one_dimensional ? 1 : 2)));
    file.write({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Real)});
  } else if (format == ".mtx") {
    file.write(fmt::format("%%MatrixMarket matrix array real general\n{} {}\n", shape.rows,
                           shape.columns));
    for (const Real value : values) write_number(file, value, '\n');
  } else {
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      for (std::int64_t column = 0; column < shape.columns; ++column) {
        write_number(file, values[column * shape.rows + row],
                     column + 1 < shape.columns ? ',' : '\n');
      }
    }
  }
}

}  // namespace

Vectors read_vectors(const std::filesystem::path& path, std::int64_t rows,
                     std::int64_t max_columns) {
  io::InputFile file(path);
  const Need need{file, rows, max_columns};
  if (file.member()) {
    file.refuse("this is an archive or a workbook; give the vectors as .npy, Matrix Market or CSV");
  }
  if (io::is_npy(file)) return read_npy(file, need);

  io::TextReader text(file);
  const auto first_line = text.next_line();
  if (!first_line) file.refuse("the file is empty");
  if (io::is_matrix_market_banner(*first_line)) return read_matrix_market(*first_line, text, need);

  return read_columns(*first_line, text, need);
}

bool is_vector_output(const std::filesystem::path& path) {
  const std::string format = format_of(path);
  return format == ".mtx" || format == ".npy" || format == ".csv";
}

bool is_csv_output(const std::filesystem::path& path) {
  return format_of(path) == ".csv";
}

void write_vectors(const std::filesystem::path& path, const Vectors& vectors) {
  if (!is_vector_output(path)) {
    throw Error(Code::invalid_argument, "WRITE_FAILED",
                fmt::format("{}: the name should end in .mtx, .npy or .csv", path.string()));
  }
  OutputFile file(path);
  std::visit([&](const auto& values) { write_values(file, format_of(path), vectors, values); },
             vectors.values);
  file.commit();
}

}  // namespace sktune
