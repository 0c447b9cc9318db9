//===- Measuring.h - The sizes of tensors, as topt scalars ----------------===//

#ifndef TENSOROPT_DIALECT_TOPT_MEASURING_H
#define TENSOROPT_DIALECT_TOPT_MEASURING_H

#include "Dialect/Topt/Queries.h"

namespace mlir::topt {

/// An `i64` scalar, or else a number. To measure `tensor` itself would keep it
/// alive and count as a use, so this goes to where it has the size from.
OpFoldResult measureSize(OpBuilder &builder, Location loc, Value tensor,
                         int64_t dimension);

/// The sizes of `tensor` where `type` has a `?`, as `i64` scalars.
SmallVector<Value> measureOpenSizes(OpBuilder &builder, Location loc,
                                    Value tensor, RankedTensorType type);

/// `tensor` as a type that knows more or fewer of its sizes.
Value castSizes(OpBuilder &builder, Location loc, Value tensor,
                RankedTensorType type);

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_TOPT_MEASURING_H
