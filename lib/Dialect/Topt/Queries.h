//===- Queries.h - What rewrites and lowerings ask about an op ------------===//

#ifndef TENSOROPT_DIALECT_TOPT_QUERIES_H
#define TENSOROPT_DIALECT_TOPT_QUERIES_H

#include "Dialect/Topt/Shapes.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {

/// Whether every operand and result has known sizes, from 1 to `most`.
bool hasKnownSizes(Operation *op, int64_t most = INT64_MAX);
/// Sums of a few indices along such a side fit an i32.
constexpr int64_t kMostSide = int64_t{1} << 27;
inline bool hasPlainShapes(Operation *op) {
  return hasKnownSizes(op, kMostSide);
}

Sizes withSize(ArrayRef<int64_t> shape, int64_t dimension, int64_t size);

/// The dimensions of `value` whose size is not 1.
Sizes getLongDimensions(Value value);
/// Whether `op` keeps the elements of its operand, and their order.
bool onlyReshapes(Operation *op);

/// A transpose, a broadcast or a reshape.
inline bool isRearrangement(Operation *op) {
  return isa_and_present<BroadcastOp, ReshapeOp, TransposeOp>(op);
}

/// For a rearrangement: the dimension of the operand that one of the result is,
/// and the reverse.
std::optional<int64_t> toOperandDimension(Operation *op, int64_t dimension);
std::optional<int64_t> toResultDimension(Operation *op, int64_t dimension);

/// Whether `op` has one input, and an `[n, 2]` list of single elements in it.
bool scattersIntoMatrices(ScatterOp op);

/// An operand of a dot_general.
struct Factor {
  Value value;
  Sizes batching, contracting;
  /// Where each dimension lies in the result; -1 if it is contracted.
  Sizes places;

  static std::array<Factor, 2> of(DotGeneralOp op);
  bool isFree(int64_t dimension) const {
    return places[dimension] >= std::ssize(batching);
  }
  /// The free dimension that lies at `place` in the result.
  std::optional<int64_t> findFree(int64_t place) const;
  /// Those that are in neither list, should the lists change.
  Sizes getFreeDimensions() const {
    return otherDimensions(rankOf(value), batching, contracting);
  }
  Sizes getFreePlaces() const { return entriesAt(places, getFreeDimensions()); }
  int64_t countTerms() const;
};

/// The op, if all that `combiner` does for a result is apply one to the two
/// arguments that belong to it.
Operation *getPlainOp(Region &combiner, unsigned result = 0);

enum class Combine : uint8_t { Add, Max, Min };

/// What `op` does along the dimensions that it drops, if it is one of these.
std::optional<Combine> getCombine(ReduceOp op);
/// The plain op of a reduction with one result, or null.
Operation *getCombiningOp(ReduceOp op);

/// The outcome of a comparison whose left side is in this order to its right.
bool holds(Comparison direction, std::partial_ordering order);

/// The type that arithmetic on `element` happens in: f32 for narrower floats.
Type getArithmeticType(Type element);

/// The `i64` scalars that give the `?`s of the results of `op`, if it has such.
std::optional<OperandRange> getGivenSizes(Operation *op);
/// The one of those for a `?` of `result`, or null.
Value getGivenSize(OpResult result, int64_t dimension);

/// A dimension of a tensor.
using Dimension = std::pair<Value, int64_t>;
/// The dimension of an operand whose size a `?` of `result` always has.
std::optional<Dimension> findSameSize(OpResult result, int64_t dimension);

/// How to emit, as an index, a size of an operand or the value of a scalar one.
struct OperandSizes {
  function_ref<Value(Value tensor, int64_t dimension)> sizeOf;
  function_ref<Value(Value scalar)> valueOf;
};
/// Emits a size of a result, as an index.
Value emitResultSize(OpBuilder &builder, OpResult result, int64_t dimension,
                     OperandSizes operands);

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_TOPT_QUERIES_H
