//===- PaddedFactors.cpp - LU and Cholesky of matrices that fit the cache -===//
//
// Both are in Crout's order: a block of rows or columns receives all its terms
// at once, as long sums in registers, just before it is factored. The sums
// leave out the zeros around a band, so that it takes no more than n^2 steps.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Transpose.h"
#include "Runtime/Library/Vector/Envelope.h"

#include <algorithm>
#include <memory>
#include <span>

namespace tensor_opt::runtime::TOPT_LANES {

/// Beyond these orders, OpenBLAS's packed products and the threads are faster.
constexpr int kLargestLu = kVectorBytes == 64 ? 512 : 224;
constexpr int kLargestCholesky = kVectorBytes == 64 ? 640 : 128;

/// y -= factor * x, for `count` elements that are whole vectors.
template <typename T>
TOPT_INLINE static inline void subtractMultiple(Lanes<T> *y, T factor,
                                                const Lanes<T> *x, int count) {
  for (int i = 0; i < count / Lanes<T>::count; ++i)
    y[i] = subtractProduct(y[i], factor, x[i]);
}

/// The place of the first of the largest magnitudes from `first` on. `x` has
/// `count` elements that are whole vectors.
template <typename T>
TOPT_INLINE static inline int findPivot(const T *x, int first, int count) {
  constexpr int lanes = Lanes<T>::count, block = PaddedMatrix<T>::block;
  auto sizesAt = [&](int i) TOPT_INLINE {
    return abs(*reinterpret_cast<const Lanes<T> *>(x + i));
  };
  Lanes<T> sizes = 0;
  for (int i = block; i < count; i += lanes)
    sizes = select(sizesAt(i) > sizes, sizesAt(i), sizes);
  T largest = 0;
  for (int lane = 0; lane < lanes; ++lane)
    largest = std::max(largest, +sizes.values[lane]);
  for (int i = first; i < block; ++i)
    largest = std::max(largest, std::abs(x[i]));
  for (int i = first; i < block; ++i)
    if (std::abs(x[i]) == largest)
      return i;
  for (int i = block; i < count; i += lanes)
    if ((~(sizesAt(i) < largest)).any())
      for (int lane = 0; lane < lanes; ++lane)
        if (std::abs(x[i + lane]) == largest)
          return i + lane;
  return first;
}

/// Factors `width` columns of `height` elements, which are the rows of `panel`.
template <typename T>
static bool factorPanel(const PaddedMatrix<T> &panel, int height, int width,
                        int32_t *pivots) {
  constexpr int block = PaddedMatrix<T>::block;
  bool isOrdinary = true;
  withFusedProducts([&]() TOPT_INLINE {
    int below = height - block;
    for (int k = 0; k < width; ++k) {
      int pivot = pivots[k] = findPivot(panel[k], k, height);
      for (int j = 0; j < block; ++j)
        std::swap(panel[j][k], panel[j][pivot]);
      T diagonal = panel[k][k];
      isOrdinary = hasSafeReciprocal(std::abs(diagonal));
      if (!isOrdinary)
        return;
      for (int i = k + 1; i < block; ++i)
        panel[k][i] /= diagonal;
      Lanes<T> *multipliers = panel.vectors(k, block);
      for (int i = 0; i < below / Lanes<T>::count; ++i)
        multipliers[i] = multipliers[i] / diagonal;
      for (int j = k + 1; j < block; ++j) {
        T factor = panel[j][k];
        for (int i = k + 1; i < block; ++i)
          panel[j][i] -= factor * panel[k][i];
        subtractMultiple(panel.vectors(j, block), factor, multipliers, below);
      }
    }
  });
  return isOrdinary;
}

/// Finishes the block of rows from `k` on, in the columns after its own. Each
/// row loses `factor(i, j)` times each row j above it, and is scaled.
template <typename T, typename Factor, typename Scale>
static void substitute(const PaddedMatrix<T> &a, int k, const Factor &factor,
                       const Scale &scale) {
  constexpr int block = PaddedMatrix<T>::block;
  withFusedProducts([&]() TOPT_INLINE {
    for (int column = k + block; column < a.columns;
         column += Lanes<T>::count) {
      Lanes<T> x[block];
#pragma GCC unroll 16
      for (int i = 0; i < block; ++i) {
        x[i] = *a.vectors(k + i, column);
#pragma GCC unroll 16
        for (int j = 0; j < i; ++j)
          x[i] = subtractProduct(x[i], factor(i, j), x[j]);
        *a.vectors(k + i, column) = x[i] = x[i] * scale(i);
      }
    }
  });
}

template <typename T>
static bool factorLu(const Problem &p) {
  constexpr int block = PaddedMatrix<T>::block;
  auto [input, factors, pivots, info] = p.views<4>();
  bool isNarrow = Envelope::isNarrow<T>(input, /*lower=*/true);
  if (!isNarrow && std::max(input.rows, input.columns) > kLargestLu)
    return false;
  PaddedMatrix<T> a(input, /*isTransposed=*/false), panel(block, a.rows);
  auto envelope = isNarrow ? std::make_unique<Envelope>(a.rows) : nullptr;
  for (int k = 0; k < pivots.rows; k += block) {
    int next = k + block, height = a.rows - k;
    int width = std::min(block, pivots.rows - k);
    a.subtractProducts({k, a.rows}, {k, next}, k, /*isSymmetric=*/false,
                       envelope.get());
    transpose(a[k] + k, a.stride, panel[0], panel.stride, height, block);
    if (!factorPanel(panel, height, width, &pivots.integer(k)))
      return false;
    withWideRegisters([&]() TOPT_INLINE {
      for (int i = k; i < k + width; ++i)
        if (int pivot = pivots.integer(i) += k; pivot != i) {
          std::swap_ranges(a.vectors(i, 0), a.vectors(i, a.columns),
                           a.vectors(pivot, 0));
          if (envelope)
            std::swap(envelope->rows[i], envelope->rows[pivot]);
        }
    });
    transpose(panel[0], panel.stride, a[k] + k, a.stride, block, height);
    a.subtractProducts({k, next}, {next, a.columns}, k, /*isSymmetric=*/false,
                       envelope.get());
    substitute(
        a, k, [&](int i, int j) { return a[k + i][k + j]; },
        [](int) { return T{1}; });
    if (envelope) {
      envelope->noteLower(a, k);
      envelope->noteUpper(a, k);
    }
  }
  a.copyTo(factors, /*isTransposed=*/false);
  info.integer() = 0;
  // In a square matrix, whatever is not finite reaches the diagonal, unless a
  // zero that it would meet is skipped.
  return (factors.rows == factors.columns && !envelope) || factors.isFinite();
}

template <typename T>
static bool factorCholesky(const Problem &p) {
  constexpr int block = PaddedMatrix<T>::block;
  auto [input, factor, info] = p.views<3>();
  // Only the upper triangle of `a` reaches the result.
  bool lower = p.has(LapackFlags::Lower);
  bool isNarrow = Envelope::isNarrow<T>(input, lower);
  if (!isNarrow && input.rows > kLargestCholesky)
    return false;
  PaddedMatrix<T> a(input, /*isTransposed=*/lower);
  auto envelope = isNarrow ? std::make_unique<Envelope>(a.rows) : nullptr;
  for (int i = input.rows; i < a.rows; ++i)
    a[i][i] = 1;
  for (int k = 0; k < a.rows; k += block) {
    int next = k + block;
    a.subtractProducts({k, next}, {k, a.columns}, k, /*isSymmetric=*/true,
                       envelope.get());
    T reciprocals[block];
    for (int i = k; i < next; ++i) {
      if (!hasSafeReciprocal(a[i][i]))
        return false;
      T root = std::sqrt(a[i][i]);
      reciprocals[i - k] = 1 / root;
      for (Lanes<T> &x : std::span(a.vectors(i, k), a.vectors(i, next)))
        x = x / root;
      for (int j = i + 1; j < next; ++j)
        subtractMultiple(a.vectors(j, k), a[i][j], a.vectors(i, k), block);
      a[i][i] = root;
    }
    substitute(
        a, k, [&](int i, int j) { return a[k + j][k + i]; },
        [&](int i) { return reciprocals[i]; });
    if (envelope)
      envelope->noteUpper(a, k);
  }
  a.copyTo(factor, /*isTransposed=*/lower);
  factor.keepTriangle(lower);
  info.integer() = 0;
  return true;
}

bool tryPaddedGetrf(const Problem &p) {
  View a = p[0];
  return a.size() > 0 &&
         withRealType(a, [&]<typename T>(T) { return factorLu<T>(p); });
}

bool tryPaddedPotrf(const Problem &p) {
  View a = p[0];
  return a.size() > 0 &&
         withRealType(a, [&]<typename T>(T) { return factorCholesky<T>(p); });
}

} // namespace tensor_opt::runtime::TOPT_LANES
