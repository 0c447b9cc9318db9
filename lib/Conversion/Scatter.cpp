//===- Scatter.cpp - Updates at indices known at run time -----------------===//

#include "Conversion/Scatter.h"

#include "Conversion/WindowMap.h"
#include "Dialect/Topt/Constants.h"
#include "Support/Types.h"

namespace mlir::topt {

static WindowMap getWindowMap(ScatterOp op) {
  return {op.getScatterIndices(),
          op.getIndexVectorDim(),
          op.getUpdateWindowDims(),
          otherDimensions(rankOf(op.getInputs()[0]), op.getInsertedWindowDims(),
                          op.getInputBatchingDims()),
          op.getInputBatchingDims(),
          op.getScatterIndicesBatchingDims(),
          op.getScatterDimsToOperandDims()};
}

/// The dimensions of the updates along which no two can meet in the result.
static SmallVector<int64_t> getIndependentDimensions(ScatterOp op) {
  WindowMap windows = getWindowMap(op);
  ArrayRef<int64_t> shape = shapeOf(op.getUpdates()[0]);
  SmallVector<bool> isIndependent(shape.size(), true);
  auto isLong = [](int64_t size) {
    return size > 1 || ShapedType::isDynamic(size);
  };
  bool windowsMayOverlap = false;
  for (auto [i, dimension] : llvm::enumerate(
           otherDimensions(std::ssize(shape), windows.windowDimensions))) {
    auto inIndices = static_cast<int64_t>(i);
    inIndices += inIndices >= windows.vectorDimension;
    if (isLong(shape[dimension]) && !op.getUniqueIndices() &&
        !llvm::is_contained(windows.indicesBatching, inIndices)) {
      isIndependent[dimension] = false;
      windowsMayOverlap = true;
    }
  }
  for (auto [dimension, inOperand] :
       llvm::zip_equal(windows.windowDimensions, windows.windowedDimensions))
    if (windowsMayOverlap &&
        llvm::is_contained(windows.indexedDimensions, inOperand))
      isIndependent[dimension] = false;
  return llvm::filter_to_vector(
      llvm::seq(std::ssize(shape)), [&](int64_t dimension) {
        return isIndependent[dimension] && isLong(shape[dimension]);
      });
}

int64_t countMeetingUpdates(ScatterOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getUpdates()[0]);
  return ShapedType::getNumElements(pick(
      shape, otherDimensions(std::ssize(shape), getIndependentDimensions(op))));
}

void whereUpdateLands(Lowering &l, ScatterOp op, const Scalars &point,
                      function_ref<void(const Scalars &)> update) {
  WindowMap windows = getWindowMap(op);
  MixedShape shape = l.sizes(op.getInputs()[0]);
  Type type = getElementTypeOrSelf(windows.indices);
  Scalars corner(shape.size());
  auto toStart = [&](Scalar start, int64_t dimension) {
    return corner[dimension] =
               type.isUnsignedInteger()
                   ? l.clampToIndex(start, type, shape[dimension])
                   : l.toIndex(start);
  };
  Scalars target = windows.locate(l, std::ssize(shape), point, toStart);

  // What has to fit is the whole window, or else this element alone.
  MixedShape extents(Sizes(shape.size(), 1));
  if (op.getWholeWindows())
    for (auto [to, from] :
         llvm::zip_equal(windows.windowedDimensions, windows.windowDimensions))
      extents[to] = l.size(op.getUpdates()[0], from);
  const Scalars &first = op.getWholeWindows() ? corner : target;
  Scalars conditions;
  for (int64_t d : windows.indexedDimensions)
    conditions.append({first[d] >= 0, first[d] < shape[d] - extents[d] + 1});
  for (int64_t d : op.getInsertedWindowDims())
    if (!shape[d].isKnown() &&
        !llvm::is_contained(windows.indexedDimensions, d))
      conditions.push_back(shape[d] > 0);
  l.when(l.all(conditions), [&] { update(target); });
}

/// The element of `outputs` has the indices `leading`, and then the target's.
static void scatterPoint(Lowering &l, ScatterOp op, const Scalars &point,
                         ValueRange outputs, const Scalars &leading = {}) {
  whereUpdateLands(l, op, point, [&](const Scalars &target) {
    Scalars at = leading;
    at.append(target);
    Scalars arguments = l.readAll(outputs, at);
    arguments.append(l.atAll(op.getUpdates(), point));
    l.writeAll(outputs, at, l.call(op.getCombiner(), arguments));
  });
}

namespace {
/// The dimensions of the updates.
struct UpdateLoops {
  explicit UpdateLoops(ScatterOp op)
      : independent(getIndependentDimensions(op)),
        ordered(otherDimensions(rankOf(op.getUpdates()[0]), independent)) {}

  Scalars join(ArrayRef<Scalar> instance, Scalars step) const {
    for (auto [dimension, i] : llvm::zip_equal(independent, instance))
      step = insertAt(step, dimension, i);
    return step;
  }

  SmallVector<int64_t> independent;
  Sizes ordered;
};
} // namespace

/// Into how many pieces the updates that may meet are cut, each with a copy of
/// the result, so that threads can share them.
static int64_t countPieces(ScatterOp op, const UpdateLoops &loops) {
  constexpr int64_t kMostInstances = 256, kMostPieces = 32;
  constexpr int64_t kLeastUpdates = 1 << 14;
  Value input = op.getInputs()[0], updates = op.getUpdates()[0];
  if (op.getNumResults() != 1 || !hasKnownSizes(op) || loops.ordered.empty() ||
      countOf(input) == 0 ||
      !isa_and_present<AddOp, AndOp, MaxOp, MinOp, OrOp>(
          getPlainOp(op.getCombiner())) ||
      getArithmeticType(elementOf(input)) != elementOf(input))
    return 1;
  int64_t instances = countOf(updates) / countMeetingUpdates(op);
  // Updates in whole vectors are no slower than clearing and adding a copy.
  int64_t perElement = instances < 8 ? 3 : 16;
  int64_t pieces =
      std::min({countOf(updates) / (perElement * countOf(input)),
                countOf(updates) / kLeastUpdates, kMostPieces,
                *llvm::max_element(pick(shapeOf(updates), loops.ordered))});
  return instances > kMostInstances || pieces < 2
             ? 1
             : int64_t(llvm::bit_floor<uint64_t>(pieces));
}

static Value scatterInPieces(Lowering &l, ScatterOp op,
                             const UpdateLoops &loops, int64_t pieces) {
  Value input = op.getInputs()[0];
  int64_t rank = rankOf(input);
  Type element = elementOf(input);
  auto type = RankedTensorType::get(insertAt(Sizes(shapeOf(input)), 0, pieces),
                                    element);
  Value copies;
  if (!isa<AddOp>(getPlainOp(op.getCombiner())))
    // These may take an element any number of times.
    copies = l.map(type,
                   Lowering::Input{
                       input, llvm::to_vector(llvm::seq<int64_t>(1, rank + 1))},
                   [](const Scalars &read) { return read[0]; });
  else
    copies =
        l.fill(type, isInexact(element)
                         ? emitConstantElement(l, makeInexact(element, -0.0))
                         : l.zeroOf(input));

  ArrayRef<int64_t> shape = shapeOf(op.getUpdates()[0]);
  SmallVector<int64_t, 4> steps = pick(shape, loops.ordered);
  auto cut = llvm::max_element(steps) - steps.begin();
  int64_t whole = steps[cut];
  // Neighbours often meet, and then wait for each other. So a piece of single
  // elements takes turns among several stretches.
  constexpr int64_t kStretches = 4;
  int64_t stretches =
      loops.independent.empty() && whole >= 64 * pieces ? kStretches : 1;
  steps[cut] = llvm::divideCeilSigned(whole, pieces * stretches);
  auto body = [&](const Scalars &instance, ValueRange outputs) {
    l.loopNest(steps, [&](const Scalars &first) {
      for (int64_t stretch : llvm::seq(stretches)) {
        Scalars step = first, exists;
        step[cut] =
            (instance[0] * stretches + stretch) * steps[cut] + step[cut];
        if (((pieces - 1) * stretches + stretch + 1) * steps[cut] > whole)
          exists.push_back(step[cut] < whole);
        l.when(l.all(exists), [&] {
          scatterPoint(l, op, loops.join(ArrayRef(instance).drop_front(), step),
                       outputs, {instance[0]});
        });
      }
    });
  };
  copies = l.procedure(insertAt(pick(shape, loops.independent), 0, pieces),
                       copies, body)[0];
  return l.map(typeOf(input), [&](const Scalars &at) {
    Scalar total = l.at(input, at);
    for (int64_t piece : llvm::seq(pieces))
      total = l.call(op.getCombiner(),
                     {total, l.at(copies, insertAt(at, 0, l.index(piece)))})[0];
    return total;
  });
}

Values lowerScatter(Lowering &l, ScatterOp op) {
  MixedShape shape = l.sizes(op.getUpdates()[0]);
  if (llvm::is_contained(shape, 0))
    return l.getAll(op.getInputs());
  UpdateLoops loops(op);
  if (int64_t pieces = countPieces(op, loops); pieces > 1)
    return {scatterInPieces(l, op, loops, pieces)};
  auto body = [&](const Scalars &instance, ValueRange outputs) {
    l.loopNest(pick(shape, loops.ordered), [&](const Scalars &step) {
      scatterPoint(l, op, loops.join(instance, step), outputs);
    });
  };
  return l.procedure(pick(shape, loops.independent), op.getInputs(), body);
}

} // namespace mlir::topt
