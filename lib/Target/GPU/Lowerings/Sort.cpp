//===- Sort.cpp - sort and top_k on many threads --------------------------===//
//
// What is sorted is entries: the keys of an element, then its position. A block
// sorts runs of them in shared memory with a bitonic network, which ties on
// position make stable. Longer rows are then merged in passes, in which a
// thread finds the entries that belong at its few places by a binary search. If
// only the first few of a row are wanted, only those of each run are kept, and
// sorted again.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Sort/Keys.h"
#include "Support/Types.h"
#include "Target/GPU/Lowerings/Lowerings.h"
#include "Target/GPU/Threads.h"

namespace mlir::topt {
namespace {

struct Sorter {
  /// Gives the results, or nothing if a row is too long for its comparator.
  Values sort(Operation *op) const;

  Lowering &l;
  SmallVector<int64_t, 4> rows;
  /// So many are `wanted` of the `length` in a row.
  int64_t length, wanted;
  /// If not, the comparator may be no order, and a merge could lose elements.
  bool isOrder;
  function_ref<Scalars(const Scalars &row, Scalar position)> keysAt;
  function_ref<Scalar(const Scalars &, const Scalars &)> goesBefore;
  function_ref<void(ValueRange outputs, const Scalars &row, Scalar from,
                    Scalar to)>
      place;

private:
  using PutFn = function_ref<void(ValueRange outputs, Scalar row,
                                  Scalar position, const Scalars &entry)>;

  SmallVector<Type> getEntryTypes() const;
  Values makeEntries(int64_t count) const;
  Scalar hasLesserKeys(Scalars first, Scalars second) const {
    first.pop_back();
    second.pop_back();
    return goesBefore(first, second);
  }
  void exchange(ValueRange shared, Scalar low, Scalar high) const;
  Values sortRuns(ValueRange entries, int64_t run, int64_t kept,
                  ValueRange inits, PutFn put) const;
  Scalar findSplit(ValueRange entries, Scalar row, Scalar start, Scalar middle,
                   Scalar end, Scalar position) const;
  Values merge(ValueRange entries, int64_t run, ValueRange inits,
               PutFn put) const;
};

} // namespace

SmallVector<Type> Sorter::getEntryTypes() const {
  // The ops of this trial are unused, and go with all the others that are.
  Scalars keys = keysAt(Scalars(rows.size(), l.index(0)), l.index(0));
  SmallVector<Type> types(ValueRange(toValues(keys)).getTypes());
  types.push_back(l.getI32Type());
  return types;
}

Values Sorter::makeEntries(int64_t count) const {
  return llvm::map_to_vector(getEntryTypes(), [&](Type type) {
    return l.empty(
        RankedTensorType::get({ShapedType::getNumElements(rows), count}, type));
  });
}

/// Padding starts at the end of a run, and so never has to move.
void Sorter::exchange(ValueRange shared, Scalar low, Scalar high) const {
  Scalars first = l.readAll(shared, low), second = l.readAll(shared, high);
  Scalar wereInOrder = first.back() < second.back();
  Scalars later = selectAll(wereInOrder, second, first);
  Scalar overtakes =
      hasLesserKeys(later, selectAll(wereInOrder, first, second));
  Scalar exists = second.back() < length;
  l.when(exists & eq(overtakes, wereInOrder), [&] {
    l.writeAll(shared, low, second);
    l.writeAll(shared, high, first);
  });
}

/// Sorts `entries`, or else the operands, and puts the first `kept` of each run
/// side by side.
Values Sorter::sortRuns(ValueRange entries, int64_t run, int64_t kept,
                        ValueRange inits, PutFn put) const {
  int64_t count = entries.empty() ? length : shapeOf(entries[0])[1];
  int64_t slots = std::max(run, 2 * kBlockSize), perBlock = slots / run;
  int64_t perRow = llvm::divideCeilSigned(count, run);
  int64_t rowCount = ShapedType::getNumElements(rows);
  SmallVector<Type> types = getEntryTypes();
  auto body = [&](const Scalars &point, ValueRange outputs) {
    Scalar block = point[0], thread = point[1];
    Values shared;
    for (Type type : types)
      shared.push_back(emitSharedMemory(l, slots, type));
    auto forEachSlot = [&](function_ref<void(Scalar, Scalar, Scalar)> visit) {
      l.loop(0, slots / kBlockSize, [&](Scalar turn) {
        Scalar slot = turn * kBlockSize + thread;
        Scalars at =
            l.delinearize(block * slots + slot, {rowCount, perRow * run});
        visit(slot, at[0], at[1]);
      });
    };
    forEachSlot([&](Scalar slot, Scalar row, Scalar position) {
      Scalars at{minimum(row, rowCount - 1), minimum(position, count - 1)};
      Scalars entry = l.atAll(entries, at);
      if (entries.empty()) {
        entry = keysAt(l.delinearize(at[0], rows), at[1]);
        entry.push_back(l.fromIndex(position, types.back()));
      }
      entry.back() = select(position < count, entry.back(), length);
      l.writeAll(shared, slot, entry);
    });
    emitBarrier(l);
    // The first step of each level compares a run with its mirror image, so
    // every exchange is in ascending order.
    auto takeStep = [&](Scalar, const Scalars &carried) {
      Scalar sorted = carried[0], distance = carried[1];
      Scalar mask = select(eq(distance, sorted), distance * 2 - 1, distance);
      l.loop(0, slots / 2 / kBlockSize, [&](Scalar turn) {
        Scalar pair = turn * kBlockSize + thread;
        Scalar low = pair * 2 - (pair & (distance - 1));
        exchange(shared, low, low ^ mask);
      });
      emitBarrier(l);
      return selectAll(eq(distance, 1), Scalars(2, sorted * 2),
                       {sorted, distance >> 1});
    };
    int64_t levels = llvm::Log2_64(run);
    l.foldAll(0, levels * (levels + 1) / 2, Scalars(2, l.index(1)), takeStep);
    forEachSlot([&](Scalar slot, Scalar row, Scalar position) {
      Scalar rank = l.mod(position, run);
      l.when(l.all({row < rowCount, position < count, rank < kept}), [&] {
        put(outputs, row, l.floorDiv(position, run) * kept + rank,
            l.readAll(shared, slot));
      });
    });
  };
  return l.procedure(
      {llvm::divideCeilSigned(rowCount * perRow, perBlock), kBlockSize}, inits,
      body);
}

/// How far the first of two runs has been taken, when their merge has reached
/// `position`.
Scalar Sorter::findSplit(ValueRange entries, Scalar row, Scalar start,
                         Scalar middle, Scalar end, Scalar position) const {
  auto read = [&](Scalar at) { return l.atAll(entries, {row, at}); };
  // Taking the first run up to `left` takes the second up to `sum - left`.
  Scalar sum = position + middle;
  Scalar least = maximum(start, sum - end);
  return l.loopWhile(
      {least, minimum(position, middle)},
      [&](const Scalars &range) { return range[0] < range[1]; },
      [&](const Scalars &range) {
        Scalar guess = range[0] + ((range[1] - range[0]) >> 1);
        Scalars second = read(sum - guess - 1);
        Scalar isTooFar = hasLesserKeys(second, read(guess));
        return selectAll(isTooFar, {range[0], guess}, {guess + 1, range[1]});
      })[0];
}

/// Merges each two sorted runs.
Values Sorter::merge(ValueRange entries, int64_t run, ValueRange inits,
                     PutFn put) const {
  int64_t perThread = std::min<int64_t>(run, 8);
  auto body = [&](const Scalars &point, ValueRange outputs) {
    Scalar row = point[0], position = point[1] * perThread;
    Scalar start = l.floorDiv(position, 2 * run) * (2 * run);
    Scalar middle = minimum(start + run, length);
    Scalar end = minimum(start + 2 * run, length);
    auto read = [&](Scalar at) {
      return l.atAll(entries, {row, minimum(at, length - 1)});
    };
    Scalar left = findSplit(entries, row, start, middle, end, position);
    Scalar right = position + middle - left;
    Scalars first = read(left), second = read(right);
    SmallVector<Scalars> merged;
    while (std::ssize(merged) < perThread) {
      Scalar isBetter = hasLesserKeys(second, first), isForced = left >= middle;
      Scalar takesSecond = isForced | l.all({right < end, isBetter});
      merged.push_back(selectAll(takesSecond, second, first));
      left = select(takesSecond, left, left + 1);
      right = select(takesSecond, right + 1, right);
      Scalars next = read(select(takesSecond, right, left));
      first = selectAll(takesSecond, first, next);
      second = selectAll(takesSecond, next, second);
    }
    for (auto [i, entry] : llvm::enumerate(merged))
      l.when(position + i < length,
             [&] { put(outputs, row, position + i, entry); });
  };
  return l.procedure({ShapedType::getNumElements(rows),
                      llvm::divideCeilSigned(length, perThread)},
                     inits, body);
}

Values Sorter::sort(Operation *op) const {
  constexpr int64_t kSharedBytes = 1 << 15, kLongestRun = 2048;
  if (!llvm::isInt<30>(length))
    return {};
  SmallVector<Type> types = getEntryTypes();
  int64_t bytes = 0;
  for (Type type : types)
    bytes += getElementBytes(type);
  int64_t run = std::min({roundUpToPower(length), kLongestRun,
                          roundDownToPower(kSharedBytes / bytes)});
  if (run < 2 || (run < length && !isOrder))
    return {};

  auto putResult = [&](ValueRange outputs, Scalar row, Scalar position,
                       const Scalars &entry) {
    place(outputs, l.delinearize(row, rows), l.toIndex(entry.back()), position);
  };
  auto putEntry = [&](ValueRange outputs, Scalar row, Scalar position,
                      const Scalars &entry) {
    l.writeAll(outputs, {row, position}, entry);
  };
  Values entries;
  int64_t count = length;
  // A short run costs less for each entry, but leaves more of them.
  int64_t sifted = std::min(run, roundUpToPower(16 * wanted));
  while (count > run && 2 * wanted <= sifted) {
    count = count / sifted * wanted + std::min(count % sifted, wanted);
    entries = sortRuns(entries, sifted, wanted, makeEntries(count), putEntry);
  }
  if (count <= run)
    return sortRuns(entries, roundUpToPower(count), count,
                    l.emptyAll(op->getResultTypes()), putResult);

  entries = sortRuns(entries, run, run, makeEntries(length), putEntry);
  for (; 2 * run < length; run *= 2)
    entries = merge(entries, run, makeEntries(length), putEntry);
  return merge(entries, run, l.emptyAll(op->getResultTypes()), putResult);
}

/// As a dictionary orders words.
static Scalar compareKeys(const Scalars &first, const Scalars &second) {
  Scalar isLess = first.back() < second.back();
  for (size_t i : llvm::reverse(llvm::seq(first.size() - 1))) {
    Scalar isTied = eq(first[i], second[i]);
    isLess = select(isTied, isLess, first[i] < second[i]);
  }
  return isLess;
}

Values lowerForGpu(Lowering &l, SortOp op) {
  auto dimension = static_cast<int64_t>(op.getDimension());
  ArrayRef<int64_t> shape = shapeOf(op.getInputs()[0]);
  std::optional<KeyedComparator> keyed =
      KeyedComparator::match(op.getComparator());
  auto read = [&](const Scalars &row, Scalar position) {
    return l.atAll(op.getInputs(), insertAt(row, dimension, position));
  };
  auto keysAt = [&](const Scalars &row, Scalar position) {
    return keyed ? keyed->emitKeys(l, read(row, position))
                 : read(row, position);
  };
  auto goesBefore = [&](const Scalars &first, const Scalars &second) {
    if (keyed)
      return compareKeys(first, second);
    Scalars arguments;
    for (auto [lhs, rhs] : llvm::zip_equal(first, second))
      arguments.append({lhs, rhs});
    return l.call(op.getComparator(), arguments)[0];
  };
  auto place = [&](ValueRange outputs, const Scalars &row, Scalar from,
                   Scalar to) {
    l.writeAll(outputs, insertAt(row, dimension, to), read(row, from));
  };
  return Sorter{l,
                pick(shape, otherDimensions(std::ssize(shape), dimension)),
                shape[dimension],
                shape[dimension],
                keyed.has_value(),
                keysAt,
                goesBefore,
                place}
      .sort(op);
}

Values lowerForGpu(Lowering &l, TopKOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getOperand());
  auto locate = [](const Scalars &row, Scalar position) {
    return insertAt(row, std::ssize(row), position);
  };
  auto keysAt = [&](const Scalars &row, Scalar position) {
    return Scalars{~toSortKey(l.at(op.getOperand(), locate(row, position)),
                              getElementTypeOrSelf(op.getOperand()))};
  };
  auto place = [&](ValueRange outputs, const Scalars &row, Scalar from,
                   Scalar to) {
    l.when(to < op.getK(), [&] {
      l.writeAll(outputs, locate(row, to),
                 {l.at(op.getOperand(), locate(row, from)),
                  l.fromIndex(from, l.getI32Type())});
    });
  };
  return Sorter{l,
                llvm::to_vector<4>(shape.drop_back()),
                shape.back(),
                static_cast<int64_t>(op.getK()),
                /*isOrder=*/true,
                keysAt,
                compareKeys,
                place}
      .sort(op);
}

} // namespace mlir::topt
