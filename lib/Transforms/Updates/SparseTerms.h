//===- SparseTerms.h - Terms of a sum that are mostly zeros ---------------===//

#ifndef TENSOROPT_TRANSFORMS_UPDATES_SPARSETERMS_H
#define TENSOROPT_TRANSFORMS_UPDATES_SPARSETERMS_H

#include "Transforms/Updates/Update.h"

namespace mlir::topt {

inline bool isAllZeros(Value tensor) { return isZero(getSplatElement(tensor)); }

/// The `x` of `select(p, x, 0)` and `select(p, 0, x)`, which is how the
/// gradient of a select parts it; or null.
Value findParted(Value lhs, Value rhs);

/// As `findAugend`, if `update` has one and its sums may be reordered.
DynamicSliceOp findMovableAugend(Update update);

/// One update of zeros, then ops with constants that keep the zeros, such as a
/// product with a learning rate.
struct ScaledUpdate {
  Update update;
  /// In the order in which they apply.
  SmallVector<Operation *> ops;
  /// What they make of the zeros.
  Attribute background;

  static std::optional<ScaledUpdate> of(Value term);
};

/// The terms of `op` and of the sums that feed it, in the order to add them, if
/// the first is state and the rest are *sparse*: zeros but for a small part,
/// and made in the block of `op` for nothing else. Otherwise none.
SmallVector<Value> findSparseTerms(AddOp op);

} // namespace mlir::topt

#endif // TENSOROPT_TRANSFORMS_UPDATES_SPARSETERMS_H
