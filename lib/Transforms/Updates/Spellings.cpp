//===- Spellings.cpp - Updates of one window that are written otherwise ---===//

#include "Transforms/Analysis/Ranges.h"
#include "Transforms/Updates/Narrow.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt {

/// Notes in `indices`, for each dimension that it can, the scalar index outside
/// which `mask` is false. `places` has the dimension for each of the mask's.
static void findHotIndices(Value mask, ArrayRef<int64_t> places,
                           ArrayRef<int64_t> shape,
                           MutableArrayRef<Value> indices, int depth = 0) {
  constexpr int kMostDepth = 5;
  Operation *op = mask.getDefiningOp();
  if (!op || depth > kMostDepth)
    return;
  if (auto broadcast = dyn_cast<BroadcastOp>(op))
    findHotIndices(broadcast.getOperand(),
                   entriesAt(places, broadcast.getDimensions()), shape, indices,
                   depth + 1);
  if (isa<AndOp>(op))
    for (Value operand : op->getOperands())
      findHotIndices(operand, places, shape, indices, depth + 1);
  auto test = dyn_cast<CompareOp>(op);
  if (!test || test.getDirection() != Comparison::EQ ||
      !isa<IntegerType>(elementOf(test.getLhs())))
    return;
  for (unsigned side : {0, 1}) {
    auto iota = op->getOperand(side).getDefiningOp<IotaOp>();
    auto index = op->getOperand(1 - side).getDefiningOp<BroadcastOp>();
    if (!iota || !index || rankOf(index.getOperand()) != 0)
      continue;
    int64_t size = shapeOf(iota)[iota.getDimension()];
    int64_t d = places[iota.getDimension()];
    if (size == shape[d] && size - 1 <= getRange(elementOf(iota)).high)
      indices[d] = index.getOperand();
  }
}

Value narrowOneHot(RewriterBase &rewriter, SelectOp op) {
  Value state = op.getOnFalse();
  // A select that is only read would fuse, and the update would be a copy.
  if (!isState(state) || llvm::none_of(op->getUses(), takesMemory))
    return nullptr;
  SmallVector<Value> corner(rankOf(op));
  findHotIndices(op.getPredicate(), llvm::to_vector(llvm::seq(rankOf(op))),
                 shapeOf(op), corner);
  Sizes sizes(shapeOf(op));
  for (auto [size, index] : llvm::zip_equal(sizes, corner))
    size = index ? 1 : size;
  if (!isSmallPart(ShapedType::getNumElements(sizes), op))
    return nullptr;

  rewriter.setInsertionPoint(op);
  GraphBuilder b(rewriter, op.getLoc());
  for (Value &index : corner)
    index = index ? b.make<ConvertOp>(index, rewriter.getI64Type())
                  : makeIndex(b, 0);
  // An index out of range is clamped, to where the mask is false.
  Value old = b.make<DynamicSliceOp>(state, corner, sizes);
  auto result = b.make<DynamicUpdateSliceOp>(state, old, corner);
  Update update = *Update::of(result.getOperation());
  rewriter.setInsertionPoint(result);
  Value holds = update.read(b, op.getPredicate());
  result.getUpdateMutable().set(
      b.make<SelectOp>(holds, update.read(b, op.getOnTrue()), old));
  return result;
}

Value narrowPlacement(RewriterBase &rewriter, Operation *op) {
  auto inner = op->getOperand(0).getDefiningOp<DynamicUpdateSliceOp>();
  Attribute background = inner ? getSplatElement(inner.getOperand()) : nullptr;
  auto pad = dyn_cast<PadOp>(op);
  if (!isZero(background) || !inner->hasOneUse() || !hasPlainShapes(inner) ||
      inner->getBlock() != op->getBlock() ||
      !isSmallPart(countOf(inner.getUpdate()), inner) ||
      (pad && (getSplatElement(pad.getPaddingValue()) != background ||
               !onlySurrounds(pad) ||
               !hasSign(elementOf(inner.getStartIndices()[0])))))
    return nullptr;

  rewriter.setInsertionPoint(op);
  GraphBuilder b(rewriter, op->getLoc());
  Value values = inner.getUpdate();
  SmallVector<Value> corner(inner.getStartIndices());
  if (pad) {
    for (auto [index, low, whole, size] : llvm::zip_equal(
             corner, pad.getLow(), shapeOf(inner), shapeOf(values))) {
      Value wide = b.make<ConvertOp>(index, rewriter.getI64Type());
      Value least = makeIndex(b, 0), most = makeIndex(b, whole - size);
      Value clamped = b.make<ClampOp>(least, wide, most);
      index = b.make<AddOp>(clamped, makeIndex(b, low));
    }
  } else {
    ArrayRef<int64_t> permutation = cast<TransposeOp>(op).getPermutation();
    corner = applyPermutation(corner, permutation);
    values = b.transpose(values, permutation);
  }
  return b.make<DynamicUpdateSliceOp>(b.splat(op->getResult(0), background),
                                      values, corner);
}

} // namespace mlir::topt
