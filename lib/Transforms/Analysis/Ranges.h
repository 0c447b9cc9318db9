//===- Ranges.h - What integers and loop counters can be ------------------===//

#ifndef TENSOROPT_TRANSFORMS_ANALYSIS_RANGES_H
#define TENSOROPT_TRANSFORMS_ANALYSIS_RANGES_H

#include "Support/Interval.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {

/// All values of an integer or boolean type.
WideInterval getRange(Type element);

/// Bounds every element of a tensor of integers or booleans. Looks at a fixed
/// number of ops, so it takes constant time and holds no state to go stale.
WideInterval getRange(Value value);

/// The constant that each iteration adds to a carry, if that is all it does.
Attribute getCarryStep(WhileOp loop, unsigned carry);

/// How often the body runs, if a counter with constant ends decides that.
std::optional<int64_t> getTripCount(WhileOp loop);

} // namespace mlir::topt

#endif // TENSOROPT_TRANSFORMS_ANALYSIS_RANGES_H
