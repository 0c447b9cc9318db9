//===- FormStages.cpp - From linalg's maps and reductions to stages -------===//

#include "Dialect/Kernel/IndexExpr.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Buffers/Storage.h"
#include "Kernels/Passes.h"
#include "Kernels/Sizes/Bind.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

namespace mlir::topt {
#define GEN_PASS_DEF_FORMSTAGES
#include "Kernels/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using kernel::StageOp;

/// The values that replace an op's results. None if it stays.
using Replacement = FailureOr<SmallVector<Value>>;

static Replacement replaceBy(ValueRange values) {
  return SmallVector<Value>(values);
}

static Replacement createMap(Emitter &e, Type type,
                             function_ref<Value(const Scalars &)> element) {
  if (countElements(type) == 0)
    return replaceBy(emitEmpty(e, e.getLoc(), type));
  auto stage = StageOp::create(e, type, getExtents(type));
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(stage.getBody());
  kernel::YieldOp::create(e, element(e.wrapAll(stage.getIndices())));
  return replaceBy(stage.getResults());
}

//===----------------------------------------------------------------------===//
// Structured ops
//===----------------------------------------------------------------------===//

/// The one value that all elements of `tensor` have, or null.
static Value getUniformElement(Emitter &e, Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  bool isUniform = countElements(type) == 1;
  if (auto stage = tensor.getDefiningOp<StageOp>();
      stage && !stage.isReduction()) {
    Value element =
        stage.getYielded()[cast<OpResult>(tensor).getResultNumber()];
    if (element.getParentBlock() != stage.getBody())
      return element;
    isUniform |=
        countElements(type).isAtLeast(1) &&
        llvm::all_of(stage.getIndices(), std::mem_fn(&Value::use_empty));
  }
  return isUniform ? e.read(tensor, Scalars(type.getRank(), e.index(0)))
                   : Value();
}

/// Upstream's verifier tries only the first and the last point.
static LogicalResult checkAccesses(linalg::LinalgOp op, ArrayRef<Size> loops) {
  // Binding the sizes has made conditions of these.
  if (llvm::any_of(op->getOperandTypes(), hasOpenSize))
    return success();
  auto ranges = llvm::map_to_vector(getUsual(loops), Interval::below);
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (auto [dimension, index, size] :
         llvm::enumerate(map.getResults(), op.getShape(&operand))) {
      std::optional<Interval> range = getRange(index, loops.size(), ranges);
      if (!range)
        return op.emitOpError("may multiply an index only by a constant, and "
                              "divide it by a positive one, but has ")
               << AffineMapAttr::get(map);
      if (range->low < 0 || range->high >= size)
        return op.emitOpError("may leave dimension ")
               << dimension << " of operand " << operand.getOperandNumber()
               << ", which has the size " << size << ", by way of "
               << AffineMapAttr::get(map);
    }
  }
  return success();
}

static LogicalResult checkInits(linalg::LinalgOp op) {
  for (OpOperand &init : op.getDpsInitsMutable())
    if (!op.getMatchingBlockArgument(&init).use_empty() &&
        stripReshapes(init.get()).getDefiningOp<tensor::EmptyOp>())
      return op.emitOpError("reads an init that is a tensor.empty, whose "
                            "elements are undefined; fill it first");
  return success();
}

/// The one map of all results, if it reaches each element once. Otherwise null.
static AffineMap getResultMap(linalg::LinalgOp op) {
  OpOperand *first = op.getDpsInitOperand(0);
  AffineMap map = op.getMatchingIndexingMap(first);
  bool isWhole = map.isProjectedPermutation(/*allowZeroInResults=*/true);
  for (OpOperand &init : op.getDpsInitsMutable())
    isWhole &= op.getMatchingIndexingMap(&init) == map &&
               getExtents(init.get()) == getExtents(first->get());
  for (auto [index, size] : llvm::zip(map.getResults(), op.getShape(first)))
    isWhole &= isa<AffineDimExpr>(index) || size == 1;
  return isWhole ? map : AffineMap();
}

static Scalars applyMap(Emitter &e, AffineMap map, ArrayRef<Value> point) {
  Scalars indices;
  for (AffineExpr index : map.getResults()) {
    if (auto loop = dyn_cast<AffineDimExpr>(index))
      indices.push_back(e.wrap(point[loop.getPosition()]));
    else if (auto constant = dyn_cast<AffineConstantExpr>(index))
      indices.push_back(e.index(constant.getValue()));
    else
      indices.push_back(e.wrap(affine::AffineApplyOp::create(
          e, AffineMap::get(point.size(), 0, index), ValueRange(point))));
  }
  return indices;
}

/// Moves the body of `op` to where `e` is, and gives what it yields.
static Scalars moveBody(Emitter &e, linalg::LinalgOp op, ArrayRef<Value> point,
                        const Scalars &accumulators) {
  for (OpOperand *input : op.getDpsInputOperands()) {
    Value element = op.getMatchingBlockArgument(input);
    if (element.use_empty())
      continue;
    Scalars indices = applyMap(e, op.getMatchingIndexingMap(input), point);
    element.replaceAllUsesWith(
        op.isScalar(input) ? input->get() : e.read(input->get(), indices));
  }
  for (auto [init, accumulator] :
       llvm::zip(op.getDpsInitsMutable(), accumulators))
    op.getMatchingBlockArgument(&init).replaceAllUsesWith(accumulator);
  Block &body = *op.getBlock();
  body.walk([&](linalg::IndexOp index) {
    index.replaceAllUsesWith(point[index.getDim()]);
    index.erase();
  });
  e.getBlock()->getOperations().splice(e.getInsertionPoint(),
                                       body.getOperations(), body.begin(),
                                       body.getTerminator()->getIterator());
  return e.wrapAll(body.getTerminator()->getOperands());
}

/// For results with any maps: the plain loops, which update them in place.
static Replacement formPlainLoops(Emitter &e, linalg::LinalgOp op,
                                  ArrayRef<Size> loops) {
  auto procedure =
      kernel::ProcedureOp::create(e, ArrayRef<int64_t>(), op.getDpsInits());
  e.setInsertionPointToStart(procedure.getBody());
  SmallVector<Value> point;
  for (const Size &extent : loops) {
    auto loop = scf::ForOp::create(e, e.index(0),
                                   emitSize(e, e.getLoc(), extent), e.index(1));
    e.setInsertionPointToStart(loop.getBody());
    point.push_back(loop.getInductionVar());
  }
  SmallVector<Scalars> places;
  Scalars sofar;
  for (auto [init, output] :
       llvm::zip(op.getDpsInitsMutable(), procedure.getOutputs())) {
    places.push_back(applyMap(e, op.getMatchingIndexingMap(&init), point));
    sofar.push_back(e.read(output, places.back()));
  }
  for (auto [output, place, next] :
       llvm::zip(procedure.getOutputs(), places, moveBody(e, op, point, sofar)))
    e.write(output, place, next);
  return replaceBy(procedure.getResults());
}

/// Each has the size of the first dimension that it alone indexes.
static Extents getLoops(linalg::LinalgOp op) {
  Extents sizes, loops;
  for (Value operand : op->getOperands())
    if (isa<TensorType>(operand.getType()))
      sizes.append(getExtents(operand));
  for (AffineExpr source : op.getShapesToLoopsMap().getResults())
    loops.push_back(sizes[cast<AffineDimExpr>(source).getPosition()]);
  return loops;
}

/// The loops of the results come first, in their order. The others are reduced,
/// whatever their iterator types say: that is what the plain loops compute.
static Replacement formStage(Emitter &e, linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() || op->getNumResults() == 0)
    return op.emitOpError("must give tensors, and touch no memref");
  Extents loops = getLoops(op);
  if (llvm::is_contained(loops, 0))
    return replaceBy(op.getDpsInits());
  if (failed(checkInits(op)) || failed(checkAccesses(op, loops)))
    return failure();
  AffineMap map = getResultMap(op);
  if (!map)
    return formPlainLoops(e, op, loops);
  SmallVector<size_t> reduced;
  Extents terms;
  for (auto [loop, extent] : llvm::enumerate(loops))
    if (!map.isFunctionOfDim(loop)) {
      reduced.push_back(loop);
      terms.push_back(extent);
    }

  bool usesInits = !reduced.empty() ||
                   llvm::any_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
                     return !op.getMatchingBlockArgument(&init).use_empty();
                   });
  SmallVector<Value> inits;
  if (usesInits)
    for (Value init : op.getDpsInits())
      inits.push_back(getUniformElement(e, init));
  // A reduction has one init for all elements. Without that, each element of a
  // map loops over its own terms.
  bool foldsInBody = llvm::is_contained(inits, Value());
  Extents shape = getExtents(op.getDpsInits()[0]);
  auto stage = foldsInBody ? StageOp::create(e, op->getResultTypes(), shape)
                           : StageOp::create(e, op->getResultTypes(), shape,
                                             terms, inits);
  e.setInsertionPointToStart(stage.getBody());

  SmallVector<Value> point(loops.size());
  for (auto [index, value] : llvm::zip(map.getResults(), stage.getIndices()))
    if (auto loop = dyn_cast<AffineDimExpr>(index))
      point[loop.getPosition()] = value;
  Scalars accumulators = e.wrapAll(stage.getAccumulators());
  if (foldsInBody)
    for (Value init : op.getDpsInits())
      accumulators.push_back(e.read(init, e.wrapAll(stage.getIndices())));
  for (auto [loop, value] :
       llvm::zip(reduced, stage.getIndices().drop_front(shape.size())))
    point[loop] = value;

  std::function<Scalars(size_t, const Scalars &)> fold =
      [&](size_t depth, const Scalars &sofar) {
        if (!foldsInBody || depth == reduced.size())
          return moveBody(e, op, point, sofar);
        return e.foldAll(0, e.wrap(emitSize(e, e.getLoc(), terms[depth])),
                         sofar, [&](Scalar index, const Scalars &carried) {
                           point[reduced[depth]] = index;
                           return fold(depth + 1, carried);
                         });
      };
  kernel::YieldOp::create(e, toValues(fold(0, accumulators)));
  return replaceBy(stage.getResults());
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

static Scalar getOffset(Emitter &e, OffsetSizeAndStrideOpInterface slice,
                        size_t dimension) {
  return e.wrap(getValueOrCreateConstantIndexOp(
      e, slice.getLoc(), slice.getMixedOffsets()[dimension]));
}

/// Where the element at `indices` of a slice lies in the whole tensor.
static Scalars locate(Emitter &e, OffsetSizeAndStrideOpInterface slice,
                      const Scalars &indices) {
  Scalars located;
  for (auto [dimension, index, stride] :
       llvm::enumerate(indices, slice.getMixedStrides())) {
    Scalar distance = index;
    if (!isOneInteger(stride))
      distance =
          index *
          e.wrap(getValueOrCreateConstantIndexOp(e, slice.getLoc(), stride));
    located.push_back(distance + getOffset(e, slice, dimension));
  }
  return located;
}

static Replacement formSlice(Emitter &e, tensor::ExtractSliceOp op) {
  return createMap(e, op.getType(), [&](ArrayRef<Scalar> kept) {
    llvm::SmallBitVector dropped = op.getDroppedDims();
    Scalars indices;
    for (size_t dimension : llvm::seq(dropped.size()))
      indices.push_back(dropped[dimension] ? e.index(0) : kept.consume_front());
    return e.read(op.getSource(), locate(e, op, indices));
  });
}

static Replacement formUpdate(Emitter &e, tensor::InsertSliceOp op) {
  Extents sizes, whole = getExtents(op.getType());
  for (OpFoldResult size : op.getMixedSizes())
    sizes.push_back(isa<Value>(size) ? *getSize(cast<Value>(size))
                                     : *getConstantIntValue(size));
  if (llvm::is_contained(sizes, 0))
    return replaceBy(op.getDest());
  bool isStrided = false;
  for (auto [size, stride] : llvm::zip(sizes, op.getMixedStrides())) {
    if (size != 1 && getConstantIntValue(stride).value_or(0) == 0)
      return op.emitOpError("must have constant strides other than 0");
    isStrided |= size != 1 && !isOneInteger(stride);
  }
  llvm::SmallBitVector dropped = op.getDroppedDims();
  auto readSource = [&](const Scalars &indices) {
    Scalars kept;
    for (auto [dimension, index] : llvm::enumerate(indices))
      if (!dropped[dimension])
        kept.push_back(index);
    return e.read(op.getSource(), kept);
  };

  constexpr int64_t kFewElements = 16;
  int64_t total = multiplyAll(whole).getUsual();
  if (isStrided ||
      (total > kFewElements && 2 * multiplyAll(sizes).getUsual() <= total)) {
    auto procedure = kernel::ProcedureOp::create(e, op.getStaticSizes(),
                                                 op.getDest(), op.getSizes());
    e.setInsertionPointToStart(procedure.getBody());
    Scalars from = e.wrapAll(procedure.getIndices());
    Scalars to = locate(e, op, from);
    e.write(procedure.getOutputs()[0], to, readSource(from));
    return replaceBy(procedure.getResults());
  }

  return createMap(e, op.getType(), [&](const Scalars &indices) {
    Scalars from = indices;
    Scalar isInside = e.constant(e.getI1Type(), true);
    for (auto [dimension, size] : llvm::enumerate(sizes)) {
      if (size == whole[dimension])
        continue;
      Scalar index = from[dimension] =
          indices[dimension] - getOffset(e, op, dimension);
      isInside = isInside & (index >= 0);
      isInside = isInside & (index < e.wrap(emitSize(e, e.getLoc(), size)));
    }
    return e.choose(
        isInside, [&] { return readSource(from); },
        [&] { return e.read(op.getDest(), indices); });
  });
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// `op` is a cast, or a reshape with these `groups`.
static Replacement formReshape(Emitter &e, Operation *op,
                               ArrayRef<ReassociationIndices> groups) {
  Value source = op->getOperand(0);
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (source.getType() == type)
    return replaceBy(source);
  int64_t rank = cast<RankedTensorType>(source.getType()).getRank();
  SmallVector<int64_t> from(std::min(rank, type.getRank()), 1), to = from;
  for (auto [length, group] :
       llvm::zip(rank > type.getRank() ? from : to, groups))
    length = std::ssize(group);
  if (from.empty()) {
    from = {rank};
    to = {type.getRank()};
  }
  return replaceBy(
      kernel::ReshapeOp::create(e, type, source, from, to)->getResults());
}

static Replacement replace(Operation *op) {
  Emitter e(op->getLoc(), op);
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op))
    return formReshape(e, op, collapse.getReassociationIndices());
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    return formReshape(e, op, expand.getReassociationIndices());
  if (isa<tensor::CastOp>(op))
    return formReshape(e, op, {});
  if (auto fill = dyn_cast<linalg::FillOp>(op);
      fill && fill.hasPureTensorSemantics() &&
      fill.value().getType() == getElementTypeOrSelf(fill.output()))
    return createMap(e, op->getResult(0).getType(),
                     [&](const Scalars &) { return fill.value(); });
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return formStage(e, structured);
  if (auto extract = dyn_cast<tensor::ExtractSliceOp>(op))
    return formSlice(e, extract);
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
    return formUpdate(e, insert);
  if (DenseElementsAttr elements; matchPattern(op, m_Constant(&elements)) &&
                                  isa<TensorType>(elements.getType()) &&
                                  elements.isSplat() && !elements.empty()) {
    Value element = getConstantElement(e, elements, 0);
    return createMap(e, elements.getType(),
                     [&](const Scalars &) { return element; });
  }
  return replaceBy({});
}

/// Whether this pass or a later one knows what `op` does with tensors.
static bool mayTouchTensors(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<DenseElementsAttr>(constant.getValue());
  return isa_and_present<kernel::KernelDialect>(op->getDialect()) ||
         isa<linalg::LinalgOp, scf::ConditionOp, scf::ForOp, scf::IfOp,
             scf::IndexSwitchOp, scf::WhileOp, scf::YieldOp, tensor::EmptyOp,
             tensor::ExtractOp, tensor::FromElementsOp, tensor::ExtractSliceOp,
             tensor::InsertSliceOp, tensor::CollapseShapeOp,
             tensor::ExpandShapeOp, tensor::CastOp, func::ReturnOp>(op);
}

/// Says why `op` cannot be part of a compiled program.
static LogicalResult checkIsCompilable(Operation *op) {
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())}) {
    if (llvm::any_of(types, llvm::IsaPred<TensorType>) && !mayTouchTensors(op))
      return op->emitOpError("is not one that code can be generated for");
  }
  return success();
}

namespace {
struct FormStages : topt::impl::FormStagesBase<FormStages> {
  void runOnOperation() override {
    if (failed(bindSizes(getOperation())))
      return signalPassFailure();
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      ops.push_back(op);
      return isa<linalg::LinalgOp, kernel::ProcedureOp>(op)
                 ? WalkResult::skip()
                 : WalkResult::advance();
    });
    for (Operation *op : ops) {
      if (failed(checkIsCompilable(op)))
        return signalPassFailure();
      Replacement replacement = replace(op);
      if (failed(replacement))
        return signalPassFailure();
      if (!replacement->empty()) {
        op->replaceAllUsesWith(*replacement);
        op->erase();
      }
    }
  }
};
} // namespace
