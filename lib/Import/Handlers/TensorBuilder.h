//===- TensorBuilder.h - Short ways to build topt ops -----------*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_HANDLERS_TENSORBUILDER_H
#define TENSOROPT_IMPORT_HANDLERS_TENSORBUILDER_H

#include "Dialect/Topt/Shapes.h"
#include "Support/MixedSize.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {

using Integers = SmallVector<int64_t>;

inline Integers sequence(int64_t begin, int64_t end) {
  return llvm::to_vector(llvm::seq(begin, end));
}

/// The elements of `value`, if it is a short constant of integers or booleans.
std::optional<Integers> getConstantIntegers(Value value);

/// Where open, an `i64` scalar.
using GraphSize = SizeOr<Value>;
using GraphShape = ShapeOr<Value>;

/// Builds ops with explicit result types, so that operands which do not fit are
/// found by the verifier. Dimension numbers must be in range. An op gets its
/// dynamic twin only where a size is open.
class TensorBuilder {
public:
  TensorBuilder(OpBuilder &builder, Location loc) : b(builder), loc(loc) {}

  /// An elementwise op whose result has the type of its first operand.
  template <typename Op, typename... Values>
  Value apply(Value first, Values... rest) {
    return Op::create(b, loc, first.getType(), first, rest...);
  }

  // Sizes.

  GraphSize sizeOf(Value value, int64_t dimension);
  GraphShape sizesOf(Value value);
  Value toScalar(GraphSize size);
  GraphSize add(GraphSize lhs, GraphSize rhs);
  GraphSize subtract(GraphSize lhs, GraphSize rhs);
  GraphSize multiply(GraphSize lhs, GraphSize rhs);
  /// Rounds toward zero.
  GraphSize divide(GraphSize lhs, GraphSize rhs);
  GraphSize smaller(GraphSize lhs, GraphSize rhs);
  GraphSize larger(GraphSize lhs, GraphSize rhs);
  /// The length from the first to the last of `count` elements `step` apart.
  GraphSize span(GraphSize count, GraphSize step);
  /// Asserts a comparison, unless it is known to hold. `{0}` and `{1}` in
  /// `message` stand for its sides.
  void assertThat(GraphSize lhs, Comparison direction, GraphSize rhs,
                  const Twine &message);

  // Tensors.

  /// `element` is as Constants.h has them.
  Value splat(Type type, const GraphShape &shape, Attribute element);
  Value splat(Type element, const GraphShape &shape, double value);
  Value splatLike(Value like, double value) {
    return splat(elementOf(like), sizesOf(like), value);
  }
  Value iota(Type element, const GraphShape &shape, int64_t dimension);
  /// `start + step * i` at index `i` along `dimension`, as `i64`.
  Value progression(const GraphShape &shape, int64_t dimension, GraphSize start,
                    GraphSize step);

  Value compare(Comparison direction, Value lhs, Value rhs);
  Value select(Value predicate, Value onTrue, Value onFalse);
  Value convert(Value value, Type element);

  Value broadcast(Value value, const GraphShape &shape,
                  ArrayRef<int64_t> dimensions = {});
  Value reshape(Value value, const GraphShape &shape);
  Value pad(Value value, Value padding, const GraphShape &low,
            const GraphShape &high, const GraphShape &interior);
  Value transpose(Value value, ArrayRef<int64_t> permutation);
  Value slice(Value value, int64_t dimension, int64_t start, GraphSize limit);
  /// The part at `index` along `dimension`, without that dimension.
  Value take(Value value, int64_t dimension, int64_t index);
  /// A box of `sizes` from the corner that the vector `start` holds.
  Value dynamicSlice(Value value, Value start, ArrayRef<int64_t> sizes);
  /// A box of `shape`, with positive `strides`, from the scalars of `corner`.
  /// They are clamped so that it fits.
  Value box(Value value, ValueRange corner, const GraphShape &shape,
            ArrayRef<int64_t> strides = {});
  /// The parts of `value` that `indices` name along `dimension`, clamped to
  /// those it has. The dimensions of `indices` take the place of that one.
  Value gather(Value value, int64_t dimension, Value indices);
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
