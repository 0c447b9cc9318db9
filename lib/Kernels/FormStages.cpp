//===- FormStages.cpp - From linalg's maps and reductions to stages -------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Kernels/Passes.h"
#include "Kernels/StageInfo.h"
#include "Kernels/Storage.h"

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

static Operation *createMap(Emitter &e, Type type,
                            function_ref<Value(const Scalars &)> element) {
  auto stage = StageOp::create(e, type, cast<ShapedType>(type).getShape());
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(stage.getBody());
  kernel::YieldOp::create(e, element(e.wrapAll(stage.getIndices())));
  return stage;
}

/// The one value that all elements of `tensor` have, or null.
static Value getUniformElement(Emitter &e, Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  if (auto stage = tensor.getDefiningOp<StageOp>();
      stage && !stage.isReduction()) {
    Value element = stage.getYielded()[0];
    if (element.getParentBlock() != stage.getBody())
      return element;
    if (!llvm::all_of(stage.getIndices(), std::mem_fn(&Value::use_empty)))
      return type.getNumElements() == 1
                 ? e.read(tensor, Scalars(type.getRank(), e.index(0)))
                 : Value();
  } else if (type.getNumElements() != 1) {
    return {};
  }
  return e.read(tensor, Scalars(type.getRank(), e.index(0)));
}

static FailureOr<Operation *> formStage(Emitter &e, linalg::GenericOp op) {
  SmallVector<int64_t> loops = op.getStaticLoopRanges();
  size_t rank = op.getNumParallelLoops();
  Block &body = *op.getBody();
  SmallVector<Value> inits;
  if (rank != loops.size() ||
      !llvm::all_of(op.getRegionOutputArgs(), std::mem_fn(&Value::use_empty)))
    for (Value init : op.getOutputs())
      inits.push_back(getUniformElement(e, init));
  if (llvm::is_contained(inits, Value()))
    return op.emitOpError("must start every element from the same value");

  auto stage =
      StageOp::create(e, op.getResultTypes(), ArrayRef(loops).take_front(rank),
                      ArrayRef(loops).drop_front(rank), inits);
  e.setInsertionPointToStart(stage.getBody());
  for (OpOperand *input : op.getDpsInputOperands()) {
    Value element = op.getMatchingBlockArgument(input);
    if (element.use_empty())
      continue;
    Scalars indices;
    for (AffineExpr index : op.getMatchingIndexingMap(input).getResults()) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      indices.push_back(
          loop ? e.wrap(stage.getIndices()[loop.getPosition()])
               : e.index(cast<AffineConstantExpr>(index).getValue()));
    }
    element.replaceAllUsesWith(e.read(input->get(), indices));
  }
  for (auto [from, to] :
       llvm::zip(op.getRegionOutputArgs(), stage.getAccumulators()))
    from.replaceAllUsesWith(to);
  body.walk([&](linalg::IndexOp index) {
    index.replaceAllUsesWith(stage.getIndices()[index.getDim()]);
    index.erase();
  });
  auto yield = kernel::YieldOp::create(e, body.getTerminator()->getOperands());
  stage.getBody()->getOperations().splice(yield->getIterator(),
                                          body.getOperations(), body.begin(),
                                          body.getTerminator()->getIterator());
  return stage.getOperation();
}

static Operation *formUpdate(Emitter &e, tensor::InsertSliceOp op) {
  ArrayRef<int64_t> sizes = op.getStaticSizes();
  llvm::SmallBitVector dropped = op.getDroppedDims();
  auto getOffset = [&](size_t dimension) {
    return e.wrap(getValueOrCreateConstantIndexOp(
        e, op.getLoc(), op.getMixedOffsets()[dimension]));
  };
  auto readSource = [&](const Scalars &indices) {
    Scalars kept;
    for (auto [dimension, index] : llvm::enumerate(indices))
      if (!dropped[dimension])
        kept.push_back(index);
    return e.read(op.getSource(), kept);
  };

  constexpr int64_t kFewElements = 16;
  int64_t total = op.getType().getNumElements();
  if (total > kFewElements && 2 * ShapedType::getNumElements(sizes) <= total) {
    auto procedure = kernel::ProcedureOp::create(e, sizes, op.getDest());
    e.setInsertionPointToStart(procedure.getBody());
    Scalars from = e.wrapAll(procedure.getIndices()), to;
    for (auto [dimension, index] : llvm::enumerate(from))
      to.push_back(index + getOffset(dimension));
    e.write(procedure.getOutputs()[0], to, readSource(from));
    return procedure;
  }

  return createMap(e, op.getType(), [&](const Scalars &indices) {
    Scalars from = indices;
    Scalar isInside = e.constant(e.getI1Type(), true);
    for (auto [dimension, size] : llvm::enumerate(sizes)) {
      if (size == op.getType().getDimSize(dimension))
        continue;
      Scalar index = from[dimension] =
          indices[dimension] - getOffset(dimension);
      isInside = isInside & (index >= 0);
      isInside = isInside & (index < size);
    }
    return e.choose(
        isInside, [&] { return readSource(from); },
        [&] { return e.read(op.getDest(), indices); });
  });
}

/// What replaces `op`, or null if it stays.
static FailureOr<Operation *> replace(Operation *op) {
  Emitter e(op->getLoc(), op);
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return formStage(e, generic);
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
    return formUpdate(e, insert);
  if (auto fill = dyn_cast<linalg::FillOp>(op))
    return createMap(e, op->getResult(0).getType(),
                     [&](const Scalars &) { return fill.value(); });
  if (DenseElementsAttr elements; matchPattern(op, m_Constant(&elements)) &&
                                  elements.isSplat() && !elements.empty()) {
    Value element = getConstantElement(e, elements, 0);
    return createMap(e, elements.getType(),
                     [&](const Scalars &) { return element; });
  }
  return static_cast<Operation *>(nullptr);
}

static bool hasUnknownSize(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

/// Says why `op` cannot be part of a compiled program.
static LogicalResult checkIsCompilable(Operation *op) {
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())}) {
    if (auto unknown = llvm::find_if(types, hasUnknownSize);
        unknown != types.end())
      return emitError(op->getLoc(), "code is generated for known sizes only, "
                                     "but this has the type ")
             << *unknown;
    if (llvm::any_of(types, llvm::IsaPred<TensorType>) &&
        !isa<kernel::KernelDialect, scf::SCFDialect>(op->getDialect()) &&
        !isa<linalg::GenericOp, linalg::FillOp, arith::ConstantOp,
             tensor::EmptyOp, tensor::ExtractOp, tensor::FromElementsOp,
             tensor::InsertSliceOp, tensor::CollapseShapeOp,
             tensor::ExpandShapeOp, func::ReturnOp>(op))
      return op->emitOpError("is not one that code can be generated for");
  }
  return success();
}

namespace {
struct FormStages : topt::impl::FormStagesBase<FormStages> {
  void runOnOperation() override {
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
      FailureOr<Operation *> replacement = replace(op);
      if (failed(replacement))
        return signalPassFailure();
      if (*replacement) {
        op->replaceAllUsesWith(*replacement);
        op->erase();
      }
    }
  }
};
} // namespace
