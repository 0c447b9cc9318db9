//===- Bounds.h - The most that a ? can be --------------------------------===//

#ifndef TENSOROPT_IMPORT_OPEN_BOUNDS_H
#define TENSOROPT_IMPORT_OPEN_BOUNDS_H

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::topt {

/// What `#stablehlo.bounds` or `type_extensions` gives for each dimension of
/// `type`, with `?` for no bound. Empty for a type that has neither.
SmallVector<int64_t> getSizeBounds(Type type);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_OPEN_BOUNDS_H
