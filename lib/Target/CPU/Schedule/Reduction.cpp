//===- Reduction.cpp - The schedules of reductions ------------------------===//

#include "Target/CPU/Schedule/Schedules.h"

#include "Dialect/Roundings.h"
#include "Kernels/Buffers/Storage.h"
#include "Kernels/Combiners.h"
#include "Target/CPU/Costs.h"
#include "Target/CPU/Schedule/RegisterTile.h"
#include "Target/CPU/Schedule/Tiling.h"

namespace mlir::topt::cpu {

/// A sum over rows reads so many side by side, and leaves the prefetcher room.
static int64_t getStreamedRows(const CpuModel &target) {
  return target.prefetchedRows / 2;
}

template <typename T>
static SmallVector<T, 4> repeat(const SmallVector<T, 4> &items, size_t times) {
  SmallVector<T, 4> all = items;
  for (size_t i = 1; i < times; ++i)
    all.append(items);
  return all;
}

namespace {

/// Folds the terms of one point of a reduction.
class TermFolder {
public:
  /// With `results`, the last axis of the terms goes into the lanes of
  /// `schedule`, and those results are folded side by side, their accumulators
  /// in a row.
  TermFolder(TileEmitter &t, const StageInfo &stage,
             ArrayRef<Point> results = {},
             kernel::ReductionScheduleAttr schedule = {})
      : t(t), stage(stage), results(results), schedule(schedule),
        width(schedule ? schedule.getLanes() : 1) {}

  /// Emits what each term does first, if it is set.
  TileEmitter::Body beforeTerm;

  Scalars fold(ArrayRef<Axis> axes, const Scalars &initial) {
    // An open loop gets the levels that this many terms need.
    constexpr int64_t kManyTerms = int64_t{1} << 30;
    int64_t inner = 1;
    for (const Axis &axis : axes.drop_front(!axes.empty()))
      inner = std::min(inner * axis.range.getBound(kManyTerms), kManyTerms);
    int64_t outer = axes.empty() ? 1
                                 : axes[0].range.maxSize.getConstant().value_or(
                                       axes[0].range.getBound(kManyTerms));
    if (axes.empty() || !roundsTotals(stage) ||
        outer <= kSumBlock * width / std::max<int64_t>(inner, 1))
      return foldDirectly(axes, initial);
    if (outer == 1)
      return t.foldAxes(axes[0], initial, [&](const Scalars &sofar) {
        return fold(axes.drop_front(), sofar);
      });

    int64_t blockSize = std::max<int64_t>(1, kSumBlock * width / inner);
    while (outer > blockSize * kSumBlock)
      blockSize *= kSumBlock;
    auto addBlock = [&](const Span &block, const Scalars &total) {
      Axes part(axes);
      part[0] = axes[0].slice(block);
      return combine(
          stage, total,
          fold(part, repeat(getIdentities(t, stage), results.size())));
    };
    return t.foldBlocks(axes[0].range, blockSize, initial, addBlock);
  }

private:
  /// With a constant index, each of a few terms reads just its own part of a
  /// concatenation.
  std::optional<int64_t> countUnrolled(ArrayRef<Axis> axes) const {
    constexpr int64_t kFewTerms = 4;
    if (!results.empty() || axes.size() != 1 ||
        !axes[0].range.maxSize.isAtMost(kFewTerms) ||
        llvm::none_of(stage.getAccesses(), std::mem_fn(&Access::isConditional)))
      return std::nullopt;
    return axes[0].range.size.getConstant();
  }

  Scalars foldDirectly(ArrayRef<Axis> axes, const Scalars &initial) {
    if (std::optional<int64_t> count = countUnrolled(axes)) {
      Scalars totals = initial;
      for (int64_t term : llvm::seq(*count)) {
        t.moveTo(axes[0], term);
        totals = t.evaluate(stage.getBody(), t.point, totals);
      }
      return totals;
    }
    if (results.empty())
      return t.foldAxes(axes, initial, [&](const Scalars &accumulators) {
        if (beforeTerm)
          beforeTerm();
        return t.evaluate(stage.getBody(), t.point, accumulators);
      });
    SmallVector<Value> terms = getContributions(stage);
    auto contribute = [&] {
      Scalars all;
      for (const Point &result : results) {
        llvm::copy(result, t.point.begin());
        all.append(t.evaluateOnly(terms, stage.getBody(), t.point));
      }
      return all;
    };
    auto combiners =
        repeat(llvm::to_vector<4>(stage.getCombiners()), results.size());
    if (axes.size() > 1 && schedule.getLanesOutermost())
      return t.foldLanes(axes.back(), width, initial, combiners, [&] {
        return t.foldAxes(axes.drop_back(),
                          repeat(getIdentities(t, stage), results.size()),
                          [&](const Scalars &partial) {
                            return combine(stage, partial, contribute());
                          });
      });
    return t.foldAxes(axes.drop_back(), initial, [&](const Scalars &partial) {
      return t.foldLanes(axes.back(), width, partial, combiners, contribute);
    });
  }

  TileEmitter &t;
  const StageInfo &stage;
  ArrayRef<Point> results;
  kernel::ReductionScheduleAttr schedule;
  int64_t width;
};

struct ReductionPlan {
  ReductionPlan(const StageInfo &stage, const Box &box, const NestBody &body)
      : parallel(formAxes(stage, box, stage.getParallelLoops(), body.accesses,
                          stage.getExposedLoops())),
        reduced(formAxes(stage, box, ~stage.getParallelLoops(), body.accesses,
                         stage.getExposedLoops())) {}

  Axes getAll() const {
    return llvm::to_vector<4>(llvm::concat<const Axis>(parallel, reduced));
  }
  bool hasTermsInLanes() const { return lanes->axis >= parallel.size(); }
  /// The reads that move along the lanes, and from row to row.
  SmallVector<const Access *> findStreams(const StageInfo &stage) const {
    SmallVector<const Access *> streams;
    for (const Access &read : stage.getAccesses())
      if (read.op->getBlock() == &stage.getBody() &&
          parallel[lanes->axis].getStride(read) == 1 &&
          reduced[findRowAxis()].getStride(read).value_or(0) != 0)
        streams.push_back(&read);
    return streams;
  }
  /// The axis of the terms that is streamed: the last, unless that is short.
  size_t findRowAxis() const {
    constexpr int64_t kShort = 16;
    return reduced.back().range.usualSize > kShort ? reduced.size() - 1 : 0;
  }
  void moveLanesLast() {
    auto *axis = reduced.begin() + lanes->axis - parallel.size();
    std::rotate(axis, axis + 1, reduced.end());
  }

  Axes parallel, reduced;
  /// Its axis counts through `parallel`, then `reduced`.
  std::optional<LanePlan> lanes;
  /// The rows at a time, if a step along the terms jumps over a long row.
  int64_t streamedRows = 0;
};

} // namespace

static bool mayHaveTermsInLanes(const StageInfo &stage) {
  return !stage.getCombiners().empty() && !stage.sumsInOrder() &&
         llvm::all_of(stage.getCombiners(),
                      [](const Combiner &c) { return c.kind.has_value(); });
}

/// The size of an element of large weights that are widened, or 0.
static int64_t findNarrowBytes(const ReductionPlan &plan,
                               const StageInfo &stage, const CpuModel &target) {
  for (const Access *read : plan.findStreams(stage))
    if (8 * getElementBytes(*read) < stage.getWidestBits() &&
        isDistant(*read, target) && stage.getCombiners().size() == 1)
      return getElementBytes(*read);
  return 0;
}

static ReductionPlan planReduction(const StageInfo &stage, const Box &box,
                                   const CpuModel &target) {
  NestBody body = NestBody::of(stage);
  ReductionPlan plan(stage, box, body);
  Axes candidates = mayHaveTermsInLanes(stage) ? plan.getAll() : plan.parallel;
  if (candidates.empty() || stage.hasDivergentLoops())
    return plan;
  plan.lanes = planLanes(candidates, body, target, plan.parallel.size());

  const Axis &lanes = candidates[plan.lanes->axis];
  // A short body waits for memory as soon as it leaves the first cache.
  constexpr double kShortBody = 8;
  int64_t cachedBytes = stage.getArithmeticCost() <= kShortBody
                            ? target.firstCacheBytes
                            : target.secondCacheBytes / 2;
  if (stage.sumsInOrder() || plan.hasTermsInLanes() || plan.reduced.empty())
    return plan;
  ArrayRef<Axis> outer =
      ArrayRef(plan.reduced).take_front(plan.findRowAxis() + 1);
  int64_t rows = 1, columns = lanes.range.usualSize;
  for (const Axis &axis : outer)
    rows *= axis.range.usualSize;
  if (rows <= target.prefetchedRows || columns <= plan.lanes->width ||
      columns * rows <= cachedBytes / 4 ||
      llvm::none_of(stage.getAccesses(), [&](const Access &access) {
        return lanes.getStride(access) == 1 &&
               outer.back().getStride(access) != 0;
      }))
    return plan;
  plan.streamedRows = getStreamedRows(target);
  // Many sums hide the widening. They take a whole line, since the rows may
  // push each other out of the first cache.
  if (int64_t narrowBytes = findNarrowBytes(plan, stage, target))
    plan.lanes->width = std::max(
        plan.lanes->width,
        std::min({CpuModel::kLineBytes / narrowBytes,
                  target.sumsInFlight * target.getLanes(stage.getWidestBits()),
                  int64_t(llvm::bit_floor<uint64_t>(columns))}));
  return plan;
}

/// How many results along each parallel axis are summed side by side, so that
/// what they have in common is loaded once.
static SmallVector<int64_t> chooseJam(const StageInfo &stage,
                                      const ReductionPlan &plan) {
  constexpr int64_t kMostSums = 12, kMostPerAxis = 4, kLeastTerms = 32;
  constexpr size_t kMostOps = 12;
  SmallVector<int64_t> jam(plan.parallel.size(), 1);
  const Axis &lanes = plan.reduced.back();
  // Widening weights takes more, and is then shared by the rows.
  if (stage.getOpCount() > (stage.findProduct() ? 3 : 1) * kMostOps ||
      lanes.range.usualSize < kLeastTerms ||
      (!stage.isOpen() && getWork(stage) < CpuModel::kTaskWork / 8))
    return jam;
  auto room = kMostSums / std::ssize(stage.getCombiners());
  // A short axis chooses first, since it loses the most to a ragged end.
  SmallVector<size_t> order = llvm::to_vector(llvm::seq(jam.size()));
  llvm::sort(order, [&](size_t lhs, size_t rhs) {
    return std::pair(plan.parallel[lhs].range.usualSize, rhs) <
           std::pair(plan.parallel[rhs].range.usualSize, lhs);
  });
  for (size_t number : order) {
    const Axis &axis = plan.parallel[number];
    if (llvm::any_of(stage.getAccesses(), [&](const Access &access) {
          return axis.getStride(access) == 0 && lanes.getStride(access) != 0;
        })) {
      jam[number] = fitTile(axis.range.usualSize,
                            std::clamp<int64_t>(room, 1, kMostPerAxis))[0];
      room /= jam[number];
    }
  }
  return jam;
}

SmallVector<int64_t> getReductionGranules(const StageInfo &stage,
                                          const CpuModel &target) {
  constexpr int64_t kStreamedColumns = 512;
  SmallVector<int64_t> granules(stage.getLoops().size(), 1);
  ReductionPlan plan = planReduction(stage, completeBox(stage), target);
  if (plan.lanes && !plan.hasTermsInLanes()) {
    unsigned loop = plan.parallel[plan.lanes->axis].getLastLoop();
    int64_t extent = stage.getLoops()[loop], width = plan.lanes->width;
    // Long stretches of a row, as many as share out evenly.
    bool readsBytes =
        plan.streamedRows != 0 && findNarrowBytes(plan, stage, target) == 1;
    int64_t most = kStreamedColumns * (readsBytes ? 2 : 1);
    auto stretches = static_cast<int64_t>(
        llvm::PowerOf2Ceil(llvm::divideCeil(extent, most)));
    granules[loop] =
        plan.streamedRows != 0
            ? llvm::divideCeilSigned(extent, stretches * width) * width
            : width;
  } else if (plan.lanes) {
    // A few rows stay together, so that a large other operand is read once.
    constexpr int64_t kFewRows = 8, kManyResults = 1024;
    SmallVector<int64_t> jam = chooseJam(stage, plan);
    bool hasManyResults =
        ShapedType::getNumElements(stage.getShape()) >= kManyResults;
    for (auto [axis, count] : llvm::zip(plan.parallel, jam))
      granules[axis.getLastLoop()] =
          count > 1 && hasManyResults && axis.range.usualSize <= kFewRows
              ? axis.range.usualSize
              : count;
  }
  return granules;
}

/// With the terms in lanes: the large operand, if the last axis of the results
/// takes short rows of it that lie apart, as the keys of one head among
/// several.
static const Access *findScatteredRows(const StageInfo &stage,
                                       const ReductionPlan &plan,
                                       const CpuModel &target) {
  constexpr int64_t kShortBytes = 8 * CpuModel::kLineBytes;
  if (plan.parallel.empty() || plan.reduced.size() != 1)
    return nullptr;
  const Axis &terms = plan.reduced[0];
  for (const Access &read : stage.getAccesses())
    if (read.op->getBlock() == &stage.getBody() && isDistant(read, target) &&
        terms.getStride(read) == 1 &&
        terms.range.maxSize.isAtMost(kShortBytes / getElementBytes(read)) &&
        plan.parallel.back().getStride(read).value_or(0) >
            terms.range.usualSize)
      return &read;
  return nullptr;
}

kernel::ReductionScheduleAttr chooseReduction(const StageTile &tile) {
  const StageInfo &stage = tile.stage;
  ReductionPlan plan = planReduction(stage, tile.box, tile.target);
  std::optional<unsigned> laneLoop;
  int64_t width = plan.lanes ? plan.lanes->width : 1;
  if (width > 1)
    laneLoop = plan.getAll()[plan.lanes->axis].getLastLoop();
  SmallVector<int64_t> sideBySide;
  bool lanesOutermost = false;
  if (laneLoop && plan.hasTermsInLanes()) {
    plan.moveLanesLast();
    SmallVector<int64_t> jam = chooseJam(stage, plan);
    int64_t count = ShapedType::getNumElements(jam);
    int64_t lanes = tile.target.getLanes(stage.getWidestBits());
    while (width > lanes && width * count > tile.target.sumsInFlight * lanes)
      width /= 2;
    // The lanes of a short axis are combined once, not for each outer step.
    // Combining them takes about as long as this many steps.
    constexpr int64_t kShortSteps = 8;
    ArrayRef<Axis> outer = ArrayRef(plan.reduced).drop_back();
    bool areFew = llvm::all_of(outer, [&](const Axis &axis) {
      return axis.range.usualSize <= getStreamedRows(tile.target);
    });
    // Each step then makes a pass over the same rows, which the cache must
    // hold.
    bool isCached = ShapedType::getNumElements(stage.getReduced()) * count *
                        stage.getWidestBits() / 8 <=
                    tile.target.secondCacheBytes;
    int64_t steps = areFew ? kShortSteps : isCached ? kShortSteps / 2 : 1;
    lanesOutermost =
        !outer.empty() && plan.reduced.back().range.usualSize <= steps * width;
    if (count > 1) {
      sideBySide.assign(stage.getShape().size(), 1);
      for (auto [axis, results] : llvm::zip(plan.parallel, jam))
        sideBySide[axis.getLastLoop()] = results;
    }
  }
  int64_t streamedRows = laneLoop ? plan.streamedRows : 0;
  bool prefetches =
      streamedRows != 0 &&
      llvm::any_of(plan.findStreams(stage), [&](const Access *read) {
        // The hardware keeps up with wide elements from the last cache.
        return isDistant(*read, tile.target) &&
               (getElementBytes(*read) < 4 ||
                countBytes(read->source.getType()).getUsual() >
                    8 * tile.target.secondCacheBytes);
      });
  prefetches |= laneLoop && plan.hasTermsInLanes() &&
                findScatteredRows(stage, plan, tile.target);
  Builder b(stage.getOp());
  return b.getAttr<kernel::ReductionScheduleAttr>(
      laneLoop, std::min(width, tile.mostLanes),
      b.getDenseI64ArrayAttr(sideBySide), lanesOutermost, streamedRows,
      tile.skipBlocks, prefetches);
}

/// Asks the cache for a part of the rows after the current ones, which start at
/// `first`. If they lie end to end, that is the next part in memory.
static void prefetchRows(TileEmitter &t, const StageInfo &stage,
                         const ReductionPlan &plan, const Point &first) {
  const Axis &lanes = plan.parallel[plan.lanes->axis];
  const Axis &rows = plan.reduced[plan.findRowAxis()];
  auto getDistance = [&](const Axis &axis) {
    auto locate = [&](ArrayRef<IndexExpr> point) {
      return linearize(point.slice(axis.firstLoop, axis.shape.size()),
                       axis.shape);
    };
    return locate(t.point) - locate(first);
  };
  for (const Access *read : plan.findStreams(stage)) {
    int64_t length = *rows.getStride(*read);
    IndexExpr ahead = plan.streamedRows * length;
    if (&rows == &plan.reduced.back() && lanes.range.size == length)
      ahead += getDistance(lanes) * (plan.streamedRows - 1) +
               getDistance(rows) * (plan.lanes->width - length);
    t.prefetch(stage, cast<kernel::ReadOp>(read->op), ahead,
               /*isNeededSoon=*/false);
  }
}

/// Keeps the accumulators in the results, so that rows are read in order.
static void emitOverRows(TileEmitter &t, const StageInfo &stage,
                         const ReductionPlan &plan, bool prefetches,
                         const Scalars &inits) {
  TermFolder folder(t, stage);
  Point first;
  auto prefetch = [&] { prefetchRows(t, stage, plan, first); };
  if (prefetches)
    folder.beforeTerm = prefetch;
  ArrayRef<Axis> parallel = plan.parallel, reduced = plan.reduced;
  ArrayRef<Axis> inner = parallel.drop_front(plan.lanes->axis);
  size_t rowAxis = plan.findRowAxis();
  Point origin = t.point;
  auto addRows = [&](const Span &rows) {
    Axes terms(reduced.drop_front(rowAxis));
    terms[0] = terms[0].slice(rows);
    for (const Axis &axis : llvm::concat<const Axis>(inner, terms))
      t.moveTo(axis, 0);
    first = t.point;
    IndexExpr before = rows.begin;
    for (size_t loop :
         llvm::seq<size_t>(stage.getShape().size(), terms[0].firstLoop))
      before += first[loop] - origin[loop];
    Scalar isFirst = eq(t.materialize(before), 0);
    t.forNest(inner, {0, plan.lanes->width}, [&] {
      if (prefetches)
        for (const Access *scales : findScales(stage, inner[0]))
          t.prefetch(stage, cast<kernel::ReadOp>(scales->op),
                     scales->strides.end()[-2], /*isNeededSoon=*/false);
      Scalars totals = t.loadResults(stage);
      for (auto [total, init] : llvm::zip(totals, inits))
        total = select(isFirst, init, total);
      t.storeResults(stage,
                     roundsTotals(stage)
                         ? combine(stage, totals,
                                   folder.fold(terms, getIdentities(t, stage)))
                         : folder.fold(terms, totals));
    });
  };
  t.forAxes(parallel.take_front(plan.lanes->axis), [&] {
    t.forAxes(reduced.take_front(rowAxis), [&] {
      t.forBlocks(reduced[rowAxis].range, plan.streamedRows, addRows);
    });
  });
}

/// Asks the cache for the rows of `read` that come some way after the next
/// `rows`.
static void prefetchScatteredRows(TileEmitter &t, const StageInfo &stage,
                                  const ReductionPlan &plan, const Access &read,
                                  int64_t rows) {
  constexpr int64_t kRowsAhead = 8;
  int64_t stride = *plan.parallel.back().getStride(read);
  t.moveTo(plan.reduced[0], 0);
  for (int64_t row : llvm::seq(rows))
    for (int64_t term = 0; term < plan.reduced[0].range.usualSize;
         term += CpuModel::kLineBytes / getElementBytes(read))
      t.prefetch(stage, cast<kernel::ReadOp>(read.op),
                 (kRowsAhead + row) * stride + term, /*isNeededSoon=*/false);
}

/// The lanes run along the last axis of the terms.
static void emitAlongTerms(TileEmitter &t, const StageInfo &stage,
                           const ReductionPlan &plan,
                           kernel::ReductionScheduleAttr schedule,
                           const Scalars &inits) {
  SmallVector<int64_t> jam(plan.parallel.size(), 1);
  int64_t count = 1;
  for (auto [loop, results] :
       llvm::enumerate(schedule.getSideBySide().asArrayRef())) {
    if ((count *= results) > t.target.vectorRegisters)
      return t.refuse(stage, "it has more results side by side than registers");
    if (std::optional<size_t> axis = findAxis(plan.parallel, loop))
      jam[*axis] *= results;
  }
  count = ShapedType::getNumElements(jam);

  // A result past the end repeats the last one.
  Axes blocks = plan.parallel;
  const Access *scattered = schedule.getPrefetchesRows()
                                ? findScatteredRows(stage, plan, t.target)
                                : nullptr;
  auto emitBlock = [&] {
    if (scattered) {
      for (const Axis &axis : blocks)
        t.moveTo(axis, 0);
      prefetchScatteredRows(t, stage, plan, *scattered, jam.back());
    }
    std::vector<Point> results;
    for (int64_t number : llvm::seq(count)) {
      for (auto [axis, index] :
           llvm::zip(blocks, t.algebra.delinearize(number, ArrayRef(jam))))
        t.moveTo(axis, t.getMinimum(index, axis.range.size - 1));
      results.emplace_back(
          ArrayRef(t.point).take_front(stage.getShape().size()));
    }
    Scalars totals = TermFolder(t, stage, results, schedule)
                         .fold(plan.reduced, repeat(inits, count));
    for (auto [number, result] : llvm::enumerate(results)) {
      llvm::copy(result, t.point.begin());
      t.storeResults(
          stage, ArrayRef(totals).slice(number * inits.size(), inits.size()));
    }
  };
  // The shortest axis goes innermost: its operand stays in the cache.
  SmallVector<size_t> order = llvm::to_vector(llvm::seq(blocks.size()));
  if (count > 1)
    llvm::sort(order, [&](size_t lhs, size_t rhs) {
      auto rank = [&](size_t axis) {
        return std::tuple(jam[axis] > 1, -blocks[axis].range.usualSize, axis);
      };
      return rank(lhs) < rank(rhs);
    });
  std::function<void(ArrayRef<size_t>)> descend = [&](ArrayRef<size_t> rest) {
    if (rest.empty())
      return emitBlock();
    const Axis &axis = plan.parallel[rest[0]];
    t.forBlocks(axis.range, jam[rest[0]], [&](const Span &block) {
      blocks[rest[0]] = axis.slice(block);
      descend(rest.drop_front());
    });
  };
  descend(order);
}

void emitReduction(TileEmitter &t, const StageInfo &stage, const Box &box,
                   kernel::ReductionScheduleAttr schedule,
                   const Scalars &inits) {
  ReductionPlan plan(stage, box, NestBody::of(stage));
  if (std::optional<unsigned> loop = schedule.getLaneLoop()) {
    std::optional<size_t> axis = t.findLaneAxis(stage, plan.getAll(), *loop);
    if (!axis)
      return;
    plan.lanes = LanePlan{*axis, schedule.getLanes()};
  }
  plan.streamedRows = schedule.getStreamedRows();
  bool isAlongTerms = plan.lanes && plan.hasTermsInLanes();
  if (isAlongTerms ? !mayHaveTermsInLanes(stage)
                   : plan.streamedRows != 0 && stage.sumsInOrder())
    return t.refuse(stage, "its terms must be combined one by one, in order");
  if (!isAlongTerms &&
      (!schedule.getSideBySide().empty() || schedule.getLanesOutermost()))
    return t.refuse(stage, "sideBySide and lanesOutermost need terms in lanes");
  if (plan.streamedRows != 0) {
    if (plan.streamedRows < 0 || !plan.lanes || isAlongTerms ||
        plan.reduced.empty())
      return t.refuse(stage, "streamedRows must be positive, and needs several "
                             "terms and a laneLoop along the results");
    return emitOverRows(t, stage, plan, schedule.getPrefetchesRows(), inits);
  }
  if (isAlongTerms) {
    plan.moveLanesLast();
    return emitAlongTerms(t, stage, plan, schedule, inits);
  }
  auto reducePoint = [&] {
    t.storeResults(stage, TermFolder(t, stage).fold(plan.reduced, inits));
  };
  if (plan.lanes)
    return t.forNest(plan.parallel, {plan.lanes->axis, plan.lanes->width},
                     reducePoint);
  t.forAxes(plan.parallel, reducePoint);
}

void emitPlain(TileEmitter &t, const StageInfo &stage, const Scalars &inits) {
  auto form = [&](LoopSet loops) {
    return formAxes(stage, completeBox(stage), loops, {}, ~LoopSet{0});
  };
  t.forAxes(form(stage.getParallelLoops()), [&] {
    if (inits.empty())
      return t.emitInstance(stage);
    t.storeResults(stage, TermFolder(t, stage).fold(
                              form(~stage.getParallelLoops()), inits));
  });
}

} // namespace mlir::topt::cpu
