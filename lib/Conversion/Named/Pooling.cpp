//===- Pooling.cpp - reduce_window as pooling, and plain reductions -------===//

#include "Conversion/Combiner.h"
#include "Conversion/Named/Named.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt::named {
namespace {

enum class Pool : uint8_t { Sum, Max, Min, MaxUnsigned, MinUnsigned };

struct Pooling {
  Pool kind;
  int64_t rank;
  /// The first dimension along which the window moves: 1 or 2.
  int64_t first;
  WindowOpFn create;
};

constexpr Pooling kPoolings[] = {
    {Pool::Sum, 3, 1, slide<linalg::PoolingNwcSumOp>},
    {Pool::Sum, 3, 2, slide<linalg::PoolingNcwSumOp>},
    {Pool::Sum, 4, 1, slide<linalg::PoolingNhwcSumOp>},
    {Pool::Sum, 4, 2, slide<linalg::PoolingNchwSumOp>},
    {Pool::Sum, 5, 1, slide<linalg::PoolingNdhwcSumOp>},
    {Pool::Max, 3, 1, slide<linalg::PoolingNwcMaxOp>},
    {Pool::Max, 3, 2, slide<linalg::PoolingNcwMaxOp>},
    {Pool::Max, 4, 1, slide<linalg::PoolingNhwcMaxOp>},
    {Pool::Max, 4, 2, slide<linalg::PoolingNchwMaxOp>},
    {Pool::Max, 5, 1, slide<linalg::PoolingNdhwcMaxOp>},
    {Pool::Min, 3, 1, slide<linalg::PoolingNwcMinOp>},
    {Pool::Min, 4, 1, slide<linalg::PoolingNhwcMinOp>},
    {Pool::Min, 5, 1, slide<linalg::PoolingNdhwcMinOp>},
    {Pool::MaxUnsigned, 3, 1, slide<linalg::PoolingNwcMaxUnsignedOp>},
    {Pool::MaxUnsigned, 4, 1, slide<linalg::PoolingNhwcMaxUnsignedOp>},
    {Pool::MinUnsigned, 3, 1, slide<linalg::PoolingNwcMinUnsignedOp>},
    {Pool::MinUnsigned, 4, 1, slide<linalg::PoolingNhwcMinUnsignedOp>}};

} // namespace

/// For floats linalg takes `arith.maximumf`, in which a NaN wins as in `topt`.
static std::optional<Pool> getPool(ReduceWindowOp op) {
  Operation *step =
      op.getNumResults() == 1 ? getPlainOp(op.getCombiner()) : nullptr;
  Type element = elementOf(op.getResult(0));
  if (!step || element.isInteger(1))
    return std::nullopt;
  if (isa<AddOp>(step))
    return Pool::Sum;
  if (!isa<MaxOp, MinOp>(step) || isa<ComplexType>(element))
    return std::nullopt;
  if (element.isUnsignedInteger())
    return isa<MaxOp>(step) ? Pool::MaxUnsigned : Pool::MinUnsigned;
  return isa<MaxOp>(step) ? Pool::Max : Pool::Min;
}

/// A filled accumulator for each result of `op`.
static Values startFrom(Lowering &l, Operation *op, ValueRange inits,
                        const CombinerRegion &combine) {
  MixedShape sizes = l.resultSizes(op->getResult(0));
  return llvm::map_to_vector(combine.widen(l.atAll(inits)),
                             [&](Scalar init) { return fill(l, sizes, init); });
}

/// Null if no pooling fits. A missing batch or channel gets the size 1.
static Value pool(Lowering &l, ReduceWindowOp op, Value input, Value init) {
  std::optional<Pool> kind = getPool(op);
  int64_t rank = rankOf(input);
  auto isStill = [&](int64_t d) {
    return d < 0 || d >= rank ||
           (op.getWindowDimensions()[d] == 1 && op.getWindowStrides()[d] == 1);
  };
  for (auto [before, after] : {std::pair(0, 0), {1, 0}, {0, 1}, {1, 1}})
    for (const Pooling &form : kPoolings) {
      int64_t first = form.first - before, count = form.rank - 2;
      if (rank == 0 || form.kind != kind ||
          form.rank != before + rank + after || first < 0 ||
          first + count > rank || !isStill(-before) ||
          !isStill(form.first == 1 ? first + count : first - 1))
        continue;

      SmallVector<ReassociationIndices> groups(rank);
      for (int64_t d : llvm::seq(form.rank))
        groups[std::clamp<int64_t>(d - before, 0, rank - 1)].push_back(d);
      auto expand = [&](Value tensor) -> Value {
        Sizes shape(before, 1);
        llvm::append_range(shape, shapeOf(tensor));
        shape.append(after, 1);
        return l.createOrFold<tensor::ExpandShapeOp>(
            typeOf(tensor).clone(shape), tensor, groups);
      };
      Value window = tensor::EmptyOp::create(
          l, op.getWindowDimensions().slice(first, count), elementOf(input));
      Value source = expand(input);
      Value pooled = form.create(l, source, window, expand(init),
                                 op.getWindowStrides().slice(first, count),
                                 op.getWindowDilations().slice(first, count));
      return l.createOrFold<tensor::CollapseShapeOp>(pooled, groups);
    }
  return {};
}

Values lower(Lowering &l, ReduceWindowOp op) {
  CombinerRegion combine(l, op.getCombiner());
  ArrayRef<int64_t> window = op.getWindowDimensions();
  // One accumulator would lose accuracy.
  if (std::optional<int64_t> block = combine.getBlockLength();
      block && !combine.takesAnyOrder() &&
      ShapedType::getNumElements(window) > *block)
    return {};

  SmallVector<Padding> paddings;
  for (auto [low, high, dilation] : llvm::zip_equal(
           op.getPaddingLow(), op.getPaddingHigh(), op.getBaseDilations()))
    paddings.push_back({low, high, dilation - 1});
  Values inputs;
  for (auto [input, init] : llvm::zip_equal(op.getInputs(), op.getInits()))
    inputs.push_back(pad(l, input, l.at(init), paddings));
  Values results = startFrom(l, op, op.getInits(), combine);
  if (Value pooled = pool(l, op, inputs[0], results[0]))
    return {narrow(l, op, pooled)};

  int64_t rank = std::ssize(window);
  Sizes moved = llvm::filter_to_vector(
      llvm::seq(rank), [&](int64_t d) { return window[d] > 1; });
  auto step = [&](const Scalars &, const Scalars &sofar) {
    Scalars at = l.loopIndices(rank);
    for (auto [index, stride] : llvm::zip_equal(at, op.getWindowStrides()))
      index = index * stride;
    for (auto [d, tap] :
         llvm::zip_equal(moved, l.loopIndices(std::ssize(moved), rank)))
      at[d] = at[d] + tap * op.getWindowDilations()[d];
    return combine(sofar, combine.widen(l.atAll(inputs, at)));
  };
  results = l.reduce(results, entriesAt(window, moved), {}, step);
  results[0] = narrow(l, op, results[0]);
  return results;
}

/// The ordinary lowering cuts a long one, such as an argmax, into blocks for
/// the threads. Unless that is needed for accuracy, it is left to the host.
Values lower(Lowering &l, ReduceOp op) {
  CombinerRegion combine(l, op.getCombiner());
  if (combine.takesAnyOrder() || combine.getBlockLength() ||
      op.getDimensions().empty())
    return {};
  MixedShape shape = l.sizes(op.getInputs().front());
  Sizes order = otherDimensions(std::ssize(shape), op.getDimensions());
  Sizes reduced = otherDimensions(std::ssize(shape), order);
  order.append(reduced);
  SmallVector<Lowering::Input> inputs;
  for (Value input : op.getInputs())
    inputs.push_back({input, invertPermutationVector(order)});
  return l.reduce(startFrom(l, op, op.getInits(), combine),
                  pick(shape, reduced), inputs,
                  [&](const Scalars &read, const Scalars &sofar) {
                    return combine(sofar, read);
                  });
}

} // namespace mlir::topt::named
