//===- BorderRuns.cpp - How long the lanes keep to one side of borders ----===//
//
// Padding, concatenation, bands and rolls test or wrap an index, with the same
// outcome for long runs of lanes. Inside a run they need no masks or gathers.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Vectorize/BorderRuns.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::topt::vectorize {

/// How many ops are searched for those that serve one side of a select.
static constexpr int64_t kMaxLookback = 256;

namespace {

class RunLength {
public:
  RunLength(Emitter &e, const LaneAnalysis &analysis, Scalar first,
            Scalar limit)
      : e(e), analysis(analysis), length(limit) {
    atFirst.map(analysis.lanes->getRegion(0).getArgument(0), Value(first));
  }

  /// `value` in the first lane.
  Value evaluate(Value value);
  void limitBy(Operation *op);
  Scalar get() const { return length; }

private:
  /// An index in the first lane, and what it gains from each lane.
  struct Line {
    Scalar first;
    int64_t stride;
  };

  Line getLine(Value value);
  /// Ends the run where `lhs < rhs`, or `lhs <= rhs`, changes.
  void limitByOrder(Line lhs, Line rhs, bool orEqual);
  /// Ends the run once `stride` has used up `room`, which is unsigned.
  Scalar getLanesWithin(Scalar room, int64_t stride) {
    return e.emit<arith::DivUIOp>(room, e.index(std::abs(stride))) + 1;
  }
  void limitTo(Scalar lanes) { length = e.emit<arith::MinUIOp>(length, lanes); }

  Emitter &e;
  const LaneAnalysis &analysis;
  IRMapping atFirst;
  Scalar length;
};

} // namespace

Value RunLength::evaluate(Value value) {
  Operation *op = value.getDefiningOp();
  if (op && !atFirst.contains(value) && analysis.lanes->isProperAncestor(op)) {
    for (Value operand : op->getOperands())
      evaluate(operand);
    e.clone(*op, atFirst);
  }
  return atFirst.lookupOrDefault(value);
}

RunLength::Line RunLength::getLine(Value value) {
  Scalar first = e.wrap(evaluate(value));
  if (!first.getType().isIndex())
    first = e.emit<arith::IndexCastOp>(e.getIndexType(), first);
  return {first, *analysis.getStride(value)};
}

void RunLength::limitByOrder(Line lhs, Line rhs, bool orEqual) {
  int64_t closing = lhs.stride - rhs.stride;
  if (closing == 0)
    return;
  if (closing < 0)
    return limitByOrder(rhs, lhs, !orEqual);
  Scalar holds = orEqual ? lhs.first <= rhs.first : lhs.first < rhs.first;
  Scalar room = rhs.first - lhs.first - (orEqual ? 0 : 1);
  limitTo(select(holds, getLanesWithin(room, closing), -1));
}

void RunLength::limitBy(Operation *op) {
  Line lhs = getLine(op->getOperand(0)), rhs = getLine(op->getOperand(1));
  if (auto comparison = dyn_cast<arith::CmpIOp>(op)) {
    using enum arith::CmpIPredicate;
    auto isOneOf = [&](std::initializer_list<arith::CmpIPredicate> predicates) {
      return llvm::is_contained(predicates, comparison.getPredicate());
    };
    if (isOneOf({eq, ne, slt, sge, ult, uge}))
      limitByOrder(lhs, rhs, /*orEqual=*/false);
    if (isOneOf({eq, ne, sle, sgt, ule, ugt}))
      limitByOrder(lhs, rhs, /*orEqual=*/true);
    if (isOneOf({ult, uge, ule, ugt}))
      for (Line side : {lhs, rhs})
        limitByOrder(side, {e.index(0), 0}, /*orEqual=*/false);
    return;
  }

  if (isa<arith::MinSIOp, arith::MaxSIOp>(op)) {
    if ((lhs.stride != 0) != isa<arith::MinSIOp>(op))
      std::swap(lhs, rhs);
    limitTo(select(lhs.first <= rhs.first, e.index(-1), 0));
    return limitByOrder(lhs, rhs, /*orEqual=*/true);
  }

  // All kinds of division agree where the dividend is not negative.
  Scalar remainder = e.emit<arith::RemUIOp>(lhs.first, rhs.first);
  Scalar room = lhs.stride > 0 ? rhs.first - 1 - remainder : remainder;
  limitTo(select(lhs.first >= 0, getLanesWithin(room, lhs.stride), 0));
}

Run findRun(Emitter &e, const LaneAnalysis &withinRun, Scalar first,
            Scalar limit) {
  RunLength length(e, withinRun, first, limit);
  Run run;
  for (Operation *op : withinRun.getRunLimiters()) {
    length.limitBy(op);
    if (Value result = op->getResult(0); withinRun.isUniform(result))
      run.invariants.map(result, length.evaluate(result));
  }
  run.length = length.get();
  return run;
}

/// The ops that serve only `use` and can move to its owner, last first.
static SmallVector<Operation *> getExclusiveOps(OpOperand &use) {
  SmallVector<Operation *> ops;
  DenseSet<Operation *> members;
  auto servesUse = [&](OpOperand &other) {
    return &other == &use || members.contains(other.getOwner());
  };
  Operation *op = use.getOwner()->getPrevNode();
  for (int64_t seen = 0; op && seen < kMaxLookback;
       op = op->getPrevNode(), ++seen) {
    if (!isa<memref::LoadOp>(op) && !isMemoryEffectFree(op))
      break;
    if (!op->use_empty() && llvm::all_of(op->getUses(), servesUse)) {
      ops.push_back(op);
      members.insert(op);
    }
  }
  return ops;
}

bool branchAroundLoads(const LaneAnalysis &analysis,
                       const LaneAnalysis &withinRun) {
  auto loadsVector = [&](Operation *op) {
    return isa<memref::LoadOp>(op) && analysis.isVarying(op->getResult(0));
  };
  bool changed = false;
  analysis.lanes->walk([&](arith::SelectOp select) {
    Value condition = select.getCondition();
    if (analysis.isUniform(condition) || !withinRun.isUniform(condition))
      return;
    std::array sides{getExclusiveOps(select.getTrueValueMutable()),
                     getExclusiveOps(select.getFalseValueMutable())};
    if (llvm::none_of(llvm::concat<Operation *>(sides[0], sides[1]),
                      loadsVector))
      return;
    ImplicitLocOpBuilder b(select.getLoc(), select);
    auto branch = scf::IfOp::create(b, select.getType(), condition,
                                    /*withElseRegion=*/true);
    for (unsigned side : {0, 1}) {
      Block *block = branch.getBody(side);
      b.setInsertionPointToStart(block);
      scf::YieldOp::create(b, select.getOperand(1 + side));
      for (Operation *op : sides[side])
        op->moveBefore(block, block->begin());
    }
    select->replaceAllUsesWith(branch);
    select.erase();
    changed = true;
  });
  return changed;
}

} // namespace mlir::topt::vectorize
