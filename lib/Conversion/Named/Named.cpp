//===- Named.cpp - Slices, pads, and the choice of a lowering -------------===//

#include "Conversion/Named/Named.h"

#include "Conversion/Elementwise.h"
#include "Conversion/Passes.h"
#include "Dialect/Structure/StructureOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt::named {

Value narrow(Lowering &l, Operation *op, Value accumulators) {
  Type element = elementOf(op->getResult(0)), wide = elementOf(accumulators);
  if (wide == toSignless(element))
    return accumulators;
  return l.mapElements(
      typeOf(accumulators).clone(element), accumulators,
      [&](const Scalars &read) { return emitConvert(read[0], wide, element); });
}

static Value slice(Lowering &l, Value tensor, const MixedShape &offsets,
                   const MixedShape &sizes, const MixedShape &strides) {
  // Its offset may be the end of the tensor, which upstream does not verify.
  if (llvm::any_of(sizes, [](MixedSize size) { return size == 0; }))
    return l.empty(sizes.getType(elementOf(tensor)), sizes);
  return tensor::ExtractSliceOp::create(
      l, l.get(tensor), toFoldResults(l, offsets), toFoldResults(l, sizes),
      toFoldResults(l, strides));
}

Value pad(Lowering &l, Value tensor, Scalar value, ArrayRef<Padding> paddings) {
  Sizes low, high, steps, cut;
  MixedShape sizes = l.sizes(tensor), grown, kept;
  for (auto [size, padding] : llvm::zip_equal(sizes, paddings)) {
    int64_t before = padding.low.getKnown(), after = padding.high.getKnown();
    MixedSize spread = size;
    if (padding.interior != 0)
      spread =
          size + MixedSize(maximum(l.index(size) - 1, 0)) * padding.interior;
    low.push_back(std::max<int64_t>(before, 0));
    high.push_back(std::max<int64_t>(after, 0));
    steps.push_back(padding.interior.getKnown() + 1);
    cut.push_back(low.back() - before);
    grown.push_back(spread + (low.back() + high.back()));
    kept.push_back(spread + (before + after));
  }
  tensor = l.get(tensor);
  if (!isAll(steps, 1))
    tensor = tensor::InsertSliceOp::create(
        l, tensor, fill(l, grown, value), toFoldResults(l, low),
        tensor::getMixedSizes(l, l.getLoc(), tensor), toFoldResults(l, steps));
  else if (!isAll(low, 0) || !isAll(high, 0))
    tensor = tensor::PadOp::create(l, Type(), tensor, toFoldResults(l, low),
                                   toFoldResults(l, high), value);
  bool removes = llvm::any_of(paddings, [](const Padding &padding) {
    return padding.low.isAtMost(-1) || padding.high.isAtMost(-1);
  });
  return removes ? slice(l, tensor, cut, kept, Sizes(cut.size(), 1)) : tensor;
}

static Values lower(Lowering &l, PadOp op) {
  SmallVector<Padding> paddings;
  for (auto [low, high, interior] :
       llvm::zip_equal(op.getLow(), op.getHigh(), op.getInterior()))
    paddings.push_back({low, high, interior});
  return {pad(l, op.getOperand(), l.at(op.getPaddingValue()), paddings)};
}

static Values lower(Lowering &l, ConcatenateOp op) {
  return {
      tensor::ConcatOp::create(l, op.getDimension(), l.getAll(op.getInputs()))};
}

static Values lower(Lowering &l, SliceOp op) {
  return {slice(l, op.getOperand(), op.getStart(), l.resultSizes(op),
                op.getStride())};
}

/// The result of `op`, which is a box of its first operand.
static Values sliceClamped(Lowering &l, Operation *op, ValueRange starts,
                           ArrayRef<int64_t> strides) {
  Value operand = op->getOperand(0);
  MixedShape offsets, sizes = l.resultSizes(op->getResult(0));
  for (auto [start, stride, size, all] :
       llvm::zip_equal(starts, strides, sizes, l.sizes(operand))) {
    MixedSize span = size;
    if (stride > 1)
      span = MixedSize(maximum(l.index((size - 1) * stride + 1), 0));
    offsets.emplace_back(
        l.clampToIndex(l.at(start), elementOf(start), all - span));
  }
  return {slice(l, operand, offsets, sizes, strides)};
}

static Values lower(Lowering &l, DynamicSliceOp op) {
  return sliceClamped(l, op, op.getStartIndices(), Sizes(rankOf(op), 1));
}

static Values lower(Lowering &l, SizedSliceOp op) {
  return sliceClamped(l, op, op.getStartIndices(), op.getStrides());
}

/// Linalg's verifiers take no empty window, and a band goes only into the body
/// of a generic.
static bool needsOrdinaryLowering(Value operand) {
  return llvm::is_contained(shapeOf(operand), 0) ||
         operand.getDefiningOp<structure::TermsOp>();
}

static Values lowerIfNamed(Lowering &l, Operation *op) {
  return TypeSwitch<Operation *, Values>(op)
      .Case<ConcatenateOp, ConvolutionOp, DotGeneralOp, DynamicSliceOp, PadOp,
            ReduceOp, ReduceWindowOp, SizedSliceOp, SliceOp>([&](auto typed) {
        return llvm::any_of(op->getOperands(), needsOrdinaryLowering)
                   ? Values()
                   : lower(l, typed);
      })
      .Default(Values());
}

static void finish(Operation *emitted) {
  if (auto generic = dyn_cast<linalg::GenericOp>(emitted))
    readThroughMaps(generic);
}

} // namespace mlir::topt::named

const mlir::topt::TargetLowerings mlir::topt::kNamedLowerings{
    .lower = named::lowerIfNamed,
    .registerDialects = [](DialectRegistry &) {},
    .passName = "topt-convert-to-named-linalg",
    .takesUnknownSizes = true,
    .finish = named::finish};
