//===- Sort.cpp - sort and top_k, with a row for each instance ------------===//

#include "Conversion/Lowering.h"
#include "Conversion/Sort/Algorithms.h"
#include "Conversion/Sort/Keys.h"

namespace mlir::topt {

static void sortByKeys(Lowering &l, const SortedRow &row, int64_t rowCount,
                       KeysFn keysAt) {
  // The limits are about where two algorithms cost the same.
  bool fillsLanes = rowCount >= 8, isPartial = row.kept < row.length;
  int64_t longestCounted = fillsLanes ? 224 : 48;
  if (isPartial && fillsLanes && row.kept <= 8 && row.length <= 1024)
    sortInRegisters(l, row, keysAt);
  else if (row.kept <= 128 && row.kept * 16 <= row.length)
    sortByInsertion(l, row, keysAt);
  else if (row.length <= longestCounted)
    sortByCounting(l, row, keysAt);
  else if (row.kept * 6 <= row.length && row.length <= longestRadixRow)
    sortByFiltering(l, row, keysAt);
  else
    sortByRadix(l, row, keysAt);
}

static Values lowerSort(Lowering &l, SortOp op) {
  int64_t dimension = op.getDimension();
  ArrayRef<int64_t> shape = shapeOf(op.getInputs()[0]);
  int64_t length = shape[dimension];
  if (length == 1)
    return l.getAll(op.getInputs());
  auto rows = pick(shape, otherDimensions(std::ssize(shape), dimension));
  std::optional<KeyedComparator> keyed =
      KeyedComparator::match(op.getComparator());

  return l.procedure(
      rows, l.emptyAll(op->getResultTypes()),
      [&](const Scalars &row, ValueRange outputs) {
        auto read = [&](Scalar position) {
          return l.atAll(op.getInputs(), insertAt(row, dimension, position));
        };
        auto place = [&](Scalar from, Scalar to) {
          l.writeAll(outputs, insertAt(row, dimension, to), read(from));
        };
        SortedRow sorted{length, length, place};
        if (keyed && length <= longestRadixRow)
          return sortByKeys(l, sorted, ShapedType::getNumElements(rows),
                            [&](Scalar position) {
                              return keyed->emitKeys(l, read(position));
                            });
        sortByMerging(l, sorted, [&](Scalar first, Scalar second) {
          Scalars arguments;
          for (auto [lhs, rhs] : llvm::zip_equal(read(first), read(second)))
            arguments.append({lhs, rhs});
          return l.call(op.getComparator(), arguments)[0];
        });
      });
}

static Values lowerTopK(Lowering &l, TopKOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getOperand()), rows = shape.drop_back();
  return l.procedure(
      rows, l.emptyAll(op->getResultTypes()),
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
        sortByKeys(l, {shape.back(), op.getK(), place},
                   ShapedType::getNumElements(rows), keysAt);
      });
}

void addSortLowerings(LoweringTable &table) {
  table.add(lowerSort);
  table.add(lowerTopK);
}

} // namespace mlir::topt
