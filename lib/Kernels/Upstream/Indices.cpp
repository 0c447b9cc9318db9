//===- Indices.cpp - Keeps a host's accesses inside their tensors ---------===//
//
// Upstream leaves an access out of range undefined, so clamping one changes no
// result that is defined.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/IndexExpr.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Kernels/Upstream/Upstream.h"
#include "Support/DeadCode.h"
#include "Support/Emitter.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::topt;

namespace {

/// What is known of the indices of one function. No op may be erased meanwhile.
class Ranges {
public:
  Interval get(Value index) { return algebra.getRange(getExpr(index)); }
  /// Counts on the conditions of the branches around `user` too.
  bool isWithin(Value index, Interval allowed, Operation *user);
  /// Whether the index is sure to take both ends of its range.
  bool isExact(Value index);
  /// Whether 32 bits hold it, or it comes from open sizes, whose kernels
  /// have 64.
  bool isSmall(Value index);

private:
  IndexExpr getExpr(Value index);
  IndexExpr compute(Value index);
  Interval getCounterRange(scf::ForOp loop);
  SmallVector<IndexExpr> getSlacks(Operation *user);

  IndexAlgebra algebra;
  DenseMap<Value, IndexExpr> known;
  DenseMap<Value, bool> followsSizes;
  DenseMap<std::pair<Operation *, uint64_t>, Value> loopIndices;
};

} // namespace

IndexExpr Ranges::getExpr(Value index) {
  if (auto found = known.find(index); found != known.end())
    return found->second;
  IndexExpr expr = compute(index);
  return known[index] = expr;
}

Interval Ranges::getCounterRange(scf::ForOp loop) {
  Interval first = get(loop.getLowerBound()), end = get(loop.getUpperBound());
  if (!first.isBounded() || !end.isBounded() || loop.getUnsignedCmp())
    return {};
  int64_t step = first.low == first.high
                     ? getConstantIntValue(loop.getStep()).value_or(1)
                     : 1;
  return {first.low, first.low + (end.high - 1 - first.low) / step * step};
}

IndexExpr Ranges::compute(Value index) {
  if (scf::ForOp loop = scf::getForInductionVarOwner(index);
      loop && loop.getInductionVar() == index)
    return algebra.declare(index, getCounterRange(loop));
  Operation *op = index.getDefiningOp();
  if (!op)
    return algebra.of(index);
  if (auto loop = dyn_cast<linalg::IndexOp>(op)) {
    auto nest = op->getParentOfType<linalg::LinalgOp>();
    auto [first, isNew] = loopIndices.try_emplace({nest, loop.getDim()}, index);
    if (!isNew)
      return getExpr(first->second);
    int64_t extent = nest.getStaticLoopRanges()[loop.getDim()];
    return algebra.declare(index, Interval::below(ShapedType::isStatic(extent)
                                                      ? extent
                                                      : int64_t{1} << 48));
  }
  // The algebra's form of a remainder hides how small it is.
  if (isa<arith::RemUIOp, arith::RemSIOp>(op))
    if (Interval divisor = get(op->getOperand(1));
        divisor.low > 0 &&
        (isa<arith::RemUIOp>(op) || get(op->getOperand(0)).low >= 0))
      return algebra.declare(index, Interval::below(divisor.high));
  if (auto expr = algebra.interpret(op, [&](Value v) { return getExpr(v); })) {
    auto apply = dyn_cast<affine::AffineApplyOp>(op);
    std::optional<Interval> range;
    if (apply &&
        llvm::any_of(expr->getTerms(), [&](const IndexExpr::Term &term) {
          return !algebra.getAtom(term.atom).value;
        }))
      range = getRange(apply.getMap().getResult(0), apply.getMap().getNumDims(),
                       llvm::map_to_vector(op->getOperands(),
                                           [&](Value v) { return get(v); }));
    return range ? algebra.declare(index, *range) : *expr;
  }
  if (isa<arith::MinSIOp, arith::MaxSIOp, arith::SelectOp>(op)) {
    Interval x = get(op->getOperands().drop_back().back());
    Interval y = get(op->getOperands().back());
    if (x.isBounded() && y.isBounded())
      return algebra.declare(index, isa<arith::SelectOp>(op)  ? x.hull(y)
                                    : isa<arith::MinSIOp>(op) ? x.min(y)
                                                              : x.max(y));
  }
  return algebra.of(index);
}

/// Expressions that are not negative when `user` runs.
SmallVector<IndexExpr> Ranges::getSlacks(Operation *user) {
  SetVector<std::pair<Value, unsigned>> conditions;
  for (Region *region = user->getParentRegion(); region;
       region = region->getParentRegion())
    if (auto branch = dyn_cast<scf::IfOp>(region->getParentOp()))
      conditions.insert(
          {branch.getCondition(), region == &branch.getThenRegion()});

  SmallVector<IndexExpr> slacks;
  for (size_t i = 0; i < conditions.size(); ++i) {
    auto [condition, holds] = conditions[i];
    Operation *op = condition.getDefiningOp();
    if (holds ? isa_and_present<arith::AndIOp>(op)
              : isa_and_present<arith::OrIOp>(op))
      for (Value part : op->getOperands())
        conditions.insert({part, holds});
    auto test = dyn_cast_if_present<arith::CmpIOp>(op);
    if (!test || !test.getLhs().getType().isIndex() ||
        !get(test.getLhs()).isBounded() || !get(test.getRhs()).isBounded())
      continue;
    using enum arith::CmpIPredicate;
    arith::CmpIPredicate order =
        holds ? test.getPredicate() : invertPredicate(test.getPredicate());
    IndexExpr lhs = getExpr(test.getLhs()), rhs = getExpr(test.getRhs());
    if (order == slt || order == sle)
      slacks.push_back(rhs - lhs - (order == slt));
    else if (order == sgt || order == sge)
      slacks.push_back(lhs - rhs - (order == sgt));
    else if (order == ult && get(test.getRhs()).low >= 0)
      slacks.append({lhs, rhs - lhs - 1});
  }
  return slacks;
}

bool Ranges::isWithin(Value index, Interval allowed, Operation *user) {
  SmallVector<IndexExpr> slacks = getSlacks(user);
  slacks.push_back(0);
  auto isProven = [&](const IndexExpr &margin) {
    return llvm::any_of(slacks, [&](const IndexExpr &slack) {
      return algebra.getRange(margin - slack).low >= 0;
    });
  };
  IndexExpr expr = getExpr(index);
  return isProven(expr - allowed.low) && isProven(allowed.high - expr);
}

bool Ranges::isExact(Value index) {
  IndexExpr expr = getExpr(index);
  return llvm::all_of(expr.getTerms(), [&](const IndexExpr::Term &term) {
    Value value = algebra.getAtom(term.atom).value;
    return value && value.getDefiningOp<linalg::IndexOp>();
  });
}

bool Ranges::isSmall(Value index) {
  if (!index.getType().isIndex() || get(index).isWithin({INT32_MIN, INT32_MAX}))
    return true;
  if (auto found = followsSizes.find(index); found != followsSizes.end())
    return found->second;
  Operation *op = index.getDefiningOp();
  auto isOpen = [&](Value operand) {
    return operand.getType().isIndex() && isSmall(operand) &&
           followsSizes.lookup(operand);
  };
  bool follows =
      isa_and_present<tensor::DimOp>(op) ||
      (isa_and_present<linalg::IndexOp>(op) &&
       op->getParentOfType<linalg::LinalgOp>().hasDynamicShape()) ||
      (op &&
       isa<arith::ArithDialect, affine::AffineDialect>(op->getDialect()) &&
       llvm::any_of(op->getOperands(), isOpen) &&
       llvm::all_of(op->getOperands(),
                    [&](Value operand) { return isSmall(operand); }));
  return followsSizes[index] = follows;
}

/// Whether `access` runs at every point, and no select can drop what it gives.
static bool isUnconditional(Operation *access) {
  for (Operation *op = access->getParentOp(); !isa<func::FuncOp>(op);
       op = op->getParentOp())
    if (auto nest = dyn_cast<linalg::LinalgOp>(op);
        !nest || nest.hasDynamicShape() ||
        llvm::is_contained(nest.getStaticLoopRanges(), 0))
      return false;
  return !llvm::all_of(access->getUsers(), llvm::IsaPred<arith::SelectOp>);
}

static LogicalResult refuse(Operation *access, size_t dimension,
                            Interval reached, int64_t size) {
  return access->emitOpError("reaches index ")
         << (reached.low < 0 ? reached.low : reached.high) << " of dimension "
         << dimension << ", which has the size " << size;
}

/// The access reaches `span` from the index `start`, in a dimension of `size`.
static LogicalResult confine(OpOperand &start, Interval span, size_t dimension,
                             int64_t size, Ranges &ranges) {
  Operation *access = start.getOwner();
  Interval allowed{-span.low, size - 1 - span.high};
  if (ranges.isWithin(start.get(), allowed, access))
    return success();
  if (Interval range = ranges.get(start.get()); range.isBounded() &&
                                                ranges.isExact(start.get()) &&
                                                isUnconditional(access))
    return refuse(access, dimension, range + span, size);
  Emitter e(access->getLoc(), access);
  start.set(minimum(maximum(e.wrap(start.get()), allowed.low), allowed.high));
  return success();
}

/// For an access of `count` elements in an open dimension. Fusion drops the
/// clamp where the sizes show that it does nothing.
static void clampToOpenSize(OpOperand &start, OpFoldResult count,
                            int64_t stride, Value whole, size_t dimension) {
  Emitter e(start.getOwner()->getLoc(), start.getOwner());
  Scalar span =
      (e.wrap(getValueOrCreateConstantIndexOp(e, e.getLoc(), count)) - 1) *
      stride;
  Scalar last = e.emit<tensor::DimOp>(whole, dimension) - 1;
  start.set(stride < 0 ? minimum(maximum(e.wrap(start.get()), 0 - span), last)
                       : minimum(maximum(e.wrap(start.get()), 0), last - span));
}

static void requireElement(tensor::ExtractOp op, size_t dimension) {
  Operation *outermost = op;
  while (auto nest = outermost->getParentOfType<linalg::LinalgOp>())
    outermost = nest;
  Emitter e(op.getLoc(), outermost);
  kernel::RequireOp::create(
      e, e.emit<tensor::DimOp>(op.getTensor(), dimension) > 0,
      "this reads a tensor that has no elements", ValueRange());
}

static LogicalResult confine(tensor::ExtractOp op, Ranges &ranges) {
  RankedTensorType type = op.getTensor().getType();
  if (llvm::is_contained(type.getShape(), 0)) {
    if (isUnconditional(op))
      return op.emitOpError("reads ") << type << ", which has no elements";
    Emitter e(op.getLoc(), op);
    op.replaceAllUsesWith(Value(e.constant(op.getType(), 0)));
    return success();
  }
  for (auto [dimension, index] : llvm::enumerate(op.getIndicesMutable())) {
    if (type.isDynamicDim(dimension)) {
      requireElement(op, dimension);
      clampToOpenSize(index, Builder(op).getIndexAttr(1), 1, op.getTensor(),
                      dimension);
    } else if (failed(confine(index, {0, 0}, dimension,
                              type.getDimSize(dimension), ranges))) {
      return failure();
    }
  }
  return success();
}

template <typename SliceOp>
static LogicalResult
confineSlice(SliceOp op, TypedValue<RankedTensorType> whole, Ranges &ranges) {
  OpOperand *offset = op.getOffsetsMutable().begin();
  for (auto [dimension, start, count, step] : llvm::enumerate(
           op.getStaticOffsets(), op.getStaticSizes(), op.getMixedStrides())) {
    int64_t size = whole.getType().getDimSize(dimension), last = 0;
    std::optional<int64_t> stride = getConstantIntValue(step);
    if (!stride)
      return op.emitOpError("must have constant strides");
    // That such a slice fits at all is checked at the call.
    if (ShapedType::isDynamic(size) || ShapedType::isDynamic(count)) {
      if (ShapedType::isDynamic(start))
        clampToOpenSize(*offset++, op.getMixedSizes()[dimension], *stride,
                        whole, dimension);
      continue;
    }
    if (llvm::MulOverflow(count - 1, *stride, last) || last >= size ||
        last <= -size)
      return op.emitOpError("takes ")
             << count << " elements, " << *stride << " apart, of dimension "
             << dimension << ", which has the size " << size;
    Interval span{std::min<int64_t>(last, 0), std::max<int64_t>(last, 0)};
    if (ShapedType::isDynamic(start)) {
      if (failed(confine(*offset++, span, dimension, size, ranges)))
        return failure();
    } else if (start < -span.low || start >= size - span.high) {
      return refuse(op, dimension, {start + span.low, start + span.high}, size);
    }
  }
  return success();
}

/// Whether 32 bits are known to hold every index that `op` takes and gives.
static bool hasSmallIndices(Operation *op, Ranges &ranges) {
  auto isSmall = [&](Value value) { return ranges.isSmall(value); };
  return llvm::all_of(op->getOperands(), isSmall) &&
         llvm::all_of(op->getResults(), isSmall);
}

/// A target may keep indices in 32 bits, unless it sees one that comes from a
/// wider integer.
static void computeIn64Bits(Operation *op) {
  Emitter e(op->getLoc(), op);
  Operation *wide = e.clone(*op);
  e.setInsertionPoint(wide);
  for (OpOperand &use : wide->getOpOperands())
    if (use.get().getType().isIndex())
      use.set(e.emit<arith::IndexCastOp>(e.getI64Type(), use.get()));
  e.setInsertionPoint(op);
  for (auto [old, result] : llvm::zip(op->getResults(), wide->getResults())) {
    Value replacement = result;
    if (old.getType().isIndex()) {
      result.setType(e.getI64Type());
      replacement = arith::IndexCastOp::create(e, old.getType(), result);
    }
    old.replaceAllUsesWith(replacement);
  }
}

static LogicalResult visit(Operation *op, Ranges &ranges);

/// Only the body of a stage takes an `affine.apply`.
static LogicalResult expandIfNeeded(affine::AffineApplyOp op, Ranges &ranges) {
  AffineMap map = op.getMap();
  if (op->getParentOfType<linalg::LinalgOp>() && hasSmallIndices(op, ranges))
    return success();
  Operation *before = op->getPrevNode();
  OpBuilder builder(op);
  auto results =
      affine::expandAffineMap(builder, op.getLoc(), map, op.getOperands());
  if (!results)
    return failure();
  op.replaceAllUsesWith(results->front());
  for (Operation *step = before ? before->getNextNode()
                                : &op->getBlock()->front();
       step != op; step = step->getNextNode())
    if (failed(visit(step, ranges)))
      return failure();
  return success();
}

static LogicalResult visit(Operation *op, Ranges &ranges) {
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return confine(extract, ranges);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return confineSlice(slice, slice.getSource(), ranges);
  if (auto slice = dyn_cast<tensor::InsertSliceOp>(op))
    return confineSlice(slice, slice.getDest(), ranges);
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return expandIfNeeded(apply, ranges);
  if (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
      !isa<arith::ConstantOp, arith::IndexCastOp, arith::IndexCastUIOp>(op) &&
      !hasSmallIndices(op, ranges))
    computeIn64Bits(op);
  return success();
}

LogicalResult upstream::confineIndices(Operation *function) {
  Ranges ranges;
  for (Operation *op : findOps(function))
    if (failed(visit(op, ranges)))
      return failure();
  eraseDeadCode(function->getRegion(0).front());
  return success();
}
