//===- Shapes.h - Short ways to ask about tensors -------------------------===//

#ifndef TENSOROPT_DIALECT_TOPT_SHAPES_H
#define TENSOROPT_DIALECT_TOPT_SHAPES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TypeRange.h"
#include "mlir/IR/Value.h"

namespace mlir::topt {

using Sizes = SmallVector<int64_t>;

inline RankedTensorType typeOf(Value value) {
  return cast<RankedTensorType>(value.getType());
}
inline ArrayRef<int64_t> shapeOf(Value value) {
  return typeOf(value).getShape();
}
inline int64_t rankOf(Value value) { return typeOf(value).getRank(); }
inline Type elementOf(Value value) { return typeOf(value).getElementType(); }
inline RankedTensorType scalarOf(Type element) {
  return RankedTensorType::get({}, element);
}

/// The dimensions below `rank` that are in neither list, in order.
inline Sizes otherDimensions(int64_t rank, ArrayRef<int64_t> first,
                             ArrayRef<int64_t> second = {}) {
  Sizes others;
  for (int64_t d : llvm::seq(rank))
    if (!llvm::is_contained(first, d) && !llvm::is_contained(second, d))
      others.push_back(d);
  return others;
}

inline int64_t countOf(Value value) { return typeOf(value).getNumElements(); }

/// The bits of an element.
inline int64_t widthOf(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * widthOf(complex.getElementType());
  return element.getIntOrFloatBitWidth();
}

/// Whether an integer or boolean type has negative values.
inline bool hasSign(Type integer) {
  return !integer.isUnsignedInteger() && !integer.isInteger(1);
}

/// Whether `list` is 0, 1, 2 and so on.
inline bool countsFromZero(ArrayRef<int64_t> list) {
  return llvm::equal(list, llvm::seq<int64_t>(list.size()));
}

inline bool isAll(ArrayRef<int64_t> list, int64_t value) {
  return llvm::all_of(list, [&](int64_t entry) { return entry == value; });
}

/// The entries of `list` at `positions`.
inline Sizes entriesAt(ArrayRef<int64_t> list, ArrayRef<int64_t> positions) {
  return llvm::map_to_vector(positions, [&](int64_t i) { return list[i]; });
}

/// Where `value` first is in `list`, or the length of the list.
inline int64_t positionIn(ArrayRef<int64_t> list, int64_t value) {
  return llvm::find(list, value) - list.begin();
}

/// How many sizes of these tensor types are `?`.
inline size_t countUnknownSizes(TypeRange types) {
  size_t count = 0;
  for (Type type : types)
    count += cast<RankedTensorType>(type).getNumDynamicDims();
  return count;
}

/// The result types of `op`, with each `?` that its operands settle filled in.
/// Emits an error at `op` if they do not fit it.
FailureOr<SmallVector<Type>> refineResultTypes(Operation *op);

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_TOPT_SHAPES_H
