//===- Fft.cpp - Fourier transforms of arrays, real or complex ------------===//
//
// No two lines of a batch are ever combined, so a NaN stays in its own.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Library.h"
#include "Runtime/Library/Tasks.h"
#include "Runtime/Library/Vector/FftLanes.h"
#include "Runtime/Library/Vector/FftLines.h"
#include "Runtime/Library/Vector/FftOdd.h"
#include "Runtime/Library/Vector/FftPlan.h"
#include "Runtime/Library/Vector/Routines.h"

#include <span>

namespace tensor_opt::runtime::TOPT_LANES {

namespace {

/// `count` real lines of `n` elements, and their spectra of `half` elements.
///
/// An even line is transformed as n / 2 complex values, with its odd elements
/// as the imaginary parts. Their spectrum and its mirror image give the line's.
template <typename T>
struct RealLines {
  using Complex = std::complex<T>;

  void forward(const T *from, Complex *to) const;
  void inverse(const Complex *from, T *to) const;

  void forwardInLanes(const T *from, Complex *to) const;
  void inverseInLanes(const Complex *from, T *to) const;

  template <typename Body>
  void forEachLine(const Body &body) const {
    forEachIndex(context, count, 4.0 * n, body);
  }
  void transform(const Complex *from, Complex *to, int64_t toLength,
                 bool isInverse) const {
    Fourier<T>::transform(context, count, n / 2,
                          Lines<const Complex>::along(from, n / 2),
                          Lines<Complex>::along(to, toLength), isInverse);
  }

  ToptContext *context;
  int64_t count, n, half = n / 2 + 1;
};

} // namespace

/// Of `m` packed values, for each k from 1. Multiplies the imaginary parts by
/// `direction`, as the inverse transform needs.
template <typename T>
static void untangleLanes(ComplexLanes<T> *y, int64_t m,
                          const std::complex<T> *roots, T direction) {
  withWideRegisters([=]() TOPT_INLINE {
    for (int64_t k = 1, end = m; 2 * k <= end; ++k) {
      ComplexLanes<T> low = y[k], high = y[end - k];
      untanglePair(low, high, {roots[k].real(), roots[k].imag()}, direction);
      y[k] = {low.real, low.imaginary * direction};
      y[end - k] = {high.real, high.imaginary * direction};
    }
  });
}

template <typename T>
void RealLines<T>::forwardInLanes(const T *from, Complex *to) const {
  auto plan = FftPlan<T>::get(n / 2, /*isReal=*/false);
  auto roots = Fourier<T>::getRoots(n);
  plan->forEachGroup(context, count, [&](int64_t first, ComplexLanes<T> *work) {
    LaneMoves<T>::load(takeLines<const Complex>(from, n, first, count),
                       std::span(work, n / 2), 1);
    ComplexLanes<T> *y = plan->run(work), sums = y[0];
    y[0] = {sums.real + sums.imaginary, 0};
    y[n / 2] = {sums.real - sums.imaginary, 0};
    untangleLanes<T>(y, n / 2, roots->data(), 1);
    LaneMoves<T>::store(takeLines<Complex>(to, half, first, count),
                        std::span(y, half), {1, 1}, nullptr);
  });
}

template <typename T>
void RealLines<T>::inverseInLanes(const Complex *from, T *to) const {
  auto plan = FftPlan<T>::get(n / 2, /*isReal=*/false);
  auto roots = Fourier<T>::getRoots(n);
  T scale = 2 / static_cast<T>(n);
  plan->forEachGroup(context, count, [&](int64_t first, ComplexLanes<T> *y) {
    LaneMoves<T>::load(takeLines<const Complex>(from, half, first, count),
                       std::span(y, half), 1);
    Lanes<T> low = y[0].real * T{0.5}, high = y[n / 2].real * T{0.5};
    y[0] = {low + high, high - low};
    untangleLanes<T>(y, n / 2, roots->data(), -1);
    LaneMoves<T>::store(takeLines<Complex>(to, n, first, count),
                        std::span(plan->run(y), n / 2), {scale, -scale},
                        nullptr);
  });
}

template <typename T>
void RealLines<T>::forward(const T *from, Complex *to) const {
  if (n % 2 != 0)
    return OddFourier<T>(context, count, n).forward(from, to);
  if (Fourier<T>::fitsLanes(count, n / 2))
    return forwardInLanes(from, to);
  transform(reinterpret_cast<const Complex *>(from), to, half,
            /*isInverse=*/false);
  auto roots = Fourier<T>::getRoots(n);
  forEachLine([&](int64_t line) {
    Complex *y = to + line * half, sums = y[0];
    y[0] = sums.real() + sums.imag();
    y[n / 2] = sums.real() - sums.imag();
    LaneMoves<T>::untangle(y, y, n / 2, roots->data(), 1);
  });
}

template <typename T>
void RealLines<T>::inverse(const Complex *from, T *to) const {
  if (n % 2 != 0)
    return OddFourier<T>(context, count, n).inverse(from, to);
  if (Fourier<T>::fitsLanes(count, n / 2))
    return inverseInLanes(from, to);
  auto *packed = reinterpret_cast<Complex *>(to);
  auto roots = Fourier<T>::getRoots(n);
  forEachLine([&](int64_t line) {
    const Complex *y = from + line * half;
    T first = y[0].real() / 2, last = y[n / 2].real() / 2;
    packed[line * n / 2] = {first + last, first - last};
    LaneMoves<T>::untangle(y, packed + line * n / 2, n / 2, roots->data(), -1);
  });
  transform(packed, packed, n / 2, /*isInverse=*/true);
}

template <typename T>
static void transform(ToptContext *context, const void *input, void *output,
                      int64_t flags, int64_t batch,
                      std::span<const int64_t> lengths) {
  using Complex = std::complex<T>;
  bool inverse = (flags & FftFlags::Inverse) != 0;
  bool real = (flags & FftFlags::Real) != 0;
  int64_t rows = batch;
  for (int64_t length : lengths.first(lengths.size() - 1))
    rows *= length;
  if (rows == 0 || lengths.back() == 0)
    return;
  RealLines<T> lines{context, rows, lengths.back()};
  int64_t size = rows * (real ? lines.half : lines.n);

  // Every dimension but a real one. Gives where the result is.
  auto transformComplex = [&](const Complex *from, Complex *to) {
    int64_t stride = real ? lines.half : 1;
    for (auto length = lengths.rbegin() + real; length != lengths.rend();
         ++length) {
      Fourier<T>::transform(context, size / *length, *length,
                            Lines<const Complex>::along(from, *length, stride),
                            Lines<Complex>::along(to, *length, stride),
                            inverse);
      from = to;
      stride *= *length;
    }
    return from;
  };

  const auto *from = static_cast<const Complex *>(input);
  auto *to = static_cast<Complex *>(output);
  if (!real) {
    transformComplex(from, to);
  } else if (!inverse) {
    lines.forward(static_cast<const T *>(input), to);
    transformComplex(to, to);
  } else {
    Workspace<Complex> partial(lengths.size() > 1 ? size : 0);
    lines.inverse(transformComplex(from, partial.data()),
                  static_cast<T *>(output));
  }
}

void fft(ToptContext *context, void *const *buffers,
         const int64_t *parameters) {
  int64_t flags = parameters[0];
  auto *run = flags & FftFlags::Double ? transform<double> : transform<float>;
  run(context, buffers[0], buffers[1], flags, parameters[1],
      std::span(parameters + 3, parameters[2]));
}

} // namespace tensor_opt::runtime::TOPT_LANES
