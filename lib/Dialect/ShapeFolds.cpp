//===- ShapeFolds.cpp - Folds of ops that move data -----------------------===//

#include "TensorOpt/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::topt;

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

OpFoldResult IotaOp::fold(FoldAdaptor) { return {}; }
OpFoldResult BroadcastOp::fold(FoldAdaptor) { return {}; }
OpFoldResult ReshapeOp::fold(FoldAdaptor) { return {}; }
OpFoldResult TransposeOp::fold(FoldAdaptor) { return {}; }
OpFoldResult ReverseOp::fold(FoldAdaptor) { return {}; }
OpFoldResult ConcatenateOp::fold(FoldAdaptor) { return {}; }
OpFoldResult PadOp::fold(FoldAdaptor) { return {}; }
OpFoldResult SliceOp::fold(FoldAdaptor) { return {}; }
OpFoldResult DynamicSliceOp::fold(FoldAdaptor) { return {}; }
OpFoldResult DynamicUpdateSliceOp::fold(FoldAdaptor) { return {}; }
OpFoldResult BandPartOp::fold(FoldAdaptor) { return {}; }
OpFoldResult DiagOp::fold(FoldAdaptor) { return {}; }
OpFoldResult DiagPartOp::fold(FoldAdaptor) { return {}; }
LogicalResult TridiagonalSolveOp::fold(FoldAdaptor,
                                       SmallVectorImpl<OpFoldResult> &) {
  return failure();
}
