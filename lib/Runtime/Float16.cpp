//===- Float16.cpp - The two 16-bit float formats -------------------------===//

#include "Runtime/Float16.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace tensor_opt::runtime;

static constexpr uint16_t kSignBit = 0x8000;
static constexpr int kDoubleFractionBits = 52;
static constexpr int kDoubleBias = 1023;

static int getBias(int fractionBits) { return (1 << (14 - fractionBits)) - 1; }

static uint16_t getInfinity(int fractionBits) {
  return 0x7fff >> fractionBits << fractionBits;
}

/// 2 to the power of `exponent`, which is within a double's normal range.
static double getPowerOfTwo(int exponent) {
  return std::bit_cast<double>(uint64_t(exponent + kDoubleBias)
                               << kDoubleFractionBits);
}

uint16_t Float16Format::narrow(double value) const {
  uint16_t sign = std::signbit(value) ? kSignBit : 0;
  uint16_t infinity = getInfinity(fractionBits);
  if (std::isnan(value))
    return sign | infinity | 1 << (fractionBits - 1);

  double magnitude = std::fabs(value);
  int bias = getBias(fractionBits);
  int exponent =
      int(std::bit_cast<uint64_t>(magnitude) >> kDoubleFractionBits) -
      kDoubleBias;
  if (exponent > bias)
    return sign | infinity;
  exponent = std::max(exponent, 1 - bias);

  // The leading one adds itself to the exponent field, as does a carry from
  // rounding up, all the way to infinity.
  int units =
      int(std::rint(magnitude * getPowerOfTwo(fractionBits - exponent)));
  return sign | (((exponent + bias - 1) << fractionBits) + units);
}

double Float16Format::widen(uint16_t bits) const {
  uint16_t magnitude = bits & ~kSignBit;
  uint16_t infinity = getInfinity(fractionBits);
  double sign = bits & kSignBit ? -1 : 1;
  if (magnitude >= infinity)
    return std::copysign(magnitude == infinity ? INFINITY : NAN, sign);

  int field = std::max(magnitude >> fractionBits, 1);
  int units = magnitude - ((field - 1) << fractionBits);
  return sign * units *
         getPowerOfTwo(field - getBias(fractionBits) - fractionBits);
}
