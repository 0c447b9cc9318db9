//===- Instructions.h - Better spellings of simple float ops --------------===//
//
// Each takes scalars or vectors.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_TARGET_CPU_MATH_INSTRUCTIONS_H
#define TENSOROPT_TARGET_CPU_MATH_INSTRUCTIONS_H

#include "Support/Emitter.h"

namespace mlir::topt {

/// The number in every lane of `value`, if that is a known float.
std::optional<double> getUniformConstant(Value value);

/// Extends or rounds, once, to the float type `element`, with no conversion
/// left but those between f32 and f16 or f64. The others are library calls.
Scalar convertThroughF32(Scalar x, Type element);

enum class Extreme : uint8_t { Minimum, Maximum };

/// IEEE 754's minimum or maximum, from what x86 has: instructions that give
/// their second operand when the two are equal or unordered.
Scalar emitX86Extreme(Extreme extreme, Scalar x, Scalar y);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_MATH_INSTRUCTIONS_H
