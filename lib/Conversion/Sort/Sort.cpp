//===- Sort.cpp - sort and top_k, with a row for each instance ------------===//

#include "Conversion/Lowering.h"
#include "Conversion/Sort/Algorithms.h"
#include "Conversion/Sort/Keys.h"

namespace mlir::topt {

// The limits here are about where two algorithms cost the same.
static constexpr int64_t kLongestCountedAlone = 48,
                         kLongestCountedInLanes = 224, kMostInserted = 128;

static void sortOpenRow(Lowering &l, const SortedRow &row, KeysFn keysAt) {
  if (row.kept.isKnown())
    return row.kept.isAtMost(kMostInserted) ? sortByInsertion(l, row, keysAt)
                                            : sortByFiltering(l, row, keysAt);
  Scalar isShort = row.length <= kLongestCountedAlone;
  l.when(isShort,
         [&] { sortByCounting(l, row, kLongestCountedAlone, keysAt); });
  l.when(~isShort, [&] { sortByRadix(l, row, keysAt); });
}

static void sortByKeys(Lowering &l, const SortedRow &row,
                       const MixedShape &rows, KeysFn keysAt) {
  if (!row.length.isKnown())
    return sortOpenRow(l, row, keysAt);
  int64_t length = row.length.getKnown(), kept = row.kept.getKnown();
  bool fillsLanes = !countElements(rows).isAtMost(7), isPartial = kept < length;
  if (isPartial && fillsLanes && kept <= 8 && length <= 1024)
    sortInRegisters(l, row, keysAt);
  else if (kept <= kMostInserted && kept * 16 <= length)
    sortByInsertion(l, row, keysAt);
  else if (length <=
           (fillsLanes ? kLongestCountedInLanes : kLongestCountedAlone))
    sortByCounting(l, row, length, keysAt);
  else if (kept * 6 <= length && length <= longestRadixRow)
    sortByFiltering(l, row, keysAt);
  else
    sortByRadix(l, row, keysAt);
}

/// How many of the first elements of a row are read, if only slices read any.
static std::optional<int64_t> countRead(SortOp op) {
  int64_t count = 1;
  for (Operation *user : op->getUsers()) {
    auto slice = dyn_cast<SliceOp>(user);
    if (!slice)
      return std::nullopt;
    count = std::max(count, slice.getLimit()[op.getDimension()]);
  }
  return count;
}

static Values lowerSort(Lowering &l, SortOp op) {
  int64_t dimension = op.getDimension();
  MixedShape shape = l.sizes(op.getInputs()[0]);
  MixedSize length = shape[dimension];
  if (length.isAtMost(1))
    return l.getAll(op.getInputs());
  MixedShape rows = pick(shape, otherDimensions(std::ssize(shape), dimension));
  std::optional<KeyedComparator> keyed =
      KeyedComparator::match(op.getComparator());
  if (length.getKnownOr(0) > longestRadixRow)
    keyed.reset();
  if (keyed)
    l.requireAtMost(length, longestRadixRow,
                    "takes rows of open length up to {1}, but has {0}");

  MixedShape kept = shape;
  if (std::optional<int64_t> count = countRead(op);
      count && keyed && keyed->hasOneKey() && *count < length.getKnownOr(0))
    kept[dimension] = *count;
  auto types = llvm::map_to_vector(op->getResults(), [&](Value result) -> Type {
    return kept.getType(elementOf(result));
  });
  Values results = l.procedure(
      rows, l.emptyAll(types, kept),
      [&](const Scalars &row, ValueRange outputs) {
        auto read = [&](Scalar position) {
          return l.atAll(op.getInputs(), insertAt(row, dimension, position));
        };
        auto place = [&](Scalar from, Scalar to) {
          l.writeAll(outputs, insertAt(row, dimension, to), read(from));
        };
        SortedRow sorted{length, kept[dimension], place};
        if (keyed)
          return sortByKeys(l, sorted, rows, [&](Scalar position) {
            return keyed->emitKeys(l, read(position));
          });
        sortByMerging(l, sorted, [&](Scalar first, Scalar second) {
          Scalars arguments;
          for (auto [lhs, rhs] : llvm::zip_equal(read(first), read(second)))
            arguments.append({lhs, rhs});
          return l.call(op.getComparator(), arguments)[0];
        });
      });
  if (kept[dimension] == length)
    return results;
  // Fusion leaves nothing of the rest, which no slice reads.
  for (Value &result : results)
    result = l.map(
        shape.getType(elementOf(result)),
        [&](const Scalars &at) {
          return l.atOrZero(at[dimension] < kept[dimension].getKnown(), result,
                            at);
        },
        shape);
  return results;
}

static Values lowerTopK(Lowering &l, TopKOp op) {
  MixedShape shape = l.sizes(op.getOperand()),
             rows = ArrayRef<MixedSize>(shape).drop_back();
  return l.procedure(
      rows, l.emptyAll(op->getResultTypes(), shape),
      [&](const Scalars &row, ValueRange outputs) {
        auto locate = [&](Scalar position) {
          return insertAt(row, std::ssize(row), position);
        };
        auto place = [&](Scalar from, Scalar to) {
          l.write(outputs[0], locate(to), l.at(op.getOperand(), locate(from)));
          l.write(outputs[1], locate(to), l.fromIndex(from, l.getI32Type()));
        };
        auto keysAt = [&](Scalar position) {
          Scalar element = l.at(op.getOperand(), locate(position));
          return Scalars{
              ~toSortKey(element, getElementTypeOrSelf(op.getOperand()))};
        };
        sortByKeys(l, {shape.back(), op.getK(), place}, rows, keysAt);
      });
}

void addSortLowerings(LoweringTable &table) {
  table.add(lowerSort);
  table.add(lowerTopK);
}

} // namespace mlir::topt
