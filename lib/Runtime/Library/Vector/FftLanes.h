//===- FftLanes.h - Complex values, a line in each vector lane ------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTLANES_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTLANES_H

#include "Runtime/Library/Vector/Lanes.h"

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <span>

namespace tensor_opt::runtime::TOPT_LANES {

/// One element of each of several lines.
template <typename T>
struct ComplexLanes {
  static constexpr int count = Lanes<T>::count;

  Lanes<T> real, imaginary;
};

template <typename T>
TOPT_INLINE inline ComplexLanes<T> operator+(const ComplexLanes<T> &a,
                                             const ComplexLanes<T> &b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}

template <typename T>
TOPT_INLINE inline ComplexLanes<T> operator-(const ComplexLanes<T> &a,
                                             const ComplexLanes<T> &b) {
  return {a.real - b.real, a.imaginary - b.imaginary};
}

template <typename T>
TOPT_INLINE inline ComplexLanes<T> operator*(const ComplexLanes<T> &a, T b) {
  return {a.real * b, a.imaginary * b};
}

template <typename T>
TOPT_INLINE inline ComplexLanes<T> conj(const ComplexLanes<T> &a) {
  return {a.real, -a.imaginary};
}

template <typename T>
TOPT_INLINE inline ComplexLanes<T> timesI(const ComplexLanes<T> &a) {
  return {-a.imaginary, a.real};
}

template <typename T>
TOPT_INLINE inline ComplexLanes<T> operator*(const ComplexLanes<T> &a,
                                             std::complex<T> b) {
  return a * b.real() + timesI(a * b.imag());
}

template <typename T>
TOPT_INLINE inline ComplexLanes<T> operator*(const ComplexLanes<T> &a,
                                             const ComplexLanes<T> &b) {
  return {a.real * b.real - a.imaginary * b.imaginary,
          a.real * b.imaginary + a.imaginary * b.real};
}

template <typename Element>
struct Strided {
  Element *at(int64_t k) const { return start + k * stride; }
  Strided drop(int64_t count) const { return {at(count), stride}; }

  Element *start;
  int64_t stride;
};

/// Element k of the line in a lane is `starts[lane][k * stride]`.
template <typename Element>
struct LinesInLanes {
  static constexpr int count =
      ComplexLanes<typename Element::value_type>::count;

  std::array<Element *, count> starts;
  int64_t stride;
};

/// Spare lanes repeat the last of `count` lines, which are `gap` apart.
template <typename Element, typename Stored>
LinesInLanes<Element> takeLines(Stored *data, int64_t gap, int64_t first,
                                int64_t count) {
  LinesInLanes<Element> lines{{}, 1};
  for (int lane = 0; lane < lines.count; ++lane)
    lines.starts[lane] = reinterpret_cast<Element *>(
        data + std::min(first + lane, count - 1) * gap);
  return lines;
}

/// A real line of even length is transformed as m complex values. This turns
/// elements k and m - k of one spectrum into those of the other. `direction` is
/// 1 from the packed spectrum, and -1 to it.
template <typename T>
TOPT_INLINE inline void untanglePair(ComplexLanes<T> &low,
                                     ComplexLanes<T> &high,
                                     const ComplexLanes<T> &root, T direction) {
  ComplexLanes<T> a = low * T{0.5}, b = conj(high) * T{0.5};
  ComplexLanes<T> odd =
      (a - b) * ComplexLanes<T>{root.imaginary, root.real * -direction};
  low = a + b + odd;
  high = conj(a + b - odd);
}

/// Moves complex values into vectors and out. Which line takes which lane is
/// the same both ways, and otherwise not promised.
template <typename T>
struct LaneMoves {
  using Complex = std::complex<T>;

  /// Multiplies the imaginary parts by `sign`.
  static void load(const LinesInLanes<const Complex> &lines,
                   std::span<ComplexLanes<T>> data, T sign);
  /// Multiplies by `weights` if they are given, and otherwise each of the two
  /// parts by that part of `scales`.
  static void store(const LinesInLanes<Complex> &lines,
                    std::span<const ComplexLanes<T>> data, Complex scales,
                    const LinesInLanes<const Complex> *weights);

  /// Multiplies `count` values of one line by `weights`, between a `sign` as in
  /// `load` and `scales` as in `store`.
  static void multiply(Strided<const Complex> from, T sign,
                       const Complex *weights, Strided<Complex> to,
                       Complex scales, int64_t count);

  /// `untanglePair` within one line, for each k from 1.
  static void untangle(const Complex *from, Complex *to, int64_t m,
                       const Complex *roots, T direction);
};

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTLANES_H
