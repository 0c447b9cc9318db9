//===- Codec.h - Between narrow numbers and their bytes ---------*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_NARROW_CODEC_H
#define TENSOROPT_IMPORT_NARROW_CODEC_H

#include "Import/Handlers/TensorBuilder.h"

namespace mlir::topt {

/// Builds elementwise ops on *codes*: `ui8` tensors whose low bits are those of
/// a narrow type. Their other bits may hold anything.
class NarrowCodec : public TensorBuilder {
public:
  using TensorBuilder::TensorBuilder;

  Type getCodeType() { return b.getIntegerType(8, /*isSigned=*/false); }
  /// The type that computes for `narrow`, and holds all its values.
  Type getWideType(Type narrow);

  Value decode(Value codes, Type narrow);
  /// As `topt.convert`, from any type that is not narrow.
  Value encode(Value value, Type narrow);

  /// The bits of each code, read as unsigned or as signed.
  Value extendByZeros(Value codes, Type narrow);
  Value extendBySign(Value codes, Type narrow, int64_t width = 8);

  /// As `topt.next_after`, on codes.
  Value nextAfter(Value from, Value toward, Type narrow);
  /// As `topt.bitcast`, with codes for a side that is narrow.
  Value reinterpret(Value value, Type from, Type to);

  /// `x op constant`, for integers.
  template <typename Op>
  Value with(Value x, int64_t constant) {
    return apply<Op>(x, integerLike(x, constant));
  }

private:
  Value integerLike(Value like, int64_t value);
  Value is(Value x, Comparison direction, int64_t constant);
  Value bitcast(Value value, Type element);

  Value decodeFloat(Value codes, FloatType narrow);
  Value decodePowerOfTwo(Value codes);
  Value encodeFloat(Value value, FloatType narrow);
  Value encodePowerOfTwo(Value value);
  /// To f32 or f64, such that rounding on to `narrow` is as one rounding.
  Value toWideFloat(Value value, FloatType narrow);
  Value getShifts(const GraphShape &shape, Type element, int64_t step);
};

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_NARROW_CODEC_H
