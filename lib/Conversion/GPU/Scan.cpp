//===- Scan.cpp - Scans, and reductions that keep their order -------------===//
//
// A team of threads walks a segment of a row, a chunk at a time. Each thread
// scans a few neighbours; shuffles then join the threads of a warp, and shared
// memory the warps. A row of several segments has their totals scanned first.
// The combiner needs neither an identity nor to commute.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Combiner.h"
#include "Conversion/GPU/Lowerings.h"
#include "Support/Threads.h"

namespace mlir::topt {
namespace {

struct Sequence {
  int64_t length;
  /// Gives accumulators.
  function_ref<Scalars(const Scalars &row, Scalar step)> read;
  function_ref<void(ValueRange outputs, const Scalars &row, Scalar step,
                    const Scalars &accumulators)>
      write;
};

/// Accumulators that may stand for no elements at all.
struct Prefix {
  Scalar exists;
  Scalars values;
};

class Scanner {
public:
  Scanner(Lowering &l, Region &combiner, ValueRange inits,
          ArrayRef<int64_t> rows)
      : combine(l, combiner), l(l), inits(inits), rows(rows) {}

  /// Writes every step of each row, or just its last.
  Values scan(const Sequence &sequence, ValueRange outputs, bool onlyLast);

  const Combiner combine;

private:
  using EmitFn = function_ref<void(Scalar step, const Scalars &inSegment)>;

  Scalars join(const Prefix &prefix, const Scalars &later) const {
    return selectAll(prefix.exists, combine(prefix.values, later), later);
  }
  Prefix scanTeam(Scalar thread, int64_t team, Scalars own, Prefix &carry);
  void scanSegment(const Sequence &sequence, const Scalars &row, Scalar segment,
                   int64_t span, Scalar thread, EmitFn emit);
  SmallVector<int64_t> getDomain(int64_t segments, int64_t span) const;
  Values getCarries(const Sequence &sequence, int64_t count, int64_t span);

  Lowering &l;
  ValueRange inits;
  SmallVector<int64_t> rows;
};

} // namespace

/// The elements in a row that one thread takes.
static int64_t getRun(int64_t span) { return span >= 4 * kWarpSize ? 4 : 1; }
static int64_t getTeam(int64_t span) {
  return span > 2 * kBlockSize ? kBlockSize : kWarpSize;
}

/// What comes before this thread's `own` total. Adds the whole team to `carry`.
Prefix Scanner::scanTeam(Scalar thread, int64_t team, Scalars own,
                         Prefix &carry) {
  Scalar lane = l.mod(thread, kWarpSize), warp = l.floorDiv(thread, kWarpSize);
  auto shuffleAll = [&](Scalar (*shuffle)(Scalar, int64_t), int64_t offset) {
    return llvm::map_to_vector<4>(
        own, [&](Scalar value) { return shuffle(value, offset); });
  };
  for (int64_t distance = 1; distance < kWarpSize; distance *= 2)
    own = join({lane >= distance, shuffleAll(shuffleUp, distance)}, own);
  Scalars inWarp = shuffleAll(shuffleUp, 1);

  int64_t warps = team / kWarpSize;
  SmallVector<Scalars> totals;
  if (warps == 1) {
    totals.push_back(shuffleAll(shuffleFrom, kWarpSize - 1));
  } else {
    Values shared;
    for (Scalar value : own)
      shared.push_back(emitSharedMemory(l, warps, value.getType()));
    l.when(eq(lane, kWarpSize - 1), [&] { writeAll(l, shared, warp, own); });
    emitBarrier(l);
    for (int64_t other : llvm::seq(warps))
      totals.push_back(readAll(l, shared, l.index(other)));
    emitBarrier(l);
  }

  Prefix before{carry.exists | (warp > 0), carry.values};
  for (auto [other, total] : llvm::enumerate(totals)) {
    before.values = selectAll(eq(warp, other), carry.values, before.values);
    carry = {l.constant(l.getI1Type(), 1), join(carry, total)};
  }
  Scalar isLater = lane > 0;
  return {before.exists | isLater,
          selectAll(isLater, join(before, inWarp), before.values)};
}

void Scanner::scanSegment(const Sequence &sequence, const Scalars &row,
                          Scalar segment, int64_t span, Scalar thread,
                          EmitFn emit) {
  int64_t run = getRun(span), team = getTeam(span), length = sequence.length;
  int64_t chunks = llvm::divideCeilSigned(span, run * team);
  bool isEven = length % run == 0;
  auto scanChunk = [&](Scalar chunk, const Scalars &carried) {
    Scalar group = (segment * chunks + chunk) * team + thread;
    // What is read past the end changes only steps that are not written.
    Scalar inRange = isEven ? minimum(group, length / run - 1) : group;
    SmallVector<Scalars> own;
    for (int64_t i : llvm::seq(run)) {
      Scalars element =
          sequence.read(row, minimum(inRange * run + i, length - 1));
      own.push_back(i == 0 ? element : combine(own.back(), element));
    }
    Prefix carry{chunk > 0, carried};
    Prefix before = scanTeam(thread, team, own.back(), carry);
    int64_t together = isEven ? run : 1;
    for (int64_t first = 0; first < run; first += together)
      l.when(group * run + first < length, [&] {
        for (int64_t i : llvm::seq(first, first + together))
          emit(group * run + i, join(before, own[i]));
      });
    return carry.values;
  };
  l.foldAll(0, chunks, combine.widen(l.atAll(inits)), scanChunk);
}

SmallVector<int64_t> Scanner::getDomain(int64_t segments, int64_t span) const {
  SmallVector<int64_t> domain = rows;
  domain.append({segments, getTeam(span)});
  return domain;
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
    writeAll(l, outputs, locate(row, segment), accumulators);
  };
  Values totals = l.procedure(
      getDomain(count, span), makeAccumulators(),
      [&](Scalars row, ValueRange outputs) {
        Scalar thread = row.pop_back_val(), segment = row.pop_back_val();
        scanSegment(sequence, row, segment, span, thread,
                    [&](Scalar step, const Scalars &sofar) {
                      l.when(eq(step - segment * span, span - 1),
                             [&] { write(outputs, row, segment, sofar); });
                    });
      });
  auto read = [&](const Scalars &row, Scalar segment) {
    return l.atAll(totals, locate(row, segment));
  };
  return scan({count, read, write}, makeAccumulators(), /*onlyLast=*/false);
}

Values Scanner::scan(const Sequence &sequence, ValueRange results,
                     bool onlyLast) {
  // Many rows fill the GPU by themselves, and are read just once.
  constexpr int64_t kManyRows = 128;
  int64_t span = std::min<int64_t>(
      sequence.length,
      ShapedType::getNumElements(rows) >= kManyRows ? 1 << 18 : 1 << 13);
  int64_t last = (sequence.length - 1) / span;
  Values carries = last > 0 ? getCarries(sequence, last, span) : Values();

  auto body = [&](Scalars row, ValueRange outputs) {
    Scalar thread = row.pop_back_val(), segment = row.pop_back_val();
    if (onlyLast || last == 0)
      segment = l.index(last);
    Scalars carry = l.chooseAll(
        eq(segment, 0), [&] { return combine.widen(l.atAll(inits)); },
        [&] {
          return l.atAll(carries, insertAt(row, std::ssize(row), segment - 1));
        });
    // The carry joins each result last, or it would swallow small elements.
    auto emit = [&](Scalar step, const Scalars &inSegment) {
      l.when(onlyLast ? eq(step, sequence.length - 1)
                      : l.constant(l.getI1Type(), 1),
             [&] {
               sequence.write(outputs, row, step, combine(carry, inSegment));
             });
    };
    scanSegment(sequence, row, segment, span, thread, emit);
  };
  return l.procedure(getDomain(onlyLast ? 1 : last + 1, span), results, body);
}

/// Whether a thread for each row is busy enough, and reads memory in order.
static bool suitsThreadPerRow(ArrayRef<int64_t> rows, int64_t length,
                              bool areRowsNeighbours) {
  constexpr int64_t kFillingRows = 2048;
  return length < kWarpSize || (areRowsNeighbours && ShapedType::getNumElements(
                                                         rows) >= kFillingRows);
}

Values lowerScanForGpu(Lowering &l, ScanOp op) {
  ArrayRef<int64_t> shape = getShape(op.getInputs()[0]);
  auto dimension = static_cast<int64_t>(op.getDimension());
  int64_t length = shape[dimension];
  auto rows = pick(shape, getOtherDimensions(std::ssize(shape), dimension));
  if (suitsThreadPerRow(
          rows, length,
          ShapedType::getNumElements(shape.drop_front(dimension + 1)) > 1))
    return {};

  Scanner scanner(l, op.getCombiner(), op.getInits(), rows);
  auto locate = [&](const Scalars &row, Scalar step) {
    return insertAt(row, dimension, op.getReverse() ? length - 1 - step : step);
  };
  auto read = [&](const Scalars &row, Scalar step) {
    return scanner.combine.widen(l.atAll(op.getInputs(), locate(row, step)));
  };
  auto write = [&](ValueRange outputs, const Scalars &row, Scalar step,
                   const Scalars &sofar) {
    writeAll(l, outputs, locate(row, step), scanner.combine.narrow(sofar));
  };
  return scanner.scan({length, read, write}, makeEmptyResults(l, op),
                      /*onlyLast=*/false);
}

Values lowerReduceForGpu(Lowering &l, ReduceOp op) {
  // The schedules share out the terms of these themselves.
  Operation *plain = getPlainOp(op.getCombiner());
  if (isa_and_present<AddOp>(plain) ||
      (isa_and_present<MulOp, MaxOp, MinOp, AndOp, OrOp>(plain) &&
       !isa<ComplexType>(getElementTypeOrSelf(plain->getResult(0)))))
    return {};
  ArrayRef<int64_t> shape = getShape(op.getInputs()[0]);
  int64_t rank = std::ssize(shape);
  SmallVector<int64_t> kept = getOtherDimensions(rank, op.getDimensions());
  SmallVector<int64_t> reduced = getOtherDimensions(rank, kept);
  auto rows = pick(shape, kept), terms = pick(shape, reduced);
  int64_t length = ShapedType::getNumElements(terms);
  if (suitsThreadPerRow(rows, length, llvm::is_contained(kept, rank - 1)))
    return {};

  Scanner scanner(l, op.getCombiner(), op.getInits(), rows);
  auto read = [&](Scalars indices, Scalar step) {
    for (auto [dimension, i] : llvm::zip(reduced, l.delinearize(step, terms)))
      indices = insertAt(indices, dimension, i);
    return scanner.combine.widen(l.atAll(op.getInputs(), indices));
  };
  auto write = [&](ValueRange outputs, const Scalars &row, Scalar,
                   const Scalars &total) {
    writeAll(l, outputs, row, scanner.combine.narrow(total));
  };
  return scanner.scan({length, read, write}, makeEmptyResults(l, op),
                      /*onlyLast=*/true);
}

} // namespace mlir::topt
