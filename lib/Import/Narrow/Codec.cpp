//===- Codec.cpp - Between narrow numbers and their bytes -----------------===//

#include "Import/Narrow/Codec.h"

#include "Dialect/Topt/NarrowTypes.h"

#include <cmath>

using namespace mlir;
using namespace mlir::topt;

namespace {
/// The fields of a float with a sign, an exponent and a fraction.
struct FloatFields {
  explicit FloatFields(FloatType type);

  int64_t width, fractionBits, bias;
  int64_t signBit;
  /// The bits of the largest finite value. The next are an infinity or a NaN,
  /// if the type has one.
  int64_t largest;
  bool hasInfinity, hasNan;
  /// Whether the one NaN stands where -0 would.
  bool hasNanForNegativeZero;
};
} // namespace

FloatFields::FloatFields(FloatType type) {
  const llvm::fltSemantics &semantics = type.getFloatSemantics();
  width = type.getWidth();
  fractionBits = APFloat::semanticsPrecision(semantics) - 1;
  bias = 1 - APFloat::semanticsMinExponent(semantics);
  signBit = int64_t(uint64_t{1} << (width - 1));
  largest = APFloat::getLargest(semantics).bitcastToAPInt().getSExtValue();
  hasInfinity = APFloat::semanticsHasInf(semantics);
  hasNan = APFloat::semanticsHasNaN(semantics);
  hasNanForNegativeZero =
      hasNan && APFloat::getNaN(semantics).bitcastToAPInt().isSignMask();
}

/// f8E8M0FNU is an exponent alone: it has no sign, no fraction and no zero.
static bool isPowerOfTwo(Type narrow) { return isa<Float8E8M0FNUType>(narrow); }

Value NarrowCodec::integerLike(Value like, int64_t value) {
  APInt bits = APInt(64, value).trunc(widthOf(elementOf(like)));
  return splat(elementOf(like), sizesOf(like),
               b.getIntegerAttr(elementOf(like), bits));
}

Value NarrowCodec::is(Value x, Comparison direction, int64_t constant) {
  return compare(direction, x, integerLike(x, constant));
}

Value NarrowCodec::bitcast(Value value, Type element) {
  if (elementOf(value) == element)
    return value;
  return BitcastOp::create(b, loc, value, element);
}

Type NarrowCodec::getWideType(Type narrow) {
  if (isa<FloatType>(narrow))
    return b.getF32Type();
  return hasSign(narrow) ? b.getI8Type() : getCodeType();
}

//===----------------------------------------------------------------------===//
// Decoding
//===----------------------------------------------------------------------===//

Value NarrowCodec::extendByZeros(Value codes, Type narrow) {
  int64_t width = widthOf(narrow);
  return width == 8 ? codes : with<AndOp>(codes, (1 << width) - 1);
}

Value NarrowCodec::extendBySign(Value codes, Type narrow, int64_t width) {
  int64_t spare = width - widthOf(narrow);
  return with<ShiftRightArithmeticOp>(
      with<ShiftLeftOp>(convert(codes, b.getIntegerType(width)), spare), spare);
}

/// The fields go to their places in an f16, subnormals too, and most machines
/// widen that in one instruction. Scaling then corrects the bias.
Value NarrowCodec::decodeFloat(Value codes, FloatType narrow) {
  FloatFields from(narrow), half(b.getF16Type());
  int64_t shift = half.fractionBits - from.fractionBits;
  int64_t infinity = half.largest + 1, nan = infinity | infinity >> 1;
  // The sign fills the bits of the exponent that the narrow type lacks.
  Value bytes = from.width == 8 ? bitcast(codes, b.getI8Type())
                                : extendBySign(codes, narrow);
  Value placed = with<ShiftLeftOp>(convert(bytes, b.getI16Type()), shift);
  auto widen = [&](Value x, int64_t doublings) {
    x = convert(bitcast(x, b.getF16Type()), b.getF32Type());
    return doublings == 0
               ? x
               : apply<MulOp>(x, splatLike(x, std::ldexp(1, int(doublings))));
  };
  int64_t doublings = half.bias - from.bias;

  if (isa<Float8E5M2Type>(narrow))
    return widen(placed, 0);
  if (isa<Float8E4M3FNType>(narrow)) {
    // Only a NaN carries into the spare bit, which then makes it one of f16.
    constexpr int64_t kSpare = 0x4000;
    return widen(
        apply<XorOp>(placed,
                     with<AndOp>(with<AddOp>(placed, 1 << shift), kSpare)),
        doublings);
  }
  int64_t mask = (from.signBit - 1) << shift, largest = from.largest << shift;
  Value magnitude = with<AndOp>(placed, mask);
  Value bits = with<AndOp>(placed, half.signBit | mask);
  if (from.hasInfinity)
    bits = select(is(magnitude, Comparison::GT, largest),
                  with<OrOp>(bits, infinity), bits);
  if (from.hasNanForNegativeZero)
    bits = select(is(bits, Comparison::EQ, half.signBit), with<OrOp>(bits, nan),
                  bits);
  Value result = widen(bits, doublings);
  if (largest < infinity)
    return result;
  // The last exponent of f8E5M2FNUZ is one of numbers.
  return select(is(magnitude, Comparison::GE, infinity),
                widen(with<SubOp>(bits, 1 << half.fractionBits), doublings + 1),
                result);
}

Value NarrowCodec::decodePowerOfTwo(Value codes) {
  FloatFields to(b.getF32Type());
  Value bits = convert(codes, b.getI32Type());
  Value placed = with<ShiftLeftOp>(bits, to.fractionBits);
  // The first bit of the fraction turns 0 into 2^-127, and infinity into NaN.
  Value isEnd =
      apply<OrOp>(is(bits, Comparison::EQ, 0), is(bits, Comparison::EQ, 255));
  return bitcast(
      select(isEnd, with<OrOp>(placed, 1 << (to.fractionBits - 1)), placed),
      b.getF32Type());
}

Value NarrowCodec::decode(Value codes, Type narrow) {
  if (isPowerOfTwo(narrow))
    return decodePowerOfTwo(codes);
  if (auto real = dyn_cast<FloatType>(narrow))
    return decodeFloat(codes, real);
  return hasSign(narrow) ? extendBySign(codes, narrow)
                         : extendByZeros(codes, narrow);
}

//===----------------------------------------------------------------------===//
// Encoding
//===----------------------------------------------------------------------===//

Value NarrowCodec::toWideFloat(Value value, FloatType narrow) {
  if (isa<ComplexType>(elementOf(value)))
    return RealOp::create(b, loc, value);
  if (elementOf(value).isF64())
    return value;
  // An integer that f32 would round overflows every other narrow type. Here its
  // first two bits decide, so clearing the third keeps a carry from them.
  if (isPowerOfTwo(narrow) && isa<IntegerType>(elementOf(value)) &&
      widthOf(elementOf(value)) > 16)
    value =
        apply<AndOp>(value, apply<NotOp>(with<ShiftRightLogicalOp>(value, 2)));
  return convert(value, b.getF32Type());
}

Value NarrowCodec::encodeFloat(Value value, FloatType narrow) {
  auto wide = cast<FloatType>(elementOf(value));
  FloatFields from(wide), to(narrow);
  Type integer = b.getIntegerType(from.width);
  int64_t dropped = from.fractionBits - to.fractionBits;
  int64_t infinity = from.largest + 1;
  auto widen = [&](int64_t code) {
    return (code << dropped) + ((from.bias - to.bias) << from.fractionBits);
  };

  Value bits = bitcast(value, integer);
  Value magnitude = with<AndOp>(bits, ~from.signBit);
  // What is too large gets the code after the largest, if there is one.
  Value bounded = with<MinOp>(magnitude, widen(to.largest + to.hasNan));
  int64_t leastNormal = widen(1 << to.fractionBits);
  Value exponent = with<MaxOp>(with<AndOp>(bounded, infinity), leastNormal);
  // The last place of `anchor` is that of the result. So the sum rounds as the
  // result must, and its fraction counts those places.
  Value anchor = with<AddOp>(exponent, dropped << from.fractionBits);
  Value sum = apply<AddOp>(bitcast(bounded, wide), bitcast(anchor, wide));
  Value code = apply<AddOp>(
      apply<SubOp>(bitcast(sum, integer), anchor),
      with<ShiftRightLogicalOp>(with<SubOp>(exponent, leastNormal), dropped));

  Value sign = with<AndOp>(
      with<ShiftRightLogicalOp>(bits, from.width - to.width), to.signBit);
  Value withSign = apply<OrOp>(code, sign);
  if (to.hasNanForNegativeZero)
    return select(is(code, Comparison::EQ, 0), code, withSign);
  if (to.hasNan && !to.hasInfinity)
    return withSign;
  // A type without NaN gives -0 for it, as XLA does.
  Value nan = to.hasNan ? with<OrOp>(withSign, 1 << (to.fractionBits - 1))
                        : integerLike(code, to.signBit);
  return select(is(magnitude, Comparison::GT, infinity), nan, withSign);
}

/// Ties round up. Only what is above zero has a code other than NaN's.
Value NarrowCodec::encodePowerOfTwo(Value value) {
  constexpr int64_t bias = 127, nan = 255;
  auto wide = cast<FloatType>(elementOf(value));
  FloatFields from(wide);
  Value bits = bitcast(value, b.getIntegerType(from.width));
  Value rounded = with<ShiftRightLogicalOp>(
      with<AddOp>(bits, int64_t{1} << (from.fractionBits - 1)),
      from.fractionBits);
  Value code = with<MinOp>(with<SubOp>(rounded, from.bias - bias), nan);
  Value isLeast =
      compare(Comparison::LT, value, splatLike(value, std::ldexp(1.5, -bias)));
  return select(is(bits, Comparison::LE, 0), integerLike(code, nan),
                select(isLeast, integerLike(code, 0), code));
}

Value NarrowCodec::encode(Value value, Type narrow) {
  if (auto real = dyn_cast<FloatType>(narrow)) {
    value = toWideFloat(value, real);
    value =
        isPowerOfTwo(real) ? encodePowerOfTwo(value) : encodeFloat(value, real);
  } else if (!isa<IntegerType>(elementOf(value))) {
    int64_t width = widthOf(narrow);
    value = convert(value, getWideType(narrow));
    value = hasSign(narrow)
                ? with<MinOp>(with<MaxOp>(value, llvm::minIntN(width)),
                              llvm::maxIntN(width))
                : with<MinOp>(value, int64_t(llvm::maxUIntN(width)));
  }
  return convert(value, getCodeType());
}

//===----------------------------------------------------------------------===//
// Ops on the bits
//===----------------------------------------------------------------------===//

Value NarrowCodec::nextAfter(Value from, Value toward, Type narrow) {
  Value x = decode(from, narrow), y = decode(toward, narrow);
  Value zero = splatLike(x, 0);
  Value grows = apply<XorOp>(compare(Comparison::LT, x, y),
                             compare(Comparison::LT, x, zero));
  Value next = select(grows, with<AddOp>(from, 1), with<SubOp>(from, 1));
  if (!isPowerOfTwo(narrow)) {
    FloatFields fields(cast<FloatType>(narrow));
    if (fields.hasNanForNegativeZero)
      next = select(is(next, Comparison::EQ, fields.signBit),
                    integerLike(next, 0), next);
    next = select(compare(Comparison::EQ, x, zero),
                  with<OrOp>(with<AndOp>(toward, fields.signBit), 1), next);
  }
  Value arrives =
      apply<OrOp>(compare(Comparison::EQ, x, y), compare(Comparison::NE, y, y));
  return select(compare(Comparison::NE, x, x), from,
                select(arrives, toward, next));
}

/// 0, `step`, twice that and so on, along the last dimension.
Value NarrowCodec::getShifts(const GraphShape &shape, Type element,
                             int64_t step) {
  return with<MulOp>(iota(element, shape, std::ssize(shape) - 1), step);
}

Value NarrowCodec::reinterpret(Value value, Type from, Type to) {
  int64_t fromWidth = widthOf(from), toWidth = widthOf(to);
  Type result = isNarrowType(to) ? getCodeType() : to;
  if (fromWidth == toWidth || std::min(fromWidth, toWidth) == 8)
    return bitcast(value, result);

  Type word = b.getIntegerType(std::max<int64_t>({fromWidth, toWidth, 8}),
                               /*isSigned=*/false);
  GraphShape shape = sizesOf(value);
  int64_t rank = rankOf(value);
  if (fromWidth < toWidth) {
    if (isNarrowType(from))
      value = extendByZeros(value, from);
    Value placed = apply<ShiftLeftOp>(convert(value, word),
                                      getShifts(shape, word, fromWidth));
    return bitcast(sum(placed, rank - 1), result);
  }
  shape.push_back(fromWidth / toWidth);
  Value parts = apply<ShiftRightLogicalOp>(
      broadcast(bitcast(value, word), shape, sequence(0, rank)),
      getShifts(shape, word, toWidth));
  return convert(to.isInteger(1) ? with<AndOp>(parts, 1) : parts, result);
}
