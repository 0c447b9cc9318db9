//===- Narrow.h - The parts of topt-narrow-updates ------------------------===//

#ifndef TENSOROPT_TRANSFORMS_UPDATES_NARROW_H
#define TENSOROPT_TRANSFORMS_UPDATES_NARROW_H

#include "Transforms/Updates/Update.h"

namespace mlir::topt {

// Each of these gives what replaces its op, or null.

/// Turns a choice between versions of one tensor into updates that choose
/// within their windows, or into a branch.
Value narrowVersions(RewriterBase &rewriter, SelectOp op);

/// select(iota == i, y, x) -> an update of `x` at `i`
Value narrowOneHot(RewriterBase &rewriter, SelectOp op);

/// A pad or a transpose of zeros with one window set is such zeros too.
Value narrowPlacement(RewriterBase &rewriter, Operation *op);

// Each of these may replace its op, and erase ops that come before it.

/// Turns the sum of a tensor and terms that are mostly zeros into updates.
/// Where the zeros could change a -0, their addition stays.
void narrowSum(RewriterBase &rewriter, AddOp op);
void narrowDifference(RewriterBase &rewriter, SubOp op);

/// Drops the addition of zeros to a tensor that never holds -0.
void dropAddedZeros(AddOp op);

/// In each loop, skips the addition of zeros to a carry once it holds no -0.
void skipAddedZeros(RewriterBase &rewriter, Operation *function);

} // namespace mlir::topt

#endif // TENSOROPT_TRANSFORMS_UPDATES_NARROW_H
