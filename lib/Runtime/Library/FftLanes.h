//===- FftLanes.h - Short Fourier transforms, a line in each vector lane --===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_FFTLANES_H
#define TENSOROPT_RUNTIME_LIBRARY_FFTLANES_H

#include <complex>
#include <cstdint>
#include <span>

namespace tensor_opt::runtime {

/// One element of each of several lines.
template <typename T>
struct alignas(32) ComplexLanes {
  static constexpr int count = 32 / sizeof(T);
  using Part [[gnu::vector_size(32)]] = T;

  Part real, imaginary;
};

/// The time of a transform grows with the sum of its length's prime factors.
inline constexpr int64_t kLargestRadix = 127;

/// The forward transform of `data`, whose length is that of `roots` and has no
/// prime factor above `kLargestRadix`. `roots[k]` is exp(-2 pi i k / length).
/// The result is in `data` or in `spare`, whichever is returned.
template <typename T>
ComplexLanes<T> *transformLanes(std::span<const std::complex<T>> roots,
                                ComplexLanes<T> *data, ComplexLanes<T> *spare);

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_LIBRARY_FFTLANES_H
