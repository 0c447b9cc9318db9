//===- Ops.h - What the importers of tm_tensor ops share ------------------===//

#ifndef TENSOROPT_IMPORT_TORCH_OPS_H
#define TENSOROPT_IMPORT_TORCH_OPS_H

#include "Import/Handlers/TensorBuilder.h"

namespace mlir::topt::tm_tensor {

/// An op whose operands are tensors that `topt` takes, and whose results have
/// the types of its `outs`.
struct Source {
  InFlightDiagnostic refuse() const {
    return emitError(op->getLoc(), "'") << op->getName() << "' ";
  }

  Operation *op;
  ValueRange ins, outs;
};

/// The values that replace the results, or none after an error.
SmallVector<Value> importAttention(TensorBuilder &t, const Source &source);

} // namespace mlir::topt::tm_tensor

#endif // TENSOROPT_IMPORT_TORCH_OPS_H
