//===- Instructions.h - Better spellings of simple float ops --------------===//
//
// Each takes scalars or vectors.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_TARGET_CPU_MATH_INSTRUCTIONS_H
#define TENSOROPT_TARGET_CPU_MATH_INSTRUCTIONS_H

#include "Support/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::topt {

/// The number in every lane of `value`, if that is a known float.
std::optional<double> getUniformConstant(Value value);

/// Lets a product fuse into the sum that alone uses it. One that is also used
/// elsewhere must be the same number in both places.
void allowContraction(arith::MulFOp product);

/// Whether `op` converts between a 16-bit float and a type that LLVM would
/// reach by a call for each lane.
bool isSlowConversion(Operation *op);

/// What such an `op` makes of `x`, with no conversion left but those between
/// f32 and f16 or f64.
Scalar lowerConversion(Operation *op, Scalar x);

enum class Extreme : uint8_t { Minimum, Maximum };

/// IEEE 754's minimum or maximum, from what x86 has: instructions that give
/// their second operand when the two are equal or unordered.
Scalar emitX86Extreme(Extreme extreme, Scalar x, Scalar y);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_MATH_INSTRUCTIONS_H
