#include "kernels/tridiagonal/reference.h"

#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "kernels/floating.h"
#include "sktune/error.h"

namespace sktune::tridiagonal {
namespace {

constexpr std::int64_t grain_rows = 1 << 14;

/// Three neighbouring entries of a row. Single precision is worked in double too.
using Entries = std::array<double, 3>;

class Rows {
 public:
  explicit Rows(const Matrix& matrix) : matrix_(matrix) {}

  [[nodiscard]] Entries at(std::int64_t place, Index row) const {
    const auto read = [&]<class Real>(const Buffer<Real>& values) {
      const Diagonals<Real> own(matrix_.shape, values, matrix_.transposed);
      return Entries{row > 0 ? own.lower[place] : 0, own.diagonal[place],
                     row + 1 < matrix_.shape.rows ? own.upper[place] : 0};
    };
    const auto* single = std::get_if<Buffer<float>>(matrix_.values);
    return single != nullptr ? read(*single) : read(*std::get_if<Buffer<double>>(matrix_.values));
  }

  [[nodiscard]] std::int64_t place(Index system, Index row) const {
    return (system * matrix_.shape.system_step()) + (row * matrix_.shape.row_step());
  }

  /// Calls `body(place, entries)` on the rows in [first, end) of memory.
  template <class Body>
  void each(std::int64_t first, std::int64_t end, const Body& body) const {
    const Shape& shape = matrix_.shape;
    const std::int64_t step = shape.row_step();
    Index row = shape.row_at(first);
    for (std::int64_t place = first, left = step - (first % step); place < end; ++place) {
      body(place, at(place, row));
      if (--left > 0) continue;
      left = step;
      row = row + 1 == shape.rows ? 0 : row + 1;
    }
  }

 private:
  Matrix matrix_;
};

/// The least of the numbers that several threads offer.
class Least {
 public:
  void offer(std::int64_t number) {
    for (auto seen = least_.load(); number < seen && !least_.compare_exchange_weak(seen, number);) {
    }
  }
  [[nodiscard]] std::optional<std::int64_t> get() const {
    return least_ == none ? std::nullopt : std::optional(least_.load());
  }

 private:
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();
  std::atomic<std::int64_t> least_ = none;
};

/// `number` counts rows system by system. The position is that of the row in b.
[[noreturn]] void refuse(Code code, const char* reason, const std::string& cause,
                         const Matrix& matrix, std::int64_t number) {
  const auto system = static_cast<Index>(number / matrix.shape.rows);
  const auto row = static_cast<Index>(number % matrix.shape.rows);
  const std::string where = matrix.shape.systems == 1
                                ? ""
                                : " (system " + std::to_string(system) + " at its row " +
                                      std::to_string(row) + ", counted from 0)";
  throw Error(code, reason, cause + where, {Rows(matrix).place(system, row)});
}

void refuse_if_singular(const Matrix& matrix, const Least& zero_pivot) {
  if (const auto number = zero_pivot.get()) {
    refuse(Code::invalid_argument, "SINGULAR", "the matrix is singular: no pivot is left", matrix,
           *number);
  }
}

struct Equation {
  Entries entries;
  double rhs;
};

/// A power of two changes no digit, and makes pivots comparable between rows of any size.
Equation scaled(const Entries& entries, double rhs) {
  const double size = std::max({std::abs(entries[0]), std::abs(entries[1]), std::abs(entries[2])});
  constexpr std::uint64_t exponent = 0x7ff0000000000000;
  const double power =
      std::max(std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) & exponent),
               std::numeric_limits<double>::min());
  const double scale = 1 / power;
  return {{entries[0] * scale, entries[1] * scale, entries[2] * scale}, rhs * scale};
}

/// A zero takes nothing from a NaN.
double times(double coefficient, double value) {
  return coefficient == 0 ? 0 : coefficient * value;
}

/// Hands each row of U to `keep(row, equation)`. Returns the row whose pivot is zero, if any.
template <class Rhs, class Keep>
std::optional<Index> eliminate(const Matrix& matrix, Index system, const Rhs& rhs,
                               const Keep& keep) {
  const Rows rows(matrix);
  const auto read = [&](Index row) {
    if (row == matrix.shape.rows) return Equation{};
    const std::int64_t place = rows.place(system, row);
    return scaled(rows.at(place, row), rhs(place));
  };
  Equation pivot = read(0);
  pivot.entries = {pivot.entries[1], pivot.entries[2], 0};
  for (Index row = 0; row < matrix.shape.rows; ++row) {
    Equation other = read(row + 1);
    if (std::abs(other.entries[0]) > std::abs(pivot.entries[0])) std::swap(pivot, other);
    if (pivot.entries[0] == 0) return row;
    keep(row, pivot);
    const double multiplier = other.entries[0] / pivot.entries[0];
    pivot = {{other.entries[1] - (multiplier * pivot.entries[1]),
              other.entries[2] - (multiplier * pivot.entries[2]), 0},
             other.rhs - times(multiplier, pivot.rhs)};
  }
  return std::nullopt;
}

/// Calls `body(first, end)` on ranges of [0, count), for items that are each a whole system.
void for_systems(const Shape& shape, std::int64_t count, Team& team,
                 const std::function<void(std::int64_t, std::int64_t)>& body) {
  if (shape.size() > 0) team.for_pieces(count, pieces_of(grain_rows, shape.rows), body);
}

template <class Real>
void solve_typed(const Matrix& matrix, std::span<const Real> all_b, std::span<Real> all_x,
                 Team& team) {
  const Shape& shape = matrix.shape;
  const Rows rows(matrix);
  Least zero_pivot;
  Least overflow;
  for_systems(shape, std::ssize(all_b) / shape.rows, team, [&](auto first, auto end) {
    Buffer<Equation> factor(shape.rows);
    for (; first < end; ++first) {
      const auto system = static_cast<Index>(first % shape.systems);
      const Real* b = all_b.data() + (first / shape.systems * shape.size());
      Real* x = all_x.data() + (b - all_b.data());
      const std::int64_t number = std::int64_t{system} * shape.rows;
      bool is_finite = true;
      const auto rhs = [&](std::int64_t place) {
        is_finite &= std::isfinite(b[place]);
        return b[place];
      };
      if (const auto row = eliminate(matrix, system, rhs,
                                     [&](Index at, const Equation& own) { factor[at] = own; })) {
        zero_pivot.offer(number + *row);
        continue;
      }
      double next = 0;
      double second = 0;
      for (Index row = shape.rows - 1; row >= 0; --row) {
        const auto& [entries, own] = factor[row];
        const double sum = own - times(entries[2], second) - times(entries[1], next);
        second = std::exchange(next, sum / entries[0]);
        x[rows.place(system, row)] = static_cast<Real>(next);
        if (is_finite && !std::isfinite(static_cast<Real>(next))) {
          overflow.offer(number + row);
          break;
        }
      }
    }
  });
  refuse_if_singular(matrix, zero_pivot);
  if (const auto number = overflow.get()) {
    refuse(Code::out_of_range, "OVERFLOW",
           "the solution overflows: the matrix is too close to singular for this right-hand side "
           "and precision",
           matrix, *number);
  }
}

template <class Real>
double error_of(const Matrix& matrix, Index system, const Real* b, const Real* x, Team& team) {
  const Index count = matrix.shape.rows;
  const std::int64_t step = matrix.shape.row_step();
  const Rows rows(matrix);
  const auto over_rows = [&](const auto& measure) {
    const auto at = [&](Index row) -> double { return measure(rows.place(system, row), row); };
    if (count > grain_rows) return greatest(team, count, at);
    double result = 0;
    for (Index row = 0; row < count; ++row) result = std::max(result, at(row));
    return result;
  };
  const auto largest = [&](const Real* vector) {
    return over_rows([&](std::int64_t place, Index) {
      return std::isnan(vector[place]) ? INFINITY : std::abs(vector[place]);
    });
  };
  if (std::isinf(largest(b))) return 0;
  // Unknowns that underflow have lost their digits, whatever the method.
  const long double size = std::max<double>(
      largest(x), std::numeric_limits<Real>::min() / std::numeric_limits<Real>::epsilon());
  if (std::isinf(size)) return INFINITY;
  return over_rows([&](std::int64_t place, Index row) {
    const auto [lower, diagonal, upper] = rows.at(place, row);
    long double residual = b[place] - (static_cast<long double>(diagonal) * x[place]);
    if (row > 0) residual -= static_cast<long double>(lower) * x[place - step];
    if (row + 1 < count) residual -= static_cast<long double>(upper) * x[place + step];
    const long double scale = (std::abs(lower) * size) + (std::abs(diagonal) * size) +
                              (std::abs(upper) * size) + std::abs(b[place]);
    return residual == 0 ? 0 : std::abs(residual) / scale;
  });
}

Precision precision_of(const Matrix& matrix) {
  return std::holds_alternative<Buffer<float>>(*matrix.values) ? Precision::f32 : Precision::f64;
}

struct Survey {
  Least not_finite;  ///< Three times a place, plus 0, 1 or 2 for the entry.
  std::atomic<bool> is_dominant = true;
  std::atomic<bool> is_strictly_dominant = true;

  Survey(const Matrix& matrix, std::int64_t count, Team& team) {
    if (count == 0) return;
    team.for_pieces(count, grain_rows, [&](std::int64_t first, std::int64_t end) {
      double least_margin = INFINITY;
      Rows(matrix).each(first, end, [&](std::int64_t place, const Entries& entries) {
        // Summed as the kernels do, so that both see the same rows as dominant.
        const double others = std::abs(entries[0]) + std::abs(entries[2]);
        const double margin =
            std::abs(entries[1]) -
            (precision_of(matrix) == Precision::f32 ? static_cast<float>(others) : others);
        least_margin = std::min(least_margin, margin);
        for (int entry = 0; !std::isfinite(margin) && entry < 3; ++entry) {
          if (!std::isfinite(entries.at(entry))) not_finite.offer((3 * place) + entry);
        }
      });
      if (least_margin < 0) is_dominant = false;
      if (least_margin <= 0) is_strictly_dominant = false;
    });
  }
};

}  // namespace

void solve_by_reference(const Matrix& matrix, std::span<const std::byte> b, std::span<std::byte> x,
                        Team& team) {
  if (x.empty()) return;
  with_real(precision_of(matrix), [&]<class Real>(Real) {
    solve_typed(matrix, as_reals<Real>(b), as_reals<Real>(x), team);
  });
}

bool is_dominant(const Matrix& matrix, std::int64_t count, Team& team) {
  return Survey(matrix, std::min(count, matrix.shape.size()), team).is_dominant;
}

bool check_values(const Matrix& matrix, Team& team) {
  const Shape& shape = matrix.shape;
  const Survey survey(matrix, shape.size(), team);
  if (const auto fault = survey.not_finite.get()) {
    throw Error(
        Code::invalid_argument, "NOT_FINITE",
        "the value is NaN, infinite or too large for " + std::string(name_of(precision_of(matrix))),
        {*fault / 3, (*fault / 3) + (((*fault % 3) - 1) * shape.row_step())});
  }
  if (survey.is_strictly_dominant) return true;  // Such a matrix is never singular.
  Least zero_pivot;
  for_systems(shape, shape.systems, team, [&](std::int64_t system, std::int64_t end) {
    for (; system < end; ++system) {
      const auto row = eliminate(
          matrix, system, [](std::int64_t) { return 0.0; }, [](Index, const Equation&) {});
      if (row) zero_pivot.offer((system * shape.rows) + *row);
    }
  });
  refuse_if_singular(matrix, zero_pivot);
  return survey.is_dominant;
}

double backward_error(const Matrix& matrix, std::span<const std::byte> b,
                      std::span<const std::byte> x, Team& team) {
  if (x.empty()) return 0;
  const Shape& shape = matrix.shape;
  return with_real(precision_of(matrix), [&]<class Real>(Real) {
    const auto error = [&](std::int64_t item) {
      const std::int64_t start = item / shape.systems * shape.size();
      return error_of(matrix, item % shape.systems, &as_reals<Real>(b)[start],
                      &as_reals<Real>(x)[start], team);
    };
    const std::int64_t count = std::ssize(as_reals<Real>(x)) / shape.rows;
    if (shape.rows <= grain_rows) return greatest(team, count, error);
    double worst = 0;
    for (std::int64_t item = 0; item < count; ++item) worst = std::max(worst, error(item));
    return worst;
  });
}

}  // namespace sktune::tridiagonal
