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

class Reducer {
public:
  Reducer(BlockEmitter &b, GpuReductionAttr plan, const Chain &chain,
          const Box &box)
      : b(b), chain(chain), stage(chain.getLeader()),
        results(box.getResults(stage)), terms(box.getTerms(stage)),
        lanes(plan.getLanes()), laneStride(plan.getLaneStride()),
        width(plan.getWidth()), turns(plan.getTurns()) {}

  void emit();

private:
  Scalars addStep(const IndexExpr &step, const Scalars &sums);
  Scalars addSteps(const Steps &steps, const IndexExpr &first,
                   const Size &count, const Scalars &sums);
  Scalars combineLanes(Scalars sums);

  BlockEmitter &b;
  const Chain &chain;
  const StageInfo &stage;
  Box results, terms;
  int64_t lanes, laneStride, width, turns;
  IndexExpr lane;
};

} // namespace

GpuReductionAttr chooseReduction(const Site &site) {
  constexpr int64_t kThreadBytes = 64, kMostOps = 512;
  const StageInfo &stage = site.chain.getLeader();
  Box terms = site.box.getTerms(stage);
  int64_t results = site.box.getResults(stage).size();
  int64_t bytes = std::max<int64_t>(stage.getWidestBits() / 8, 4);
  int64_t mostTerms = kMostOps / static_cast<int64_t>(stage.getOpCount() + 1);
  int64_t lanes = 1, laneStride = 1, width = 1;
  auto addLanes = [&](int64_t most, int64_t leastSteps) {
    // Short blocks share a grid evenly among the multiprocessors.
    constexpr int64_t kEnoughSteps = 16;
    auto hasSteps = [&](int64_t steps) {
      return terms.size() >= 2 * steps * lanes * width;
    };
    while (lanes < most && (results * lanes < site.countWantedThreads()
                                ? hasSteps(leastSteps)
                                : site.ownsGrid && hasSteps(kEnoughSteps)))
      lanes *= 2;
  };
  if (stage.getCombiners().empty())
    return GpuReductionAttr::get(site.chain.getContext(), 1, 1, 1, 1);
  if (!stage.sumsInOrder() && readsAcrossResults(stage) && results > 1) {
    addLanes(site.threads / std::min(roundUpToPower(results), kWarpSize), 4);
    laneStride = site.threads / lanes;
  } else if (!stage.sumsInOrder()) {
    width = std::gcd(
        terms.countPoints().getContent(),
        terms.getWidth(stage.getAccesses(),
                       std::min({terms.size() / 8, int64_t{8}, mostTerms})));
    // The lanes of a result cover a line of the cache, if there is as much.
    lanes = std::min({divideUp(kLineBytes, width * bytes), site.threads,
                      roundUpToPower(terms.size() / width)});
    addLanes(site.threads, 1);
  }
  auto needed = static_cast<int64_t>(static_cast<double>(terms.size()) *
                                     stage.getDensity());
  int64_t turns = roundDownToPower(
      std::min({kThreadBytes / bytes, needed / lanes, mostTerms}) / width);
  return GpuReductionAttr::get(site.chain.getContext(), lanes, laneStride,
                               width, turns);
}

const char *findLack(GpuReductionAttr plan, const Site &site) {
  const StageInfo &stage = site.chain.getLeader();
  if (!site.chain.isReduction())
    return "a reduction";
  if (!isPowerWithin(plan.getLanes(), 1, site.threads) ||
      !isPowerWithin(plan.getLaneStride(), 1, site.threads / plan.getLanes()))
    return "lanes and a stride whose product divides the threads";
  if (plan.getLanes() > 1 &&
      (stage.getCombiners().empty() || stage.sumsInOrder()))
    return "one lane, for terms that must keep their order";
  if (!isPowerWithin(plan.getWidth(), 1, 16) ||
      !isPowerWithin(plan.getTurns(), 1, 64) ||
      site.box.getTerms(stage).countPoints().getContent() % plan.getWidth() !=
          0)
    return "powers of two: a width up to 16 that divides the terms, and up to "
           "64 turns";
  return nullptr;
}

Scalars Reducer::addStep(const IndexExpr &step, const Scalars &sums) {
  auto getFirst = [&](const IndexExpr &turn) {
    return ((step * turns + turn) * lanes + lane) * width;
  };
  auto add = [&](const IndexExpr &turn, int64_t runs, Scalars next) {
    for (int64_t number : llvm::seq(runs * width)) {
      b.moveTo(terms, getFirst(turn + number / width) + number % width);
      next = b.evaluate(stage.getBody(), b.point, next);
    }
    return next;
  };
  auto addIfThere = [&](const IndexExpr &turn, const Scalars &sofar) {
    return b.chooseAll(
        b.isBelow(getFirst(turn), terms.countPoints()),
        [&] { return add(turn, 1, sofar); }, [&] { return sofar; });
  };
  if (turns == 1)
    return addIfThere(0, sums);
  return b.chooseAll(
      b.isBelow(getFirst(turns - 1), terms.countPoints()),
      [&] { return add(0, turns, sums); },
      [&] { return b.foldIndex(0, turns - 1, turns, sums, addIfThere); });
}

/// Those of `steps` that are among `count` steps from `first`.
Scalars Reducer::addSteps(const Steps &steps, const IndexExpr &first,
                          const Size &count, const Scalars &sums) {
  int64_t length = kSumBlock / (turns * width);
  if (count.isAtMost(length) || !roundsTotals(stage) || stage.sumsInOrder())
    return b.foldIndex(b.getMaximum(steps.begin, first),
                       b.getMinimum(steps.end, first + count), steps.count,
                       sums, [&](const IndexExpr &step, const Scalars &sofar) {
                         return addStep(step, sofar);
                       });
  // An open count gets the levels that a billion terms need.
  while (count.getConstant().value_or((1 << 30) / (lanes * turns * width)) >
         length * kSumBlock)
    length *= kSumBlock;
  Size blocks = count.ceilDiv(length);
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
  int64_t distance = laneStride, span = lanes * laneStride;
  for (; distance < std::min(span, kWarpSize); distance *= 2)
    sums = combine(stage, sums, llvm::map_to_vector<4>(sums, [&](Scalar sum) {
                     return shuffleXor(sum, distance);
                   }));
  if (distance >= span)
    return sums;

  SmallVector<Placement, 4> partials;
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
  int64_t perBlock = b.threads / lanes;
  Scalars inits = b.wrapAll(cast<kernel::StageOp>(stage.getOp()).getInits());
  b.forPieces(
      results.countPoints().ceilDiv(perBlock), [&](const IndexExpr &piece) {
        Point place =
            b.split(b.thread, {perBlock / laneStride, lanes, laneStride});
        lane = place[1];
        IndexExpr result = piece * perBlock + place[0] * laneStride + place[2];
        b.moveTo(results, result);
        Scalar exists = b.exists(results, result);

        Scalars initial = lanes == 1 ? inits : getIdentities(b, stage);
        auto addTerms = [&] {
          int64_t length = turns * lanes * width;
          Point corner = b.point;
          Steps steps = getNeededSteps(b, stage, terms, length, corner, corner);
          return addSteps(steps, 0, steps.count, initial);
        };
        Scalars totals = b.chooseAll(exists, addTerms, [&] { return initial; });
        if (lanes > 1)
          totals = combine(stage, inits, combineLanes(totals));
        b.when(exists & b.isBelow(lane, 1),
               [&] { chain.complete(b, 1, [&](int64_t) { return totals; }); });
      });
}

void emitBox(BlockEmitter &b, GpuReductionAttr plan, const Chain &chain,
             const Box &box) {
  Reducer(b, plan, chain, box).emit();
}

} // namespace mlir::topt::simt
