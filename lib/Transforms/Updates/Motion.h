//===- Motion.h - Moving and erasing the ops around an update -------------===//

#ifndef TENSOROPT_TRANSFORMS_UPDATES_MOTION_H
#define TENSOROPT_TRANSFORMS_UPDATES_MOTION_H

#include "mlir/IR/Operation.h"

namespace mlir::topt {

/// Sees that `op` is not after `point` in the block of that, by moving it up
/// with the ops that it needs. If that cannot be done, nothing moves. A null
/// `op`, as a block's argument has, is there already.
bool hoistBefore(Operation *op, Operation *point);

/// The ops of its block that exist only for `use`, in order; at most a few
/// hundred.
SmallVector<Operation *> findPrivateOps(OpOperand &use);

/// Erases the op of `value` if nothing needs it, then likewise those of its
/// operands. A rewrite that asks for a sole use thus gets a true count.
void eraseIfUnused(Value value);

} // namespace mlir::topt

#endif // TENSOROPT_TRANSFORMS_UPDATES_MOTION_H
