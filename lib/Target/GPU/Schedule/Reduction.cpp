//===- Reduction.cpp - The schedule of reductions -------------------------===//
//
// Some threads of a block, its lanes, share the terms of a result. For a sum
// along rows they are neighbours. For one across rows, neighbouring threads
// have neighbouring results. Either way, a warp reads memory in order.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Roundings.h"
#include "Kernels/Combiners.h"
#include "Target/GPU/Costs.h"
#include "Target/GPU/Schedule/Schedules.h"

namespace mlir::topt::simt {

namespace {

struct Plan {
  /// The threads of one result, and how far apart they are.
  int64_t lanes = 1, laneStride = 1;
  /// The terms in a row that a lane takes in one step.
  int64_t width = 1;
  /// So many such runs make a step, whose loads are all under way at once.
  int64_t turns = 1;
};

class Reducer {
public:
  Reducer(BlockEmitter &b, const Chain &chain, const Box &box, bool optimize)
      : b(b), chain(chain), stage(chain.getLeader()),
        results(box.getResults(stage)), terms(box.getTerms(stage)),
        plan(optimize && !stage.getCombiners().empty() ? withTurns(makePlan())
                                                       : Plan()),
        skips(optimize) {}

  void emit();

private:
  Plan makePlan() const;
  Plan withTurns(Plan chosen) const;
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
  if (stage.sumsInOrder())
    return chosen;
  int64_t wantedThreads = b.threads * (b.ownsGrid() ? 4 * kFillingBlocks : 1);
  auto addLanes = [&](int64_t most, int64_t leastSteps) {
    // Short blocks share a grid evenly among the multiprocessors.
    constexpr int64_t kEnoughSteps = 16;
    auto hasSteps = [&](int64_t steps) {
      return terms.size() >= 2 * steps * chosen.lanes * chosen.width;
    };
    while (chosen.lanes < most &&
           (results.size() * chosen.lanes < wantedThreads
                ? hasSteps(leastSteps)
                : b.ownsGrid() && hasSteps(kEnoughSteps)))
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

Plan Reducer::withTurns(Plan chosen) const {
  constexpr int64_t kThreadBytes = 64, kMostOps = 512;
  int64_t bytes = std::max<int64_t>(stage.getWidestBits() / 8, 4);
  double needed = static_cast<double>(terms.size()) * stage.getDensity();
  chosen.turns = roundDownToPower(
      std::min({kThreadBytes / bytes,
                static_cast<int64_t>(needed) / chosen.lanes,
                kMostOps / static_cast<int64_t>(stage.getOpCount() + 1)}) /
      chosen.width);
  return chosen;
}

Scalars Reducer::addStep(const IndexExpr &step, const Scalars &sums) {
  auto getFirst = [&](const IndexExpr &turn) {
    return ((step * plan.turns + turn) * plan.lanes + lane) * plan.width;
  };
  auto add = [&](const IndexExpr &turn, int64_t turns, Scalars next) {
    for (int64_t number : llvm::seq(turns * plan.width)) {
      b.moveTo(terms,
               getFirst(turn + number / plan.width) + number % plan.width);
      next = b.evaluate(stage.getBody(), b.point, next);
    }
    return next;
  };
  auto addIfThere = [&](const IndexExpr &turn, const Scalars &sofar) {
    return b.chooseAll(
        b.isBelow(getFirst(turn), terms.size()),
        [&] { return add(turn, 1, sofar); }, [&] { return sofar; });
  };
  if (plan.turns == 1)
    return addIfThere(0, sums);
  return b.chooseAll(
      b.isBelow(getFirst(plan.turns - 1), terms.size()),
      [&] { return add(0, plan.turns, sums); },
      [&] {
        return b.foldIndex(0, plan.turns - 1, plan.turns, sums, addIfThere);
      });
}

/// Those of `steps` that are among `count` steps from `first`.
Scalars Reducer::addSteps(const Steps &steps, const IndexExpr &first,
                          int64_t count, const Scalars &sums) {
  int64_t length = kSumBlock / plan.turns;
  if (count <= length || !roundsTotals(stage) || stage.sumsInOrder())
    return b.foldIndex(b.getMaximum(steps.begin, first),
                       b.getMinimum(steps.end, first + count), steps.count,
                       sums, [&](const IndexExpr &step, const Scalars &sofar) {
                         return addStep(step, sofar);
                       });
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
      int64_t length = plan.turns * plan.lanes * plan.width;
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
