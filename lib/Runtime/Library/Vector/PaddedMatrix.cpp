//===- PaddedMatrix.cpp - Real matrices whose rows are whole vectors ------===//

#include "Runtime/Library/Vector/PaddedMatrix.h"

#include "Runtime/Library/Transpose.h"
#include "Runtime/Library/Vector/Envelope.h"

#include <algorithm>

namespace tensor_opt::runtime::TOPT_LANES {

/// An odd number of cache lines, so that a column spreads over all the sets.
template <typename T>
static int64_t chooseStride(int columns) {
  constexpr int line = 64 / sizeof(T);
  return int64_t{((columns + line - 1) / line) | 1} * line;
}

template <typename T>
PaddedMatrix<T>::PaddedMatrix(int leastRows, int leastColumns)
    : rows((leastRows + block - 1) / block * block),
      columns((leastColumns + block - 1) / block * block),
      stride(chooseStride<T>(columns)), storage(rows * stride) {}

template <typename T>
PaddedMatrix<T>::PaddedMatrix(const View &view, bool isTransposed)
    : PaddedMatrix(isTransposed ? view.columns : view.rows,
                   isTransposed ? view.rows : view.columns) {
  for (int i = 0; i < rows; ++i)
    if (i < rows - block)
      std::fill_n((*this)[i] + columns - block, block, 0);
    else
      std::fill_n((*this)[i], columns, 0);
  const auto *from = reinterpret_cast<const T *>(view.data);
  if (isTransposed)
    transpose(from, view.columns, (*this)[0], stride, view.rows, view.columns);
  else
    for (int i = 0; i < view.rows; ++i, from += view.columns)
      std::copy_n(from, view.columns, (*this)[i]);
}

template <typename T>
void PaddedMatrix<T>::copyTo(const View &view, bool isTransposed) const {
  auto *to = reinterpret_cast<T *>(view.data);
  if (isTransposed)
    transpose((*this)[0], stride, to, view.columns, /*rows=*/view.columns,
              /*columns=*/view.rows);
  else
    for (int i = 0; i < view.rows; ++i, to += view.columns)
      std::copy_n((*this)[i], view.columns, to);
}

/// `subtractProducts` for as many rows and vectors as stay in registers.
template <int Rows, int Vectors, typename T>
TOPT_INLINE static inline void subtractTile(const PaddedMatrix<T> &a, int i,
                                            int j, int depth, bool isSymmetric,
                                            const Envelope *envelope) {
  int first = 0;
  if (envelope) {
    const int *rows = &(isSymmetric ? envelope->columns : envelope->rows)[i];
    int column = depth;
    for (int v = 0; v < Vectors; ++v)
      column = std::min(column, envelope->columns[j + v * Lanes<T>::count]);
    first = column < depth
                ? std::max(column, *std::min_element(rows, rows + Rows))
                : depth;
    if (first >= depth)
      return;
  }
  int64_t rowGap = isSymmetric ? 1 : a.stride;
  int64_t termGap = isSymmetric ? a.stride : 1;
  const T *left = a[0] + i * rowGap + first * termGap;
  Lanes<T> sums[Rows][Vectors] = {};
  for (int k = first; k < depth; ++k, left += termGap) {
    const Lanes<T> *right = a.vectors(k, j);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row)
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v)
        sums[row][v] =
            subtractProduct(sums[row][v], left[row * rowGap], right[v]);
  }
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row)
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v)
      a.vectors(i + row, j)[v] = a.vectors(i + row, j)[v] + sums[row][v];
}

template <typename T>
void PaddedMatrix<T>::subtractProducts(Range is, Range js, int depth,
                                       bool isSymmetric,
                                       const Envelope *envelope) const {
  if (depth == 0)
    return;
  withFusedProducts([=, this]() TOPT_INLINE {
    constexpr int lanes = Lanes<T>::count;
    int j = js.begin;
    for (; j + kTileVectors * lanes <= js.end; j += kTileVectors * lanes)
      for (int i = is.begin; i < is.end; i += kTileRows)
        subtractTile<kTileRows, kTileVectors>(*this, i, j, depth, isSymmetric,
                                              envelope);
    static_assert(kTileVectors == 3);
    if (j + 2 * lanes == js.end)
      for (int i = is.begin; i < is.end; i += kTileRows)
        subtractTile<kTileRows, 2>(*this, i, j, depth, isSymmetric, envelope);
    else if (j < js.end)
      for (int i = is.begin; i < is.end; i += 8)
        subtractTile<8, 1>(*this, i, j, depth, isSymmetric, envelope);
  });
}

template class PaddedMatrix<float>;
template class PaddedMatrix<double>;

} // namespace tensor_opt::runtime::TOPT_LANES
