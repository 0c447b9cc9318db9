//===- FftMoves.cpp - Complex values into vector lanes and out ------------===//
//
// Real and imaginary parts are split within each 128 bits of a register, where
// shuffles are cheap. That permutes the lanes, and joining them undoes it.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Vector/FftLanes.h"

#include <algorithm>
#include <cstring>

namespace tensor_opt::runtime::TOPT_LANES {

namespace {

/// A complex value for each lane, as they lie in memory.
template <typename T>
struct Interleaved {
  static constexpr int count = Lanes<T>::count;
  /// The lanes in 128 bits, within which shuffles are cheap.
  static constexpr int chunk = 16 / sizeof(T);

  template <int Part>
  static constexpr int toPart(int i) {
    return i - i % chunk + 2 * i % chunk + Part +
           (i % chunk < chunk / 2 ? 0 : count);
  }
  TOPT_INLINE ComplexLanes<T> split() const {
    return {Lanes<T>::template shuffle<toPart<0>>(halves[0], halves[1]),
            Lanes<T>::template shuffle<toPart<1>>(halves[0], halves[1])};
  }

  template <int Half>
  static constexpr int toHalf(int i) {
    return i - i % chunk + (i % chunk + Half * chunk) / 2 + i % 2 * count;
  }
  TOPT_INLINE static Interleaved join(const ComplexLanes<T> &x) {
    return {{Lanes<T>::template shuffle<toHalf<0>>(x.real, x.imaginary),
             Lanes<T>::template shuffle<toHalf<1>>(x.real, x.imaginary)}};
  }

  Lanes<T> halves[2];
};

/// As many neighbouring values of each line as a vector holds.
template <typename T>
struct Tile {
  static constexpr int length = Lanes<T>::count / 2;

  TOPT_INLINE static Tile read(const std::complex<T> *const *starts,
                               int64_t k) {
    Tile tile;
#pragma GCC unroll 16
    for (int lane = 0; lane < Lanes<T>::count; ++lane)
      tile.vectors[lane] = Lanes<T>::load(starts[lane] + k);
    transposeSquares<length>(tile.vectors);
    return tile;
  }
  TOPT_INLINE void write(std::complex<T> *const *starts, int64_t k) {
    transposeSquares<length>(vectors);
#pragma GCC unroll 16
    for (int lane = 0; lane < Lanes<T>::count; ++lane)
      vectors[lane].store(starts[lane] + k);
  }

  TOPT_INLINE ComplexLanes<T> get(int k) const {
    return Interleaved<T>{{vectors[k], vectors[length + k]}}.split();
  }
  TOPT_INLINE void set(int k, const ComplexLanes<T> &x) {
    auto values = Interleaved<T>::join(x);
    vectors[k] = values.halves[0];
    vectors[length + k] = values.halves[1];
  }

  Lanes<T> vectors[Lanes<T>::count];
};

} // namespace

/// Single values move in words of 64 bits: one or two each.
template <typename T>
constexpr int kWordsEach = sizeof(std::complex<T>) / sizeof(double);
constexpr int kWords = Lanes<double>::count;

/// Reads `at(lane)` for each lane. Where the compiler sees that these are
/// neighbours, they become whole vectors.
template <typename T, typename At>
TOPT_INLINE static inline ComplexLanes<T> gather(const At &at) {
  constexpr int each = kWordsEach<T>;
  Lanes<double> words[2] = {0, 0};
#pragma GCC unroll 16
  for (int i = 0; i < 2 * kWords; ++i) {
    double word;
    std::memcpy(&word, reinterpret_cast<const T *>(at(i / each)) + i % each,
                sizeof(word));
    words[i / kWords].values[i % kWords] = word;
  }
  return Interleaved<T>{{Lanes<T>::load(words), Lanes<T>::load(words + 1)}}
      .split();
}

template <typename T, typename At>
TOPT_INLINE static inline void scatter(const At &at, const ComplexLanes<T> &x) {
  constexpr int each = kWordsEach<T>;
  auto values = Interleaved<T>::join(x);
  Lanes<double> words[] = {Lanes<double>::load(values.halves),
                           Lanes<double>::load(values.halves + 1)};
#pragma GCC unroll 16
  for (int i = 0; i < 2 * kWords; ++i) {
    double word = words[i / kWords].values[i % kWords];
    std::memcpy(reinterpret_cast<T *>(at(i / each)) + i % each, &word,
                sizeof(word));
  }
}

/// Calls `body(k, at)` for each k from `first` to `length`, where `at(lane)`
/// points at element k of a line. Lines that lie side by side get a loop of
/// their own.
template <typename Element, typename Body>
static void forEachElement(const LinesInLanes<Element> &lines, int64_t first,
                           int64_t length, const Body &body) {
  withWideRegisters([&]() TOPT_INLINE {
    // Copies, which no store can change.
    auto starts = lines.starts;
    int64_t stride = lines.stride, count = length;
    Body visit = body;
    auto isApart = [](Element *a, Element *b) { return a + 1 != b; };
    if (std::ranges::adjacent_find(lines.starts, isApart) == lines.starts.end())
      for (int64_t k = first; k < count; ++k)
        visit(k, [&](int lane) { return starts[0] + k * stride + lane; });
    else
      for (int64_t k = first; k < count; ++k)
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

/// Calls `body(k)` for each whole tile of lines that are contiguous, and gives
/// the number of elements in those.
template <typename T, typename Body>
static int64_t forEachTile(bool areContiguous, int64_t length,
                           const Body &body) {
  int64_t end = areContiguous ? length - length % Tile<T>::length : 0;
  withWideRegisters([&]() TOPT_INLINE {
    Body visit = body;
    for (int64_t k = 0, last = end; k < last; k += Tile<T>::length)
      visit(k);
  });
  return end;
}

template <typename T>
void LaneMoves<T>::load(const LinesInLanes<const Complex> &lines,
                        std::span<ComplexLanes<T>> data, T sign) {
  auto move = [=](int64_t k, const auto &at) TOPT_INLINE {
    ComplexLanes<T> x = gather<T>(at);
    data[k] = {x.real, x.imaginary * sign};
  };
  auto moveTile = [=](int64_t k) TOPT_INLINE {
    auto tile = Tile<T>::read(lines.starts.data(), k);
#pragma GCC unroll 8
    for (int i = 0; i < tile.length; ++i)
      data[k + i] = {tile.get(i).real, tile.get(i).imaginary * sign};
  };
  int64_t done = forEachTile<T>(lines.stride == 1, std::ssize(data), moveTile);
  forEachElement(lines, done, std::ssize(data), move);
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
  auto moveTile = [=](int64_t k) TOPT_INLINE {
    Tile<T> tile;
    if (weights) {
      tile = Tile<T>::read(weights->starts.data(), k);
#pragma GCC unroll 8
      for (int i = 0; i < tile.length; ++i)
        tile.set(i, data[k + i] * tile.get(i));
    } else {
#pragma GCC unroll 8
      for (int i = 0; i < tile.length; ++i)
        tile.set(i, {data[k + i].real * scales.real(),
                     data[k + i].imaginary * scales.imag()});
    }
    tile.write(lines.starts.data(), k);
  };
  bool areContiguous = lines.stride == 1 && (!weights || weights->stride == 1);
  int64_t done = forEachTile<T>(areContiguous, std::ssize(data), moveTile);
  forEachElement(lines, done, std::ssize(data), move);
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

} // namespace tensor_opt::runtime::TOPT_LANES
