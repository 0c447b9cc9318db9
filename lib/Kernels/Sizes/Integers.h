//===- Integers.h - The integers that follow from sizes -------------------===//

#ifndef TENSOROPT_KERNELS_SIZES_INTEGERS_H
#define TENSOROPT_KERNELS_SIZES_INTEGERS_H

#include "Support/Size.h"

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/Operation.h"

namespace mlir::topt {

/// An integer that is the same throughout a call. A boolean is 0 or 1.
struct KnownInteger {
  Size value;
  /// It has that value only if this is 0 or more: no narrow type on the way has
  /// wrapped, and no unsigned op has met a negative number.
  Size margin;
};

/// Follows the scalar arithmetic of a function, op by op.
class KnownIntegers {
public:
  std::optional<KnownInteger> lookup(Value value) const {
    auto found = known.find(value);
    return found == known.end() ? std::nullopt : std::optional(found->second);
  }
  void set(Value value, const Size &size) { known[value] = {size, 0}; }
  /// Notes the result of `op`, if its operands settle it.
  void follow(Operation *op);

private:
  DenseMap<Value, KnownInteger> known;
};

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_SIZES_INTEGERS_H
