//===- Bind.h - Says of each open size what it is -------------------------===//

#ifndef TENSOROPT_KERNELS_SIZES_BIND_H
#define TENSOROPT_KERNELS_SIZES_BIND_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt {

/// Gives each type with a `?` its extents, turns each index that follows from
/// the sizes of the arguments into a `topt_kernel.size`, and moves all
/// conditions on those to the function's `OpenSizesAttr`. Upstream's ops on
/// such types may not verify, so they must then be replaced.
LogicalResult bindSizes(func::FuncOp function);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_SIZES_BIND_H
