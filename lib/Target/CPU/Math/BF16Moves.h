//===- BF16Moves.h - bf16 values travel as integers -----------------------===//

#ifndef TENSOROPT_TARGET_CPU_MATH_BF16MOVES_H
#define TENSOROPT_TARGET_CPU_MATH_BF16MOVES_H

#include "mlir/IR/Operation.h"

namespace mlir::topt {

/// Makes selects, shuffles and loops carry i16 in place of bf16, vectors of
/// which LLVM takes apart lane by lane on most CPUs.
void moveBF16AsIntegers(Operation *function);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_MATH_BF16MOVES_H
