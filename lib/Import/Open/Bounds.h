//===- Bounds.h - The most that a ? can be --------------------------------===//

#ifndef TENSOROPT_IMPORT_OPEN_BOUNDS_H
#define TENSOROPT_IMPORT_OPEN_BOUNDS_H

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::topt {

/// What `#stablehlo.bounds` or `type_extensions` gives for each dimension of
/// `type`, with `?` for no bound. Empty for a type that has neither.
SmallVector<int64_t> getSizeBounds(Type type);

Type withoutSizeBounds(Type type);

/// Drops the bounds from the types of all the values and functions in `root`.
void dropSizeBounds(Operation *root);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_OPEN_BOUNDS_H
