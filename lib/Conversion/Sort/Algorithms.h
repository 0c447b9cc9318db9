//===- Algorithms.h - Stable sorts of one row -----------------------------===//
//
// None of them moves the elements. Each works out where they go, and says so
// once for each element that is kept.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_CONVERSION_SORT_ALGORITHMS_H
#define TENSOROPT_CONVERSION_SORT_ALGORITHMS_H

#include "Conversion/Lowering.h"

namespace mlir::topt {

struct SortedRow {
  MixedSize length;
  /// Only so many of the first elements of the sorted row are wanted. If they
  /// are fewer than all, their number is known.
  MixedSize kept;
  function_ref<void(Scalar from, Scalar to)> place;
};

/// The keys of the element at a position, as `KeyedComparator` gives them.
using KeysFn = function_ref<Scalars(Scalar position)>;

/// Counts the elements that go before each. It takes quadratic time, but no
/// branch or address depends on a key, so short rows run side by side in lanes.
/// The row has at most `capacity` elements.
void sortByCounting(Lowering &l, const SortedRow &row, int64_t capacity,
                    KeysFn keysAt);

/// Sorts by a byte at a time, from the least significant, in linear time.
void sortByRadix(Lowering &l, const SortedRow &row, KeysFn keysAt);
constexpr int64_t longestRadixRow = INT32_MAX;

/// Collects the elements that beat the worst of the best so far, and sorts them
/// by radix when there are enough. Those become ever rarer in most rows.
void sortByFiltering(Lowering &l, const SortedRow &row, KeysFn keysAt);

/// Keeps the best elements so far in order. Where few are kept, most of the
/// others cost one comparison. There must be one key.
void sortByInsertion(Lowering &l, const SortedRow &row, KeysFn keysAt);

/// Passes each element down a chain of the best so far, which stay in
/// registers. The code grows with the number kept. Rows run side by side in
/// lanes. There must be one key.
void sortInRegisters(Lowering &l, const SortedRow &row, KeysFn keysAt);

/// For any comparator, even one that is not an order.
void sortByMerging(
    Lowering &l, const SortedRow &row,
    function_ref<Scalar(Scalar first, Scalar second)> goesBefore);

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_SORT_ALGORITHMS_H
