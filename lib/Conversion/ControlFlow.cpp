//===- ControlFlow.cpp - Loops, branches and calls ------------------------===//

#include "Conversion/LinearAlgebra/LinearAlgebra.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Marks.h"
#include "Import/Open/OpenSizes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace mlir::topt {

static SmallVector<Type> getSignlessResultTypes(Operation *op) {
  return llvm::map_to_vector(op->getResultTypes(), toSignless);
}

static Value getYielded(Region &region, unsigned position) {
  return region.front().getTerminator()->getOperand(position);
}

namespace {
/// A loop that runs while `carry < limit`, and adds 1 to that carry each time.
/// So it cannot overflow.
struct Counter {
  unsigned carry;
  Value limit;
};
} // namespace

/// What `value`, in the loop's condition, is every time; or null.
static Value getInvariant(WhileOp op, Value value) {
  SplatElementsAttr constant;
  if (value.getParentRegion() != &op.getCond() ||
      matchPattern(value, m_Constant(&constant)))
    return value;
  auto carry = dyn_cast<BlockArgument>(value);
  if (!carry || getYielded(op.getBody(), carry.getArgNumber()) !=
                    op.getBody().getArgument(carry.getArgNumber()))
    return {};
  return op.getInits()[carry.getArgNumber()];
}

static std::optional<Counter> matchCounter(WhileOp op) {
  auto test = getYielded(op.getCond(), 0).getDefiningOp<CompareOp>();
  if (!test || !llvm::all_of(op.getCond().front(), [](Operation &nested) {
        return isMemoryEffectFree(&nested);
      }))
    return std::nullopt;
  Value low = test.getLhs(), high = test.getRhs();
  if (test.getDirection() == Comparison::GT)
    std::swap(low, high);
  else if (test.getDirection() != Comparison::LT)
    return std::nullopt;

  auto counter = dyn_cast<BlockArgument>(low);
  Type type = getElementTypeOrSelf(low);
  Value limit = getInvariant(op, high);
  // The values of a ui64 do not all fit an index.
  if (!counter || counter.getParentRegion() != &op.getCond() || !limit ||
      !type.isInteger() || type.isInteger(1) || type.isUnsignedInteger(64))
    return std::nullopt;

  unsigned carry = counter.getArgNumber();
  auto next = getYielded(op.getBody(), carry).getDefiningOp<AddOp>();
  auto isIncrement = [&](Value current, Value step) {
    return current == op.getBody().getArgument(carry) &&
           matchPattern(step, m_One());
  };
  if (!next || !(isIncrement(next.getLhs(), next.getRhs()) ||
                 isIncrement(next.getRhs(), next.getLhs())))
    return std::nullopt;
  return Counter{carry, limit};
}

/// Gives the next carries.
static Values inlineBody(Lowering &l, WhileOp op, ValueRange carries) {
  Values next = l.inlineRegion(op.getBody(), carries, op.getResultTypes());
  for (auto [before, after] : llvm::zip_equal(carries, next))
    for (int64_t d : llvm::seq(rankOf(before)))
      if (before != after)
        l.requireEqual(l.size(before, d), l.size(after, d),
                       "changes the size of a carry from {0} to {1}");
  return next;
}

static Values lowerCountedLoop(Lowering &l, WhileOp op, Counter counter) {
  Value start = op.getInits()[counter.carry];
  Type type = getElementTypeOrSelf(start);
  auto toIndex = [&](Value tensor) {
    if (Scalar size = l.findSizeArithmetic(tensor)) {
      if (int64_t width = widthOf(type); width < 64)
        l.require((size >= llvm::minIntN(width)) &
                      (size <= llvm::maxIntN(width)),
                  "cannot count to {0} in " + Twine(width) + " bits",
                  MixedSize(size));
      return size;
    }
    return type.isUnsignedInteger()
               ? l.emit<arith::IndexCastUIOp>(l.getIndexType(), l.at(tensor))
               : l.toIndex(l.at(tensor));
  };
  auto withCounter = [&](ValueRange others, Scalar count) {
    Value tensor = tensor::FromElementsOp::create(
        l, toSignless(start.getType()), ValueRange(l.fromIndex(count, type)));
    return insertAt(Values(others), counter.carry, tensor);
  };
  auto withoutCounter = [&](Values carries) {
    carries.erase(carries.begin() + counter.carry);
    return carries;
  };

  Scalar begin = toIndex(start), end = toIndex(counter.limit);
  auto loop = scf::ForOp::create(
      l, begin, end, l.index(1),
      withoutCounter(l.castAll(op.getResultTypes(), op.getInits())),
      [](OpBuilder &, Location, Value, ValueRange) {});
  marks::interruptible.set(loop);
  l.setInsertionPointToStart(loop.getBody());
  Values carries =
      withCounter(loop.getRegionIterArgs(), l.wrap(loop.getInductionVar()));
  scf::YieldOp::create(l, withoutCounter(inlineBody(l, op, carries)));
  l.setInsertionPoint(op);
  return withCounter(loop.getResults(), maximum(begin, end));
}

static Values lowerWhile(Lowering &l, WhileOp op) {
  if (std::optional<Counter> counter = matchCounter(op))
    return lowerCountedLoop(l, op, *counter);

  SmallVector<Type> types = getSignlessResultTypes(op);
  SmallVector<Location> locations(types.size(), op.getLoc());
  auto loop = scf::WhileOp::create(l, types, l.castAll(types, op.getInits()));
  marks::interruptible.set(loop);
  OpBuilder::InsertionGuard guard(l);
  ValueRange tested =
      l.createBlock(&loop.getBefore(), {}, types, locations)->getArguments();
  Value condition = l.inlineRegion(op.getCond(), tested,
                                   getYielded(op.getCond(), 0).getType())[0];
  scf::ConditionOp::create(l, l.at(condition), tested);
  ValueRange carries =
      l.createBlock(&loop.getAfter(), {}, types, locations)->getArguments();
  scf::YieldOp::create(l, inlineBody(l, op, carries));
  return loop.getResults();
}

static Values lowerCase(Lowering &l, CaseOp op) {
  SmallVector<Type> types = getSignlessResultTypes(op);
  MutableArrayRef<Region> branches = op.getBranches();
  int64_t last = std::ssize(branches) - 1;
  if (last == 0)
    return l.inlineRegion(branches[0], {}, types);

  auto moveBranch = [&](Region &from, Region &to) {
    OpBuilder::InsertionGuard guard(l);
    l.createBlock(&to);
    scf::YieldOp::create(l, l.inlineRegion(from, {}, types));
  };
  Scalar index = l.at(op.getIndex());
  if (last == 1) {
    auto choice =
        scf::IfOp::create(l, types, eq(index, 0), /*addThenBlock=*/false,
                          /*addElseBlock=*/false);
    moveBranch(branches[0], choice.getThenRegion());
    moveBranch(branches[1], choice.getElseRegion());
    return choice.getResults();
  }
  auto choice = scf::IndexSwitchOp::create(
      l, types, l.toIndex(index), llvm::to_vector(llvm::seq(last)), last);
  for (auto [from, to] :
       llvm::zip_first(branches.drop_back(), choice.getCaseRegions()))
    moveBranch(from, to);
  moveBranch(branches.back(), choice.getDefaultRegion());
  return choice.getResults();
}

static Values lowerCustomCall(Lowering &l, CustomCallOp op) {
  if (op.getCallee() == kOpenLapackCallee)
    return lowerOpenLapackCall(l, op);
  Values operands = l.getAll(op.getInputs());
  for (Value size : op.getSizes())
    operands.push_back(l.index(l.sizeFrom(size)));
  return kernel::LibraryCallOp::create(
             l, getSignlessResultTypes(op), op.getCallee(), operands,
             op.getParameters(), op.getHasSideEffect())
      .getResults();
}

/// The rewrites that it holds back are all behind us.
static Values lowerOptimizationBarrier(Lowering &l, OptimizationBarrierOp op) {
  return l.getAll(op.getInputs());
}

void addControlFlowLowerings(LoweringTable &table) {
  table.add(lowerCase);
  table.add(lowerCustomCall);
  table.add(lowerOptimizationBarrier);
  table.add(lowerWhile);
}

} // namespace mlir::topt
