//===- Quantization.h - What the integers of a quantised tensor mean ------===//

#ifndef TENSOROPT_IMPORT_QUANTIZED_QUANTIZATION_H
#define TENSOROPT_IMPORT_QUANTIZED_QUANTIZATION_H

#include "Import/Handlers/ForeignOp.h"

namespace mlir::topt {

/// A stored integer `q` stands for `(q - zero point) * scale`.
struct Quantization {
  /// None unless `type` is a tensor that is quantised as a whole or along one
  /// dimension.
  static std::optional<Quantization> of(Type type);
  bool operator==(const Quantization &) const = default;

  /// Whether it has a scale for each position along its `axis` in `type`.
  bool fits(RankedTensorType type) const;
  /// The greatest magnitude of `q - zero point`.
  int64_t getReach() const;

  /// `q - zero point`, as `element`s.
  Value center(TensorBuilder &t, Value stored, Type element) const;
  /// The scales, for each element of `like`.
  Value spreadScales(TensorBuilder &t, Value like) const;
  Value dequantize(TensorBuilder &t, Value stored) const;
  Value quantize(TensorBuilder &t, Value real) const;

  IntegerType storage;
  FloatType expressed;
  int64_t least, most;
  /// One of each, or one for each position along the `axis`.
  SmallVector<double> scales;
  Integers zeroPoints;
  std::optional<int64_t> axis;
};

/// If integers hold the sums of the product `op` exactly, makes it one of
/// integers, and gives the real numbers that its result stands for. Else null.
Value multiplyIntegers(ForeignOp &op, const Quantization &lhs,
                       const Quantization &rhs);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_QUANTIZED_QUANTIZATION_H
