//===- FftOdd.cpp - Real Fourier transforms of odd length -----------------===//
//
// The inverse is a forward transform too. Hartley's transform is the real part
// of Fourier's less the imaginary part, and is its own inverse.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Vector/FftOdd.h"

#include "Runtime/Library/Tasks.h"
#include "Runtime/Library/Vector/FftLines.h"
#include "Runtime/Library/Vector/FftPlan.h"
#include "Runtime/Library/Vector/FftTables.h"

namespace tensor_opt::runtime::TOPT_LANES {

/// Writes the `n` values of Hartley's transform, given half of Fourier's.
template <typename Complex, typename Real, typename T>
static void toHartley(const Complex *spectrum, Real *to, int64_t n, T scale) {
  const auto *parts = reinterpret_cast<const Real *>(spectrum);
  withWideRegisters([=]() TOPT_INLINE {
    to[0] = parts[0] * scale;
    for (int64_t k = 1, last = n / 2; k <= last; ++k) {
      Real real = parts[2 * k] * scale, imaginary = parts[2 * k + 1] * scale;
      to[k] = real - imaginary;
      to[n - k] = real + imaginary;
    }
  });
}

template <typename T>
bool OddFourier<T>::fitsLanes() const {
  return n > 1 && Fourier<T>::fitsLanes(count, n / 2 + 1);
}

template <typename T>
void OddFourier<T>::forwardInLanes(const T *from, Complex *to) const {
  auto plan = FftPlan<T>::get(n, /*isReal=*/true);
  plan->forEachGroup(context, count, [&](int64_t first, ComplexLanes<T> *work) {
    // Real values move in pairs, the last of which overlaps the one before.
    LaneMoves<T>::load(takeLines<const Complex>(from, n, first, count),
                       std::span(work, n / 2), 1);
    LaneMoves<T>::load(takeLines<const Complex>(from + n - 2, n, first, count),
                       std::span(work + n / 2, 1), 1);
    work[n / 2].real = work[n / 2].imaginary;
    LaneMoves<T>::store(takeLines<Complex>(to, half, first, count),
                        std::span(plan->run(work), half), {1, 1}, nullptr);
  });
}

template <typename T>
void OddFourier<T>::inverseInLanes(const Complex *from, T *to) const {
  auto plan = FftPlan<T>::get(n, /*isReal=*/true);
  plan->forEachGroup(context, count, [&](int64_t first, ComplexLanes<T> *work) {
    ComplexLanes<T> *spare = work + plan->bufferSize;
    LaneMoves<T>::load(takeLines<const Complex>(from, half, first, count),
                       std::span(spare, half), 1);
    toHartley(spare, &work->real, n, T{1});
    const ComplexLanes<T> *spectrum = plan->run(work);
    ComplexLanes<T> *pairs = spectrum == work ? spare : work;
    toHartley(spectrum, &pairs->real, n, 1 / static_cast<T>(n));
    LaneMoves<T>::store(takeLines<Complex>(to, n, first, count),
                        std::span(pairs, n / 2), {1, 1}, nullptr);
    ComplexLanes<T> last{pairs[n / 2 - 1].imaginary, pairs[n / 2].real};
    LaneMoves<T>::store(takeLines<Complex>(to + n - 2, n, first, count),
                        std::span(&last, 1), {1, 1}, nullptr);
  });
}

template <typename T>
template <typename Body>
void OddFourier<T>::asComplex(const T *from, const Body &body) const {
  forEachSlab<T>(count, n, [&](int64_t first, int64_t lines, Complex *whole) {
    forEachIndex(context, lines, 4.0 * n, [&](int64_t line) {
      std::copy_n(from + (first + line) * n, n, whole + line * n);
    });
    Fourier<T>::transform(context, lines, n,
                          Lines<const Complex>::along(whole, n),
                          Lines<Complex>::along(whole, n), /*inverse=*/false);
    forEachIndex(context, lines, 4.0 * n, [&](int64_t line) {
      // The mirror image has errors of its own, so the mean has less.
      Complex *y = whole + line * n;
      for (int64_t k = 1; k < half; ++k)
        y[k] = y[k] * T{0.5} + std::conj(y[n - k]) * T{0.5};
      body(first + line, y);
    });
  });
}

/// The line is read as a matrix. Its columns are transformed two at a time, as
/// complex ones, and then only half of its rows are needed.
template <typename T>
template <typename Body>
void OddFourier<T>::byFolding(const T *from, int64_t rows,
                              const Body &body) const {
  int64_t columns = n / rows, pairs = columns / 2 + 1, kept = rows / 2 + 1;
  int64_t size = (rows + 1) * pairs;
  auto weights = getTable<std::vector<Complex>>(TableKind::OddWeights, n, [&] {
    UnitRoots<double> root(n);
    std::vector<Complex> table;
    for (int64_t k = 0; k < kept; ++k)
      for (int64_t j = 0; j < 2 * pairs; ++j)
        table.emplace_back(root(k * j) *
                           (j % 2 ? std::complex(0.0, -0.5) : 0.5));
    return table;
  });
  auto separateColumns = [&](const Complex *packed, Complex *to) {
    withWideRegisters([&]() TOPT_INLINE {
      for (int64_t k = 0; k < kept; ++k) {
        const Complex *own = packed + k * pairs;
        const Complex *mirror = packed + (rows - k) % rows * pairs;
        const Complex *w = weights->data() + 2 * k * pairs;
        Complex *__restrict row = to + 2 * k * pairs;
        for (int64_t j = 0, end = pairs; j < end; ++j) {
          row[2 * j] = (own[j] + std::conj(mirror[j])) * w[2 * j];
          row[2 * j + 1] = (own[j] - std::conj(mirror[j])) * w[2 * j + 1];
        }
      }
    });
  };
  forEachSlab<T>(
      count, 2 * size, [&](int64_t first, int64_t lines, Complex *a) {
        Complex *b = a + lines * size;
        auto forEachLine = [&](const auto &step) {
          forEachIndex(context, lines, 4.0 * n, step);
        };
        forEachLine([&](int64_t line) {
          for (int64_t i = line * rows; i < (line + 1) * rows; ++i) {
            auto *row = reinterpret_cast<T *>(a + i * pairs);
            *std::copy_n(from + first * n + i * columns, columns, row) = 0;
          }
        });
        Fourier<T>::transform(context, lines * pairs, rows,
                              Lines<const Complex>::along(a, rows, pairs),
                              Lines<Complex>::along(a, rows, pairs),
                              /*inverse=*/false);
        forEachLine([&](int64_t line) {
          separateColumns(a + line * rows * pairs, b + line * size);
        });
        Fourier<T>::transform(context, lines * kept, columns,
                              Lines<const Complex>::along(b, 2 * pairs),
                              Lines<Complex>::along(a, 2 * pairs, kept),
                              /*inverse=*/false);
        forEachLine([&](int64_t line) {
          sortHalfSpectrum(a + line * size, b + line * size, rows, columns);
          body(first + line, b + line * size);
        });
      });
}

template <typename T>
template <typename Body>
void OddFourier<T>::forEachSpectrum(const T *from, const Body &body) const {
  // Fewer rows save too little to pay for the moves.
  if (int64_t rows = findMiddleFactor(n); rows >= 5)
    return byFolding(from, rows, body);
  asComplex(from, body);
}

template <typename T>
void OddFourier<T>::forward(const T *from, Complex *to) const {
  if (fitsLanes())
    return forwardInLanes(from, to);
  forEachSpectrum(from, [&](int64_t line, const Complex *spectrum) {
    std::copy_n(spectrum, half, to + line * half);
    to[line * half].imag(0);
  });
}

template <typename T>
void OddFourier<T>::inverse(const Complex *from, T *to) const {
  if (fitsLanes())
    return inverseInLanes(from, to);
  forEachIndex(context, count, 4.0 * n, [&](int64_t line) {
    toHartley(from + line * half, to + line * n, n, T{1});
  });
  forEachSpectrum(to, [&](int64_t line, const Complex *spectrum) {
    toHartley(spectrum, to + line * n, n, 1 / static_cast<T>(n));
  });
}

template class OddFourier<float>;
template class OddFourier<double>;

} // namespace tensor_opt::runtime::TOPT_LANES
