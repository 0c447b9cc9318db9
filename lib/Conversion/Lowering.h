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
#include "Support/Emitter.h"

namespace mlir {
class ConversionPatternRewriter;
} // namespace mlir

namespace mlir::topt {

class LoweringTable;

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
  int64_t low = 0, high = 0, interior = 0;
};

/// Emits the ops that replace one topt op. It never emits topt ops.
class Lowering : public Emitter {
public:
  /// The size of a dimension. Asked only for those that a type gives as `?`.
  using SizeFn = function_ref<Scalar(int64_t dimension)>;
  using ElementFn = function_ref<Scalar(const Scalars &)>;

  /// An input of a map or a reduction.
  struct Input {
    Value tensor;
    /// For each dimension the loop that indexes it, or `broadcast` to read 0.
    SmallVector<int64_t> loops;
    static constexpr int64_t broadcast = -1;
  };

  Lowering(Operation *op, const LoweringTable &table,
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
  Scalar size(Value tensor, int64_t dimension);
  /// A size of the result of the op that is being lowered.
  Scalar resultSize(Operation *op, int64_t dimension);
  /// The one value of a constant that has no other, or null.
  Scalar getSplat(Value tensor);
  /// A tensor constant, placed ahead of all else that this lowering emits.
  Value constantTensor(ElementsAttr elements);

  // Indices.

  /// By a positive constant, as `affine.apply`, which later phases can read.
  Scalar floorDiv(Scalar index, int64_t divisor);
  Scalar mod(Scalar index, int64_t divisor);
  /// To and from the row-major position in `shape`.
  Scalar linearize(ArrayRef<Scalar> indices, ArrayRef<int64_t> shape);
  Scalars delinearize(Scalar position, ArrayRef<int64_t> shape);
  /// The integer `value` of the topt type `type`, clamped to [0, limit].
  Scalar clampToIndex(Scalar value, Type type, int64_t limit);
  /// The integer `value`, taken as signed, as an index, and the reverse.
  Scalar toIndex(Scalar value);
  Scalar fromIndex(Scalar index, Type type);
  /// Whether all `conditions` hold.
  Scalar all(ArrayRef<Scalar> conditions);
  /// The one of a few `choices` at an index, by selects.
  Scalar choosePosition(ArrayRef<Scalar> choices, Scalar position);

  // Tensors.

  Value empty(Type tensorType, SizeFn sizes = {});
  Values emptyAll(TypeRange tensorTypes);
  Value fill(Type tensorType, Scalar value, SizeFn sizes = {});
  /// The same elements in another static shape.
  Value reshape(Value tensor, ArrayRef<int64_t> shape);

  /// A map whose element is a function of its indices.
  Value map(Type tensorType, ElementFn ofIndices, SizeFn sizes = {});
  /// A map whose element is a function of one element of each input. Unknown
  /// sizes come from the inputs.
  Value map(Type tensorType, ArrayRef<Input> inputs, ElementFn ofElements);
  /// The same, for inputs of the result's shape or of rank 0.
  Value mapElements(Type tensorType, ValueRange inputs, ElementFn ofElements);

  /// A reduction. Its loops are the dimensions of the inits, then those of
  /// `reducedShape`. `combine` gets an element of each input and the
  /// accumulators, and gives the next accumulators.
  using CombineFn = function_ref<Scalars(const Scalars &elements,
                                         const Scalars &accumulators)>;
  Values reduce(ValueRange inits, ArrayRef<int64_t> reducedShape,
                ArrayRef<Input> inputs, CombineFn combine);
  /// In the body of a map or a reduction: the indices of `count` loops.
  Scalars loopIndices(int64_t count, int64_t first = 0);
  /// The extent of a loop that indexes one of `inputs`.
  Scalar loopSize(ArrayRef<Input> inputs, int64_t loop);

  /// A `topt_kernel.procedure`. `body` gets a point of `domain`, and a memref
  /// for each of `inits`.
  using ProcedureFn =
      function_ref<void(const Scalars &point, ValueRange outputs)>;
  Values procedure(ArrayRef<int64_t> domain, ValueRange inits,
                   ProcedureFn body);
  /// As a map, for elements that are computed by a loop. The types have one
  /// shape.
  Values tabulate(TypeRange tensorTypes,
                  function_ref<Scalars(const Scalars &)> ofIndices);
  Scalars readAll(ValueRange memrefs, ArrayRef<Scalar> indices);
  void writeAll(ValueRange outputs, ArrayRef<Scalar> indices,
                const Scalars &elements);

  /// `Emitter::foldAll` over each point of `shape`, in row-major order.
  Scalars foldNest(ArrayRef<int64_t> shape, const Scalars &initial,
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

  const LoweringTable &table;
  Block *home;
  ConversionPatternRewriter &rewriter;
  /// During `call`: the elements of each value of the region, row-major.
  /// A value with none here is computed where it is read.
  DenseMap<Value, Scalars> unrolled;
  bool failed = false;
};

/// The signless scalar of an element as Constants.h has them.
Scalar emitConstantElement(Emitter &e, Attribute element);

/// Whether a lowering copes with `?` dimensions. If not, they are an error.
enum class Shapes : uint8_t { Static, Dynamic };

/// The lowering of each op. A pure op whose results are all empty needs none,
/// and never reaches its own. Nor does one for which `isElementwise` holds: it
/// becomes a map of `emitElementwise`.
class LoweringTable {
public:
  LoweringTable();

  struct Entry {
    /// Without it, the op is the map of its `element`.
    std::function<Values(Lowering &, Operation *)> lower;
    Shapes shapes = Shapes::Static;
    /// If set, one element of the result. With it, the op may be in a combiner.
    std::function<Scalar(Lowering &, Operation *, const Scalars &)> element;
  };

  template <typename Op>
  void add(Values (*lower)(Lowering &, Op), Shapes shapes = Shapes::Static) {
    entries[Op::getOperationName()] = {erase(lower), shapes};
  }

  /// For an op that is one map. `element` reads operands with `Lowering::at`.
  template <typename Op>
  void addMap(Scalar (*element)(Lowering &, Op, const Scalars &indices),
              Shapes shapes = Shapes::Static) {
    entries[Op::getOperationName()] = {nullptr, shapes, erase(element)};
  }

  /// For an op that has a better lowering than the map of its `element`.
  template <typename Op>
  void add(Values (*lower)(Lowering &, Op),
           Scalar (*element)(Lowering &, Op, const Scalars &indices),
           Shapes shapes = Shapes::Static) {
    entries[Op::getOperationName()] = {erase(lower), shapes, erase(element)};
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
