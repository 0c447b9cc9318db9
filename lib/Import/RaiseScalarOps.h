//===- RaiseScalarOps.h - From arith and math to elementwise topt ---------===//

#ifndef TENSOROPT_IMPORT_RAISESCALAROPS_H
#define TENSOROPT_IMPORT_RAISESCALAROPS_H

#include "Import/Handlers/TensorBuilder.h"

namespace mlir::topt::upstream {

/// What `op` computes, on `operands`, which are tensors of one shape. Null if
/// `topt` has no equal.
Value raiseScalarOp(TensorBuilder &t, Operation *op, ArrayRef<Value> operands);

} // namespace mlir::topt::upstream

#endif // TENSOROPT_IMPORT_RAISESCALAROPS_H
