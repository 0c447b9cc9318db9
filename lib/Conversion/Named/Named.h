//===- Named.h - The forms that a host compiler expects -------------------===//
//
// Our own targets want each op as one map or reduction, which they fuse by its
// indices. A host's passes match named ops, slices and indexing maps instead.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_CONVERSION_NAMED_NAMED_H
#define TENSOROPT_CONVERSION_NAMED_NAMED_H

#include "Conversion/Lowering.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::topt::named {

// Each gives nothing where upstream has no better form than the ordinary one.
Values lower(Lowering &l, ConvolutionOp op);
Values lower(Lowering &l, DotGeneralOp op);
Values lower(Lowering &l, ReduceOp op);
Values lower(Lowering &l, ReduceWindowOp op);

/// Turns each `tensor.extract` in the body whose indices are affine in the
/// loops into an input.
void readThroughMaps(linalg::GenericOp generic);

/// What `topt.pad` gives, from `tensor.pad` and slices.
Value pad(Lowering &l, Value tensor, Scalar value, ArrayRef<Padding> paddings);

inline SmallVector<OpFoldResult> toFoldResults(Lowering &l,
                                               const MixedShape &shape) {
  return getMixedValues(shape.getStatic(), shape.getOpen(), l);
}
inline Value fill(Lowering &l, const MixedShape &shape, Scalar value) {
  return l.fill(shape.getType(value.getType()), value, shape);
}

/// An operand of a product, in a type from which linalg's own signed cast leads
/// to what `topt` multiplies.
Value getFactor(Lowering &l, Operation *product, Value operand);
Scalar getZeroSum(Lowering &l, Operation *product);
/// The result of `op`, from accumulators that may be wider.
Value narrow(Lowering &l, Operation *op, Value accumulators);

/// Makes one of linalg's convolutions or poolings.
using WindowOpFn = Value (*)(Lowering &l, Value input, Value window, Value init,
                             ArrayRef<int64_t> strides,
                             ArrayRef<int64_t> dilations);
template <typename Op>
Value slide(Lowering &l, Value input, Value window, Value init,
            ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations) {
  return Op::create(l, init.getType(), ValueRange{input, window}, init,
                    l.getI64TensorAttr(strides), l.getI64TensorAttr(dilations))
      .getResult(0);
}

} // namespace mlir::topt::named

#endif // TENSOROPT_CONVERSION_NAMED_NAMED_H
