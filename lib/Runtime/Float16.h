//===- Float16.h - The two 16-bit float formats ---------------------------===//

#ifndef TENSOROPT_RUNTIME_FLOAT16_H
#define TENSOROPT_RUNTIME_FLOAT16_H

#include <cstdint>

namespace tensor_opt::runtime {

struct Float16Format {
  int fractionBits;

  /// The bits of the nearest value, ties to even.
  uint16_t narrow(double value) const;
  double widen(uint16_t bits) const;
};

inline constexpr Float16Format kF16{10};
inline constexpr Float16Format kBF16{7};

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_FLOAT16_H
