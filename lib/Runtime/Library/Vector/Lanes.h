//===- Lanes.h - Vectors, in the widest registers that there are ----------===//
//
// This folder is compiled once for each width of vectors, into a namespace of
// that width. Wider instructions are enabled function by function: with a flag,
// they would reach the standard library's inline code, which all widths share.
//
// A vector is passed in one way with AVX and in another without, so whatever
// takes or returns one by value is always inlined.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_LANES_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_LANES_H

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#ifdef TOPT_AVX512
#define TOPT_LANES wide
#else
#define TOPT_LANES narrow
#endif

/// For all that `withWideRegisters` runs, which is compiled for the narrowest
/// registers unless it is inlined there.
#define TOPT_INLINE __attribute__((always_inline))

namespace tensor_opt::runtime::TOPT_LANES {

#ifdef TOPT_AVX512
inline constexpr int kVectorBytes = 64, kVectorRegisters = 32;

template <typename Body>
void withWideRegisters(const Body &body) {
  [&]() __attribute__((target("avx512f,avx512dq,avx512vl,fma"))) { body(); }();
}

template <typename Body>
void withFusedProducts(const Body &body) {
  withWideRegisters(body);
}
#else
inline constexpr int kVectorBytes = 32, kVectorRegisters = 16;

/// Calls `body` with the widest registers that there are. The arithmetic is the
/// same in all, and so are the bits.
template <typename Body>
void withWideRegisters(const Body &body) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx"))
    return [&]() __attribute__((target("avx"))) { body(); }();
#endif
  body();
}

/// The same, where `subtractProduct` rounds once if the CPU can.
template <typename Body>
void withFusedProducts(const Body &body) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("fma"))
    return [&]() __attribute__((target("fma"))) { body(); }();
#endif
  body();
}
#endif

/// A vector of real numbers.
template <typename T>
struct alignas(kVectorBytes) Lanes {
  static constexpr int count = kVectorBytes / sizeof(T);
  using Vector [[gnu::vector_size(kVectorBytes)]] = T;
  using Bits = decltype(Vector{} < Vector{});

  /// A condition in each lane.
  struct alignas(kVectorBytes) Mask {
    TOPT_INLINE Mask operator&(Mask b) const { return {bits & b.bits}; }
    TOPT_INLINE Mask operator|(Mask b) const { return {bits | b.bits}; }
    TOPT_INLINE Mask operator~() const { return {~bits}; }
    TOPT_INLINE bool any() const {
      auto all = bits[0];
      for (int lane = 1; lane < count; ++lane)
        all |= bits[lane];
      return all != 0;
    }

    Bits bits;
  };

  Lanes() = default;
  TOPT_INLINE Lanes(const Vector &values) : values(values) {}
  TOPT_INLINE Lanes(T value) : values(value - Vector{}) {}

  /// From and to any address.
  TOPT_INLINE static Lanes load(const void *from) {
    Lanes loaded;
    std::memcpy(&loaded.values, from, kVectorBytes);
    return loaded;
  }
  TOPT_INLINE void store(void *to) const {
    std::memcpy(to, &values, kVectorBytes);
  }

  /// The other lanes are 0, and their memory is not touched.
  TOPT_INLINE static Lanes loadFirst(const T *from, int length) {
    T some[count];
#pragma omp simd
    for (int lane = 0; lane < count; ++lane)
      some[lane] = lane < length ? from[lane] : 0;
    return load(some);
  }
  TOPT_INLINE void storeFirst(T *to, int length) const {
    T all[count];
    store(all);
#pragma omp simd
    for (int lane = 0; lane < count; ++lane)
      if (lane < length)
        to[lane] = all[lane];
  }

  /// Lane i is lane `Source(i)` of `a` and `b` side by side.
  template <auto Source>
  TOPT_INLINE static Lanes shuffle(Lanes a, Lanes b) {
    return [&]<int... I>(std::integer_sequence<int, I...>) TOPT_INLINE {
      return Lanes(__builtin_shufflevector(a.values, b.values, Source(I)...));
    }(std::make_integer_sequence<int, count>());
  }

  TOPT_INLINE Lanes operator-() const { return -values; }
  TOPT_INLINE friend Lanes operator+(Lanes a, Lanes b) {
    return a.values + b.values;
  }
  TOPT_INLINE friend Lanes operator-(Lanes a, Lanes b) {
    return a.values - b.values;
  }
  TOPT_INLINE friend Lanes operator*(Lanes a, Lanes b) {
    return a.values * b.values;
  }
  TOPT_INLINE friend Lanes operator/(Lanes a, Lanes b) {
    return a.values / b.values;
  }
  TOPT_INLINE friend Mask operator<(Lanes a, Lanes b) {
    return {a.values < b.values};
  }
  TOPT_INLINE friend Mask operator>(Lanes a, Lanes b) { return b < a; }

  TOPT_INLINE friend Lanes subtractProduct(Lanes from, Lanes a, Lanes b) {
    return from.values - a.values * b.values;
  }
  TOPT_INLINE friend T sumLanes(Lanes a) { return a.sumFirst<count>(); }
  TOPT_INLINE friend Lanes select(Mask mask, Lanes a, Lanes b) {
    return mask.bits ? a.values : b.values;
  }
  TOPT_INLINE friend Lanes abs(Lanes a) {
    return (Vector)((Bits)a.values & ~(Bits)(-Vector{}));
  }
  TOPT_INLINE friend Lanes copySign(Lanes size, Lanes sign) {
    return (Vector)((Bits)abs(size).values |
                    ((Bits)sign.values & (Bits)(-Vector{})));
  }
  /// Of a positive, normal number.
  TOPT_INLINE friend Lanes floorToPowerOfTwo(Lanes a) {
    return (Vector)((Bits)a.values & (Bits)Lanes(INFINITY).values);
  }
  TOPT_INLINE friend Lanes sqrt(Lanes a) {
    Vector roots = a.values;
#pragma GCC unroll 16
    for (int lane = 0; lane < count; ++lane)
      roots[lane] = std::sqrt(roots[lane]);
    return roots;
  }

  Vector values;

private:
  template <int Count>
  TOPT_INLINE T sumFirst() const {
    if constexpr (Count == 1) {
      return values[0];
    } else {
      constexpr auto upper = [](int i) { return i % (Count / 2) + Count / 2; };
      return (*this + shuffle<upper>(*this, *this))
          .template sumFirst<Count / 2>();
    }
  }
};

/// Transposes each square of `Side` vectors, which hold `Side` items each.
template <int Side, int Step = Side / 2, typename T>
TOPT_INLINE inline void transposeSquares(Lanes<T> (&vectors)[Lanes<T>::count]) {
  constexpr int count = Lanes<T>::count, run = count / Side * Step;
  constexpr auto low = [](int i) { return i & run ? count + i - run : i; };
  constexpr auto high = [](int i) { return i & run ? count + i : i + run; };
#pragma GCC unroll 16
  for (int i = 0; i < count; ++i) {
    if (i & Step)
      continue;
    Lanes<T> a = vectors[i], b = vectors[i + Step];
    vectors[i] = Lanes<T>::template shuffle<low>(a, b);
    vectors[i + Step] = Lanes<T>::template shuffle<high>(a, b);
  }
  if constexpr (Step > 1)
    transposeSquares<Side, Step / 2>(vectors);
}

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_LANES_H
