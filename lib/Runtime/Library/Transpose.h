//===- Transpose.h - Copies between row-major and column-major ------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_TRANSPOSE_H
#define TENSOROPT_RUNTIME_LIBRARY_TRANSPOSE_H

#include <cstdint>

namespace tensor_opt::runtime {

/// `to[j * toStride + i] = from[i * fromStride + j]`, for `rows` values of i
/// and `columns` of j. `T` is `float`, `double` or `std::complex<double>`.
template <typename T>
void transpose(const T *from, int64_t fromStride, T *to, int64_t toStride,
               int64_t rows, int64_t columns);

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_LIBRARY_TRANSPOSE_H
