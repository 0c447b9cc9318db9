//===- Transpose.cpp - Copies between row-major and column-major ----------===//

#include "Runtime/Library/Transpose.h"

#include "Runtime/Library/Vector/Lanes.h"

#include <algorithm>
#include <complex>
#include <cstring>

namespace tensor_opt::runtime {

static constexpr int kTile = 4;

template <typename T>
TOPT_INLINE static inline void
transposeElements(const T *from, int64_t fromStride, T *to, int64_t toStride,
                  int64_t rows, int64_t columns) {
  for (int64_t j = 0; j < columns; ++j)
    for (int64_t i = 0; i < rows; ++i)
      std::memcpy(to + j * toStride + i, from + i * fromStride + j, sizeof(T));
}

template <typename T>
TOPT_INLINE static inline void transposeTile(const T *from, int64_t fromStride,
                                             T *to, int64_t toStride) {
  if constexpr (std::is_floating_point_v<T>) {
    using Row [[gnu::vector_size(kTile * sizeof(T))]] = T;
    Row rows[kTile];
    for (int i = 0; i < kTile; ++i)
      std::memcpy(&rows[i], from + i * fromStride, sizeof(Row));
    Row a = __builtin_shufflevector(rows[0], rows[1], 0, 4, 2, 6);
    Row b = __builtin_shufflevector(rows[0], rows[1], 1, 5, 3, 7);
    Row c = __builtin_shufflevector(rows[2], rows[3], 0, 4, 2, 6);
    Row d = __builtin_shufflevector(rows[2], rows[3], 1, 5, 3, 7);
    Row columns[] = {__builtin_shufflevector(a, c, 0, 1, 4, 5),
                     __builtin_shufflevector(b, d, 0, 1, 4, 5),
                     __builtin_shufflevector(a, c, 2, 3, 6, 7),
                     __builtin_shufflevector(b, d, 2, 3, 6, 7)};
    for (int j = 0; j < kTile; ++j)
      std::memcpy(to + j * toStride, &columns[j], sizeof(Row));
  } else {
    transposeElements(from, fromStride, to, toStride, kTile, kTile);
  }
}

template <typename T>
void transpose(const T *from, int64_t fromStride, T *to, int64_t toStride,
               int64_t rows, int64_t columns) {
  narrow::withWideRegisters([=]() TOPT_INLINE {
    // A band of rows fills whole cache lines of the result.
    constexpr int64_t band = 16;
    int64_t height = rows - rows % kTile, width = columns - columns % kTile;
    for (int64_t first = 0; first < height; first += band)
      for (int64_t j = 0; j < width; j += kTile)
        for (int64_t i = first; i < std::min(height, first + band); i += kTile)
          transposeTile(from + i * fromStride + j, fromStride,
                        to + j * toStride + i, toStride);
    transposeElements(from + width, fromStride, to + width * toStride, toStride,
                      height, columns - width);
    transposeElements(from + height * fromStride, fromStride, to + height,
                      toStride, rows - height, columns);
  });
}

template void transpose(const float *, int64_t, float *, int64_t, int64_t,
                        int64_t);
template void transpose(const double *, int64_t, double *, int64_t, int64_t,
                        int64_t);
template void transpose(const std::complex<double> *, int64_t,
                        std::complex<double> *, int64_t, int64_t, int64_t);

} // namespace tensor_opt::runtime
