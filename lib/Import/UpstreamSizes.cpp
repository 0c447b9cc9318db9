//===- UpstreamSizes.cpp - Static sizes for upstream's ops ----------------===//
//
// Upstream's canonical forms do some of this, but leave casts around branches
// and loops, and cannot say which op a size does not fit.
//
//===----------------------------------------------------------------------===//

#include "Import/UpstreamSizes.h"

#include "Dialect/Topt/Checker.h"
#include "Import/Importer.h"
#include "Import/RaggedTiles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Traits.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::topt;

using VisitFn = function_ref<LogicalResult(Operation *)>;
using Extents = SmallVector<int64_t>;

bool topt::isUpstream(Operation *op) {
  return op->isRegistered() &&
         (isa<cf::AssertOp>(op) ||
          llvm::is_contained<StringRef>({"affine", "arith", "complex", "index",
                                         "linalg", "math", "scf", "shape",
                                         "tensor", "tosa", "ub"},
                                        op->getName().getDialectNamespace()));
}

//===----------------------------------------------------------------------===//
// Arithmetic on sizes
//===----------------------------------------------------------------------===//

static bool isShapeOp(Operation *op) {
  return isa<shape::ShapeDialect>(op->getDialect());
}

/// For the ops on shapes that upstream does not fold. Null for any other.
static Attribute evaluateShapeOp(Operation *op, ArrayRef<Attribute> operands) {
  Builder b(op);
  SmallVector<SmallVector<int64_t, 6>> lists;
  for (auto [value, constant] : llvm::zip(op->getOperands(), operands)) {
    auto tensor = dyn_cast<RankedTensorType>(value.getType());
    if (tensor && isa<shape::ShapeOfOp, shape::DimOp>(op))
      lists.emplace_back(tensor.getShape());
    else if (auto list = dyn_cast_if_present<DenseIntElementsAttr>(constant);
             list && list.getElementType().isIndex())
      lists.emplace_back(list.getValues<int64_t>());
    else if (auto size = dyn_cast_if_present<IntegerAttr>(constant))
      lists.push_back({size.getValue().getSExtValue()});
    else
      return {};
  }
  if (isa<shape::ShapeOfOp, shape::FromExtentTensorOp>(op))
    return b.getIndexTensorAttr(lists[0]);
  if (isa<shape::DimOp>(op) && uint64_t(lists[1][0]) < lists[0].size())
    return b.getIndexAttr(lists[0][lists[1][0]]);
  if (isa<shape::IsBroadcastableOp>(op) && lists.size() > 1)
    return b.getBoolAttr(OpTrait::util::staticallyKnownBroadcastable(lists));
  if (isa<shape::MeetOp>(op) && lists[0] == lists[1])
    return operands[0];
  if (!isa<shape::MaxOp, shape::MinOp>(op) ||
      lists[0].size() != lists[1].size())
    return {};
  for (auto [x, y] : llvm::zip(lists[0], lists[1]))
    x = isa<shape::MaxOp>(op) ? std::max(x, y) : std::min(x, y);
  if (isa<IntegerAttr>(operands[0]))
    return b.getIndexAttr(lists[0][0]);
  return b.getIndexTensorAttr(lists[0]);
}

static bool couldBeSizes(Type type) {
  constexpr int64_t kMostElements = 128;
  auto tensor = dyn_cast<TensorType>(type);
  return getElementTypeOrSelf(type).isSignlessIntOrIndex() &&
         (!tensor || (tensor.hasStaticShape() && isBounded(tensor.getShape()) &&
                      tensor.getNumElements() <= kMostElements));
}

/// Gives whether it has replaced `op` with constants. Those of the shape
/// dialect's own types become indices, tensors of them, and booleans.
static bool replaceByConstants(Operation *op) {
  if (op->getNumRegions() != 0 || op->getNumResults() == 0 ||
      isa<arith::ConstantOp>(op) ||
      op->getName().getDialectNamespace() == "tosa" ||
      !(isShapeOp(op) || isa<tensor::ExtractOp>(op) ||
        llvm::all_of(op->getResultTypes(), couldBeSizes)))
    return false;
  SmallVector<Attribute> operands(op->getNumOperands());
  for (auto [value, constant] : llvm::zip(op->getOperands(), operands))
    matchPattern(value, m_Constant(&constant));
  SmallVector<OpFoldResult> folded;
  if (Attribute known = isShapeOp(op) ? evaluateShapeOp(op, operands) : nullptr)
    folded.push_back(known);
  else if ((llvm::is_contained(operands, Attribute()) &&
            !isa<tensor::DimOp, tensor::RankOp>(op)) ||
           failed(op->fold(operands, folded)))
    return false;

  SmallVector<TypedAttr> constants;
  for (OpFoldResult result : folded) {
    Attribute constant = dyn_cast<Attribute>(result);
    if (!constant)
      matchPattern(cast<Value>(result), m_Constant(&constant));
    auto typed = dyn_cast_if_present<TypedAttr>(constant);
    if (!typed || !arith::ConstantOp::isBuildableWith(typed, typed.getType()))
      return false;
    constants.push_back(typed);
  }
  if (constants.empty())
    return false;
  OpBuilder b(op);
  for (auto [result, constant] : llvm::zip(op->getResults(), constants))
    result.replaceAllUsesWith(
        arith::ConstantOp::create(b, op->getLoc(), constant));
  op->erase();
  return true;
}

//===----------------------------------------------------------------------===//
// The shapes of results
//===----------------------------------------------------------------------===//

/// `list`, with each `?` replaced by the next of `operands`, which are dropped.
/// Nothing, and no change, unless they are all constants.
static std::optional<Extents> absorb(ArrayRef<int64_t> list,
                                     MutableOperandRange operands) {
  std::optional<Extents> values =
      getConstantIntValues(getAsOpFoldResult(OperandRange(operands)));
  if (!values || llvm::any_of(*values, ShapedType::isDynamic))
    return std::nullopt;
  operands.clear();
  ArrayRef<int64_t> rest = *values;
  return llvm::map_to_vector(list, [&](int64_t entry) {
    return ShapedType::isDynamic(entry) ? rest.consume_front() : entry;
  });
}

/// Moves the constant sizes among the operands of `op` into its attributes.
static void absorbSizes(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case<tensor::ExtractSliceOp, tensor::InsertSliceOp,
            tensor::ParallelInsertSliceOp>([](auto slice) {
        if (auto sizes =
                absorb(slice.getStaticSizes(), slice.getSizesMutable()))
          slice.setStaticSizes(*sizes);
      })
      .Case([](tensor::PadOp pad) {
        if (auto low = absorb(pad.getStaticLow(), pad.getLowMutable()))
          pad.setStaticLow(*low);
        if (auto high = absorb(pad.getStaticHigh(), pad.getHighMutable()))
          pad.setStaticHigh(*high);
      })
      .Case([](tensor::ExpandShapeOp expand) {
        if (auto sizes = absorb(expand.getStaticOutputShape(),
                                expand.getOutputShapeMutable()))
          expand.setStaticOutputShape(*sizes);
      })
      .Case<linalg::PackOp, linalg::UnPackOp>([](auto pack) {
        if (auto tiles =
                absorb(pack.getStaticInnerTiles(), pack.getInnerTilesMutable()))
          pack.setStaticInnerTiles(*tiles);
      });
}

static std::optional<Extents> getExtentsOf(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? std::optional(Extents(tensor.getShape())) : std::nullopt;
}

static std::optional<Extents> inferByInterface(InferShapedTypeOpInterface op,
                                               unsigned position) {
  SmallVector<ShapedTypeComponents> parts;
  if (failed(op.inferReturnTypeComponents(
          op->getContext(), std::nullopt, op->getOperands(),
          op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
          op->getRegions(), parts)) ||
      position >= parts.size() || !parts[position].hasRank())
    return std::nullopt;
  return Extents(parts[position].getDims());
}

/// `dropped` are the dimensions that a slice leaves out of its result.
static std::optional<Extents> inferExtents(OpResult result,
                                           llvm::SmallBitVector dropped) {
  Operation *op = result.getOwner();
  unsigned position = result.getResultNumber();
  std::optional<Extents> declared = getExtentsOf(result.getType());
  return TypeSwitch<Operation *, std::optional<Extents>>(op)
      .Case<tensor::EmptyOp, tensor::SplatOp>([&](auto made) {
        return absorb(*declared, made.getDynamicSizesMutable());
      })
      .Case([&](tensor::GenerateOp made) {
        return absorb(*declared, made.getDynamicExtentsMutable());
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        Extents kept;
        for (auto [dimension, size] : llvm::enumerate(slice.getStaticSizes()))
          if (!dropped[dimension])
            kept.push_back(size);
        return kept;
      })
      .Case([](tensor::PadOp pad) {
        return getExtentsOf(tensor::PadOp::inferResultType(
            pad.getSourceType(), pad.getStaticLow(), pad.getStaticHigh()));
      })
      .Case([](tensor::ExpandShapeOp expand) {
        return Extents(expand.getStaticOutputShape());
      })
      .Case([](tensor::CollapseShapeOp collapse) {
        return getExtentsOf(tensor::CollapseShapeOp::inferCollapsedType(
            collapse.getSrcType(), collapse.getReassociationIndices()));
      })
      .Case([](tensor::ConcatOp concat) {
        Extents sizes = *getExtentsOf(concat.getInputs()[0].getType());
        for (Value input : concat.getInputs().drop_front())
          sizes[concat.getDim()] += shapeOf(input)[concat.getDim()];
        return sizes;
      })
      .Case([](tensor::ReshapeOp reshape) {
        return getConstantIntegers(reshape.getShape());
      })
      .Case([&](DestinationStyleOpInterface tied) {
        return getExtentsOf(tied.getTiedOpOperand(result)->get().getType());
      })
      .Default([&](Operation *) -> std::optional<Extents> {
        if (op->getName().getStringRef() == "tosa.while_loop")
          return getExtentsOf(op->getOperand(position).getType());
        if (op->getNumRegions() != 0 && op->getRegion(0).hasOneBlock()) {
          OperandRange yielded = op->getRegion(0).front().back().getOperands();
          if (yielded.size() < op->getNumResults())
            return std::nullopt;
          return getExtentsOf(
              yielded.take_back(op->getNumResults())[position].getType());
        }
        if (auto inferred = dyn_cast<InferShapedTypeOpInterface>(op))
          return inferByInterface(inferred, position);
        if (op->hasTrait<OpTrait::Elementwise>() ||
            isa<tensor::BitcastOp, tensor::CastOp>(op))
          return getExtentsOf(op->getOperands().back().getType());
        return std::nullopt;
      });
}

static LogicalResult inferResults(Operation *op) {
  llvm::SmallBitVector dropped;
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    dropped = slice.getDroppedDims();
  absorbSizes(op);
  for (OpResult result : op->getResults()) {
    if (!hasUnknownSize(result.getType()))
      continue;
    std::optional<Extents> sizes = inferExtents(result, dropped);
    if (!sizes || ShapedType::isDynamicShape(*sizes))
      return op->emitOpError("gives ")
             << result.getType()
             << ", whose sizes do not follow from those of the arguments";
    auto declared = cast<TensorType>(result.getType());
    if (llvm::any_of(*sizes, [](int64_t size) { return size < 0; }) ||
        !isBounded(*sizes) ||
        (declared.hasRank() &&
         failed(verifyCompatibleShape(declared.getShape(), *sizes))))
      return op->emitOpError("cannot give ")
             << declared << " the sizes [" << ArrayRef(*sizes) << "]";
    result.setType(declared.clone(*sizes));
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Regions
//===----------------------------------------------------------------------===//

static LogicalResult visitAll(Region &region, VisitFn visit) {
  for (Block &block : region)
    for (Operation &op : llvm::make_early_inc_range(block))
      if (failed(visit(&op)))
        return failure();
  return success();
}

static LogicalResult visitRegions(Operation *op, VisitFn visit) {
  for (Region &region : op->getRegions()) {
    // What a region carries comes last, among its arguments as in `given`.
    OperandRange given = op->getOperands();
    if (auto loop = dyn_cast<scf::WhileOp>(op);
        loop && &region == &loop.getAfter())
      given = loop.getConditionOp().getArgs();
    size_t count = std::min(given.size(), size_t(region.getNumArguments()));
    for (auto [argument, value] : llvm::zip(
             region.getArguments().take_back(count), given.take_back(count)))
      if (hasUnknownSize(argument.getType()))
        argument.setType(value.getType());
    if (failed(visitAll(region, visit)))
      return failure();
  }
  return success();
}

/// The other branch may be for other sizes, and is not looked at.
static LogicalResult replaceByRegion(Operation *op, Region &region,
                                     VisitFn visit) {
  IRRewriter rewriter(op);
  if (region.empty()) {
    rewriter.eraseOp(op);
    return success();
  }
  if (failed(visitAll(region, visit)))
    return failure();
  Operation *yield = region.front().getTerminator();
  for (auto [declared, given] :
       llvm::zip(op->getResultTypes(), yield->getOperandTypes()))
    if (isa<TensorType>(declared) &&
        failed(verifyCompatibleShape(declared, given)))
      return yield->emitOpError("gives ") << given << " for " << declared;
  rewriter.inlineBlockBefore(&region.front(), op);
  rewriter.replaceOp(op, yield->getOperands());
  rewriter.eraseOp(yield);
  return success();
}

LogicalResult topt::resolveSizes(Operation *op, VisitFn visit) {
  if (op->hasTrait<OpTrait::IsTerminator>() && op->getNumRegions() == 0)
    return success();
  if (isa<scf::IfOp, shape::AssumingOp, cf::AssertOp>(op))
    if (std::optional<int64_t> known = getConstantIntValue(op->getOperand(0))) {
      bool holds = *known != 0;
      if (isa<scf::IfOp>(op) || (isa<shape::AssumingOp>(op) && holds))
        return replaceByRegion(op, op->getRegion(holds ? 0 : 1), visit);
      auto assertion = dyn_cast<cf::AssertOp>(op);
      if (assertion && holds) {
        op->erase();
        return success();
      }
      if (assertion && isa<func::FuncOp>(op->getParentOp()))
        return emitError(op->getLoc(), assertion.getMsg());
    }

  if (SmallVector<Operation *> loops = splitAtRaggedTiles(op); !loops.empty())
    return success(llvm::all_of(
        loops, [&](Operation *loop) { return succeeded(visit(loop)); }));

  if (isShapeOp(op)) {
    if (auto need = dyn_cast<shape::CstrRequireOp>(op);
        need && matchPattern(need.getPred(), m_Zero()))
      return emitError(op->getLoc(), need.getMsg());
    if (replaceByConstants(op))
      return success();
    return op->emitOpError("does not hold for the sizes of the arguments, or "
                           "depends on more than those");
  }
  if (failed(visitRegions(op, visit)) || failed(inferResults(op)) ||
      failed(op->getName().verifyInvariants(op)) ||
      failed(op->getName().verifyRegionInvariants(op)))
    return failure();
  if (isa<tensor::CastOp>(op))
    IRRewriter(op).replaceOp(op, op->getOperands());
  else
    replaceByConstants(op);
  return success();
}
