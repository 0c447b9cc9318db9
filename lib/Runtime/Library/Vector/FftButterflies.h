//===- FftButterflies.h - The transforms of one radix ---------------------===//
//
// Each reads element j as `x(j)`, and gives result k to `y(k, value)`. Real
// elements give only the first half of the results.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTBUTTERFLIES_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTBUTTERFLIES_H

#include "Runtime/Library/Vector/FftPlan.h"

#include <algorithm>
#include <numbers>

namespace tensor_opt::runtime::TOPT_LANES {

template <int Radix, typename T, typename Read, typename Write>
TOPT_INLINE inline void evenButterfly(const Read &x, const Write &y) {
  if constexpr (Radix == 2) {
    y(0, x(0) + x(1));
    y(1, x(0) - x(1));
  } else if constexpr (Radix == 4) {
    ComplexLanes<T> a = x(0) + x(2), b = x(0) - x(2);
    ComplexLanes<T> c = x(1) + x(3), d = timesI(x(1) - x(3));
    y(0, a + c);
    y(1, b - d);
    y(2, a - c);
    y(3, b + d);
  } else {
    static_assert(Radix == 8);
    auto sum = [&](int j) TOPT_INLINE { return x(j) + x(j + 4); };
    auto turnedDifference = [&](int j) TOPT_INLINE {
      ComplexLanes<T> d = x(j) - x(j + 4);
      if (j % 2 != 0)
        d = (d - timesI(d)) * (std::numbers::sqrt2_v<T> / 2);
      return j < 2 ? d : ComplexLanes<T>{d.imaginary, -d.real};
    };
    evenButterfly<4, T>(sum,
                        [&](int k, const auto &v) TOPT_INLINE { y(2 * k, v); });
    evenButterfly<4, T>(turnedDifference, [&](int k, const auto &v)
                                              TOPT_INLINE { y(2 * k + 1, v); });
  }
}

/// By pairs of elements that mirror each other.
template <typename T, typename Read, typename Write>
TOPT_INLINE inline void oddButterfly(int64_t radix,
                                     const std::complex<T> *roots,
                                     const Read &x, const Write &y) {
  using Value = std::remove_cvref_t<decltype(x(0))>;
  Value sums[kLargestDirectRadix / 2], differences[kLargestDirectRadix / 2];
  Value first = x(0), total = first;
  int64_t pairs = radix / 2;
  for (int64_t j = 0; j < pairs; ++j) {
    sums[j] = x(1 + j) + x(radix - 1 - j);
    differences[j] = x(1 + j) - x(radix - 1 - j);
    total = total + sums[j];
  }
  constexpr bool isReal = std::is_same_v<Value, Lanes<T>>;
  if constexpr (isReal)
    y(0, {total, 0});
  else
    y(0, total);
  for (int64_t k = 1; k <= pairs; ++k, roots += pairs) {
    Value even = first + sums[0] * roots[0].real();
    Value odd = differences[0] * roots[0].imag();
    // Two terms at a time, so that the growing sums are rounded half as often.
    for (int64_t j = 1; j + 1 < pairs; j += 2) {
      std::complex<T> a = roots[j], b = roots[j + 1];
      even = even + (sums[j] * a.real() + sums[j + 1] * b.real());
      odd = odd + (differences[j] * a.imag() + differences[j + 1] * b.imag());
    }
    if (pairs % 2 == 0) {
      even = even + sums[pairs - 1] * roots[pairs - 1].real();
      odd = odd + differences[pairs - 1] * roots[pairs - 1].imag();
    }
    if constexpr (isReal) {
      y(k, {even, odd});
    } else {
      y(k, even + timesI(odd));
      y(radix - k, even - timesI(odd));
    }
  }
}

/// Rader's algorithm. With elements and results in the order of the powers of a
/// generator g, the root for j and k is that for g^(j + k): a correlation.
template <typename T, typename Read, typename Write>
TOPT_INLINE inline void raderButterfly(const FftPass<T> &pass,
                                       ComplexLanes<T> *work, const Read &x,
                                       const Write &y) {
  const FftPlan<T> &plan = *pass.convolution;
  const int32_t *powers = pass.powers.data();
  const std::complex<T> *weights = pass.weights.data();
  int64_t terms = pass.radix - 1, size = plan.length;
  for (int64_t j = 0; j < terms; ++j)
    work[j] = x(powers[j]);
  std::fill(work + terms, work + size, ComplexLanes<T>{});
  const ComplexLanes<T> *spectrum = plan.run(work);
  y(0, x(0) + spectrum[0]);
  for (int64_t k = 0; k < size; ++k)
    work[k] = spectrum[k] * weights[k];
  work[0] = work[0] + x(0);
  const ComplexLanes<T> *results = plan.run(work);
  for (int64_t k = 0; k < terms; ++k)
    y(powers[k], results[k]);
}

/// The same for real elements, at half the size. The sums of mirrored elements
/// meet only the cosines, and their differences only the sines. They share a
/// transform as its two parts, which the mirrored spectrum tells apart.
template <typename T, typename Read, typename Write>
TOPT_INLINE inline void realRaderButterfly(const FftPass<T> &pass,
                                           ComplexLanes<T> *work, const Read &x,
                                           const Write &y) {
  const FftPlan<T> &plan = *pass.convolution;
  const int32_t *powers = pass.powers.data();
  const std::complex<T> *weights = pass.weights.data();
  int64_t radix = pass.radix, terms = radix / 2, size = plan.length;
  for (int64_t j = 0; j < terms; ++j) {
    Lanes<T> a = x(powers[j]), b = x(radix - powers[j]);
    work[j] = {a + b, a - b};
  }
  std::fill(work + terms, work + size, ComplexLanes<T>{});
  const ComplexLanes<T> *spectrum = plan.run(work);
  y(0, {x(0) + spectrum[0].real, 0});
  for (int64_t k = 0; k <= size / 2; ++k) {
    int64_t mirror = k == 0 ? 0 : size - k;
    ComplexLanes<T> a = spectrum[k], b = conj(spectrum[mirror]);
    std::complex<T> own = weights[k], other = weights[size + k];
    work[mirror] = conj(b * own + a * other);
    work[k] = a * own + b * other;
  }
  work[0].real = work[0].real + x(0);
  const ComplexLanes<T> *results = plan.run(work);
  for (int64_t k = 0; k < terms; ++k) {
    int64_t power = powers[k];
    auto sign = static_cast<T>(power <= terms ? 1 : -1);
    y(std::min(power, radix - power),
      {results[k].real, results[k].imaginary * sign});
  }
}

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTBUTTERFLIES_H
