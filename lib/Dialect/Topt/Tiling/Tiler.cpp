//===- Tiler.cpp - The slices that a tile is made of ----------------------===//

#include "Dialect/Topt/Tiling/Plan.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::topt::tiling {

Plan::Plan(Operation *op) : obstacles(rankOf(op->getResult(0))) {
  for (Value operand : op->getOperands())
    operands.emplace_back(rankOf(operand), kWhole);
}

void Plan::align(unsigned operand) {
  for (auto [d, loop] : llvm::enumerate(operands[operand]))
    if (mayCut(int64_t(d)))
      loop = int64_t(d);
}

void Plan::alignAll() {
  for (size_t operand : llvm::seq(operands.size()))
    align(operand);
}

void Plan::forbid(ArrayRef<int64_t> loops, StringRef reason) {
  for (int64_t loop : loops)
    obstacles[loop] = reason;
}

Tiler::Tiler(OpBuilder &builder, Operation *op, const Plan &plan)
    : ImplicitLocOpBuilder(op->getLoc(), builder), op(op), plan(plan),
      s0(getAffineSymbolExpr(0)), s1(getAffineSymbolExpr(1)),
      s2(getAffineSymbolExpr(2)), s3(getAffineSymbolExpr(3)) {}

Box Tiler::getWholeResult(unsigned result) {
  Mixed sizes = *cast<ReifyRankedShapedTypeOpInterface>(op).reifyShapeOfResult(
      *this, int(result));
  return {Mixed(sizes.size(), getIndexAttr(0)), sizes};
}

Box Tiler::getWhole(Value tensor) {
  return {Mixed(rankOf(tensor), getIndexAttr(0)),
          tensor::getMixedSizes(*this, getLoc(), tensor)};
}

Box Tiler::getResultTile(unsigned result) {
  if (result == 0)
    return tile;
  Box box = getWholeResult(result);
  for (int64_t d : llvm::seq(std::ssize(box.sizes)))
    if (plan.mayCut(d)) {
      box.offsets[d] = tile.offsets[d];
      box.sizes[d] = tile.sizes[d];
    }
  return box;
}

RankedTensorType Tiler::getTileType(unsigned result) {
  return typeOf(op->getResult(result))
      .clone(decomposeMixedValues(getResultTile(result).sizes).first);
}

SmallVector<Value> Tiler::getOpenSizes() {
  SmallVector<Value> scalars;
  for (Value size : decomposeMixedValues(tile.sizes).second) {
    Value wide = arith::IndexCastOp::create(*this, getI64Type(), size);
    scalars.push_back(
        tensor::FromElementsOp::create(*this, scalarOf(getI64Type()), wide));
  }
  return scalars;
}

OpFoldResult Tiler::apply(AffineExpr expr, ArrayRef<OpFoldResult> operands) {
  return affine::makeComposedFoldedAffineApply(
      *this, getLoc(), AffineMap::get(0, operands.size(), expr), operands);
}

OpFoldResult Tiler::min(ArrayRef<AffineExpr> exprs,
                        ArrayRef<OpFoldResult> operands) {
  return affine::makeComposedFoldedAffineMin(
      *this, getLoc(), AffineMap::get(0, operands.size(), exprs, getContext()),
      operands);
}

OpFoldResult Tiler::max(ArrayRef<AffineExpr> exprs,
                        ArrayRef<OpFoldResult> operands) {
  return affine::makeComposedFoldedAffineMax(
      *this, getLoc(), AffineMap::get(0, operands.size(), exprs, getContext()),
      operands);
}

OpFoldResult Tiler::clamp(AffineExpr expr, ArrayRef<OpFoldResult> operands,
                          OpFoldResult limit) {
  if (isZeroInteger(limit))
    return limit;
  return min({s0, s1},
             {max({expr, getAffineConstantExpr(0)}, operands), limit});
}

Box Tiler::getOperandTile(unsigned operand) {
  Box box = getWhole(op->getOperand(operand));
  for (auto [d, loop] : llvm::enumerate(plan.operands[operand]))
    if (loop != Plan::kWhole && isCut[loop]) {
      box.offsets[d] = tile.offsets[loop];
      box.sizes[d] = tile.sizes[loop];
    }
  return box;
}

Operation *Tiler::slice(Value tensor, const Box &box,
                        ArrayRef<int64_t> strides) {
  Mixed steps = strides.empty() ? Mixed(box.sizes.size(), getIndexAttr(1))
                                : getAsIndexOpFoldResult(getContext(), strides);
  return tensor::ExtractSliceOp::create(*this, tensor, box.offsets, box.sizes,
                                        steps);
}

Value Tiler::take(Value operand, const Box &box) {
  if (typeOf(operand).hasStaticShape() &&
      shapeOf(operand) == ArrayRef(decomposeMixedValues(box.sizes).first))
    return operand;
  // Upstream's verifier finds no offset to be within a size of 0.
  if (llvm::is_contained(shapeOf(operand), 0))
    return tensor::EmptyOp::create(*this, box.sizes, elementOf(operand));
  return taken.emplace_back(slice(operand, box))->getResult(0);
}

SmallVector<Value> Tiler::takeOperands() {
  return llvm::map_to_vector(llvm::seq(op->getNumOperands()),
                             [&](unsigned i) { return takeOperand(i); });
}

// How much of a tile is padding differs from one to the next, but its types
// should not. So each takes as many elements as any may need, from as near as
// it can, pads them as if they were the whole operand, and slices that.
Value Tiler::takePadded(Value operand, Value value, const Paddings &paddings,
                        const Box &box) {
  Box near = getWhole(operand), within = box;
  Paddings added = paddings;
  bool pads = false;
  for (int64_t d : llvm::seq(rankOf(operand))) {
    int64_t step = paddings.interior[d] + 1;
    added.low[d] = std::max<int64_t>(added.low[d], 0);
    added.high[d] = std::max<int64_t>(added.high[d], 0);
    AffineExpr first = s0 - paddings.low[d];
    if (added.low[d] == 0 && added.high[d] == 0 && step == 1) {
      near.offsets[d] = apply(first, box.offsets[d]);
      near.sizes[d] = box.sizes[d];
      within.offsets[d] = getIndexAttr(0);
      continue;
    }
    pads = true;
    OpFoldResult all = near.sizes[d];
    near.sizes[d] =
        min({(s0 + (step - 2)).ceilDiv(step) + 1, s1}, {box.sizes[d], all});
    near.offsets[d] = clamp(first.floorDiv(step), box.offsets[d],
                            apply(s0 - s1, {all, near.sizes[d]}));
    within.offsets[d] = apply(first - s1 * step + added.low[d],
                              {box.offsets[d], near.offsets[d]});
  }
  Value elements = take(operand, near);
  if (!pads)
    return elements;
  Value padded = PadOp::create(*this, elements, value, added.low, added.high,
                               added.interior);
  return slice(padded, within)->getResult(0);
}

Operation *Tiler::copyOn(ValueRange operands) {
  SmallVector<Type> types;
  for (unsigned result : llvm::seq(op->getNumResults()))
    types.push_back(getTileType(result));
  Operation *copy = op->clone();
  copy->setOperands(operands);
  for (auto [result, type] : llvm::zip_equal(copy->getResults(), types))
    result.setType(type);
  return insert(copy);
}

Operation *Tiler::broadcast(Value operand, ArrayRef<int64_t> dimensions) {
  RankedTensorType type = getTileType();
  if (type.hasStaticShape())
    return BroadcastOp::create(*this, type, operand, dimensions);
  return DynamicBroadcastOp::create(*this, type, operand, getOpenSizes(),
                                    dimensions);
}

} // namespace mlir::topt::tiling
