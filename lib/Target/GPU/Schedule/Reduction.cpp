//===- Reduction.cpp - The schedule of reductions -------------------------===//
//
// Some threads of a block, its lanes, share the terms of a result. For a sum
// along rows they are neighbours. For one across rows, neighbouring threads
// have neighbouring results. Either way, a warp reads memory in order.
//
//===----------------------------------------------------------------------===//

#include "Kernels/Combiners.h"
#include "Kernels/GpuPolicy.h"
#include "Target/GPU/Schedule/Schedules.h"

namespace mlir::topt::simt {

/// No accumulator of a floating-point sum takes more steps than this.
constexpr int64_t kSumBlock = 1024;

namespace {

struct Plan {
  /// The threads of one result, and how far apart they are.
  int64_t lanes = 1, laneStride = 1;
  /// The terms in a row that a lane takes in one step.
  int64_t width = 1;
};

class Reducer {
public:
  Reducer(BlockEmitter &b, const Chain &chain, const Box &box, bool optimize)
      : b(b), chain(chain), stage(chain.getLeader()),
        results(box.getResults(stage)), terms(box.getTerms(stage)),
        plan(optimize && !stage.getCombiners().empty() ? makePlan() : Plan()),
        skips(optimize) {}

  void emit();

private:
  Plan makePlan() const;
  Scalars addStep(const IndexExpr &step, const Scalars &sums);
  Scalars addSteps(const Steps &steps, const IndexExpr &first, int64_t count,
                   const Scalars &sums);
  Scalars combineLanes(Scalars sums);

  BlockEmitter &b;
  const Chain &chain;
  const StageInfo &stage;
  Box results, terms;
  Plan plan;
  bool skips;
  IndexExpr lane;
};

} // namespace

Plan Reducer::makePlan() const {
  Plan chosen;
  int64_t wantedThreads = b.threads * (b.ownsGrid() ? 4 * kFillingBlocks : 1);
  auto addLanes = [&](int64_t most, int64_t leastSteps) {
    while (chosen.lanes < most &&
           results.size() * chosen.lanes < wantedThreads &&
           terms.size() >= 2 * leastSteps * chosen.lanes * chosen.width)
      chosen.lanes *= 2;
  };
  if (readsAcrossResults(stage) && results.size() > 1) {
    int64_t neighbours = std::min(roundUpToPower(results.size()), kWarpSize);
    addLanes(b.threads / neighbours, 4);
    chosen.laneStride = b.threads / chosen.lanes;
    return chosen;
  }

  constexpr int64_t kMostOps = 512, kLineBytes = 128;
  chosen.width = std::gcd(
      terms.size(),
      terms.getWidth(
          stage.getAccesses(),
          std::min({terms.size() / 8, int64_t{8},
                    kMostOps / static_cast<int64_t>(stage.getOpCount() + 1)})));
  // The lanes of a result cover a line of the cache, if there is as much.
  int64_t bytes =
      chosen.width * std::max<int64_t>(stage.getWidestBits() / 8, 4);
  chosen.lanes = std::min({divideUp(kLineBytes, bytes), b.threads,
                           roundUpToPower(terms.size() / chosen.width)});
  addLanes(b.threads, 1);
  return chosen;
}

Scalars Reducer::addStep(const IndexExpr &step, const Scalars &sums) {
  IndexExpr first = (step * plan.lanes + lane) * plan.width;
  auto add = [&] {
    Scalars next = sums;
    for (int64_t offset : llvm::seq(plan.width)) {
      b.moveTo(terms, first + offset);
      next = b.evaluate(stage.getBody(), b.point, next);
    }
    return next;
  };
  return b.chooseAll(b.isBelow(first, terms.size()), add, [&] { return sums; });
}

/// Those of `steps` that are among `count` steps from `first`.
Scalars Reducer::addSteps(const Steps &steps, const IndexExpr &first,
                          int64_t count, const Scalars &sums) {
  if (count <= kSumBlock || !hasRoundedSum(stage))
    return b.foldIndex(b.getMaximum(steps.begin, first),
                       b.getMinimum(steps.end, first + count), steps.count,
                       sums, [&](const IndexExpr &step, const Scalars &sofar) {
                         return addStep(step, sofar);
                       });
  int64_t length = kSumBlock;
  while (count > length * kSumBlock)
    length *= kSumBlock;
  int64_t blocks = divideUp(count, length);
  return b.foldIndex(0, blocks, blocks, sums,
                     [&](const IndexExpr &block, const Scalars &total) {
                       return combine(stage, total,
                                      addSteps(steps, first + block * length,
                                               length,
                                               getIdentities(b, stage)));
                     });
}

/// Gives the first lane of each result the total.
Scalars Reducer::combineLanes(Scalars sums) {
  int64_t distance = plan.laneStride, span = plan.lanes * plan.laneStride;
  for (; distance < std::min(span, kWarpSize); distance *= 2)
    sums = combine(stage, sums, llvm::map_to_vector<4>(sums, [&](Scalar sum) {
                     return shuffleXor(sum, distance);
                   }));
  if (distance >= span)
    return sums;

  SmallVector<Placement> partials;
  for (Scalar sum : sums) {
    partials.push_back(b.borrow(b.threads, sum.getType()));
    b.store(partials.back(), b.thread, sum);
  }
  b.barrier();
  auto addOtherWarps = [&] {
    Scalars totals = sums;
    for (int64_t offset = distance; offset < span; offset += distance) {
      Scalars others;
      for (auto [partial, sum] : llvm::zip(partials, sums))
        others.push_back(b.load(partial, b.thread + offset, sum.getType()));
      totals = combine(stage, totals, others);
    }
    return totals;
  };
  return b.chooseAll(b.isBelow(lane, 1), addOtherWarps, [&] { return sums; });
}

void Reducer::emit() {
  int64_t perBlock = b.threads / plan.lanes;
  Scalars inits = b.wrapAll(cast<kernel::StageOp>(stage.getOp()).getInits());
  b.forPieces(divideUp(results.size(), perBlock), [&](const IndexExpr &piece) {
    Point place = b.split(
        b.thread, {perBlock / plan.laneStride, plan.lanes, plan.laneStride});
    lane = place[1];
    IndexExpr result = piece * perBlock + place[0] * plan.laneStride + place[2];
    b.moveTo(results, result);
    Scalar exists = b.exists(results, result);

    Scalars initial = plan.lanes == 1 ? inits : getIdentities(b, stage);
    auto addTerms = [&] {
      int64_t length = plan.lanes * plan.width;
      int64_t count = divideUp(terms.size(), length);
      Point corner = b.point;
      return addSteps(
          skips ? getNeededSteps(b, stage, terms, length, corner, corner)
                : Steps{0, count, count},
          0, count, initial);
    };
    Scalars totals = b.chooseAll(exists, addTerms, [&] { return initial; });
    if (plan.lanes > 1)
      totals = combine(stage, inits, combineLanes(totals));
    b.when(exists & b.isBelow(lane, 1),
           [&] { chain.complete(b, 1, [&](int64_t) { return totals; }); });
  });
}

void emitReduction(BlockEmitter &b, const Chain &chain, const Box &box,
                   bool optimize) {
  Reducer(b, chain, box, optimize).emit();
}

} // namespace mlir::topt::simt
