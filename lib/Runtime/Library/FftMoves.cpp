//===- FftMoves.cpp - Complex values into vector lanes and out ------------===//
//
// Real and imaginary parts are split within each half of a register, where
// shuffles are cheap. That permutes the lanes, and joining them undoes it.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/FftLanes.h"

#include <algorithm>
#include <cstring>

namespace tensor_opt::runtime {

namespace {

/// A complex value for each lane, as they lie in memory.
template <typename T>
struct Interleaved {
  using Part = typename Lanes<T>::Vector;
  /// Values move in words of 64 bits: one or two each.
  using Words [[gnu::vector_size(32)]] = double;
  static constexpr int wordsEach = sizeof(std::complex<T>) / sizeof(double);

  TOPT_INLINE ComplexLanes<T> split() const {
    auto a = (Part)halves[0], b = (Part)halves[1];
    if constexpr (wordsEach == 1)
      return {__builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14),
              __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15)};
    else
      return {__builtin_shufflevector(a, b, 0, 4, 2, 6),
              __builtin_shufflevector(a, b, 1, 5, 3, 7)};
  }

  TOPT_INLINE static Interleaved join(const ComplexLanes<T> &x) {
    Part a = x.real.values, b = x.imaginary.values;
    if constexpr (wordsEach == 1)
      return {
          {(Words)__builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13),
           (Words)__builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15)}};
    else
      return {{(Words)__builtin_shufflevector(a, b, 0, 4, 2, 6),
               (Words)__builtin_shufflevector(a, b, 1, 5, 3, 7)}};
  }

  Words halves[2];
};

} // namespace

/// Reads `at(lane)` for each lane. Where the compiler sees that these are
/// neighbours, they become whole vectors.
template <typename T, typename At>
TOPT_INLINE static inline ComplexLanes<T> gather(const At &at) {
  constexpr int each = Interleaved<T>::wordsEach;
  Interleaved<T> values{};
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    double word;
    std::memcpy(&word, reinterpret_cast<const T *>(at(i / each)) + i % each,
                sizeof(word));
    values.halves[i / 4][i % 4] = word;
  }
  return values.split();
}

template <typename T, typename At>
TOPT_INLINE static inline void scatter(const At &at, const ComplexLanes<T> &x) {
  constexpr int each = Interleaved<T>::wordsEach;
  auto values = Interleaved<T>::join(x);
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    double word = values.halves[i / 4][i % 4];
    std::memcpy(reinterpret_cast<T *>(at(i / each)) + i % each, &word,
                sizeof(word));
  }
}

/// Calls `body(k, at)` for each k below `length`, where `at(lane)` points at
/// element k of a line. Lines that lie side by side get a loop of their own.
template <typename Element, typename Body>
static void forEachElement(const LinesInLanes<Element> &lines, int64_t length,
                           const Body &body) {
  withWideRegisters([&]() TOPT_INLINE {
    // Copies, which no store can change.
    auto starts = lines.starts;
    int64_t stride = lines.stride, count = length;
    Body visit = body;
    auto isApart = [](Element *a, Element *b) { return a + 1 != b; };
    if (std::ranges::adjacent_find(lines.starts, isApart) == lines.starts.end())
      for (int64_t k = 0; k < count; ++k)
        visit(k, [&](int lane) { return starts[0] + k * stride + lane; });
    else
      for (int64_t k = 0; k < count; ++k)
        visit(k, [&](int lane) { return starts[lane] + k * stride; });
  });
}

/// Calls `body(k)`, where the `k(lane)` cover `first` to `last`. Spare lanes
/// repeat the last. `body` is a copy, which no store can change.
template <typename T, typename Body>
TOPT_INLINE static inline void forEachVector(int64_t first, int64_t last,
                                             Body body) {
  for (; first + Lanes<T>::count - 1 <= last; first += Lanes<T>::count)
    body([&](int lane) { return first + lane; });
  if (first <= last)
    body([&](int lane) { return std::min(first + lane, last); });
}

template <typename T>
void LaneMoves<T>::load(const LinesInLanes<const Complex> &lines,
                        std::span<ComplexLanes<T>> data, T sign) {
  auto move = [=](int64_t k, const auto &at) TOPT_INLINE {
    ComplexLanes<T> x = gather<T>(at);
    data[k] = {x.real, x.imaginary * sign};
  };
  forEachElement(lines, std::ssize(data), move);
}

template <typename T>
void LaneMoves<T>::store(const LinesInLanes<Complex> &lines,
                         std::span<const ComplexLanes<T>> data, Complex scales,
                         const LinesInLanes<const Complex> *weights) {
  auto move = [=](int64_t k, const auto &at) TOPT_INLINE {
    ComplexLanes<T> y = data[k];
    if (weights)
      y = y * gather<T>([&](int lane) {
            return weights->starts[lane] + k * weights->stride;
          });
    else
      y = {y.real * scales.real(), y.imaginary * scales.imag()};
    scatter(at, y);
  };
  forEachElement(lines, std::ssize(data), move);
}

template <typename T>
void LaneMoves<T>::multiply(Strided<const Complex> from, T sign,
                            const Complex *weights, Strided<Complex> to,
                            Complex scales, int64_t count) {
  auto run = [=](Strided<const Complex> in, Strided<Complex> out) TOPT_INLINE {
    forEachVector<T>(0, count - 1, [=](const auto &k) TOPT_INLINE {
      ComplexLanes<T> x = gather<T>([&](int lane) { return in.at(k(lane)); });
      x.imaginary = x.imaginary * sign;
      x = x * gather<T>([&](int lane) { return weights + k(lane); });
      scatter<T>([&](int lane) { return out.at(k(lane)); },
                 {x.real * scales.real(), x.imaginary * scales.imag()});
    });
  };
  withWideRegisters([=]() TOPT_INLINE {
    if (from.stride == 1 && to.stride == 1)
      run({from.start, 1}, {to.start, 1});
    else
      run(from, to);
  });
}

template <typename T>
void LaneMoves<T>::untangle(const Complex *from, Complex *to, int64_t m,
                            const Complex *roots, T direction) {
  auto step = [=](const auto &k) TOPT_INLINE {
    auto low = gather<T>([&](int lane) { return from + k(lane); });
    auto high = gather<T>([&](int lane) { return from + m - k(lane); });
    auto root = gather<T>([&](int lane) { return roots + k(lane); });
    untanglePair(low, high, root, direction);
    scatter([&](int lane) { return to + k(lane); }, low);
    scatter([&](int lane) { return to + m - k(lane); }, high);
  };
  withWideRegisters([=]() TOPT_INLINE { forEachVector<T>(1, m / 2, step); });
}

template struct LaneMoves<float>;
template struct LaneMoves<double>;

} // namespace tensor_opt::runtime
