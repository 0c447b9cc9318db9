//===- Instructions.h - Better spellings of simple float ops --------------===//
//
// Each takes scalars or vectors.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_TARGET_CPU_MATH_INSTRUCTIONS_H
#define TENSOROPT_TARGET_CPU_MATH_INSTRUCTIONS_H

#include "Support/Emitter.h"

namespace mlir::topt {

/// The exponent, if `op` is a power that has that constant in all its copies.
std::optional<double> getFixedExponent(Operation *op);

/// Whether `op` converts between a 16-bit float and a type that LLVM would
/// reach by a call for each lane.
bool isSlowConversion(Operation *op);

/// What such an `op` makes of `x`, with no conversion left but those between
/// f32 and f16 or f64.
Scalar lowerConversion(Operation *op, Scalar x);

/// Narrow integers go straight to the float that a narrower one would be
/// extended to, as int8 weights do for bf16 activations.
void skipExactConversions(Operation *function);

enum class Extreme : uint8_t { Minimum, Maximum };

/// IEEE 754's minimum or maximum, from what x86 has: instructions that give
/// their second operand when the two are equal or unordered.
Scalar emitX86Extreme(Extreme extreme, Scalar x, Scalar y);

/// Makes selects, shuffles and loops carry i16 in place of bf16, vectors of
/// which LLVM takes apart lane by lane on most CPUs.
void moveBF16AsIntegers(Operation *function);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_MATH_INSTRUCTIONS_H
