//===- FftChirp.h - Long Fourier transforms with a large prime factor -----===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTCHIRP_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTCHIRP_H

#include "Runtime/Library/Vector/FftLines.h"

namespace tensor_opt::runtime::TOPT_LANES {

/// As `Fourier::transform`, at a cost that does not depend on the factors.
template <typename T>
void transformByChirp(ToptContext *context, int64_t count, int64_t length,
                      const Lines<const std::complex<T>> &from,
                      const Lines<std::complex<T>> &to, bool inverse);

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTCHIRP_H
