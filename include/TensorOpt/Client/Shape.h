//===- Shape.h - The element type and sizes of a tensor ---------*- C++ -*-===//

#ifndef TENSOROPT_CLIENT_PUBLIC_SHAPE_H
#define TENSOROPT_CLIENT_PUBLIC_SHAPE_H

#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

namespace tensor_opt::client {

/// Named as in XLA. C64 is a pair of F32, and C128 a pair of F64. An element
/// of fewer than 8 bits takes a byte, and is its low bits.
enum ElementType : uint8_t {
  // clang-format off
  PRED,
  S8, S16, S32, S64,
  U8, U16, U32, U64,
  F16, BF16, F32, F64,
  C64, C128,
  S2, S4, U2, U4,
  F4E2M1FN, F6E2M3FN, F6E3M2FN,
  F8E3M4, F8E4M3, F8E4M3B11FNUZ, F8E4M3FN, F8E4M3FNUZ,
  F8E5M2, F8E5M2FNUZ, F8E8M0FNU,
  // clang-format on
};

/// The element type that the C++ type `T` stands for. Floats below 32 bits
/// and integers below 8 have none.
template <typename T>
constexpr ElementType elementTypeOf() {
  if constexpr (std::is_same_v<T, bool>) {
    return PRED;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    int widening = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
    return ElementType((std::is_signed_v<T> ? S8 : U8) + widening);
  } else if constexpr (std::is_same_v<T, float>) {
    return F32;
  } else if constexpr (std::is_same_v<T, double>) {
    return F64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return C64;
  } else {
    static_assert(std::is_same_v<T, std::complex<double>>,
                  "no element type matches this C++ type");
    return C128;
  }
}

/// Sizes, an index, or a list of dimension numbers.
using Dims = std::vector<int64_t>;

struct Shape {
  /// A size of a parameter that each call chooses.
  static constexpr int64_t kDynamic = -1;

  int64_t rank() const { return int64_t(sizes.size()); }
  /// Such as "2x?xf32".
  std::string str() const;

  friend bool operator==(const Shape &a, const Shape &b) {
    return a.elementType == b.elementType && a.sizes == b.sizes;
  }
  friend bool operator!=(const Shape &a, const Shape &b) { return !(a == b); }

  ElementType elementType = F32;
  Dims sizes;
};

} // namespace tensor_opt::client

#endif // TENSOROPT_CLIENT_PUBLIC_SHAPE_H
