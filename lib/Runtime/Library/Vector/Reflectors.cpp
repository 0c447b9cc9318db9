//===- Reflectors.cpp - Applies real reflections, several at a time -------===//
//
// One pass finds the products of a vector with a group of reflectors. Their
// products with each other then tell how much of each to subtract, in a second.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Vector/Reflectors.h"

#include <algorithm>

namespace tensor_opt::runtime::TOPT_LANES {

/// The products of `Xs` rows of `x` from `i` on with `Ys` rows of `y` from `j`
/// on, in the columns from `first` on.
template <int Xs, int Ys, typename T>
TOPT_INLINE static inline std::array<std::array<T, Ys>, Xs>
multiplyRows(const PaddedMatrix<T> &x, int i, const PaddedMatrix<T> &y, int j,
             int first) {
  // Long sums are taken in pieces, which bounds their error.
  constexpr int lanes = Lanes<T>::count, piece = 128 * lanes;
  std::array<std::array<T, Ys>, Xs> products{};
  for (int begin = first; begin < x.columns; begin += piece) {
    Lanes<T> negated[Xs][Ys] = {};
    for (int at = begin; at < std::min(begin + piece, x.columns); at += lanes)
#pragma GCC unroll 8
      for (int r = 0; r < Xs; ++r)
#pragma GCC unroll 8
        for (int s = 0; s < Ys; ++s)
          negated[r][s] = subtractProduct(negated[r][s], *x.vectors(i + r, at),
                                          *y.vectors(j + s, at));
#pragma GCC unroll 8
    for (int r = 0; r < Xs; ++r)
#pragma GCC unroll 8
      for (int s = 0; s < Ys; ++s)
        products[r][s] -= sumLanes(negated[r][s]);
  }
  return products;
}

/// The column at which the vector with column `k` starts.
template <typename T>
static int alignDown(int k) {
  return k - k % Lanes<T>::count;
}

template <typename T>
T Reflectors<T>::sumTail(int k) const {
  T sum = 0;
  withFusedProducts([&]() TOPT_INLINE {
    int aligned = alignDown<T>(k) + Lanes<T>::count;
    sum = multiplyRows<1, 1>(v, k, v, k, aligned)[0][0];
    for (int i = k + 1; i < aligned; ++i)
      sum += v[k][i] * v[k][i];
  });
  return sum;
}

template <typename T>
void Reflectors<T>::complete(int k) {
  *std::fill_n(v[k], k, 0) = 1;
  if (k % group != group - 1)
    return;
  withFusedProducts([&]() TOPT_INLINE {
    int first = k - k % group;
    overlaps[k / group] = multiplyRows<group - 1, group - 1>(
        v, first + 1, v, first, alignDown<T>(first));
  });
}

/// By `Count` reflectors from `k` on, which are one or a whole group.
template <typename T>
template <int Count, int Rows>
void Reflectors<T>::reflect(int k, const PaddedMatrix<T> &c, int row,
                            bool isForward) const {
  withFusedProducts([&]() TOPT_INLINE {
    int first = alignDown<T>(k);
    auto amounts = multiplyRows<Count, Rows>(v, k, c, row, first);
    auto settle = [&](int r) TOPT_INLINE {
      for (int j = 0; j < Rows; ++j)
        amounts[r][j] *= tau[k + r];
      for (int s = 0; s < Count; ++s)
        for (int j = 0; j < Rows && (isForward ? s > r : s < r); ++j)
          amounts[s][j] -=
              amounts[r][j] *
              overlaps[k / group][std::max(r, s) - 1][std::min(r, s)];
    };
    if (isForward)
#pragma GCC unroll 8
      for (int r = 0; r < Count; ++r)
        settle(r);
    else
#pragma GCC unroll 8
      for (int r = Count - 1; r >= 0; --r)
        settle(r);

    // Copies, which no store can change.
    const Lanes<T> *from = v.vectors(k, first), *end = v.vectors(k, v.columns);
    Lanes<T> *to = c.vectors(row, first);
    int64_t gap = v.stride / Lanes<T>::count;
    for (; from != end; ++from, ++to) {
      Lanes<T> x[Rows];
      for (int j = 0; j < Rows; ++j)
        x[j] = to[j * gap];
#pragma GCC unroll 8
      for (int r = 0; r < Count; ++r)
        for (int j = 0; j < Rows; ++j)
          x[j] = subtractProduct(x[j], amounts[r][j], from[r * gap]);
      for (int j = 0; j < Rows; ++j)
        to[j * gap] = x[j];
    }
  });
}

template <typename T>
template <int Rows>
void Reflectors<T>::reflectByAll(Range reflectors, const PaddedMatrix<T> &c,
                                 int row, bool isForward) const {
  auto [begin, end] = reflectors;
  while (begin < end) {
    bool isWhole =
        (isForward ? begin : end) % group == 0 && end - begin >= group;
    int count = isWhole ? group : 1, k = isForward ? begin : end - count;
    if (isWhole)
      reflect<group, Rows>(k, c, row, isForward);
    else
      reflect<1, Rows>(k, c, row, isForward);
    isForward ? begin += count : end -= count;
  }
}

template <typename T>
void Reflectors<T>::apply(Range reflectors, const PaddedMatrix<T> &c,
                          Range rows, bool isForward) const {
  int row = rows.begin;
  for (; row + width <= rows.end; row += width)
    reflectByAll<width>(reflectors, c, row, isForward);
  static_assert(width == 3);
  if (rows.end - row == 2)
    reflectByAll<2>(reflectors, c, row, isForward);
  else if (rows.end - row == 1)
    reflectByAll<1>(reflectors, c, row, isForward);
}

template class Reflectors<float>;
template class Reflectors<double>;

} // namespace tensor_opt::runtime::TOPT_LANES
