//===- Rebuilder.cpp - Emits the body of a stage again, at other indices --===//

#include "Kernels/Rebuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::topt;

bool Rebuilder::isInScope(Value value) const {
  if (!value)
    return false;
  Block *home = value.getParentBlock(), *block = getInsertionBlock();
  while (block && block != home) {
    Operation *parent = block->getParentOp();
    block = parent ? parent->getBlock() : nullptr;
  }
  return block != nullptr;
}

Scalar Rebuilder::materialize(const IndexExpr &expr) {
  Value &known = materialized[expr];
  if (!isInScope(known))
    known = compute(expr);
  return wrap(known);
}

// Sums run from the outer loops inwards and add their constant last, so that
// neighbouring accesses share most of the work and the rest can be hoisted.
Scalar Rebuilder::compute(const IndexExpr &expr) {
  if (std::optional<Size> size = expr.getSize())
    return wrap(emitSize(*this, getLoc(), *size));
  IndexExpr::Term term = expr.getTerms().back();
  IndexExpr last = expr.getOffset() != 0 ? expr.getOffset() : IndexExpr(term);
  if (last != expr) {
    Scalar rest = materialize(expr - last);
    return wrap(arith::AddIOp::create(*this, rest, materialize(last)));
  }
  if (term.factor != 1) {
    Scalar atom = materialize(IndexExpr({term.atom, 1}));
    return wrap(arith::MulIOp::create(*this, atom, materialize(term.factor)));
  }

  IndexAlgebra::Atom atom = algebra.getAtom(term.atom);
  if (atom.value)
    return wrap(atom.value);
  Scalar dividend = materialize(atom.dividend);
  Scalar divisor = materialize(atom.divisor);
  if (atom.range.low >= 0)
    return wrap(arith::DivUIOp::create(*this, dividend, divisor));
  return wrap(arith::FloorDivSIOp::create(*this, dividend, divisor));
}

IndexExpr Rebuilder::getMinimum(const IndexExpr &lhs, const IndexExpr &rhs) {
  if (lhs.getSize() && rhs.getSize())
    return Size::min(lhs.getOffset(), rhs.getOffset());
  if (algebra.decide(arith::CmpIPredicate::sle, lhs, rhs).value_or(false))
    return lhs;
  if (algebra.decide(arith::CmpIPredicate::sge, lhs, rhs).value_or(false))
    return rhs;
  Interval range = algebra.getRange(lhs).min(algebra.getRange(rhs));
  Scalar first = materialize(lhs);
  return algebra.declare(arith::MinSIOp::create(*this, first, materialize(rhs)),
                         range);
}

Point Rebuilder::declareLoops(ValueRange indices, ArrayRef<Size> shape) {
  Point point;
  for (auto [index, extent] : llvm::zip_equal(indices, shape))
    point.push_back(algebra.declare(index, Bounds::below(extent)));
  return point;
}

Scalar Rebuilder::get(Value value, Frame &frame) {
  if (Value scalar = frame.scalars.lookup(value))
    return wrap(scalar);
  auto index = frame.indices.find(value);
  return index == frame.indices.end() ? wrap(value)
                                      : materialize(index->second);
}

IndexExpr Rebuilder::getIndex(Value value, Frame &frame) {
  auto index = frame.indices.find(value);
  return index == frame.indices.end() ? algebra.of(get(value, frame))
                                      : index->second;
}

Point Rebuilder::getPoint(ValueRange values, Frame &frame) {
  return llvm::map_to_vector<4>(
      values, [&](Value value) { return getIndex(value, frame); });
}

void Rebuilder::forward(ValueRange from, ValueRange to, Frame &frame) {
  for (auto [source, result] : llvm::zip_equal(from, to)) {
    if (source.getType().isIndex()) {
      IndexExpr index = getIndex(source, frame);
      frame.indices[result] = index;
    } else {
      Value scalar = get(source, frame);
      frame.scalars[result] = scalar;
    }
  }
}

Scalars Rebuilder::evaluate(Block &body, ArrayRef<IndexExpr> point,
                            ArrayRef<Scalar> others) {
  Frame frame;
  for (auto [argument, index] : llvm::zip(body.getArguments(), point))
    frame.indices[argument] = index;
  for (auto [argument, scalar] :
       llvm::zip(body.getArguments().drop_front(point.size()), others))
    frame.scalars[argument] = scalar;
  emitOps(body, frame);
  if (body.empty() || !body.back().hasTrait<OpTrait::IsTerminator>())
    return {};
  return llvm::map_to_vector<4>(body.back().getOperands(),
                                [&](Value value) { return get(value, frame); });
}

Scalars Rebuilder::evaluateOnly(ValueRange wanted, Block &body,
                                ArrayRef<IndexExpr> point) {
  DenseSet<Operation *> needed = findNeededOps(wanted, body);
  Frame frame;
  for (auto [argument, index] : llvm::zip(body.getArguments(), point))
    frame.indices[argument] = index;
  for (Operation &op : body)
    if (needed.contains(&op))
      emitOp(&op, frame);
  return llvm::map_to_vector<4>(wanted,
                                [&](Value value) { return get(value, frame); });
}

void Rebuilder::copyBounds(Block &body, ArrayRef<IndexExpr> point) {
  for (auto bound : body.getOps<kernel::NeededIfOp>())
    kernel::NeededIfOp::create(*this,
                               evaluateOnly(bound.getSlack(), body, point)[0]);
}

void Rebuilder::emitOps(Block &block, Frame &frame) {
  for (Operation &op : block)
    if (!op.hasTrait<OpTrait::IsTerminator>() && !isa<kernel::NeededIfOp>(op))
      emitOp(&op, frame);
}

void Rebuilder::emitOp(Operation *op, Frame &frame) {
  setLoc(op->getLoc());
  auto operand = [&](Value value) { return getIndex(value, frame); };
  if (std::optional<IndexExpr> index = algebra.interpret(op, operand))
    frame.indices[op->getResult(0)] = *index;
  else if (!emitSettled(op, frame) && !emitCounting(op, frame) &&
           !emitAccess(op, frame))
    copy(op, frame);
}

bool Rebuilder::emitSettled(Operation *op, Frame &frame) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op);
      compare && compare.getLhs().getType().isIndex()) {
    Point sides = getPoint(compare.getOperands(), frame);
    std::optional<bool> outcome =
        algebra.decide(compare.getPredicate(), sides[0], sides[1]);
    if (outcome)
      frame.scalars[compare] = constant(getI1Type(), *outcome);
    return outcome.has_value();
  }
  APInt condition;
  if (!isa<scf::IfOp>(op) || !matchPattern(Value(get(op->getOperand(0), frame)),
                                           m_ConstantInt(&condition)))
    return false;
  for (Block &taken : op->getRegion(condition.isZero() ? 1 : 0)) {
    emitOps(taken, frame);
    forward(taken.getTerminator()->getOperands(), op->getResults(), frame);
  }
  return true;
}

/// An iota that indexes a gather, as in `x[arange(n), i]`, becomes an integer,
/// is clamped, and becomes an index again.
bool Rebuilder::emitCounting(Operation *op, Frame &frame) {
  bool isCast = isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
                    arith::TruncIOp>(op);
  if (!isCast && !isa<arith::MaxSIOp, arith::MinSIOp, arith::MinUIOp>(op))
    return false;
  Value operand = op->getOperand(0), result = op->getResult(0);
  std::optional<IndexExpr> count;
  if (operand.getType().isIndex() && isCast)
    count = getIndex(operand, frame);
  else if (auto found = counts.find(frame.scalars.lookup(operand));
           found != counts.end())
    count = found->second;
  if (!count)
    return false;
  if (result.getType().isIndex()) {
    frame.indices[result] = *count;
    return true;
  }

  Interval range = algebra.getRange(*count);
  if (isCast) {
    copy(op, frame);
    unsigned bits = std::min(result.getType().getIntOrFloatBitWidth(), 32U);
    if (range.isWithin({0, llvm::maxIntN(bits)}))
      counts[frame.scalars[result]] = *count;
    return true;
  }
  std::optional<int64_t> limit =
      getConstantIntValue(Value(get(op->getOperand(1), frame)));
  if (!limit ||
      (isa<arith::MaxSIOp>(op) ? range.low < *limit : range.high > *limit))
    return false;
  Value same = get(operand, frame);
  frame.scalars[result] = same;
  return true;
}

/// A fold would use the compiler's own library for a math function, and so give
/// this copy other bits than the rest.
static bool isWorthFolding(Operation *op) {
  if (isa<math::MathDialect>(op->getDialect()) &&
      isa<FloatType>(op->getResult(0).getType()))
    return false;
  return llvm::any_of(op->getOperands(),
                      [](Value v) { return matchPattern(v, m_Constant()); });
}

void Rebuilder::copy(Operation *op, Frame &frame) {
  SmallVector<Value, 4> operands =
      llvm::map_to_vector<4>(op->getOperands(), [&](Value value) -> Value {
        return get(value, frame);
      });
  Operation *copied = insert(op->cloneWithoutRegions());
  copied->setOperands(operands);
  SmallVector<Value> results;
  if (op->getNumRegions() != 0)
    copyRegions(op, copied, frame);
  else if (isWorthFolding(copied))
    (void)tryFold(copied, results);
  if (results.empty())
    llvm::append_range(results, copied->getResults());
  else
    copied->erase();
  for (auto [from, to] : llvm::zip_equal(op->getResults(), results))
    frame.scalars[from] = to;
}

void Rebuilder::copyRegions(Operation *op, Operation *copied, Frame &frame) {
  InsertionGuard guard(*this);
  for (auto [from, to] : llvm::zip(op->getRegions(), copied->getRegions())) {
    for (Block &block : from) {
      Block *target = createBlock(&to);
      for (BlockArgument argument : block.getArguments())
        frame.scalars[argument] =
            target->addArgument(argument.getType(), argument.getLoc());
      if (auto loop = dyn_cast<scf::ForOp>(op);
          loop && loop.getInductionVar().getType().isIndex() &&
          !loop.getUnsignedCmp())
        algebra.declare(
            target->getArgument(0),
            {algebra.getBounds(getIndex(loop.getLowerBound(), frame)).low,
             algebra.getBounds(getIndex(loop.getUpperBound(), frame)).high -
                 1});
      emitOps(block, frame);
      copy(block.getTerminator(), frame);
    }
  }
}

void StageEmitter::placeTile(Value result, Placement memory,
                             const StageInfo &stage, ArrayRef<IndexExpr> origin,
                             ArrayRef<Size> sizes) {
  Extents shape(stage.getParallelExtents());
  llvm::copy(sizes, shape.begin());
  for (auto [begin, from, to] : llvm::zip(
           origin, getStrides(stage.getParallelExtents()), getStrides(shape))) {
    memory.offset += begin * -to;
    memory.corrections.push_back(to - from);
  }
  place(result, std::move(memory));
}

Placement StageEmitter::locate(Value array) const {
  Placement placement = placements.at(array);
  for (auto [index, correction] : llvm::zip(point, placement.corrections))
    placement.offset += index * correction;
  placement.corrections.clear();
  return placement;
}

IndexExpr StageEmitter::getSlack(const StageInfo &stage, const Bound &bound,
                                 const Point &corner) {
  if (bound.offset)
    return *bound.offset;
  // What the rest of the slack reads is the same at every point.
  Point saved = std::exchange(point, corner);
  IndexExpr slack =
      algebra.of(evaluateOnly(bound.slack, stage.getBody(), corner)[0]);
  point = saved;
  for (auto [index, factor] : llvm::zip(corner, bound.factors))
    slack += index * -factor;
  return slack;
}
