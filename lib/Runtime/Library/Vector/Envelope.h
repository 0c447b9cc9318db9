//===- Envelope.h - The zeros with which rows and columns begin -----------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_ENVELOPE_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_ENVELOPE_H

#include "Runtime/Library/Vector/PaddedMatrix.h"

#include <vector>

namespace tensor_opt::runtime::TOPT_LANES {

/// Where the terms of each row of L and each column of U begin, noted as the
/// factors are found. It covers bands, blocks along the diagonal, and arrows.
class Envelope {
public:
  /// Whether most of one triangle of `a` is in runs of zeros that reach its
  /// edge. A dense matrix shows that it is not in one element of each row.
  template <typename T>
  static bool isNarrow(const View &a, bool lower) {
    constexpr int kLeastOrder = 64;
    int64_t n = a.rows, allowed = n * n / 8;
    if (n != a.columns || n < kLeastOrder)
      return false;
    withWideRegisters([&]() TOPT_INLINE {
      constexpr int lanes = Lanes<T>::count;
      for (int64_t i = 0; i < n && allowed >= 0; ++i) {
        const auto *diagonal =
            reinterpret_cast<const T *>(a.data) + i * (n + 1);
        int64_t width = lower ? i : n - 1 - i;
        while (width >= lanes &&
               isZero(Lanes<T>::load(lower ? diagonal - width
                                           : diagonal + width + 1 - lanes)))
          width -= lanes;
        allowed -= width - lanes / 2;
      }
    });
    return allowed >= 0;
  }

  explicit Envelope(int order) : rows(order, order), columns(order, order) {}

  /// Of the block of columns from `k` on, below its own rows.
  template <typename T>
  void noteLower(const PaddedMatrix<T> &a, int k) {
    withWideRegisters([&]() TOPT_INLINE {
      for (int i = k + a.block; i < a.rows; ++i)
        for (int j = k; j < k + a.block && rows[i] > k; j += Lanes<T>::count)
          if (!isZero(*a.vectors(i, j)))
            rows[i] = k;
    });
  }

  /// Of the block of rows from `k` on, beyond its own columns.
  template <typename T>
  void noteUpper(const PaddedMatrix<T> &a, int k) {
    withWideRegisters([&]() TOPT_INLINE {
      for (int j = k + a.block; j < a.columns; j += Lanes<T>::count) {
        Lanes<T> sizes = 0;
        for (int i = k; i < k + a.block && columns[j] > k; ++i)
          sizes = sizes + abs(*a.vectors(i, j));
        if (!isZero(sizes))
          std::fill_n(&columns[j], Lanes<T>::count, k);
      }
    });
  }

  std::vector<int> rows, columns;

private:
  template <typename T>
  TOPT_INLINE static bool isZero(Lanes<T> x) {
    return !(~(abs(x) < std::numeric_limits<T>::denorm_min())).any();
  }
};

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_ENVELOPE_H
