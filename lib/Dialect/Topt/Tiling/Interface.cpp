//===- Interface.cpp - TilingInterface, from each op's plan ---------------===//

#include "Dialect/Topt/Tiling/Plan.h"
#include "TensorOpt/Dialect/Reification.h"
#include "TensorOpt/Dialect/Tiling.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::topt::tiling {

Planners::Planners() {
  addBatchPlanners(*this);
  addIndexingPlanners(*this);
  addMovementPlanners(*this);
  addWindowPlanners(*this);
}

static const auto &getPlanners() {
  static const Planners planners;
  return planners.byName;
}

static Plan getPlan(Operation *op) {
  if (!op->hasTrait<Elementwise>())
    return getPlanners().at(op->getName().getStringRef())(op);
  Plan plan(op);
  plan.alignAll();
  return plan;
}

/// Whether a range is sure to start at 0, and may be all of `extent`.
static bool mayBeWhole(OpFoldResult offset, OpFoldResult size, int64_t extent) {
  if (ShapedType::isStatic(extent))
    return getConstantIntValue(size) == extent;
  return isZeroInteger(offset) && !getConstantIntValue(size);
}

/// Sets the tile of `t` to what a box of `result` asks for. Gives a dimension
/// that the box cuts though it may not, if there is one.
static std::optional<int64_t> aim(Tiler &t, unsigned result,
                                  ArrayRef<OpFoldResult> offsets,
                                  ArrayRef<OpFoldResult> sizes) {
  t.tile = t.getWholeResult(0);
  t.isCut.assign(t.tile.sizes.size(), false);
  for (auto [d, extent] : llvm::enumerate(shapeOf(t.op->getResult(result)))) {
    bool isWhole = mayBeWhole(offsets[d], sizes[d], extent);
    if (!t.plan.mayCut(int64_t(d)) && !isWhole)
      return d;
    if (!t.plan.mayCut(int64_t(d)) || (isWhole && ShapedType::isStatic(extent)))
      continue;
    t.tile.offsets[d] = offsets[d];
    t.tile.sizes[d] = sizes[d];
    t.isCut[d] = true;
  }
  return std::nullopt;
}

static Operation *emitTile(Tiler &t) {
  return t.plan.emit ? t.plan.emit(t) : t.copyOn(t.takeOperands());
}

/// Upstream's loops take the type of a tile from the sizes that they gave.
static Value castToSizes(Tiler &t, Value tile, ArrayRef<OpFoldResult> sizes) {
  RankedTensorType type = typeOf(tile).clone(decomposeMixedValues(sizes).first);
  return type == tile.getType() ? tile : tensor::CastOp::create(t, type, tile);
}

namespace {

/// One model serves every op, so that none needs a template of its own.
struct Model : TilingInterface::FallbackModel<Model> {
  using List = ArrayRef<OpFoldResult>;

  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    Plan plan = getPlan(op);
    SmallVector types(plan.obstacles.size(), utils::IteratorType::parallel);
    types.append(plan.reduced.size(), utils::IteratorType::reduction);
    return types;
  }

  SmallVector<Range> getIterationDomain(Operation *op, OpBuilder &b) const {
    Plan plan = getPlan(op);
    Tiler t(b, op, plan);
    t.setInsertionPoint(op);
    Mixed sizes = t.getWholeResult(0).sizes;
    for (auto [tensor, d] : plan.reduced)
      sizes.push_back(tensor::getMixedSize(t, t.getLoc(), tensor, d));
    return llvm::map_to_vector(sizes, [&](OpFoldResult size) {
      return Range{t.getIndexAttr(0), size, t.getIndexAttr(1)};
    });
  }

  FailureOr<TilingResult> getTiledImplementation(Operation *op, OpBuilder &b,
                                                 List offsets,
                                                 List sizes) const {
    Plan plan = getPlan(op);
    auto refuse = [&](size_t loop, StringRef reason) -> LogicalResult {
      return op->emitOpError("cannot be tiled along loop ")
             << loop << ": " << reason;
    };
    for (auto [i, dimension] : llvm::enumerate(plan.reduced))
      if (size_t loop = plan.obstacles.size() + i;
          !mayBeWhole(offsets[loop], sizes[loop],
                      shapeOf(dimension.first)[dimension.second]))
        return refuse(loop, "it is a reduction, and the op has no destination "
                            "to accumulate in; tile it after topt-to-linalg");
    Tiler t(b, op, plan);
    if (std::optional<int64_t> loop = aim(t, 0, offsets, sizes))
      return refuse(*loop, plan.obstacles[*loop]);
    Operation *tiled = emitTile(t);
    if (!tiled)
      return op->emitOpError("cannot be tiled so: ") << t.refusal;
    SmallVector<Value> values;
    for (auto [result, value] : llvm::enumerate(tiled->getResults()))
      values.push_back(castToSizes(t, value, t.getResultTile(result).sizes));
    return TilingResult{{tiled}, values, t.taken};
  }

  LogicalResult getResultTilePosition(Operation *op, OpBuilder &b,
                                      unsigned result, List offsets, List sizes,
                                      Mixed &resultOffsets,
                                      Mixed &resultSizes) const {
    Plan plan = getPlan(op);
    Tiler t(b, op, plan);
    if (aim(t, 0, offsets, sizes))
      return failure();
    Box box = t.getResultTile(result);
    resultOffsets = box.offsets;
    resultSizes = box.sizes;
    return success();
  }

  /// A failure is no error here, as a greedy fusion goes on without the op.
  FailureOr<TilingResult> generateResultTileValue(Operation *op, OpBuilder &b,
                                                  unsigned result, List offsets,
                                                  List sizes) const {
    Plan plan = getPlan(op);
    Tiler t(b, op, plan);
    auto refuse = [&](const Twine &reason) -> LogicalResult {
      return emitWarning(op->getLoc(), "'")
             << op->getName() << "' op is not fused" << reason;
    };
    if (std::optional<int64_t> d = aim(t, result, offsets, sizes))
      return refuse(" along dimension " + Twine(*d) + ": " +
                    plan.obstacles[*d]);
    Operation *tiled = emitTile(t);
    if (!tiled)
      return refuse(": " + t.refusal);

    // A `?` that cannot be cut is computed whole, though less may be wanted.
    Value value = tiled->getResult(result);
    ArrayRef<int64_t> shape = shapeOf(op->getResult(result));
    if (llvm::any_of(llvm::seq(std::ssize(shape)), [&](int64_t d) {
          return !plan.mayCut(d) && ShapedType::isDynamic(shape[d]);
        }))
      value =
          t.slice(value, {Mixed(sizes.size(), t.getIndexAttr(0)), Mixed(sizes)})
              ->getResult(0);
    return TilingResult{{tiled}, {castToSizes(t, value, sizes)}, t.taken};
  }

  LogicalResult getIterationDomainTileFromResultTile(
      Operation *op, OpBuilder &b, unsigned result, List offsets, List sizes,
      SmallVectorImpl<OpFoldResult> &loopOffsets,
      SmallVectorImpl<OpFoldResult> &loopSizes) const {
    Plan plan = getPlan(op);
    Tiler t(b, op, plan);
    if (aim(t, result, offsets, sizes))
      return failure();
    loopOffsets = t.tile.offsets;
    loopSizes = t.tile.sizes;
    for (auto [tensor, d] : plan.reduced) {
      loopOffsets.push_back(t.getIndexAttr(0));
      loopSizes.push_back(tensor::getMixedSize(t, t.getLoc(), tensor, d));
    }
    return success();
  }

  bool isOpFusableWithConsumerSlice(Operation *op, unsigned result,
                                    List offsets, List sizes) const {
    Plan plan = getPlan(op);
    ArrayRef<int64_t> shape = shapeOf(op->getResult(result));
    return llvm::all_of(llvm::seq(std::ssize(shape)), [&](int64_t d) {
      return plan.mayCut(d) || mayBeWhole(offsets[d], sizes[d], shape[d]);
    });
  }

  // Upstream fuses a consumer into a loop only if it has destinations, and
  // scalar code needs buffers.

  bool isOpFusableWithProducerSlices(Operation *, auto &&...) const {
    return false;
  }
  FailureOr<TilingResult>
  getTiledImplementationFromOperandTiles(Operation *, auto &&...) const {
    return failure();
  }
  LogicalResult getIterationDomainTileFromOperandTiles(Operation *,
                                                       auto &&...) const {
    return failure();
  }
  LogicalResult generateScalarImplementation(Operation *, auto &&...) const {
    return failure();
  }
};

} // namespace
} // namespace mlir::topt::tiling

void mlir::topt::registerTilingInterface(DialectRegistry &registry) {
  registerShapeReification(registry);
  registry.addExtension(+[](MLIRContext *context, ToptDialect *) {
    context->loadDialect<affine::AffineDialect, arith::ArithDialect,
                         tensor::TensorDialect>();
    for (RegisteredOperationName name : context->getRegisteredOperations())
      if (name.hasTrait<Elementwise>() ||
          tiling::getPlanners().contains(name.getStringRef()))
        name.attachInterface<tiling::Model>();
  });
}
