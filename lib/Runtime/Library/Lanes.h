//===- Lanes.h - Vectors, in the widest registers that there are ----------===//
//
// A vector is passed in one way with AVX and in another without, so whatever
// takes or returns one by value is always inlined.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_LANES_H
#define TENSOROPT_RUNTIME_LIBRARY_LANES_H

#include <cmath>

/// For all that `withWideRegisters` runs, which is compiled for the narrowest
/// registers unless it is inlined there.
#define TOPT_INLINE __attribute__((always_inline))

namespace tensor_opt::runtime {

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

/// A vector of real numbers.
template <typename T>
struct alignas(32) Lanes {
  static constexpr int count = 32 / sizeof(T);
  using Vector [[gnu::vector_size(32)]] = T;
  using Bits = decltype(Vector{} < Vector{});

  /// A condition in each lane.
  struct alignas(32) Mask {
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
  TOPT_INLINE friend T sumLanes(Lanes a) {
    Vector x = a.values;
    if constexpr (count == 8)
      x += __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3);
    return (x[0] + x[2]) + (x[1] + x[3]);
  }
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
#pragma GCC unroll 8
    for (int lane = 0; lane < count; ++lane)
      roots[lane] = std::sqrt(roots[lane]);
    return roots;
  }

  Vector values;
};

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_LIBRARY_LANES_H
