//===- Reductions.cpp - reduce, reduce_window and select_and_scatter ------===//

#include "Conversion/Combiner.h"
#include "Conversion/Lowering.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt {

using Input = Lowering::Input;

/// Combines each of `inits` with what `toElements` makes of the `inputs` at
/// each point of `reducedShape`.
static Values accumulate(Lowering &l, Operation *op, ValueRange inits,
                         const MixedShape &reducedShape, ArrayRef<Input> inputs,
                         function_ref<Scalars(const Scalars &)> toElements) {
  CombinerRegion combine(l, op->getRegion(0));
  MixedShape shape = l.resultSizes(op->getResult(0));
  Values accumulators;
  for (size_t i : llvm::seq(inits.size())) {
    Type type = combine.getAccumulatorType(i, shape.getStatic());
    if (reducedShape.empty()) {
      auto combineOnce = [&](const Scalars &read) {
        return combine(combine.widen(l.atAll(inits)),
                       combine.widen(toElements(read)))[i];
      };
      accumulators.push_back(l.map(type, inputs, combineOnce, shape));
    } else {
      accumulators.push_back(
          l.fill(type, combine.widen(l.atAll(inits[i]))[0], shape));
    }
  }
  auto step = [&](const Scalars &read, const Scalars &sofar) {
    Scalars next = combine(sofar, combine.widen(toElements(read)));
    next[0] = keepOrder(op, next[0]);
    return next;
  };
  if (!reducedShape.empty() && !llvm::is_contained(reducedShape, 0))
    accumulators = l.reduce(accumulators, reducedShape, inputs, step);
  Type type = shape.getType(elementOf(op->getResult(0)));
  if (accumulators[0].getType() == toSignless(type))
    return accumulators;
  return {l.mapElements(type, accumulators, [&](const Scalars &wide) {
    return combine.narrow(wide)[0];
  })};
}

static Values lowerReduce(Lowering &l, ReduceOp op) {
  ValueRange operands = op.getInputs();
  MixedShape shape = l.sizes(operands[0]);
  Sizes kept = otherDimensions(std::ssize(shape), op.getDimensions());
  Sizes reduced = otherDimensions(std::ssize(shape), kept);
  MixedShape points = pick(shape, kept), terms = pick(shape, reduced);
  auto readTerm = [&](Scalars indices, Scalar position) {
    for (auto [d, i] : llvm::zip_equal(reduced, l.delinearize(position, terms)))
      indices = insertAt(indices, d, i);
    return l.atAll(operands, indices);
  };
  if (Values results =
          reduceInBlocks(l, CombinerRegion(l, op.getCombiner()), op.getInits(),
                         {points, countElements(terms), readTerm,
                          llvm::is_contained(kept, std::ssize(shape) - 1)});
      !results.empty())
    return results;

  Sizes loops = invertPermutationVector(
      llvm::to_vector(llvm::concat<int64_t>(kept, reduced)));
  SmallVector<Input, 2> inputs;
  for (Value input : operands)
    inputs.push_back({input, loops});
  return accumulate(l, op, op.getInits(), terms, inputs,
                    [](const Scalars &read) { return read; });
}

static Scalar reduceElement(Lowering &l, ReduceOp op, const Scalars &indices) {
  CombinerRegion combine(l, op.getCombiner());
  SmallVector<int64_t> reduced(op.getDimensions());
  llvm::sort(reduced);
  auto step = [&](const Scalars &point, const Scalars &sofar) {
    Scalars source = indices;
    for (auto [dimension, i] : llvm::zip_equal(reduced, point))
      source = insertAt(source, dimension, i);
    return combine(sofar, combine.widen(l.atAll(op.getInputs(), source)));
  };
  return combine.narrow(l.foldNest(pick(shapeOf(op.getInputs()[0]), reduced),
                                   combine.widen(l.atAll(op.getInits())),
                                   step))[0];
}

static Values lowerReduceWindow(Lowering &l, ReduceWindowOp op) {
  ArrayRef<int64_t> window = op.getWindowDimensions();
  int64_t rank = std::ssize(window);
  SmallVector<int64_t> reduced =
      llvm::filter_to_vector(llvm::seq(rank), [&](int64_t dimension) {
        return window[dimension] > 1;
      });
  auto terms = pick(window, reduced);
  auto readWindow = [&](Scalars positions, const Scalars &offsets) {
    SmallVector<Padding> paddings;
    for (int64_t d : llvm::seq(rank)) {
      positions[d] = positions[d] * op.getWindowStrides()[d];
      paddings.push_back({op.getPaddingLow()[d], op.getPaddingHigh()[d],
                          op.getBaseDilations()[d] - 1});
    }
    for (auto [d, offset] : llvm::zip_equal(reduced, offsets))
      positions[d] = positions[d] + offset * op.getWindowDilations()[d];
    return l.atPadded(op.getInputs(), positions, paddings,
                      [&] { return l.atAll(op.getInits()); });
  };
  auto readTerm = [&](const Scalars &point, Scalar position) {
    return readWindow(point, l.delinearize(position, terms));
  };
  if (Values results =
          reduceInBlocks(l, CombinerRegion(l, op.getCombiner()), op.getInits(),
                         {l.resultSizes(op.getResult(0)),
                          ShapedType::getNumElements(terms), readTerm});
      !results.empty())
    return results;
  return accumulate(l, op, op.getInits(), terms, {}, [&](const Scalars &) {
    Scalars point = l.loopIndices(rank);
    return readWindow(point, l.loopIndices(std::ssize(reduced), rank));
  });
}

//===----------------------------------------------------------------------===//
// select_and_scatter
//
// Each window first makes its choice. Each element of the result then collects
// from the windows that chose it, so that no two instances write to one place.
//===----------------------------------------------------------------------===//

constexpr int64_t noChoice = -1;

/// The row-major position in the window `at` of the element that it selects.
static Scalar selectInWindow(Lowering &l, SelectAndScatterOp op,
                             const Scalars &at, Type positionType) {
  ArrayRef<int64_t> window = op.getWindowDimensions();
  auto consider = [&](const Scalars &offsets, const Scalars &choice) {
    Scalars indices, inside;
    for (size_t d : llvm::seq(window.size())) {
      Scalar i =
          at[d] * op.getWindowStrides()[d] + offsets[d] - op.getPaddingLow()[d];
      if (op.getPaddingLow()[d] > 0)
        inside.push_back(i >= 0);
      if (op.getPaddingHigh()[d] > 0)
        inside.push_back(i < l.size(op.getOperand(), d));
      indices.push_back(i);
    }
    auto compare = [&] {
      Scalar element = l.at(op.getOperand(), indices);
      Scalar keep = ne(choice[0], noChoice) &
                    l.call(op.getSelect(), {choice[1], element})[0];
      Scalar position = l.fromIndex(l.linearize(offsets, window), positionType);
      return Scalars{select(keep, choice[0], position),
                     select(keep, choice[1], element)};
    };
    return l.chooseAll(l.all(inside), compare, [&] { return choice; });
  };
  return l.foldNest(window,
                    {l.constant(positionType, noChoice), l.at(op.getInit())},
                    consider)[0];
}

/// The element `at` of the result. `overlaps` is how many windows can hold it.
static Scalar collectFromWindows(Lowering &l, SelectAndScatterOp op,
                                 Value choices, ArrayRef<int64_t> overlaps,
                                 const Scalars &at) {
  ArrayRef<int64_t> window = op.getWindowDimensions();
  auto collect = [&](const Scalars &overlap, const Scalars &sofar) {
    Scalars source, offsets, exists;
    for (size_t d : llvm::seq(window.size())) {
      int64_t stride = op.getWindowStrides()[d], low = op.getPaddingLow()[d];
      MixedSize count = l.size(choices, d);
      Scalar back = overlaps[d] - 1 - overlap[d];
      source.push_back(l.floorDiv(at[d] + low, stride) - back);
      offsets.push_back(l.mod(at[d] + low, stride) + back * stride);
      if (low < 0 || overlaps[d] > 1)
        exists.push_back(source[d] >= 0);
      if (!(l.size(op.getOperand(), d) + low - count * stride).isAtMost(0))
        exists.push_back(source[d] < count);
      if (overlaps[d] * stride > window[d])
        exists.push_back(offsets[d] < window[d]);
    }
    auto receive = [&] {
      Scalar choice = l.at(choices, source);
      Scalar here = l.fromIndex(l.linearize(offsets, window), choice.getType());
      Scalar next =
          l.call(op.getScatter(), {sofar[0], l.at(op.getSource(), source)})[0];
      return Scalars{select(eq(choice, here), next, sofar[0])};
    };
    return l.chooseAll(l.all(exists), receive, [&] { return sofar; });
  };
  return l.foldNest(overlaps, l.atAll(op.getInit()), collect)[0];
}

static Values lowerSelectAndScatter(Lowering &l, SelectAndScatterOp op) {
  MixedShape shape = l.sizes(op.getOperand());
  if (llvm::is_contained(shapeOf(op.getSource()), 0))
    return {l.map(
        op.getType(), [&](const Scalars &) { return l.at(op.getInit()); },
        shape)};

  ArrayRef<int64_t> window = op.getWindowDimensions();
  Type positionType = l.getIntegerType(
      llvm::isInt<32>(ShapedType::getNumElements(window)) ? 32 : 64);
  Value choices = l.tabulate(
      op.getSource().getType().clone(positionType),
      [&](const Scalars &at) {
        return Scalars{selectInWindow(l, op, at, positionType)};
      },
      l.sizes(op.getSource()))[0];

  SmallVector<int64_t> overlaps;
  for (auto [size, stride] : llvm::zip_equal(window, op.getWindowStrides()))
    overlaps.push_back(llvm::divideCeilSigned(size, stride));
  auto collect = [&](const Scalars &at) {
    return collectFromWindows(l, op, choices, overlaps, at);
  };
  if (ShapedType::getNumElements(overlaps) == 1)
    return {l.map(op.getType(), collect, shape)};
  return l.tabulate(
      op.getType(), [&](const Scalars &at) { return Scalars{collect(at)}; },
      shape);
}

void addReductionLowerings(LoweringTable &table) {
  table.add(lowerReduce, reduceElement);
  table.add(lowerReduceWindow);
  table.add(lowerSelectAndScatter);
}

} // namespace mlir::topt
