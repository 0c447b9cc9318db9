//===- UpstreamSizes.h - Static sizes for upstream's ops --------*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_UPSTREAMSIZES_H
#define TENSOROPT_IMPORT_UPSTREAMSIZES_H

#include "mlir/IR/Operation.h"

namespace mlir::topt {

/// Whether `op` is of one of upstream's dialects that a program may be in.
bool isUpstream(Operation *op);

/// For an upstream op whose operands are static. Gives it static results, or
/// replaces it with the constants or the branch that it amounts to. The ops in
/// its regions are handed to `visit`, in order.
LogicalResult resolveSizes(Operation *op,
                           function_ref<LogicalResult(Operation *)> visit);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_UPSTREAMSIZES_H
