//===- Products.cpp - dot_general and convolution -------------------------===//

#include "Conversion/Combiner.h"
#include "Conversion/Elementwise.h"
#include "Conversion/Lowering.h"
#include "Dialect/Marks.h"
#include "Math/Complex.h"
#include "Support/Types.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt {

using Input = Lowering::Input;

/// Sums in `shape`, over `reducedShape`, of the products of the two elements of
/// the operands of `op` that `toFactors` makes of the `inputs`. They are still
/// in the type of the arithmetic.
static Value sumProducts(Lowering &l, Operation *op, const MixedShape &shape,
                         const MixedShape &reducedShape, ArrayRef<Input> inputs,
                         function_ref<Scalars(const Scalars &)> toFactors) {
  RankedTensorType type = shape.getType(elementOf(op->getResult(0)));
  Type element = type.getElementType(), wide = getArithmeticType(element);
  bool isBoolean = element.isInteger(1);
  auto multiply = [&](const Scalars &read) {
    Scalars factors = toFactors(read);
    for (auto [factor, operand] : llvm::zip_equal(factors, op->getOperands()))
      factor = emitConvert(
          emitConvert(factor, getElementTypeOrSelf(operand), element), element,
          wide);
    return isBoolean ? factors[0] & factors[1] : factors[0] * factors[1];
  };

  if (reducedShape.empty())
    return l.map(type.clone(wide), inputs, multiply, shape);
  Value sums = l.fill(type.clone(wide), l.constant(toSignless(wide), 0), shape);
  auto add = [&](const Scalars &read, const Scalars &sum) {
    Scalar product = multiply(read);
    Scalar next =
        isBoolean ? sum[0] | product : keepOrder(op, sum[0] + product);
    if (wide.isF32() && elementOf(op->getOperand(0)).isBF16() &&
        elementOf(op->getOperand(1)).isBF16())
      marks::mayFlush.set(next.getDefiningOp());
    return Scalars{next};
  };
  if (!llvm::is_contained(reducedShape, 0))
    sums = l.reduce(sums, reducedShape, inputs, add)[0];
  return sums;
}

/// The result of `op`, from what `sumProducts` gave.
static Value narrowSums(Lowering &l, Operation *op, Value sums) {
  Type element = elementOf(op->getResult(0)), wide = getArithmeticType(element);
  if (wide == element)
    return sums;
  return l.mapElements(
      typeOf(sums).clone(element), sums,
      [&](const Scalars &sum) { return emitConvert(sum[0], wide, element); });
}

/// Whether `op` has complex operands that are worth taking apart.
static bool isLargeAndComplex(DotGeneralOp op, MixedSize terms) {
  constexpr int64_t kFewTerms = 3;
  Type element = op.getType().getElementType();
  auto isAlike = [&](Value value) { return elementOf(value) == element; };
  return isa<ComplexType>(element) &&
         llvm::all_of(op->getOperands(), isAlike) && !terms.isAtMost(kFewTerms);
}

/// One real product, with twice the rows and twice the terms: the real parts
/// are (re, -im) times (re, im), and the imaginary ones (im, re) times that.
static Value multiplyParts(Lowering &l, DotGeneralOp op,
                           SmallVector<Input, 2> inputs,
                           const MixedShape &terms) {
  RankedTensorType type = op.getType();
  MixedShape shape = l.resultSizes(op);
  Type real = cast<ComplexType>(type.getElementType()).getElementType();
  for (Input &input : inputs)
    for (int64_t &loop : input.loops)
      loop += loop < type.getRank() ? 1 : 2;
  auto twice = [](const MixedShape &sizes) { return insertAt(sizes, 0, 2); };
  auto add = [&](const Scalars &read, const Scalars &sum) {
    auto re = [&](size_t i) { return l.emit<complex::ReOp>(read[i]); };
    auto im = [&](size_t i) { return l.emit<complex::ImOp>(read[i]); };
    Scalar givesReal = eq(l.loopIndices(1)[0], 0);
    Scalar takesReal = eq(l.loopIndices(1, type.getRank() + 1)[0], 0);
    Scalar left = select(takesReal, select(givesReal, re(0), im(0)),
                         select(givesReal, -im(0), re(0)));
    return Scalars{
        keepOrder(op, sum[0] + left * select(takesReal, re(1), im(1)))};
  };
  Value zeros =
      l.fill(twice(shape).getType(real), l.constant(real, 0), twice(shape));
  Value parts = l.reduce(zeros, twice(terms), inputs, add)[0];
  return l.map(
      type,
      [&](const Scalars &at) {
        Scalar first = l.at(parts, insertAt(at, 0, l.index(0)));
        return l.emit<complex::CreateOp>(
            type.getElementType(), first,
            l.at(parts, insertAt(at, 0, l.index(1))));
      },
      shape);
}

/// Whether one operand has too few rows or columns to share register tiles.
static bool isThin(Lowering &l, DotGeneralOp op) {
  constexpr int64_t kFewLines = 3;
  return llvm::any_of(Factor::of(op), [&](const Factor &factor) {
    return countElements(
               pick(l.sizes(factor.value), factor.getFreeDimensions()))
        .isAtMost(kFewLines);
  });
}

/// Two real sums in one pass, which reads each element once.
static Value sumParts(Lowering &l, DotGeneralOp op, ArrayRef<Input> inputs,
                      const MixedShape &terms) {
  MixedShape shape = l.resultSizes(op);
  Type real = getRealPart(elementOf(op));
  auto add = [&](const Scalars &read, const Scalars &sums) {
    auto [a, b] = scalar::split(read[0]);
    auto [c, d] = scalar::split(read[1]);
    Scalar ac = a * c, bd = b * d, ad = a * d, bc = b * c;
    Scalar first = keepOrder(op, sums[0] + (ac - bd));
    return Scalars{first, keepOrder(op, sums[1] + (ad + bc))};
  };
  Value zeros = l.fill(shape.getType(real), l.constant(real, 0), shape);
  return l.mapElements(
      op.getType(), l.reduce({zeros, zeros}, terms, inputs, add),
      [](const Scalars &parts) { return scalar::join({parts[0], parts[1]}); });
}

/// A dimension of the result that fills vectors better than its last, as the
/// features of the values do for the few queries of a group of heads.
static std::optional<int64_t> findBetterLast(DotGeneralOp op) {
  constexpr int64_t kFewColumns = 7, kLong = 32;
  if (!hasPlainShapes(op))
    return std::nullopt;
  auto [lhs, rhs] = Factor::of(op);
  int64_t last = rankOf(lhs.value) - 1;
  int64_t columns =
      ShapedType::getNumElements(entriesAt(shapeOf(op), rhs.getFreePlaces()));
  if (columns < 2 || columns > kFewColumns || lhs.countTerms() < kLong ||
      !lhs.isFree(last) || shapeOf(lhs.value)[last] < kLong)
    return std::nullopt;
  return lhs.places[last];
}

/// With the dimension `moved` of the result last, and then in its place.
static Value multiplyWithLast(Lowering &l, DotGeneralOp op,
                              MutableArrayRef<Input> inputs,
                              const MixedShape &terms, int64_t moved) {
  Sizes order = otherDimensions(rankOf(op), moved);
  order.push_back(moved);
  for (Input &input : inputs)
    for (int64_t &place : input.loops)
      place = place < rankOf(op) ? positionIn(order, place) : place;
  Value sums = sumProducts(l, op, pick(l.resultSizes(op), order), terms, inputs,
                           [](const Scalars &read) { return read; });
  return l.map(
      typeOf(op).clone(elementOf(sums)), Input{sums, order},
      [](const Scalars &read) { return read[0]; }, l.resultSizes(op));
}

static Values lowerDotGeneral(Lowering &l, DotGeneralOp op) {
  SmallVector<Input, 2> inputs;
  for (Factor factor : Factor::of(op)) {
    for (auto [i, dimension] : llvm::enumerate(factor.contracting))
      factor.places[dimension] = rankOf(op) + static_cast<int64_t>(i);
    inputs.push_back({factor.value, factor.places});
  }
  MixedShape terms =
      pick(l.sizes(op.getLhs()), op.getLhsContractingDimensions());
  // Copies that must add in one order may differ in their shapes.
  if (isLargeAndComplex(op, countElements(terms)))
    return {isThin(l, op) && !marks::inOrder.get(op)
                ? sumParts(l, op, inputs, terms)
                : multiplyParts(l, op, inputs, terms)};
  if (std::optional<int64_t> moved = findBetterLast(op))
    return {narrowSums(l, op, multiplyWithLast(l, op, inputs, terms, *moved))};
  Value sums = sumProducts(l, op, l.resultSizes(op), terms, inputs,
                           [](const Scalars &read) { return read; });
  return {narrowSums(l, op, sums)};
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

/// The padded input of `op` at `spatial`, as the kernel's input `feature` meets
/// it in the result's element `at`, which is in the order of the output's list.
static Scalar readUnderKernel(Lowering &l, ConvolutionOp op, const Scalars &at,
                              Scalar feature, ArrayRef<Scalar> spatial,
                              ArrayRef<Padding> spatialPaddings) {
  ArrayRef<int64_t> dimensions = op.getInputDimensions();
  MixedShape kernel = pick(l.sizes(op.getRhs()), op.getKernelDimensions());
  auto getGroup = [&](int64_t count) {
    return count == 1 ? l.index(0)
                      : l.floorDiv(at[1], divideUp(kernel[0], count));
  };
  MixedSize batch =
      divideUp(l.size(op.getLhs(), dimensions[0]), op.getBatchGroupCount());
  Scalars positions(dimensions.size());
  SmallVector<Padding> paddings(dimensions.size());
  positions[dimensions[0]] = at[0] + getGroup(op.getBatchGroupCount()) * batch;
  positions[dimensions[1]] =
      feature + getGroup(op.getFeatureGroupCount()) * kernel[1];
  for (auto [i, dimension] : llvm::enumerate(dimensions.drop_front(2))) {
    positions[dimension] = spatial[i];
    paddings[dimension] = spatialPaddings[i];
  }
  return l.atPadded(op.getLhs(), positions, paddings,
                    [&] { return Scalars{l.zeroOf(op.getLhs())}; })[0];
}

static Padding getPadding(ConvolutionOp op, size_t spatial) {
  return {op.getPaddingLow()[spatial], op.getPaddingHigh()[spatial],
          op.getLhsDilation()[spatial] - 1};
}

/// The place in the window of a tap of the kernel, and the reverse.
static Scalar mirror(Lowering &l, ConvolutionOp op, size_t spatial,
                     Scalar tap) {
  MixedSize taps = l.size(op.getRhs(), op.getKernelDimensions()[spatial + 2]);
  return op.getWindowReversal()[spatial] ? taps - 1 - tap : tap;
}

/// The dimension of the result for each parallel loop. The last loop goes into
/// lanes, so it should not be a short one, as in the gradient of a kernel.
static SmallVector<int64_t> orderLoops(ConvolutionOp op) {
  constexpr int64_t kLeastLanes = 6;
  ArrayRef<int64_t> shape = op.getType().getShape();
  int64_t rank = std::ssize(shape), feature = op.getOutputDimensions()[1];
  auto isShort = [](int64_t size) {
    return ShapedType::isStatic(size) && size < kLeastLanes;
  };
  if (!isShort(shape.back()) || isShort(shape[feature]) ||
      op.getFeatureGroupCount() != 1 || op.getBatchGroupCount() != 1)
    return llvm::to_vector(llvm::seq(rank));
  return insertAt(otherDimensions(rank, feature), rank - 1, feature);
}

/// The reduction loops run over the kernel, in the order of its memory.
static Value convolve(Lowering &l, ConvolutionOp op) {
  int64_t rank = op.getType().getRank();
  SmallVector<int64_t> order = orderLoops(op);
  auto outputLoops =
      pick(invertPermutationVector(order), op.getOutputDimensions());
  int64_t outputFeature = op.getKernelDimensions()[0];
  Sizes reduced = otherDimensions(rank, outputFeature);
  Input kernel{op.getRhs(),
               insertAt(llvm::to_vector(llvm::seq(rank, 2 * rank - 1)),
                        outputFeature, outputLoops[1])};
  auto toFactors = [&](const Scalars &weight) {
    Scalars loops = l.loopIndices(2 * rank - 1), spatial;
    Scalars at = pick(loops, outputLoops);
    Scalars tap = pick(pick(loops, kernel.loops), op.getKernelDimensions());
    SmallVector<Padding> paddings;
    for (size_t i : llvm::seq(rank - 2)) {
      spatial.push_back(at[i + 2] * op.getWindowStrides()[i] +
                        mirror(l, op, i, tap[i + 2]) * op.getRhsDilation()[i]);
      paddings.push_back(getPadding(op, i));
    }
    return Scalars{readUnderKernel(l, op, at, tap[1], spatial, paddings),
                   weight[0]};
  };
  Value sums =
      sumProducts(l, op, pick(l.resultSizes(op), order),
                  pick(l.sizes(op.getRhs()), reduced), kernel, toFactors);
  if (llvm::is_sorted(order))
    return sums;
  return l.map(op.getType().clone(getElementTypeOrSelf(sums)),
               Input{sums, order}, [](const Scalars &read) { return read[0]; });
}

namespace {

/// A convolution that leaves out the zeros between the elements of a dilated
/// input. With a dilation of d, a window meets elements only at every dth place
/// from some first one, its *phase*. So there is an ordinary convolution for
/// each phase, and the result interleaves theirs.
class PhasedConvolution {
public:
  static bool applies(ConvolutionOp op) {
    return !isAll(op.getLhsDilation(), 1) && isAll(op.getWindowStrides(), 1) &&
           isAll(op.getRhsDilation(), 1) &&
           !llvm::is_contained(shapeOf(op.getLhs()), 0) &&
           llvm::all_of(shapeOf(op.getRhs()),
                        [](int64_t size) { return size > 0; });
  }

  PhasedConvolution(Lowering &l, ConvolutionOp op)
      : l(l), op(op), rank(op.getType().getRank()), spatialRank(rank - 2),
        dilations(op.getLhsDilation()), outputs(op.getOutputDimensions()),
        kernel(op.getKernelDimensions()),
        taps(pick(shapeOf(op.getRhs()), kernel.drop_front(2))) {}

  Value lower() {
    Value sums = sumPhases(), skipped = sumSkippedTerms();
    Type wide = getArithmeticType(op.getType().getElementType());
    auto interleave = [&](Scalars at) {
      Scalars phase, exists;
      for (int64_t i : llvm::seq(spatialRank)) {
        Scalar &index = at[outputs[i + 2]];
        Scalar ahead = index + (dilations[i] - 1 - op.getPaddingLow()[i] -
                                getFirstElement(i).getKnown() * dilations[i]);
        phase.push_back(dilations[i] - 1 - l.mod(ahead, dilations[i]));
        index = l.floorDiv(ahead, dilations[i]);
        if (taps[i] < dilations[i])
          exists.push_back(phase[i] < taps[i]);
      }
      Scalar sum = l.atOrZero(exists, sums, join(phase, at));
      return skipped ? sum + l.at(skipped, join(phase, at[outputs[1]])) : sum;
    };
    return l.map(op.getType().clone(wide), interleave, l.resultSizes(op));
  }

private:
  static Scalars join(Scalars first, ArrayRef<Scalar> second) {
    llvm::append_range(first, second);
    return first;
  }

  /// The first element of the input, or of its padding, in the window `at`.
  MixedSize getFirstElement(int64_t spatial, MixedSize at = 0) {
    return divideUp(at - op.getPaddingLow()[spatial], dilations[spatial]);
  }

  /// In the body of a reduction over the kernel: the indices into that.
  Scalars getKernelPoint(int64_t firstLoop, Scalar outputFeature) {
    return insertAt(l.loopIndices(rank - 1, firstLoop), kernel[0],
                    outputFeature);
  }

  /// By the phases, and then as the result, with a window for each element.
  Value sumPhases() {
    MixedShape phases, windows = l.resultSizes(op);
    SmallVector<int64_t> terms(shapeOf(op.getRhs()));
    SmallVector<Padding> paddings;
    for (int64_t i : llvm::seq(spatialRank)) {
      MixedSize &count = windows[outputs[i + 2]];
      int64_t &steps = terms[kernel[i + 2]],
              first = getFirstElement(i).getKnown();
      MixedSize last = getFirstElement(i, count - 1);
      count = last - first + 1;
      steps = llvm::divideCeilSigned(taps[i], dilations[i]);
      phases.push_back(std::min(dilations[i], taps[i]));
      MixedSize size = l.size(op.getLhs(), op.getInputDimensions()[i + 2]);
      paddings.push_back({-first, last + steps - size, 0});
    }
    terms.erase(terms.begin() + kernel[0]);

    auto toFactors = [&](const Scalars &) {
      Scalars phase = l.loopIndices(spatialRank), spatial, exists;
      Scalars at = pick(l.loopIndices(rank, spatialRank), outputs);
      Scalars weight = getKernelPoint(spatialRank + rank, at[1]);
      for (int64_t i : llvm::seq(spatialRank)) {
        Scalar &tap = weight[kernel[i + 2]];
        spatial.push_back(at[i + 2] + tap);
        Scalar place = phase[i] + tap * dilations[i];
        if (taps[i] % phases[i].getKnown() != 0)
          exists.push_back(place < taps[i]);
        tap = mirror(l, op, i, place);
      }
      // A phase with fewer taps multiplies two zeros, as either may meet an
      // Inf.
      Scalar element = l.choose(
          l.all(exists),
          [&] {
            return readUnderKernel(l, op, at, weight[kernel[1]], spatial,
                                   paddings);
          },
          [&] { return l.zeroOf(op.getLhs()); });
      return Scalars{element, l.atOrZero(exists, op.getRhs(), weight)};
    };
    phases.append(windows);
    return sumProducts(l, op, phases, terms, {}, toFactors);
  }

  /// For each phase and output feature: zero, or NaN if a weight that is not
  /// finite would have met a zero. Null for integers.
  Value sumSkippedTerms() {
    if (op.getType().getElementType().isInteger())
      return {};
    SmallVector<int64_t> shape(dilations), terms(shapeOf(op.getRhs()));
    shape.push_back(terms[kernel[0]]);
    terms.erase(terms.begin() + kernel[0]);
    return sumProducts(l, op, shape, terms, {}, [&](const Scalars &) {
      Scalars at = l.loopIndices(spatialRank + 1), isInPhase;
      Scalars weight = getKernelPoint(spatialRank + 1, at.back());
      for (int64_t i : llvm::seq(spatialRank))
        isInPhase.push_back(
            eq(l.mod(mirror(l, op, i, weight[kernel[i + 2]]), dilations[i]),
               at[i]));
      return Scalars{l.zeroOf(op.getLhs()),
                     select(l.all(isInPhase), 0, l.at(op.getRhs(), weight))};
    });
  }

  Lowering &l;
  ConvolutionOp op;
  int64_t rank, spatialRank;
  ArrayRef<int64_t> dilations, outputs, kernel;
  SmallVector<int64_t, 4> taps;
};

} // namespace

static Values lowerConvolution(Lowering &l, ConvolutionOp op) {
  return {narrowSums(l, op,
                     PhasedConvolution::applies(op)
                         ? PhasedConvolution(l, op).lower()
                         : convolve(l, op))};
}

void addProductLowerings(LoweringTable &table) {
  table.add(lowerConvolution);
  table.add(lowerDotGeneral);
}

} // namespace mlir::topt
