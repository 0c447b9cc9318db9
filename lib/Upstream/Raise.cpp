//===- Raise.cpp - From upstream's tensor ops to topt ---------------------===//
//
// Attention, known zeros, a GPU's libraries and the simplifications all work on
// `topt`. What has no equal there stays, and is fused as it is written.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Topt/Checker.h"
#include "Import/UpstreamSizes.h"
#include "Upstream/Steps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::topt;
using upstream::Looped;

static bool isPlainElement(Type type) {
  if (type.isSignlessInteger())
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                              type.getIntOrFloatBitWidth());
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type);
}

static bool isPlainShape(ArrayRef<int64_t> shape) {
  return ShapedType::isStaticShape(shape) && !llvm::is_contained(shape, 0) &&
         std::ssize(shape) < MaxRank && isBounded(shape);
}

static bool isPlainTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() && isPlainShape(tensor.getShape()) &&
         isPlainElement(tensor.getElementType());
}

static Value makeSplat(TensorBuilder &t, TypedAttr element,
                       ArrayRef<int64_t> shape) {
  auto type = RankedTensorType::get(shape, element.getType());
  return ConstantOp::create(t.b, t.loc, type,
                            DenseElementsAttr::get(type, element));
}

/// A tensor that has `scalar` throughout.
static Value spread(TensorBuilder &t, Value scalar, ArrayRef<int64_t> shape) {
  if (TypedAttr constant; matchPattern(scalar, m_Constant(&constant)) &&
                          isa<IntegerAttr, FloatAttr>(constant))
    return makeSplat(t, constant, shape);
  return t.broadcast(tensor::FromElementsOp::create(
                         t.b, t.loc, scalarOf(scalar.getType()), scalar),
                     shape);
}

//===----------------------------------------------------------------------===//
// Structured ops
//===----------------------------------------------------------------------===//

std::optional<Integers> upstream::getLoops(linalg::LinalgOp op,
                                           OpOperand *operand) {
  Integers loops;
  for (auto [index, size] :
       llvm::zip(op.getMatchingIndexingMap(operand).getResults(),
                 op.getShape(operand))) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (loop && !llvm::is_contained(loops, loop.getPosition()))
      loops.push_back(loop.getPosition());
    else if (index != 0 || size != 1)
      return std::nullopt;
  }
  return loops;
}

std::optional<Looped> upstream::viewByLoops(TensorBuilder &t,
                                            linalg::LinalgOp op,
                                            OpOperand *operand) {
  std::optional<Integers> loops = getLoops(op, operand);
  if (!loops)
    return std::nullopt;
  Value value = operand->get();
  if (op.isScalar(operand))
    value = spread(t, value, {});
  else if (std::ssize(*loops) != rankOf(value))
    value = t.reshape(value, entriesAt(op.getStaticLoopRanges(), *loops));
  return Looped{value, *loops};
}

/// Transposes and broadcasts `given`, to run along `loops`.
static Value orient(TensorBuilder &t, const Looped &given,
                    ArrayRef<int64_t> loops, ArrayRef<int64_t> extents) {
  Integers order, places;
  for (auto [place, loop] : llvm::enumerate(loops))
    if (const int64_t *own = llvm::find(given.loops, loop);
        own != given.loops.end()) {
      order.push_back(own - given.loops.begin());
      places.push_back(int64_t(place));
    }
  return t.broadcast(llvm::is_sorted(order) ? given.value
                                            : t.transpose(given.value, order),
                     entriesAt(extents, loops), places);
}

Value upstream::arrangeAs(TensorBuilder &t, const Looped &computed,
                          linalg::LinalgOp op, OpOperand *init) {
  Value value =
      orient(t, computed, *getLoops(op, init), op.getStaticLoopRanges());
  ArrayRef<int64_t> shape = op.getShape(init);
  return shapeOf(value) == shape ? value : t.reshape(value, shape);
}

namespace {
/// Computes each value of a body at all points at once, as a tensor whose
/// dimensions run along `loops`.
class WholeBody {
public:
  WholeBody(TensorBuilder &t, linalg::LinalgOp op, ArrayRef<int64_t> loops,
            bool readsInits)
      : t(t), op(op), loops(loops), extents(op.getStaticLoopRanges()),
        shape(entriesAt(extents, loops)) {
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
      Value element = op.getMatchingBlockArgument(operand);
      // Admission refuses a body that reads an empty init.
      if (element.use_empty() ||
          (op.isDpsInit(operand) &&
           (!readsInits || operand->get().getDefiningOp<tensor::EmptyOp>())))
        continue;
      if (std::optional<Looped> view = upstream::viewByLoops(t, op, operand))
        tensors[element] = orient(t, *view, loops, extents);
    }
    for (Operation &inner : op.getBlock()->without_terminator())
      if (inner.getNumResults() == 1 &&
          isPlainElement(inner.getResult(0).getType()))
        if (Value tensor = compute(&inner))
          tensors[inner.getResult(0)] = tensor;
  }

  /// Null if it has no equal.
  Value get(Value scalar) {
    if (isPlainElement(scalar.getType()) &&
        (scalar.getParentBlock() != op.getBlock() ||
         scalar.getDefiningOp<arith::ConstantOp>()))
      return spread(t, scalar, shape);
    return tensors.lookup(scalar);
  }

private:
  Value compute(Operation *inner) {
    if (auto cast = dyn_cast<arith::IndexCastOp>(inner)) {
      auto index = cast.getIn().getDefiningOp<linalg::IndexOp>();
      if (!index || !cast.getType().isInteger(64))
        return {};
      return t.iota(cast.getType(), shape,
                    llvm::find(loops, index.getDim()) - loops.begin());
    }
    SmallVector<Value> operands = llvm::map_to_vector(
        inner->getOperands(), [&](Value operand) { return get(operand); });
    return llvm::is_contained(operands, Value())
               ? Value()
               : upstream::raiseScalarOp(t, inner, operands);
  }

  TensorBuilder &t;
  linalg::LinalgOp op;
  Integers loops, extents, shape;
  DenseMap<Value, Value> tensors;
};
} // namespace

/// Null if `combine` gives null.
static Value reduceBy(TensorBuilder &t, Value terms, Value start,
                      ArrayRef<int64_t> dimensions,
                      function_ref<Value(Value, Value)> combine) {
  Type type = typeOf(terms).clone(
      entriesAt(shapeOf(terms), otherDimensions(rankOf(terms), dimensions)));
  auto reduce =
      ReduceOp::create(t.b, t.loc, TypeRange(type), terms, start, dimensions);
  Value total;
  t.fill(reduce.getCombiner(), {start.getType(), start.getType()},
         [&](ValueRange pair) -> SmallVector<Value> {
           total = combine(pair[0], pair[1]);
           return {total ? total : pair[0]};
         });
  return total ? reduce.getResult(0) : Value();
}

static Value raiseReduction(TensorBuilder &t, linalg::LinalgOp op,
                            unsigned position, ArrayRef<int64_t> kept) {
  OpOperand *init = op.getDpsInitOperand(position);
  TypedAttr start = upstream::getUniformConstant(init->get());
  Operation *combiner = upstream::getCombiner(op, position);
  // Where linalg rounds each step to 16 bits, `topt` would sum in f32.
  if (!start || !combiner ||
      (isa<arith::AddFOp, arith::MulFOp>(combiner) &&
       start.getType().getIntOrFloatBitWidth() < 32))
    return {};
  bool isZero =
      matchPattern(start, m_AnyZeroFloat()) || matchPattern(start, m_Zero());
  if (Value sums =
          op->getNumResults() == 1 ? upstream::raiseProduct(t, op) : Value())
    return isZero ? sums
                  : t.apply<AddOp>(makeSplat(t, start, shapeOf(sums)), sums);

  // The terms are laid out as an input that has them all. With none such, they
  // might outgrow every tensor of the program.
  for (OpOperand *input : op.getDpsInputOperands()) {
    std::optional<Integers> loops = upstream::getLoops(op, input);
    if (!loops || loops->size() != op.getNumLoops())
      continue;
    Value sofar = op.getMatchingBlockArgument(init);
    Value terms =
        WholeBody(t, op, *loops, /*readsInits=*/false)
            .get(combiner->getOperand(combiner->getOperand(0) == sofar));
    if (!terms)
      return {};
    Integers dimensions, left;
    for (auto [dimension, loop] : llvm::enumerate(*loops))
      if (llvm::is_contained(kept, loop))
        left.push_back(loop);
      else
        dimensions.push_back(int64_t(dimension));
    // A reduction of `topt` may take its init more than once.
    bool isIdempotent =
        !isa<arith::AddFOp, arith::AddIOp, arith::MulFOp, arith::MulIOp>(
            combiner);
    TypedAttr first =
        isIdempotent ? start : *arith::getNeutralElement(combiner);
    auto combine = [&](Value x, Value y) {
      return upstream::raiseScalarOp(t, combiner, {x, y});
    };
    Value totals =
        reduceBy(t, terms, makeSplat(t, first, {}), dimensions, combine);
    if (totals && first != start)
      totals = combine(makeSplat(t, start, shapeOf(totals)), totals);
    return totals ? upstream::arrangeAs(t, {totals, left}, op, init) : Value();
  }
  return {};
}

static Value raiseStructured(TensorBuilder &t, linalg::LinalgOp op,
                             unsigned position) {
  // Whoever wrote a longer body has fused it, and taking it apart takes time.
  constexpr size_t kMostOps = 32;
  OpOperand *init = op.getDpsInitOperand(position);
  std::optional<Integers> kept = upstream::getLoops(op, init);
  if (!kept || op.getBlock()->getOperations().size() > kMostOps ||
      !isPlainShape(op.getStaticLoopRanges()) || !isMemoryEffectFree(op))
    return {};
  if (kept->size() != op.getNumLoops())
    return raiseReduction(t, op, position, *kept);
  // Another result may be a reduction, whose argument is not its init.
  bool readsInits = llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &each) {
    return op.getMatchingIndexingMap(&each).isPermutation();
  });
  Value elements = WholeBody(t, op, *kept, readsInits)
                       .get(op.getBlock()->back().getOperand(position));
  return elements ? upstream::arrangeAs(t, {elements, *kept}, op, init)
                  : Value();
}

//===----------------------------------------------------------------------===//
// Other ops
//===----------------------------------------------------------------------===//

static Value raiseSoftmax(TensorBuilder &t, linalg::SoftmaxOp op) {
  Value x = op.getInput();
  if (!isa<FloatType>(elementOf(x)) || x.getType() != op->getResultTypes()[0])
    return {};
  auto along = static_cast<int64_t>(op.getDimension());
  Integers others = otherDimensions(rankOf(x), along);
  Value lowest =
      t.splat(elementOf(x), {}, -std::numeric_limits<double>::infinity());
  Value most = reduceBy(t, x, lowest, along,
                        [&](Value a, Value b) { return t.apply<MaxOp>(a, b); });
  Value powers =
      t.apply<ExpOp>(t.apply<SubOp>(x, t.broadcast(most, shapeOf(x), others)));
  return t.apply<DivOp>(powers,
                        t.broadcast(t.sum(powers, along), shapeOf(x), others));
}

static Value raisePad(TensorBuilder &t, tensor::PadOp op) {
  Value padding = op.getConstantPaddingValue();
  auto isEdge = [](int64_t edge) { return edge >= 0; };
  if (!padding ||
      (padding.getParentRegion() == &op.getRegion() &&
       !padding.getDefiningOp<arith::ConstantOp>()) ||
      !llvm::all_of(op.getStaticLow(), isEdge) ||
      !llvm::all_of(op.getStaticHigh(), isEdge))
    return {};
  return PadOp::create(t.b, t.loc, op.getType(), op.getSource(),
                       spread(t, padding, {}), op.getStaticLow(),
                       op.getStaticHigh(), Integers(rankOf(op.getSource()), 0));
}

static Value raiseSlice(TensorBuilder &t, tensor::ExtractSliceOp op) {
  Integers limits;
  for (auto [start, count, stride, size] :
       llvm::zip(op.getStaticOffsets(), op.getStaticSizes(),
                 op.getStaticStrides(), op.getSourceType().getShape())) {
    if (start < 0 || start >= size || stride <= 0 || count <= 0 ||
        count - 1 > (size - 1 - start) / stride)
      return {};
    limits.push_back(start + (count - 1) * stride + 1);
  }
  Value slice = SliceOp::create(
      t.b, t.loc, op.getType().clone(op.getStaticSizes()), op.getSource(),
      op.getStaticOffsets(), limits, op.getStaticStrides());
  return t.reshape(slice, op.getType().getShape());
}

static Value raiseResult(TensorBuilder &t, OpResult result) {
  Operation *op = result.getOwner();
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::ConstantOp constant) {
        return ConstantOp::create(t.b, t.loc, result.getType(),
                                  cast<ElementsAttr>(constant.getValue()));
      })
      .Case([&](linalg::LinalgOp nest) {
        return raiseStructured(t, nest, result.getResultNumber());
      })
      .Case([&](linalg::SoftmaxOp softmax) { return raiseSoftmax(t, softmax); })
      .Case([&](tensor::PadOp pad) { return raisePad(t, pad); })
      .Case([&](tensor::ExtractSliceOp slice) { return raiseSlice(t, slice); })
      .Case([&](tensor::SplatOp splat) {
        return spread(t, splat.getInput(), shapeOf(result));
      })
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::ReshapeOp>(
          [&](Operation *) {
            return t.reshape(op->getOperand(0), shapeOf(result));
          })
      .Case([&](tensor::ConcatOp concat) {
        return ConcatenateOp::create(t.b, t.loc, result.getType(),
                                     concat.getInputs(),
                                     t.b.getI64IntegerAttr(concat.getDim()));
      })
      .Default([&](Operation *) {
        return llvm::all_of(op->getOperandTypes(), isPlainTensor)
                   ? upstream::raiseScalarOp(
                         t, op, SmallVector<Value>(op->getOperands()))
                   : Value();
      });
}

static void raiseOp(Operation *op) {
  auto isPlainOperand = [&](Type type) {
    return isPlainTensor(type) || isPlainElement(type) ||
           (isa<tensor::ReshapeOp>(op) && getElementTypeOrSelf(type).isIndex());
  };
  if (!llvm::all_of(op->getResultTypes(), isPlainTensor) ||
      !llvm::all_of(op->getOperandTypes(), isPlainOperand))
    return;
  OpBuilder builder(op);
  TensorBuilder t(builder, op->getLoc());
  SmallVector<std::pair<Value, Value>> replacements;
  for (OpResult result : op->getResults())
    if (!result.use_empty() &&
        !replacements.emplace_back(result, raiseResult(t, result)).second)
      return;
  for (auto [result, replacement] : replacements)
    result.replaceAllUsesWith(replacement);
}

void upstream::raiseToTopt(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isUpstream(op))
      ops.push_back(op);
    return isa<linalg::LinalgOp, tensor::GenerateOp, tensor::PadOp>(op)
               ? WalkResult::skip()
               : WalkResult::advance();
  });
  llvm::for_each(ops, raiseOp);
}
