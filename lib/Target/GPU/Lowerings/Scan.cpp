//===- Scan.cpp - Scans, and reductions that keep their order -------------===//
//
// A team of threads walks a segment of a row, a chunk at a time. Each thread
// scans a few neighbours; shuffles then join the threads of a warp, and shared
// memory the warps. A row of several segments has their totals scanned first.
// Where rows lie side by side, so do the threads that have them.
//
// The combiner needs neither an identity nor to commute.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Combiner.h"
#include "Support/Types.h"
#include "Target/GPU/Lowerings/Lowerings.h"
#include "Target/GPU/Threads.h"

namespace mlir::topt {
namespace {

/// Accumulators that may stand for no elements at all.
struct Prefix {
  Scalar exists;
  Scalars values;
};

/// Where a thread works. One past the last row repeats that row.
struct Seat {
  Scalars row;
  Scalar hasRow, segment, thread;
};

class Scanner {
public:
  Scanner(Lowering &l, Region &combiner, ValueRange inits,
          ArrayRef<int64_t> rows, bool areRowsNeighbours)
      : combine(l, combiner), l(l), inits(inits), rows(rows),
        lanes(areRowsNeighbours
                  ? std::min(roundUpToPower(rows.back()), kWarpSize)
                  : 1) {}

  /// Writes every step of each row, or just its last.
  Values scan(const Sequence &sequence, ValueRange outputs, bool onlyLast);

  const CombinerRegion combine;

private:
  using EmitFn = function_ref<void(Scalar step, const Scalars &inSegment)>;

  Scalars join(const Prefix &prefix, const Scalars &later) const {
    return selectAll(prefix.exists, combine(prefix.values, later), later);
  }
  int64_t countThreads(int64_t span) const {
    // Only whole blocks may use barriers inside a sequence.
    return lanes > 1 || span > 2 * kBlockSize ? kBlockSize : kWarpSize;
  }
  Prefix scanTeam(Scalar thread, int64_t threads, Scalars own, Prefix &carry);
  void scanSegment(const Sequence &sequence, const Seat &seat, int64_t span,
                   bool onlyLast, EmitFn emit);
  Values forEachSegment(int64_t count, int64_t span, ValueRange results,
                        function_ref<void(Seat, ValueRange outputs)> body);
  Values getCarries(const Sequence &sequence, int64_t count, int64_t span);

  Lowering &l;
  ValueRange inits;
  SmallVector<int64_t> rows;
  /// The rows of a block, and how far apart the threads of a team are.
  int64_t lanes;
};

} // namespace

/// What comes before this thread's `own` total. Adds the whole team to `carry`.
Prefix Scanner::scanTeam(Scalar thread, int64_t threads, Scalars own,
                         Prefix &carry) {
  Scalar lane = l.mod(thread, kWarpSize), warp = l.floorDiv(thread, kWarpSize);
  auto shuffleAll = [&](Scalar (*shuffle)(Scalar, int64_t), int64_t offset) {
    return llvm::map_to_vector<4>(
        own, [&](Scalar value) { return shuffle(value, offset); });
  };
  for (int64_t distance = lanes; distance < kWarpSize; distance *= 2)
    own = join({lane >= distance, shuffleAll(shuffleUp, distance)}, own);
  Scalars inWarp = lanes < kWarpSize ? shuffleAll(shuffleUp, lanes) : own;

  int64_t warps = threads / kWarpSize;
  SmallVector<Scalars> totals;
  if (warps == 1) {
    totals.push_back(shuffleAll(shuffleFrom, kWarpSize - 1));
  } else {
    Values shared;
    for (Scalar value : own)
      shared.push_back(emitSharedMemory(l, {warps, lanes}, value.getType()));
    Scalar row = l.mod(thread, lanes);
    l.when(lane >= kWarpSize - lanes,
           [&] { l.writeAll(shared, {warp, row}, own); });
    emitBarrier(l);
    for (int64_t other : llvm::seq(warps))
      totals.push_back(l.readAll(shared, {l.index(other), row}));
    emitBarrier(l);
  }

  Prefix before{carry.exists | (warp > 0), carry.values};
  for (auto [other, total] : llvm::enumerate(totals)) {
    before.values = selectAll(eq(warp, other), carry.values, before.values);
    carry = {l.constant(l.getI1Type(), 1), join(carry, total)};
  }
  Scalar isLater = lane >= lanes;
  return {before.exists | isLater,
          selectAll(isLater, join(before, inWarp), before.values)};
}

void Scanner::scanSegment(const Sequence &sequence, const Seat &seat,
                          int64_t span, bool onlyLast, EmitFn emit) {
  int64_t threads = countThreads(span), team = threads / lanes;
  int64_t length = sequence.length;
  Scalars initial = combine.widen(l.atAll(inits));
  // The steps in a row that one thread takes. Those of a long run are stored to
  // too many sectors at once, unless the lanes fill them.
  constexpr int64_t kRunBytes = 128, kShortRun = 8, kLongRun = 16;
  int64_t bytes = 0;
  for (Scalar value : initial)
    bytes += getElementBytes(value.getType());
  int64_t run = roundDownToPower(
      std::min({span / team, kRunBytes / bytes,
                onlyLast || lanes > 1 ? kLongRun : kShortRun}));
  int64_t chunks = llvm::divideCeilSigned(span, run * team);
  int64_t together = std::gcd(run, length);
  auto getFirstStep = [&](Scalar chunk) {
    return ((seat.segment * chunks + chunk) * team +
            l.floorDiv(seat.thread, lanes)) *
           run;
  };
  // What is read past the end changes only steps that are not written.
  auto fetch = [&](Scalar chunk, Scalars &elements) {
    for (int64_t first = 0; first < run; first += together) {
      Scalar group = minimum(l.floorDiv(getFirstStep(chunk) + first, together),
                             length / together - 1);
      for (int64_t i : llvm::seq(together))
        elements.append(sequence.read(seat.row, group * together + i));
    }
  };
  // The carry, and then the elements of the chunk.
  auto scanChunk = [&](Scalar chunk, const Scalars &carried) {
    auto take = [&](int64_t number) {
      return Scalars(
          ArrayRef(carried).slice(number * inits.size(), inits.size()));
    };
    Scalars fetched(ArrayRef(carried).drop_front(inits.size()));
    if (chunks > 1)
      fetched = l.chooseAll(
          chunk < chunks - 1,
          [&] {
            Scalars next;
            fetch(chunk + 1, next);
            return next;
          },
          [&] { return fetched; });
    SmallVector<Scalars> own{take(1)};
    for (int64_t i : llvm::seq<int64_t>(1, run))
      own.push_back(combine(own.back(), take(i + 1)));
    Prefix carry{chunk > 0, take(0)};
    Prefix before = scanTeam(seat.thread, threads, own.back(), carry);
    Scalar step = getFirstStep(chunk);
    for (int64_t first = 0; first < run; first += together)
      l.when(l.all({seat.hasRow, step + first < length}), [&] {
        // A segment ends where a group does.
        for (int64_t i : llvm::seq(onlyLast ? together - 1 : 0, together))
          emit(step + first + i, join(before, own[first + i]));
      });
    carry.values.append(fetched);
    return carry.values;
  };
  fetch(l.index(0), initial);
  l.foldAll(0, chunks, initial, scanChunk);
}

Values Scanner::forEachSegment(int64_t count, int64_t span, ValueRange results,
                               function_ref<void(Seat, ValueRange)> body) {
  SmallVector<int64_t> domain = rows;
  if (lanes > 1)
    domain.back() = llvm::divideCeilSigned(rows.back(), lanes);
  domain.append({count, countThreads(span)});
  return l.procedure(domain, results, [&](Scalars row, ValueRange outputs) {
    Scalar thread = row.pop_back_val(), segment = row.pop_back_val();
    Scalar hasRow = l.constant(l.getI1Type(), 1);
    if (lanes > 1) {
      Scalar last = row.back() * lanes + l.mod(thread, lanes);
      hasRow = last < rows.back();
      row.back() = minimum(last, rows.back() - 1);
    }
    body({row, hasRow, segment, thread}, outputs);
  });
}

/// What has accumulated by the end of each of the first `count` segments.
Values Scanner::getCarries(const Sequence &sequence, int64_t count,
                           int64_t span) {
  auto makeAccumulators = [&] {
    return llvm::map_to_vector(llvm::seq(inits.size()), [&](size_t i) {
      return l.empty(combine.getAccumulatorType(
          i, insertAt(rows, std::ssize(rows), count)));
    });
  };
  auto locate = [](const Scalars &row, Scalar segment) {
    return insertAt(row, std::ssize(row), segment);
  };
  auto write = [&](ValueRange outputs, const Scalars &row, Scalar segment,
                   const Scalars &accumulators) {
    l.writeAll(outputs, locate(row, segment), accumulators);
  };
  auto findTotal = [&](const Seat &seat, ValueRange outputs) {
    auto emit = [&](Scalar step, const Scalars &sofar) {
      l.when(eq(step - seat.segment * span, span - 1),
             [&] { write(outputs, seat.row, seat.segment, sofar); });
    };
    scanSegment(sequence, seat, span, /*onlyLast=*/true, emit);
  };
  Values totals = forEachSegment(count, span, makeAccumulators(), findTotal);
  auto read = [&](const Scalars &row, Scalar segment) {
    return l.atAll(totals, locate(row, segment));
  };
  return scan({count, read, write}, makeAccumulators(), /*onlyLast=*/false);
}

Values Scanner::scan(const Sequence &sequence, ValueRange results,
                     bool onlyLast) {
  // Many rows fill the GPU by themselves, and are read just once. But the carry
  // of so long a segment would stall, unless it is exact or a wide sum.
  constexpr int64_t kManyRows = 128;
  bool isWhole = ShapedType::getNumElements(rows) >= kManyRows * lanes &&
                 (combine.takesAnyOrder() || !combine.getBlockLength());
  int64_t span =
      std::min<int64_t>(sequence.length, isWhole ? 1 << 18 : (1 << 13) / lanes);
  int64_t last = (sequence.length - 1) / span;
  Values carries = last > 0 ? getCarries(sequence, last, span) : Values();

  auto body = [&](Seat seat, ValueRange outputs) {
    const Scalars &row = seat.row;
    if (onlyLast || last == 0)
      seat.segment = l.index(last);
    Scalars carry = l.chooseAll(
        eq(seat.segment, 0), [&] { return combine.widen(l.atAll(inits)); },
        [&] {
          return l.atAll(carries,
                         insertAt(row, std::ssize(row), seat.segment - 1));
        });
    // The carry joins each result last, or it would swallow small elements.
    auto emit = [&](Scalar step, const Scalars &inSegment) {
      l.when(onlyLast ? eq(step, sequence.length - 1)
                      : l.constant(l.getI1Type(), 1),
             [&] {
               sequence.write(outputs, row, step, combine(carry, inSegment));
             });
    };
    scanSegment(sequence, seat, span, onlyLast, emit);
  };
  return forEachSegment(onlyLast ? 1 : last + 1, span, results, body);
}

/// Whether a thread for each row is busy enough, and reads memory in order.
static bool suitsThreadPerRow(ArrayRef<int64_t> rows, int64_t length,
                              bool areRowsNeighbours) {
  constexpr int64_t kFillingRows = 1 << 17;
  return length < kWarpSize || (areRowsNeighbours && ShapedType::getNumElements(
                                                         rows) >= kFillingRows);
}

Values lowerForGpu(Lowering &l, ScanOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getInputs()[0]);
  auto dimension = static_cast<int64_t>(op.getDimension());
  int64_t length = shape[dimension];
  auto rows = pick(shape, otherDimensions(std::ssize(shape), dimension));
  bool areRowsNeighbours =
      ShapedType::getNumElements(shape.drop_front(dimension + 1)) > 1;
  if (suitsThreadPerRow(rows, length, areRowsNeighbours))
    return {};

  Scanner scanner(l, op.getCombiner(), op.getInits(), rows, areRowsNeighbours);
  auto locate = [&](const Scalars &row, Scalar step) {
    return insertAt(row, dimension, op.getReverse() ? length - 1 - step : step);
  };
  auto read = [&](const Scalars &row, Scalar step) {
    return scanner.combine.widen(l.atAll(op.getInputs(), locate(row, step)));
  };
  auto write = [&](ValueRange outputs, const Scalars &row, Scalar step,
                   const Scalars &sofar) {
    l.writeAll(outputs, locate(row, step), scanner.combine.narrow(sofar));
  };
  return scanner.scan({length, read, write}, l.emptyAll(op->getResultTypes()),
                      /*onlyLast=*/false);
}

Values lowerForGpu(Lowering &l, ReduceOp op) {
  if (CombinerRegion(l, op.getCombiner()).takesAnyOrder())
    return {};
  ArrayRef<int64_t> shape = shapeOf(op.getInputs()[0]);
  int64_t rank = std::ssize(shape);
  Sizes kept = otherDimensions(rank, op.getDimensions());
  Sizes reduced = otherDimensions(rank, kept);
  auto rows = pick(shape, kept), terms = pick(shape, reduced);
  int64_t length = ShapedType::getNumElements(terms);
  bool areRowsNeighbours = llvm::is_contained(kept, rank - 1);
  if (suitsThreadPerRow(rows, length, areRowsNeighbours))
    return {};

  Scanner scanner(l, op.getCombiner(), op.getInits(), rows, areRowsNeighbours);
  auto read = [&](Scalars indices, Scalar step) {
    for (auto [dimension, i] : llvm::zip(reduced, l.delinearize(step, terms)))
      indices = insertAt(indices, dimension, i);
    return scanner.combine.widen(l.atAll(op.getInputs(), indices));
  };
  auto write = [&](ValueRange outputs, const Scalars &row, Scalar,
                   const Scalars &total) {
    l.writeAll(outputs, row, scanner.combine.narrow(total));
  };
  return scanner.scan({length, read, write}, l.emptyAll(op->getResultTypes()),
                      /*onlyLast=*/true);
}

} // namespace mlir::topt
