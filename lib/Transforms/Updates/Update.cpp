//===- Update.cpp - An op that changes windows of a tensor ----------------===//

#include "Transforms/Updates/Update.h"

#include "Import/Handlers/TensorBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt {

/// The size of a window along each dimension of the input.
static Sizes getWindowSizes(ScatterOp op) {
  Sizes sizes(rankOf(op.getInputs()[0]), 1);
  for (auto [d, from] : llvm::zip_equal(
           otherDimensions(std::ssize(sizes), op.getInsertedWindowDims(),
                           op.getInputBatchingDims()),
           op.getUpdateWindowDims()))
    sizes[d] = shapeOf(op.getUpdates()[0])[from];
  return sizes;
}

std::optional<Update> Update::of(Operation *op) {
  if (!isa_and_present<DynamicUpdateSliceOp, ScatterOp>(op) ||
      op->getNumResults() != 1 || !hasPlainShapes(op))
    return std::nullopt;
  // A gather clamps a window that is partly outside, and so reads another.
  if (auto scatter = dyn_cast<ScatterOp>(op);
      scatter && !scatter.getWholeWindows() &&
      !isAll(entriesAt(getWindowSizes(scatter),
                       scatter.getScatterDimsToOperandDims()),
             1))
    return std::nullopt;
  return Update(op);
}

Value Update::getValues() const {
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return scatter.getUpdates()[0];
  return cast<DynamicUpdateSliceOp>(op).getUpdate();
}

bool Update::replaces() const {
  auto scatter = dyn_cast<ScatterOp>(op);
  return !scatter || getYieldedUse(scatter.getCombiner(), 0).get() ==
                         scatter.getCombiner().getArgument(1);
}

bool Update::adds() const {
  auto scatter = dyn_cast<ScatterOp>(op);
  return scatter && isa_and_present<AddOp>(getPlainOp(scatter.getCombiner()));
}

/// Slices what a broadcast repeats, lest the whole be hoisted from a loop and
/// stored.
static Value sliceBroadcast(GraphBuilder &b, BroadcastOp broadcast,
                            DynamicUpdateSliceOp op) {
  Value source = broadcast.getOperand();
  ArrayRef<int64_t> window = shapeOf(op.getUpdate());
  SmallVector<Value> corner;
  Sizes sizes;
  for (auto [d, size] :
       llvm::zip_equal(broadcast.getDimensions(), shapeOf(source))) {
    corner.push_back(op.getStartIndices()[d]);
    sizes.push_back(std::min(size, window[d]));
  }
  if (shapeOf(source) != ArrayRef(sizes))
    source = b.make<DynamicSliceOp>(source, corner, sizes);
  return b.broadcast(source, window, broadcast.getDimensions());
}

Value Update::read(GraphBuilder &b, Value tensor) const {
  ArrayRef<int64_t> shape = shapeOf(getValues());
  auto broadcast = tensor.getDefiningOp<BroadcastOp>();
  if (auto slice = dyn_cast<DynamicUpdateSliceOp>(op)) {
    if (broadcast && hasKnownSizes(broadcast))
      return sliceBroadcast(b, broadcast, slice);
    return b.make<DynamicSliceOp>(tensor, slice.getStartIndices(), shape);
  }
  if (broadcast && rankOf(broadcast.getOperand()) == 0)
    return b.broadcast(broadcast.getOperand(), shape);
  auto scatter = cast<ScatterOp>(op);
  return b.make<GatherOp>(
      tensor, scatter.getScatterIndices(), scatter.getUpdateWindowDims(),
      scatter.getInsertedWindowDims(), scatter.getInputBatchingDims(),
      scatter.getScatterIndicesBatchingDims(),
      scatter.getScatterDimsToOperandDims(), scatter.getIndexVectorDim(),
      getWindowSizes(scatter));
}

Value Update::repeat(GraphBuilder &b, Value tensor, Value values) const {
  Operation *copy = b.rewriter.clone(*op);
  copy->setOperand(0, tensor);
  if (auto scatter = dyn_cast<ScatterOp>(copy))
    scatter.getUpdatesMutable().assign(values);
  else
    cast<DynamicUpdateSliceOp>(copy).getUpdateMutable().set(values);
  return copy->getResult(0);
}

Value Update::write(GraphBuilder &b, Value tensor, Value values) const {
  Value result = repeat(b, tensor, values);
  if (!replaces()) {
    Region &combiner = result.getDefiningOp<ScatterOp>().getCombiner();
    combiner.getBlocks().clear();
    Type scalar = scalarOf(elementOf(tensor));
    TensorBuilder(b.rewriter, result.getLoc())
        .fill(combiner, {scalar, scalar},
              [](ValueRange pair) { return SmallVector<Value>{pair[1]}; });
  }
  return result;
}

bool isState(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (onlyReshapes(op))
    op = op->getOperand(0).getDefiningOp();
  return !op || isa<CaseOp, DynamicUpdateSliceOp, ScatterOp, WhileOp>(op);
}

bool isSmallPart(int64_t touched, Value tensor) {
  // Fewer elements are a few vectors, which cost less than another kernel.
  constexpr int64_t kLeastElements = 64, kLeastRatio = 4;
  return countOf(tensor) >= kLeastElements &&
         touched <= countOf(tensor) / kLeastRatio;
}

bool takesMemory(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<DynamicUpdateSliceOp, ScatterOp>(user))
    return use.getOperandNumber() < user->getNumResults();
  return isa<WhileOp, YieldOp, func::ReturnOp>(user);
}

Attribute getNeutralTerm(Value tensor) {
  Type element = elementOf(tensor);
  return isInexact(element) ? makeInexact(element, -0.0) : zeroOf(tensor);
}

bool onlySurrounds(PadOp op) {
  auto crops = [](int64_t padding) { return padding < 0; };
  return hasPlainShapes(op) && isAll(op.getInterior(), 0) &&
         llvm::none_of(op.getLow(), crops) &&
         llvm::none_of(op.getHigh(), crops);
}

Value makeIndex(GraphBuilder &b, int64_t index) {
  return b.make<ConstantOp>(
      DenseElementsAttr::get(scalarOf(b.rewriter.getI64Type()), index));
}

Value branchOn(GraphBuilder &b, Value flag, Value ifZero,
               function_ref<Value()> otherwise) {
  auto op = b.make<CaseOp>(ifZero.getType(), flag, 2);
  TensorBuilder t(b.rewriter, op.getLoc());
  t.fill(op.getBranches()[0], {},
         [&](ValueRange) { return SmallVector<Value>{ifZero}; });
  t.fill(op.getBranches()[1], {},
         [&](ValueRange) { return SmallVector<Value>{otherwise()}; });
  return op.getResult(0);
}

} // namespace mlir::topt
