//===- FftChirp.h - Long Fourier transforms with a large prime factor -----===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_FFTCHIRP_H
#define TENSOROPT_RUNTIME_LIBRARY_FFTCHIRP_H

#include "Runtime/Library/FftLines.h"

namespace tensor_opt::runtime {

/// As `Fourier::transform`, at a cost that does not depend on the factors.
template <typename T>
void transformByChirp(ToptContext *context, int64_t count, int64_t length,
                      const Lines<const std::complex<T>> &from,
                      const Lines<std::complex<T>> &to, bool inverse);

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_LIBRARY_FFTCHIRP_H
