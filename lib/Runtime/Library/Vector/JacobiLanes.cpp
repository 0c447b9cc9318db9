//===- JacobiLanes.cpp - Spectra of small matrices, one in each lane ------===//
//
// Jacobi's methods rotate pairs of columns in a fixed order, which suits lanes
// as LAPACK's deflations do not. A lane that has converged turns by an angle of
// 0 while others go on. That can change only the sign of a zero, which nothing
// reads and which the results drop.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Vector/MatrixLanes.h"

#include <algorithm>

namespace tensor_opt::runtime::TOPT_LANES {

namespace {

template <typename T>
struct Rotation {
  /// The least one that makes [[p, off], [off, q]] diagonal, where `isNeeded`.
  TOPT_INLINE Rotation(Lanes<T> p, Lanes<T> q, Lanes<T> off,
                       typename Lanes<T>::Mask isNeeded) {
    Lanes<T> cotangent = (q - p) / (off + off), size = abs(cotangent);
    // The square may overflow, but only where the 1 does not matter.
    Lanes<T> root = select(size < 1 / std::numeric_limits<T>::epsilon(),
                           sqrt(1 + size * size), size);
    Lanes<T> sign = select(cotangent < 0, -1, Lanes<T>(1));
    tangent = select(isNeeded, sign / (size + root), 0);
    Lanes<T> secant = sqrt(1 + tangent * tangent);
    sine = tangent / secant;
    halfTangent = tangent / (1 + secant);
  }

  /// As corrections, so that the many small rotations add little error.
  TOPT_INLINE void apply(Lanes<T> &x, Lanes<T> &y) const {
    Lanes<T> a = x, b = y;
    x = a - sine * (b + halfTangent * a);
    y = b + sine * (a - halfTangent * b);
  }
  TOPT_INLINE void applyToColumns(MatrixLanes<T> a, int p, int q) const {
    Lanes<T> *x = a.column(p), *y = a.column(q);
    for (int i = 0; i < a.rows; ++i)
      apply(x[i], y[i]);
  }

  Lanes<T> tangent, sine, halfTangent;
};

} // namespace

/// Calls `rotate(p, q)` on every pair of `n` columns, until it says of no lane
/// that it was needed.
template <typename T, typename Rotate>
static void sweepToConvergence(LaneGroup<T> &group, int n,
                               const Rotate &rotate) {
  // Convergence is quadratic, and takes fewer than ten as a rule.
  constexpr int mostSweeps = 30;
  withWideRegisters([&]() TOPT_INLINE {
    typename Lanes<T>::Mask isActive{};
    for (int sweep = 0; sweep < mostSweeps; ++sweep) {
      isActive = {};
      // As good as row by row, but pairs with one sum share no column, and so
      // their square roots overlap.
      for (int sum = 1; sum <= 2 * n - 3; ++sum)
        for (int p = std::max(0, sum - n + 1); 2 * p < sum; ++p)
          isActive = isActive | rotate(p, sum - p);
      if (!isActive.any())
        return;
    }
    group.decline(isActive);
  });
}

/// Sorts `values` upwards, and the columns of each matrix with them. Equal ones
/// keep their order.
template <typename T>
static void sortColumns(const MatrixLanes<T> &values,
                        std::initializer_list<MatrixLanes<T>> matrices) {
  withWideRegisters([&]() TOPT_INLINE {
    for (int next = 1; next < values.rows; ++next) {
      for (int j = next; j > 0; --j) {
        auto isReversed = values(j) < values(j - 1);
        if (!isReversed.any())
          break;
        auto exchange = [&](Lanes<T> &x, Lanes<T> &y) TOPT_INLINE {
          Lanes<T> first = select(isReversed, y, x);
          y = select(isReversed, x, y);
          x = first;
        };
        exchange(values(j - 1), values(j));
        for (MatrixLanes<T> a : matrices)
          for (int i = 0; i < a.rows; ++i)
            exchange(a(i, j - 1), a(i, j));
      }
    }
  });
}

/// Multiplies column `j`, and makes its zeros positive.
template <typename T>
static void scaleColumn(MatrixLanes<T> a, int j, const Lanes<T> &factor) {
  for (int i = 0; i < a.rows; ++i)
    a(i, j) = a(i, j) * factor + 0;
}

template <typename T>
static void dropSignsOfZeros(const MatrixLanes<T> &a) {
  for (int j = 0; j < a.columns; ++j)
    scaleColumn<T>(a, j, 1);
}

template <typename T>
void JacobiLanes<T>::syevd(LaneGroup<T> &group) {
  constexpr T roundoff = std::numeric_limits<T>::epsilon() / 2;
  bool lower = group.problem.has(LapackFlags::Lower);
  MatrixLanes<T> a =
      group.load(0, lower ? Layout::FromLower : Layout::FromUpper);
  MatrixLanes<T> undo = group.normalize(a);
  int n = a.rows;
  bool hasVectors = group.problem.has(LapackFlags::Right);
  MatrixLanes<T> vectors = group.makeIdentity(hasVectors ? n : 0, n);
  // Only the upper triangle is kept up to date.
  sweepToConvergence(group, n, [=](int p, int q) TOPT_INLINE {
    Lanes<T> first = a(p, p), second = a(q, q), off = a(p, q);
    auto isNeeded = off * off > abs(first * second) * (roundoff * roundoff) +
                                    LaneGroup<T>::kNegligibleSquare;
    if (!isNeeded.any())
      return isNeeded;
    Rotation<T> rotation(first, second, off, isNeeded);
    a(p, p) = first - rotation.tangent * off;
    a(q, q) = second + rotation.tangent * off;
    a(p, q) = select(isNeeded, 0, off);
    for (int i = 0; i < p; ++i)
      rotation.apply(a(i, p), a(i, q));
    for (int i = p + 1; i < q; ++i)
      rotation.apply(a(p, i), a(i, q));
    for (int i = q + 1; i < n; ++i)
      rotation.apply(a(p, i), a(q, i));
    rotation.applyToColumns(vectors, p, q);
    return isNeeded;
  });
  MatrixLanes<T> values = group.allocate(n);
  for (int i = 0; i < n; ++i)
    values(i) = a(i, i);
  sortColumns(values, {vectors});
  scaleColumn(values, 0, undo(0));
  dropSignsOfZeros(vectors);
  group.store(1, hasVectors ? vectors : a);
  group.store(2, values);
  group.storeSuccess(3);
}

/// Rotates the columns of `a` until they are orthogonal, and those of `v`
/// alike.
template <typename T>
static void orthogonalize(LaneGroup<T> &group, MatrixLanes<T> a,
                          MatrixLanes<T> v) {
  // No less than the error of the sum that it is compared with.
  T tolerance = std::numeric_limits<T>::epsilon() *
                std::max<T>(1, std::sqrt(static_cast<T>(a.rows)) / 4);
  sweepToConvergence(group, a.columns, [=](int p, int q) TOPT_INLINE {
    constexpr T negligible = LaneGroup<T>::kNegligibleSquare;
    Lanes<T> first = 0, second = 0, off = 0;
    for (int i = 0; i < a.rows; ++i) {
      first = first + a(i, p) * a(i, p);
      second = second + a(i, q) * a(i, q);
      off = off + a(i, p) * a(i, q);
    }
    auto isNeeded = (abs(off) > sqrt(first) * sqrt(second) * tolerance) &
                    (first > negligible) & (second > negligible);
    if (!isNeeded.any())
      return isNeeded;
    Rotation<T> rotation(first, second, off, isNeeded);
    rotation.applyToColumns(a, p, q);
    rotation.applyToColumns(v, p, q);
    return isNeeded;
  });
}

template <typename T>
void JacobiLanes<T>::gesvd(LaneGroup<T> &group) {
  auto [input, singularValues, left, right] = group.problem.template views<4>();
  // A wide matrix is transposed, which exchanges its two sets of vectors.
  bool isTall = input.rows >= input.columns, hasVectors = left.size() != 0;
  MatrixLanes<T> a = group.load(0, isTall ? Layout::Same : Layout::Transposed);
  MatrixLanes<T> undo = group.normalize(a);
  int n = a.columns;
  MatrixLanes<T> v = group.makeIdentity(hasVectors ? n : 0, n);
  orthogonalize(group, a, v);

  // Negated, so that they sort downwards.
  MatrixLanes<T> values = group.allocate(n);
  for (int j = 0; j < n; ++j)
    values(j) = -sqrt(dot(a.column(j), a.column(j), a.rows));
  sortColumns(values, {a, v});
  scaleColumn(values, 0, -undo(0));
  group.store(1, values);
  group.storeSuccess(4);
  if (!hasVectors)
    return;

  // Unlike a division by the lengths, QR gives a whole basis at any rank.
  dropSignsOfZeros(a);
  MatrixLanes<T> tau = HouseholderLanes<T>::factor(group, a);
  MatrixLanes<T> u = HouseholderLanes<T>::expand(
      group, a, tau, isTall ? left.columns : right.rows);
  for (int j = 0; j < n; ++j)
    scaleColumn(v, j, copySign(Lanes<T>(1), a(j, j)));
  group.store(2, isTall ? u : v);
  group.store(3, isTall ? v : u, Layout::Transposed);
}

template struct JacobiLanes<float>;
template struct JacobiLanes<double>;

} // namespace tensor_opt::runtime::TOPT_LANES
