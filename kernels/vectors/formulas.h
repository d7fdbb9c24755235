// The formulas that iterations are written in, such as `r - (rho / curvature) * q`.
//
// They name vectors and scalars, and hold no numbers. So a whole iteration can be queued on a GPU
// before the first of its dot products is known.
#pragma once

#include <array>

namespace sktune::vectors {

struct Vector {
  int index = -1;  ///< Below 0 for none.
};

struct Scalar {
  int index = 0;

  Scalar operator+(int offset) const { return {index + offset}; }
};

/// Every space begins with these. passes.cl knows their numbers.
inline constexpr Scalar one{0};
inline constexpr Scalar threshold{1};  ///< See `watched_norm`.
inline constexpr Scalar stopped{2};    ///< Passes do nothing while this is not 0.
inline constexpr int reserved_scalars = 3;

/// 0 if `above` is, whatever `below` is.
struct Ratio {
  Scalar above = one;
  Scalar below = one;
};

struct Term {
  Vector vector = {};
  std::array<Ratio, 2> ratios = {};
  bool is_negated = false;
};

/// A sum of up to three terms. With none it is the zero vector.
struct Combination {
  Combination() = default;
  // NOLINTBEGIN(google-explicit-constructor): formulas read as they do on paper.
  Combination(Term term) : terms{term}, count(1) {}
  Combination(Vector vector) : Combination(Term{vector}) {}
  // NOLINTEND(google-explicit-constructor)

  std::array<Term, 3> terms = {};
  int count = 0;
};

inline Ratio operator/(Scalar above, Scalar below) {
  return {above, below};
}
inline Term operator*(Ratio ratio, Vector vector) {
  return {vector, {ratio, Ratio()}};
}
inline Term operator*(Scalar scalar, Vector vector) {
  return (scalar / one) * vector;
}
inline Term operator/(Vector vector, Scalar scalar) {
  return (one / scalar) * vector;
}
/// `term` has one ratio so far.
inline Term operator*(Ratio ratio, Term term) {
  term.ratios[1] = ratio;
  return term;
}
inline Combination operator+(Combination sum, Term term) {
  sum.terms.at(sum.count++) = term;
  return sum;
}
inline Combination operator-(Combination sum, Term term) {
  term.is_negated = true;
  return sum + term;
}

/// target = value
struct Update {
  Vector target = {};
  Combination value = {};
};

/// passes.cl knows their numbers.
enum class Reduction : unsigned char { dot, norm, watched_norm };

struct Sum {
  Scalar target = {};
  Vector left = {};
  Vector right = {};
  Reduction reduction = Reduction::dot;
};

inline Sum dot(Scalar target, Vector left, Vector right) {
  return {target, left, right, Reduction::dot};
}
inline Sum norm(Scalar target, Vector vector) {
  return {target, vector, vector, Reduction::norm};
}
/// Also sets `stopped`, unless the norm is finite and above `threshold`.
inline Sum watched_norm(Scalar target, Vector vector) {
  return {target, vector, vector, Reduction::watched_norm};
}

}  // namespace sktune::vectors
