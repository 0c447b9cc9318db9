//===- StepLoops.cpp - The loops that replace topt_kernel.lanes -----------===//
//
// The main loop runs whole steps without masks. What is left over is a step
// that overlaps the one before, a shorter step, or a loop of masked steps. Each
// copy of the body costs compile time, so there are never more than two.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Vectorize/StepLoops.h"

#include "Target/CPU/Vectorize/Accumulators.h"
#include "Target/CPU/Vectorize/BorderRuns.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::topt::vectorize {

/// In vector ops. Masks add little to a body this large.
static constexpr int64_t kLargeBody = 100;
/// What a function such as `exp` expands to.
static constexpr int64_t kOpsPerMathFunction = 20;
/// Looking for the end of a run costs about as much as masking this many
/// vectors.
static constexpr int64_t kVectorsPerRun = 8;

/// The lanes in a register: 32-bit ones if there are any, since wider elements
/// can take two registers, and otherwise those of the widest elements.
static int64_t getRegisterLanes(const LaneAnalysis &analysis,
                                const CpuModel &target) {
  int64_t widest = 8;
  bool has32Bits = false;
  auto note = [&](Type type) {
    if (!type.isIntOrFloat())
      return;
    has32Bits |= getBitWidth(type) == 32;
    widest = std::max(widest, getBitWidth(type));
  };
  analysis.lanes->walk([&](Operation *op) {
    if (auto store = dyn_cast<memref::StoreOp>(op))
      note(store.getValue().getType());
    for (Value result : op->getResults())
      if (op == analysis.lanes || analysis.isVarying(result))
        note(result.getType());
  });
  return std::max<int64_t>(target.vectorBits / (has32Bits ? 32 : widest), 2);
}

static bool isLarge(const LaneAnalysis &analysis) {
  int64_t size = 0;
  analysis.lanes->walk([&](Operation *op) {
    if (op->getNumResults() == 0 || !analysis.isVarying(op->getResult(0)))
      return;
    bool isFunction = isa<math::MathDialect>(op->getDialect()) &&
                      !isa<math::AbsFOp, math::CopySignOp, math::FmaOp,
                           math::SqrtOp, math::FloorOp, math::CeilOp>(op);
    size += isFunction ? kOpsPerMathFunction : 1;
  });
  return size >= kLargeBody;
}

/// Whether running an iteration twice is the same as running it once.
static bool isRepeatable(const LaneAnalysis &analysis) {
  SetVector<Value> loaded, stored;
  for (const Access &access : getAccesses(analysis.lanes))
    if (!analysis.isPrivate(access.buffer))
      (access.isStore() ? stored : loaded).insert(access.buffer);
  for (Value output : stored)
    for (Value input : loaded)
      if (mayAlias(output, input))
        return false;
  return analysis.lanes->getNumResults() == 0;
}

namespace {

class LoopEmitter {
public:
  LoopEmitter(VectorEmitter &e, const LaneAnalysis &analysis, Layout layout,
              std::optional<int64_t> trips)
      : e(e), analysis(analysis), lanes(analysis.lanes), layout(layout),
        accumulators(e, lanes, layout), trips(trips),
        begin(e.wrap(lanes.getBegin())), end(e.wrap(lanes.getEnd())) {}

  /// `withinRun` is null unless the lanes are to be cut into runs.
  SmallVector<Value> emit(const LaneAnalysis *withinRun);

private:
  bool isTripCountMultipleOf(int64_t factor) {
    return trips ? *trips % factor == 0
                 : isMultipleOf(begin, factor) && isMultipleOf(end, factor);
  }
  Scalar roundDown(Scalar count) {
    return e.emit<arith::DivUIOp>(count, e.index(layout.getWidth())) *
           layout.getWidth();
  }

  Scalars emitStep(const LaneAnalysis &facts, int64_t parts, Scalar first,
                   Scalar active, const Scalars &state,
                   const IRMapping &known = {});
  /// `count` is a multiple of the width.
  Scalars emitWholeSteps(const LaneAnalysis &facts, Scalar first, Scalar count,
                         const Scalars &state, const IRMapping &known = {});
  /// Steps of one part that cover `count` lanes, and stop at `end`.
  Scalars emitMaskedSteps(Scalar first, Scalar count, const Scalars &state);
  Scalars emitRuns(const LaneAnalysis &withinRun, Scalars state);
  Scalars emitLoops(const Scalars &state);

  VectorEmitter &e;
  const LaneAnalysis &analysis;
  kernel::LanesOp lanes;
  Layout layout;
  Accumulators accumulators;
  std::optional<int64_t> trips;
  Scalar begin, end;
};

} // namespace

Scalars LoopEmitter::emitStep(const LaneAnalysis &facts, int64_t parts,
                              Scalar first, Scalar active, const Scalars &state,
                              const IRMapping &known) {
  Step step(e, facts, {parts, layout.partLanes}, first, active, known);
  step.emitBody();
  return accumulators.update(state, step);
}

Scalars LoopEmitter::emitWholeSteps(const LaneAnalysis &facts, Scalar first,
                                    Scalar count, const Scalars &state,
                                    const IRMapping &known) {
  auto body = [&](Scalar done, const Scalars &state) {
    return emitStep(facts, layout.parts, first + done, {}, state, known);
  };
  return e.foldAll(0, count, state, body, layout.getWidth());
}

Scalars LoopEmitter::emitMaskedSteps(Scalar first, Scalar count,
                                     const Scalars &state) {
  auto body = [&](Scalar done, const Scalars &state) {
    Scalar index = first + done, active;
    if (!isTripCountMultipleOf(layout.partLanes))
      active = minimum(end - index, layout.partLanes);
    return emitStep(analysis, /*parts=*/1, index, active, state);
  };
  return e.foldAll(0, count, state, body, layout.partLanes);
}

/// Whole steps inside each run, and masked ones across its borders.
Scalars LoopEmitter::emitRuns(const LaneAnalysis &withinRun, Scalars state) {
  auto hasMore = [&](const Scalars &state) { return state.back() < end; };
  auto advance = [&](Scalars state) {
    Scalar first = state.pop_back_val();
    Run run = findRun(e, withinRun, first, end - first);
    auto inside = [&] {
      Scalar count = roundDown(run.length);
      Scalars next =
          emitWholeSteps(withinRun, first, count, state, run.invariants);
      next.push_back(first + count);
      return next;
    };
    auto across = [&] {
      int64_t part = layout.partLanes;
      Scalar count = (maximum(run.length, 1) + (part - 1)) & -part;
      Scalars next = emitMaskedSteps(first, count, state);
      next.push_back(first + count);
      return next;
    };
    return e.chooseAll(run.length >= layout.getWidth(), inside, across);
  };
  state.push_back(begin);
  state = e.loopWhile(state, hasMore, advance);
  state.pop_back();
  return state;
}

Scalars LoopEmitter::emitLoops(const Scalars &state) {
  int64_t width = layout.getWidth();

  Scalar total = trips ? e.index(*trips) : maximum(end - begin, 0);
  if (isTripCountMultipleOf(width))
    return emitWholeSteps(analysis, begin, total, state);

  int64_t whole = trips.value_or(0) / width, rest = trips.value_or(0) % width;
  int64_t restParts = llvm::divideCeil(rest, layout.partLanes);
  int64_t extraParts = layout.parts - restParts;
  if (whole > 0 && 8 * extraParts <= whole * layout.parts &&
      isRepeatable(analysis)) {
    auto body = [&](Scalar done, const Scalars &state) {
      Scalar first = begin + minimum(done, *trips - width);
      return emitStep(analysis, layout.parts, first, {}, state);
    };
    return e.foldAll(0, total, state, body, width);
  }

  // Steps of one register are asked for where short code counts for more.
  bool isOneStep = trips && whole == 0;
  bool hasWideElements = layout.partLanes * 32 <= e.target.vectorBits;
  if (!isOneStep && layout.parts == 1 && e.target.hasMaskedAccess &&
      ((!trips && hasWideElements) || isLarge(analysis)))
    return emitMaskedSteps(begin, total, state);

  Scalar count = roundDown(total);
  Scalars next = emitWholeSteps(analysis, begin, count, state);
  if (!trips || (restParts > 1 && whole >= 4))
    return emitMaskedSteps(begin + count, total - count, next);
  Scalar active = rest % layout.partLanes ? e.index(rest) : Scalar();
  return emitStep(analysis, restParts, begin + count, active, next);
}

SmallVector<Value> LoopEmitter::emit(const LaneAnalysis *withinRun) {
  Scalars state = accumulators.start();
  state = withinRun ? emitRuns(*withinRun, state) : emitLoops(state);
  e.setLoc(lanes.getLoc());
  return accumulators.finish(state);
}

static SmallVector<Value> emitScalarLoop(Emitter &e, kernel::LanesOp lanes) {
  auto body = [&](Scalar index, Scalars results) {
    IRMapping mapping;
    mapping.map(lanes.getIndex(), Value(index));
    for (Operation &op : lanes.getBody()->without_terminator())
      e.clone(op, mapping);
    for (auto [i, result] : llvm::enumerate(results))
      result = e.wrap(arith::getReductionOp(
          lanes.getKind(i), e, e.getLoc(), result,
          mapping.lookupOrDefault(lanes.getBody()->back().getOperand(i))));
    return results;
  };
  return toValues(e.foldAll(e.wrap(lanes.getBegin()), e.wrap(lanes.getEnd()),
                            e.wrapAll(lanes.getInits()), body));
}

static SmallVector<Value> emitLoops(VectorEmitter &e, kernel::LanesOp lanes,
                                    bool mayAddBranches = true) {
  std::optional<int64_t> trips = getDistance(lanes.getBegin(), lanes.getEnd());
  auto width = int64_t(lanes.getWidth());
  width = std::min(width, trips.value_or(width));
  if (width <= 1)
    return emitScalarLoop(e, lanes);
  Ranges ranges;
  LaneAnalysis analysis(lanes, ranges);
  if (!analysis.canVectorize())
    return emitScalarLoop(e, lanes);

  // The width is a wish, and is rounded up to whole vectors.
  int64_t partLanes = std::min<int64_t>(getRegisterLanes(analysis, e.target),
                                        llvm::PowerOf2Ceil(width));
  Layout layout{llvm::divideCeilSigned(width, partLanes), partLanes};
  LoopEmitter loops(e, analysis, layout, trips);
  int64_t shortest =
      std::max(kVectorsPerRun * partLanes, 2 * layout.getWidth());
  if (trips.value_or(shortest) < shortest)
    return loops.emit(nullptr);
  LaneAnalysis withinRun(lanes, ranges, shortest / 2);
  if (mayAddBranches && branchAroundLoads(analysis, withinRun))
    return emitLoops(e, lanes, /*mayAddBranches=*/false);
  bool runsPay = withinRun.countIrregularOps() < analysis.countIrregularOps();
  return loops.emit(runsPay ? &withinRun : nullptr);
}

void replaceWithLoops(kernel::LanesOp lanes, const CpuModel &target) {
  VectorEmitter e(lanes, target);
  lanes.replaceAllUsesWith(emitLoops(e, lanes));
  lanes.erase();
}

} // namespace mlir::topt::vectorize
