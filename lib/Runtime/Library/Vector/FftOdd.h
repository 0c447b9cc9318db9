//===- FftOdd.h - Real Fourier transforms of odd length -------------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTODD_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTODD_H

#include "Runtime/Library/Vector/Lanes.h"
#include "TensorOpt/Runtime/ABI.h"

#include <complex>

namespace tensor_opt::runtime::TOPT_LANES {

/// `count` real lines of `n` elements, and their spectra of `half` elements.
template <typename T>
class OddFourier {
public:
  using Complex = std::complex<T>;

  OddFourier(ToptContext *context, int64_t count, int64_t n)
      : context(context), count(count), n(n) {}

  void forward(const T *from, Complex *to) const;
  void inverse(const Complex *from, T *to) const;

private:
  bool fitsLanes() const;
  void forwardInLanes(const T *from, Complex *to) const;
  void inverseInLanes(const Complex *from, T *to) const;

  // Each calls `body(line, spectrum)` once it has read that line.
  template <typename Body>
  void forEachSpectrum(const T *from, const Body &body) const;
  template <typename Body>
  void byFolding(const T *from, int64_t rows, const Body &body) const;
  template <typename Body>
  void asComplex(const T *from, const Body &body) const;

  ToptContext *context;
  int64_t count, n, half = n / 2 + 1;
};

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTODD_H
