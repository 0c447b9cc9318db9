//===- Lowering.h - What the lowering of a topt op is written with --------===//
//
// A lowering is a plain function that emits upstream ops and returns the values
// that replace the op's results:
//
//   static Values lowerTrace(Lowering &l, TraceOp op) {
//     return l.procedure({}, {l.empty(op.getType())},
//                        [&](const Scalars &, ValueRange outputs) {
//       ... l.at(op.getInput(), {i, i}) ...
//     });
//   }
//   table.add(lowerTrace);
//
// The op itself keeps its topt types, so signedness is read from it. Every
// helper takes either kind of type, and what it emits is signless.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_CONVERSION_LOWERING_H
#define TENSOROPT_CONVERSION_LOWERING_H

#include "Dialect/Topt/Queries.h"
#include "Support/MixedSize.h"

namespace mlir {
class ConversionPatternRewriter;
} // namespace mlir

namespace mlir::topt {

class LoweringTable;
struct SizeFacts;

using Values = SmallVector<Value>;

/// A scalar or tensor type, with its integers made signless.
Type toSignless(Type type);

/// The entries of `all` at `positions`.
template <typename Range>
auto pick(const Range &all, ArrayRef<int64_t> positions) {
  return llvm::map_to_vector<4>(positions, [&](int64_t i) { return all[i]; });
}

/// `all`, with `entry` put in at `position`.
template <typename Vector>
Vector insertAt(Vector all, int64_t position,
                typename Vector::value_type entry) {
  all.insert(all.begin() + position, entry);
  return all;
}

/// What `topt.pad` does to one dimension.
struct Padding {
  MixedSize low, high, interior;
};

MixedSize countElements(const MixedShape &shape);
/// Rounds up. `divisor` is positive.
MixedSize divideUp(MixedSize size, int64_t divisor);

/// Emits the ops that replace one topt op. It never emits topt ops.
class Lowering : public Emitter {
public:
  using ElementFn = function_ref<Scalar(const Scalars &)>;

  /// An input of a map or a reduction.
  struct Input {
    Value tensor;
    /// For each dimension the loop that indexes it, or `broadcast` to read 0.
    SmallVector<int64_t> loops;
    static constexpr int64_t broadcast = -1;
  };

  Lowering(Operation *op, const LoweringTable &table, SizeFacts &facts,
           ConversionPatternRewriter &rewriter);

  /// Reports why `op` cannot be lowered. What is returned after is not used.
  InFlightDiagnostic fail(Operation *op);
  bool hasFailed() const { return failed; }

  // Reading. `tensor` is a topt value or one that a lowering has emitted.

  /// The signless tensor.
  Value get(Value tensor);
  Values getAll(ValueRange tensors);
  /// One element. That of a splat constant is a constant.
  Scalar at(Value tensor, ArrayRef<Scalar> indices = {});
  Scalars atAll(ValueRange tensors, ArrayRef<Scalar> indices = {});
  /// The elements of `tensors`, which have one shape, at `positions` within the
  /// padded shape. In the padding they are what `outside` gives.
  Scalars atPadded(ValueRange tensors, ArrayRef<Scalar> positions,
                   ArrayRef<Padding> paddings, function_ref<Scalars()> outside);
  /// The element if all `conditions` hold, and otherwise zero.
  Scalar atOrZero(ArrayRef<Scalar> conditions, Value tensor,
                  ArrayRef<Scalar> indices);
  Scalar zeroOf(Value tensor) {
    return constant(toSignless(elementOf(tensor)), 0);
  }
  /// The one value of a constant that has no other, or null.
  Scalar getSplat(Value tensor);
  /// A tensor constant, placed ahead of all else that this lowering emits.
  Value constantTensor(ElementsAttr elements);

  // Sizes.

  MixedSize size(Value tensor, int64_t dimension);
  MixedShape sizes(Value tensor);
  /// Of a result of the op that is being lowered.
  MixedShape resultSizes(Value result);
  /// An `i64` scalar that gives a size.
  MixedSize sizeFrom(Value scalar);
  /// What an integer scalar is the low bits of, as an index or an `i1`, if it
  /// is arithmetic on open sizes; otherwise null.
  Scalar findSizeArithmetic(Value scalar);
  /// The scalar of `type` that holds such an index or `i1`.
  Value holdSizeArithmetic(Scalar value, Type type);
  /// For a broadcast or a reshape: whether a dimension of its operand is sure
  /// to have the size of one of its result.
  bool keepsSize(Operation *op, int64_t from, int64_t to);

  /// States what the code of the op relies on. `{0}` in `problem` is the first
  /// of `values`, and so on.
  void require(Scalar condition, const Twine &problem,
               const MixedShape &values);
  void requireEqual(MixedSize lhs, MixedSize rhs, const Twine &problem);
  void requireAtMost(MixedSize lhs, MixedSize rhs, const Twine &problem);

  // Indices.

  /// Of an index that is not negative, unless `divisor` is known. That gives
  /// `affine.apply`, which later phases can read.
  Scalar floorDiv(Scalar index, MixedSize divisor);
  Scalar mod(Scalar index, MixedSize divisor);
  /// To and from the row-major position in `shape`.
  Scalar linearize(ArrayRef<Scalar> indices, const MixedShape &shape);
  Scalars delinearize(Scalar position, const MixedShape &shape);
  /// The integer `value` of the topt type `type`, clamped to [0, limit].
  Scalar clampToIndex(Scalar value, Type type, MixedSize limit);
  /// The integer `value`, taken as signed, as an index, and the reverse.
  Scalar toIndex(Scalar value);
  Scalar fromIndex(Scalar index, Type type);
  /// Whether all `conditions` hold.
  Scalar all(ArrayRef<Scalar> conditions);
  /// The one of a few `choices` at an index, by selects.
  Scalar choosePosition(ArrayRef<Scalar> choices, Scalar position);

  // Tensors. Each `?` of a type has the size that `shape` has there.

  Value empty(Type tensorType, const MixedShape &shape = {});
  Values emptyAll(TypeRange tensorTypes, const MixedShape &shape = {});
  Value fill(Type tensorType, Scalar value, const MixedShape &shape = {});
  /// The same elements in another shape, with as many. The first `leading` and
  /// the last `trailing` sizes stay, and so do known ones next to those that
  /// agree.
  Value reshape(Value tensor, const MixedShape &shape, int64_t leading = 0,
                int64_t trailing = 0);

  /// A map whose element is a function of its indices.
  Value map(Type tensorType, ElementFn ofIndices, const MixedShape &shape = {});
  /// A map whose element is a function of one element of each input. Without
  /// `shape`, open sizes come from the inputs.
  Value map(Type tensorType, ArrayRef<Input> inputs, ElementFn ofElements,
            const MixedShape &shape = {});
  /// The same, for inputs of the result's shape or of rank 0.
  Value mapElements(Type tensorType, ValueRange inputs, ElementFn ofElements);

  /// A reduction. Its loops are the dimensions of the inits, then those of
  /// `reducedShape`. `combine` gets an element of each input and the
  /// accumulators, and gives the next accumulators.
  using CombineFn = function_ref<Scalars(const Scalars &elements,
                                         const Scalars &accumulators)>;
  Values reduce(ValueRange inits, const MixedShape &reducedShape,
                ArrayRef<Input> inputs, CombineFn combine);
  /// In the body of a map or a reduction: the indices of `count` loops.
  Scalars loopIndices(int64_t count, int64_t first = 0);

  /// A `topt_kernel.procedure`. `body` gets a point of `domain`, and a memref
  /// for each of `inits`.
  using ProcedureFn =
      function_ref<void(const Scalars &point, ValueRange outputs)>;
  Values procedure(const MixedShape &domain, ValueRange inits,
                   ProcedureFn body);
  /// As a map, for elements that are computed by a loop. The types have one
  /// shape.
  Values tabulate(TypeRange tensorTypes,
                  function_ref<Scalars(const Scalars &)> ofIndices,
                  const MixedShape &shape = {});
  /// A `topt_kernel.library_call`. `openSizes` has one for each `?` of
  /// `results`.
  Values callLibrary(StringRef callee, ValueRange inputs,
                     const MixedShape &parameters, TypeRange results,
                     ValueRange openSizes);
  Scalars readAll(ValueRange memrefs, ArrayRef<Scalar> indices);
  void writeAll(ValueRange outputs, ArrayRef<Scalar> indices,
                const Scalars &elements);

  /// Those of `Emitter`, for sizes that may be open.
  Value scratch(const MixedShape &shape, Type elementType);
  void loopNest(const MixedShape &shape,
                function_ref<void(const Scalars &)> body);
  /// `Emitter::foldAll` over each point of `shape`, in row-major order.
  Scalars foldNest(const MixedShape &shape, const Scalars &initial,
                   CombineFn body);

  // Regions.

  /// Emits a topt region that takes and yields rank-0 tensors, such as a
  /// combiner or a comparator, as scalar code. Gives the rank-0 values
  /// `wanted`, or else those yielded.
  Scalars call(Region &region, ArrayRef<Scalar> arguments,
               ValueRange wanted = {});
  /// Moves the ops of a topt region to the insertion point, where they are
  /// lowered afterwards. Gives what it yields, as the types `resultTypes`.
  Values inlineRegion(Region &region, ValueRange arguments,
                      TypeRange resultTypes);
  /// For types that know more or fewer sizes than those of `tensors`.
  Values castAll(TypeRange types, ValueRange tensors);

private:
  friend class RegionEmitter;

  void requireOnce(MixedSize lhs, Comparison direction, MixedSize rhs,
                   const Twine &problem);

  const LoweringTable &table;
  SizeFacts &facts;
  OperationName opName;
  Block *home;
  ConversionPatternRewriter &rewriter;
  /// During `call`: the elements of each value of the region, row-major.
  /// A value with none here is computed where it is read.
  DenseMap<Value, Scalars> unrolled;
  bool failed = false;
};

/// The signless scalar of an element as Constants.h has them.
Scalar emitConstantElement(Emitter &e, Attribute element);

/// The lowering of each op. A pure op whose results are all empty needs none,
/// and never reaches its own. Nor does one for which `isElementwise` holds: it
/// becomes a map of `emitElementwise`. A lowering may count on what
/// Requirements.cpp asks of open sizes.
class LoweringTable {
public:
  LoweringTable();

  struct Entry {
    /// Without it, the op is the map of its `element`.
    std::function<Values(Lowering &, Operation *)> lower;
    /// If set, one element of the result. With it, the op may be in a combiner.
    std::function<Scalar(Lowering &, Operation *, const Scalars &)> element;
  };

  template <typename Op>
  void add(Values (*lower)(Lowering &, Op)) {
    entries[Op::getOperationName()] = {erase(lower)};
  }

  /// For an op that is one map. `element` reads operands with `Lowering::at`.
  template <typename Op>
  void addMap(Scalar (*element)(Lowering &, Op, const Scalars &indices)) {
    entries[Op::getOperationName()] = {nullptr, erase(element)};
  }

  /// For an op that has a better lowering than the map of its `element`.
  template <typename Op>
  void add(Values (*lower)(Lowering &, Op),
           Scalar (*element)(Lowering &, Op, const Scalars &indices)) {
    entries[Op::getOperationName()] = {erase(lower), erase(element)};
  }

  /// Null for an op that has no lowering.
  const Entry *lookup(Operation *op) const;

private:
  template <typename Result, typename Op, typename... Rest>
  static std::function<Result(Lowering &, Operation *, Rest...)>
  erase(Result (*function)(Lowering &, Op, Rest...)) {
    return [function](Lowering &l, Operation *op, Rest... rest) {
      return function(l, cast<Op>(op), rest...);
    };
  }

  llvm::StringMap<Entry> entries;
  Entry elementwise;
};

// One for each family of ops.
void addControlFlowLowerings(LoweringTable &table);
void addDataMovementLowerings(LoweringTable &table);
void addDiagonalLowerings(LoweringTable &table);
void addIndexingLowerings(LoweringTable &table);
void addLinearAlgebraLowerings(LoweringTable &table);
void addProductLowerings(LoweringTable &table);
void addRandomLowerings(LoweringTable &table);
void addReductionLowerings(LoweringTable &table);
void addScanLowerings(LoweringTable &table);
void addSortLowerings(LoweringTable &table);

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_LOWERING_H
