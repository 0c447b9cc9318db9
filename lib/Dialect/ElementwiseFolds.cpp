//===- ElementwiseFolds.cpp - Folds of elementwise ops --------------------===//

#include "TensorOpt/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::topt;

OpFoldResult topt::foldElementwise(Operation *op, ArrayRef<Attribute>) {
  if (auto convert = dyn_cast<ConvertOp>(op))
    if (convert.getOperand().getType() == convert.getType())
      return convert.getOperand();
  return {};
}

OpFoldResult BitcastOp::fold(FoldAdaptor) {
  return getOperand().getType() == getType() ? getOperand() : OpFoldResult();
}
