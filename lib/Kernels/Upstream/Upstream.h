//===- Upstream.h - The steps that admit a host's upstream ops ------------===//

#ifndef TENSOROPT_KERNELS_UPSTREAM_UPSTREAM_H
#define TENSOROPT_KERNELS_UPSTREAM_UPSTREAM_H

#include "mlir/IR/Operation.h"

namespace mlir::topt::upstream {

/// The ops inside `function` that are not TensorOpt's, each before those that
/// it holds.
SmallVector<Operation *> findOps(Operation *function);

/// Leaves linalg's structured ops, slices and dense constants in place of the
/// tensor ops that those can express. All sizes must be known.
LogicalResult decomposeTensorOps(Operation *function);

/// Leaves only the forms of arithmetic that every target computes alike, none
/// of which can trap, and only loops that a caller can stop.
LogicalResult normalizeScalarOps(Operation *function);

/// Proves each access to lie in its tensor, refuses it, or clamps its indices.
LogicalResult confineIndices(Operation *function);

} // namespace mlir::topt::upstream

#endif // TENSOROPT_KERNELS_UPSTREAM_UPSTREAM_H
