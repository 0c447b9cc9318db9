//===- Steps.h - The steps of topt-prepare-upstream -------------*- C++ -*-===//

#ifndef TENSOROPT_UPSTREAM_STEPS_H
#define TENSOROPT_UPSTREAM_STEPS_H

#include "Import/RaiseScalarOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::topt::upstream {

/// Upstream's own passes, from TOSA to linalg, tensor, arith and scf.
void addTosaLowering(OpPassManager &pm);
/// Has the dialects that those passes make loaded along with TOSA.
void addTosaDependencies(DialectRegistry &registry);
/// Replaces the ops of the index dialect, which those passes leave, with arith.
void lowerIndexOps(func::FuncOp function);

/// Has upstream's ops take and give signless integers for unsigned ones.
void makeSignless(func::FuncOp function);

/// Replaces sparse constants and resources with dense ones.
LogicalResult makeConstantsDense(func::FuncOp function);
/// The one constant in all elements of `tensor`, or null.
TypedAttr getUniformConstant(Value tensor);

/// Replaces `scf.forall` and `scf.parallel` with nests of `scf.for`.
void serializeParallelLoops(func::FuncOp function);

/// Replaces each `cf.assert` that it can with a call of the runtime.
void lowerAssertions(func::FuncOp function);

/// The op that joins result `position` of `op` with one more term, if it is one
/// that takes terms in any order.
Operation *getCombiner(linalg::LinalgOp op, unsigned position);
/// Has each reduction start from a constant, and join its init afterwards.
void separateInits(func::FuncOp function);

/// Replaces the ops that `topt` can express. It leaves dead ones behind.
void raiseToTopt(func::FuncOp function);

// Each of these gives null if `topt` has no equal.

/// The sums that a product or a convolution adds to its init.
Value raiseProduct(TensorBuilder &t, linalg::LinalgOp op);

/// A tensor, and the loop of a linalg op that runs along each dimension.
struct Looped {
  Value value;
  Integers loops;
};
/// The loops that `operand` has, if each dimension has its own or has the size
/// 1 and the index 0.
std::optional<Integers> getLoops(linalg::LinalgOp op, OpOperand *operand);
/// `operand` without the dimensions that have no loop.
std::optional<Looped> viewByLoops(TensorBuilder &t, linalg::LinalgOp op,
                                  OpOperand *operand);
/// Transposes and reshapes `computed`, to be a result with the given init.
Value arrangeAs(TensorBuilder &t, const Looped &computed, linalg::LinalgOp op,
                OpOperand *init);

/// Turns the shape dialect's ops on open sizes of known rank into arithmetic on
/// `tensor.dim`, and their constraints into conditions of the call.
void lowerOpenShapes(func::FuncOp function);
/// Makes conditions of the call of what ops assume of open sizes.
void checkOpenSizes(func::FuncOp function);

} // namespace mlir::topt::upstream

#endif // TENSOROPT_UPSTREAM_STEPS_H
