//===- Movement.cpp - Tiles of ops that make or rearrange tensors ---------===//

#include "Dialect/Topt/Tiling/Plan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::topt::tiling {

/// For an op that may be cut anywhere, and chooses its own slices.
template <typename Op, Operation *(*emit)(Tiler &, Op)>
static Plan planAnywhere(Op op) {
  Plan plan(op);
  plan.emit = [op](Tiler &t) { return emit(t, op); };
  return plan;
}

template <typename Op>
static Operation *tileIota(Tiler &t, Op op) {
  int64_t d = op.getDimension();
  auto [length, open] = decomposeMixedValues(t.tile.sizes[d]);
  auto count = [&](OpBuilder &b, Location loc, ValueRange at) {
    Value index = arith::AddIOp::create(
        b, loc, at[0],
        getValueOrCreateConstantIndexOp(b, loc, t.tile.offsets[d]));
    tensor::YieldOp::create(
        b, loc, arith::IndexCastOp::create(b, loc, b.getI64Type(), index));
  };
  Value indices = tensor::GenerateOp::create(
      t, RankedTensorType::get(length, t.getI64Type()), open, count);
  return t.broadcast(ConvertOp::create(t, indices, elementOf(op)), d);
}

template <typename Op>
static Operation *tileBroadcast(Tiler &t, Op op) {
  Box box = t.getWhole(op.getOperand());
  for (auto [offset, size, known, loop] :
       llvm::zip_equal(box.offsets, box.sizes, shapeOf(op.getOperand()),
                       op.getDimensions())) {
    if (known == 1 || !t.isCut[loop])
      continue;
    OpFoldResult all = std::exchange(size, t.tile.sizes[loop]);
    offset = t.tile.offsets[loop];
    // A `?` may be 1, and then every tile takes that one element.
    if (ShapedType::isDynamic(known)) {
      size = t.min({t.s0, t.s1}, {size, all});
      offset = t.min({t.s0, t.s1 - t.s2}, {offset, all, size});
    }
  }
  return t.broadcast(t.take(op.getOperand(), box), op.getDimensions());
}

static Operation *tileReverse(Tiler &t, ReverseOp op) {
  Box box = t.tile, whole = t.getWhole(op.getOperand());
  for (int64_t d : op.getDimensions())
    box.offsets[d] = t.apply(t.s0 - t.s1 - t.s2,
                             {whole.sizes[d], box.offsets[d], box.sizes[d]});
  return t.copyOn(t.take(op.getOperand(), box));
}

/// In two steps, since a producer is fused only into a slice without strides.
static Operation *tileSlice(Tiler &t, SliceOp op) {
  Box span = t.tile;
  for (auto [offset, size, start, stride] : llvm::zip_equal(
           span.offsets, span.sizes, op.getStart(), op.getStride())) {
    offset = t.apply(t.s0 * stride + start, offset);
    if (stride > 1)
      size = t.max({(t.s0 - 1) * stride + 1, t.getAffineConstantExpr(0)}, size);
  }
  return t.slice(t.take(op.getOperand(), span),
                 {Mixed(rankOf(op), t.getIndexAttr(0)), t.tile.sizes},
                 op.getStride());
}

static Operation *tilePad(Tiler &t, PadOp op) {
  Paddings paddings(rankOf(op));
  paddings.low.assign(op.getLow());
  paddings.high.assign(op.getHigh());
  paddings.interior.assign(op.getInterior());
  Value tile =
      t.takePadded(op.getOperand(), op.getPaddingValue(), paddings, t.tile);
  // A fusion replaces the slice of an operand, so that cannot be the tile too.
  if (tile == op.getOperand() ||
      llvm::is_contained(t.taken, tile.getDefiningOp()))
    return t.slice(tile, {Mixed(rankOf(op), t.getIndexAttr(0)), t.tile.sizes});
  return tile.getDefiningOp();
}

/// As for a pad, each input gives as much as any tile may need of it, from as
/// near as it can, so that the types are the same for all tiles.
static Operation *tileConcatenate(Tiler &t, ConcatenateOp op) {
  int64_t d = op.getDimension();
  SmallVector<Value> pieces;
  OpFoldResult ahead = t.tile.offsets[d], skipped = t.getIndexAttr(0);
  for (Value input : op.getInputs()) {
    OpFoldResult all = tensor::getMixedSize(t, t.getLoc(), input, d);
    Box near = t.tile;
    OpFoldResult &start = near.offsets[d], &size = near.sizes[d];
    size = t.isCut[d] ? t.min({t.s0, t.s1}, {size, all}) : all;
    start = t.isCut[d] ? t.clamp(t.s0, ahead, t.apply(t.s0 - t.s1, {all, size}))
                       : t.getIndexAttr(0);
    pieces.push_back(t.take(input, near));
    if (!t.isCut[d])
      continue;
    skipped = t.apply(t.s0 + t.s1,
                      {skipped, t.clamp(t.s0 - t.s1, {ahead, start}, size)});
    ahead = t.apply(t.s0 - t.s1, {ahead, all});
  }
  if (!t.isCut[d])
    return t.copyOn(pieces);
  Box within{Mixed(rankOf(op), t.getIndexAttr(0)), t.tile.sizes};
  within.offsets[d] = skipped;
  return t.slice(ConcatenateOp::create(t, pieces, d), within);
}

/// The dimension of `from` of which dimension `d` of `to` is the leading part.
static std::optional<int64_t> findLed(ArrayRef<int64_t> from,
                                      ArrayRef<int64_t> to, int64_t d) {
  int64_t before = llvm::product_of(to.take_front(d)), passed = 1;
  for (auto [position, size] : llvm::enumerate(from)) {
    if (passed == before && to[d] > 1 && size % to[d] == 0)
      return position;
    passed *= size;
  }
  return std::nullopt;
}

static Plan planReshape(ReshapeOp op) {
  Plan plan(op);
  ArrayRef<int64_t> from = shapeOf(op.getOperand()), to = shapeOf(op);
  for (int64_t d : llvm::seq(rankOf(op)))
    if (ShapedType::isDynamicShape(from) || llvm::is_contained(from, 0) ||
        !findLed(from, to, d))
      plan.forbid(d, "such a tile is no box of the operand");
  plan.emit = [=](Tiler &t) mutable -> Operation * {
    Box box = t.getWhole(op.getOperand());
    for (int64_t d : llvm::seq(rankOf(op))) {
      if (!t.isCut[d])
        continue;
      int64_t led = *findLed(from, to, d);
      AffineExpr scaled = t.s0 * (from[led] / to[d]);
      box.offsets[led] = t.apply(scaled, t.tile.offsets[d]);
      box.sizes[led] = t.apply(scaled, t.tile.sizes[d]);
    }
    Value part = t.take(op.getOperand(), box);
    if (RankedTensorType type = t.getTileType(); !type.hasStaticShape())
      return DynamicReshapeOp::create(t, type, part, t.getOpenSizes());
    return t.copyOn(part);
  };
  return plan;
}

void addMovementPlanners(Planners &planners) {
  planners.add(planAnywhere<BroadcastOp, tileBroadcast>);
  planners.add(planAnywhere<ConcatenateOp, tileConcatenate>);
  planners.add(planAnywhere<DynamicBroadcastOp, tileBroadcast>);
  planners.add(planAnywhere<DynamicIotaOp, tileIota>);
  planners.add(planAnywhere<IotaOp, tileIota>);
  planners.add(planAnywhere<PadOp, tilePad>);
  planners.add(planAnywhere<ReverseOp, tileReverse>);
  planners.add(planAnywhere<SliceOp, tileSlice>);
  planners.add(planReshape);
}

} // namespace mlir::topt::tiling
