//===- TensorBuilder.h - Short ways to build topt ops -----------*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_HANDLERS_TENSORBUILDER_H
#define TENSOROPT_IMPORT_HANDLERS_TENSORBUILDER_H

#include "Dialect/Topt/Shapes.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {

using Integers = SmallVector<int64_t>;

inline Integers sequence(int64_t begin, int64_t end) {
  return llvm::to_vector(llvm::seq(begin, end));
}

/// The elements of `value`, if it is a short constant of integers or booleans.
std::optional<Integers> getConstantIntegers(Value value);

/// Builds ops with explicit result types, so that operands which do not fit are
/// found by the verifier. Dimension numbers must be in range.
class TensorBuilder {
public:
  TensorBuilder(OpBuilder &builder, Location loc) : b(builder), loc(loc) {}

  /// An elementwise op whose result has the type of its first operand.
  template <typename Op, typename... Values>
  Value apply(Value first, Values... rest) {
    return Op::create(b, loc, first.getType(), first, rest...);
  }

  Value splat(Type element, ArrayRef<int64_t> shape, double value);
  Value splatLike(Value like, double value) {
    return splat(elementOf(like), shapeOf(like), value);
  }
  Value iota(Type element, ArrayRef<int64_t> shape, int64_t dimension);

  Value compare(Comparison direction, Value lhs, Value rhs);
  Value select(Value predicate, Value onTrue, Value onFalse);
  Value convert(Value value, Type element);

  Value broadcast(Value value, ArrayRef<int64_t> shape,
                  ArrayRef<int64_t> dimensions = {});
  Value reshape(Value value, ArrayRef<int64_t> shape);
  Value transpose(Value value, ArrayRef<int64_t> permutation);
  Value slice(Value value, int64_t dimension, int64_t start, int64_t limit);
  /// The part at `index` along `dimension`, without that dimension.
  Value take(Value value, int64_t dimension, int64_t index);
  /// A box of `sizes` from the corner that the vector `start` holds.
  Value dynamicSlice(Value value, Value start, ArrayRef<int64_t> sizes);
  /// The rows of `value` that the vector `rows` names, clamped to those it has.
  Value gatherRows(Value value, Value rows);
  /// Adds each row of `terms` to the row of `value` that the vector `rows`
  /// names, if there is one.
  Value addToRows(Value value, Value rows, Value terms);

  Value sum(Value value, ArrayRef<int64_t> dimensions);
  Value cumulativeSum(Value value, int64_t dimension);

  /// Gives `region` a block, which yields what `body` makes of its arguments.
  void fill(Region &region, TypeRange arguments,
            function_ref<SmallVector<Value>(ValueRange)> body);

  OpBuilder &b;
  Location loc;

private:
  void fillWithSum(Region &region, Type scalar);
};

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_HANDLERS_TENSORBUILDER_H
