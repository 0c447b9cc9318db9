//===- Ranges.h - What integers and loop counters can be ------------------===//

#ifndef TENSOROPT_TRANSFORMS_RANGES_H
#define TENSOROPT_TRANSFORMS_RANGES_H

#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {

/// The integers from `low` to `high`, in a type that holds both `i64` and
/// `ui64`.
struct IntRange {
  using Bound = __int128;
  Bound low, high;

  /// All values of an integer or boolean type.
  static IntRange of(Type element);
  static IntRange between(Bound a, Bound b) {
    return {std::min(a, b), std::max(a, b)};
  }
  bool isWithin(IntRange other) const {
    return other.low <= low && high <= other.high;
  }
};

/// Bounds every element of a tensor of integers or booleans. Looks at a fixed
/// number of ops, so it takes constant time and holds no state to go stale.
IntRange getRange(Value value);

/// The constant that each iteration adds to a carry, if that is all it does.
Attribute getCarryStep(WhileOp loop, unsigned carry);

/// How often the body runs, if a counter with constant ends decides that.
std::optional<int64_t> getTripCount(WhileOp loop);

} // namespace mlir::topt

#endif // TENSOROPT_TRANSFORMS_RANGES_H
