//===- Products.cpp - dot_general and convolution -------------------------===//

#include "Conversion/Elementwise.h"
#include "Conversion/Lowering.h"
#include "Conversion/Padding.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {

using Input = Lowering::Input;

/// The result of `op`: sums, over `reducedShape`, of the products of the two
/// elements of its operands that `toFactors` makes of the `inputs`.
static Value sumProducts(Lowering &l, Operation *op,
                         ArrayRef<int64_t> reducedShape, ArrayRef<Input> inputs,
                         function_ref<Scalars(const Scalars &)> toFactors) {
  RankedTensorType type = getTensorType(op->getResult(0));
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

  Value sums;
  if (reducedShape.empty()) {
    sums = l.map(type.clone(wide), inputs, multiply);
  } else {
    sums = l.fill(type.clone(wide), l.constant(toSignless(wide), 0),
                  [&](int64_t loop) { return l.loopSize(inputs, loop); });
    auto add = [&](const Scalars &read, const Scalars &sum) {
      Scalar product = multiply(read);
      return Scalars{isBoolean ? sum[0] | product : sum[0] + product};
    };
    if (!llvm::is_contained(reducedShape, 0))
      sums = l.reduce(sums, reducedShape, inputs, add)[0];
  }
  if (wide == element)
    return sums;
  return l.mapElements(type, sums, [&](const Scalars &sum) {
    return emitConvert(sum[0], wide, element);
  });
}

static Values lowerDotGeneral(Lowering &l, DotGeneralOp op) {
  int64_t nextLoop = std::ssize(op.getLhsBatchingDimensions());
  auto assignLoops = [&](Value operand, ArrayRef<int64_t> batching,
                         ArrayRef<int64_t> contracting) {
    int64_t rank = getTensorType(operand).getRank();
    Input input{operand, SmallVector<int64_t>(rank)};
    for (int64_t i : llvm::seq(std::ssize(batching)))
      input.loops[batching[i]] = i;
    for (int64_t dimension : getOtherDimensions(rank, batching, contracting))
      input.loops[dimension] = nextLoop++;
    for (int64_t i : llvm::seq(std::ssize(contracting)))
      input.loops[contracting[i]] = op.getType().getRank() + i;
    return input;
  };
  Input lhs = assignLoops(op.getLhs(), op.getLhsBatchingDimensions(),
                          op.getLhsContractingDimensions());
  Input rhs = assignLoops(op.getRhs(), op.getRhsBatchingDimensions(),
                          op.getRhsContractingDimensions());
  return {sumProducts(
      l, op, pick(getShape(op.getLhs()), op.getLhsContractingDimensions()),
      {lhs, rhs}, [](const Scalars &read) { return read; })};
}

/// The element of a convolution's input that meets the kernel's element at
/// `tap` in the result's element `at`. Both are in the order of their op's
/// dimension lists.
static Scalar readUnderKernel(Lowering &l, ConvolutionOp op, const Scalars &at,
                              const Scalars &tap) {
  ArrayRef<int64_t> dimensions = op.getInputDimensions();
  auto result = pick(op.getType().getShape(), op.getOutputDimensions());
  auto kernel = pick(getShape(op.getRhs()), op.getKernelDimensions());
  auto getGroup = [&](int64_t count) {
    return count == 1 ? l.index(0) : l.floorDiv(at[1], result[1] / count);
  };
  Scalars positions(dimensions.size());
  SmallVector<Padding> paddings(dimensions.size());
  positions[dimensions[0]] =
      at[0] + getGroup(op.getBatchGroupCount()) * result[0];
  positions[dimensions[1]] =
      tap[1] + getGroup(op.getFeatureGroupCount()) * kernel[1];
  for (auto [i, dimension] : llvm::enumerate(dimensions.drop_front(2))) {
    Scalar offset = tap[i + 2];
    if (op.getWindowReversal()[i])
      offset = kernel[i + 2] - 1 - offset;
    positions[dimension] =
        at[i + 2] * op.getWindowStrides()[i] + offset * op.getRhsDilation()[i];
    paddings[dimension] = {op.getPaddingLow()[i], op.getPaddingHigh()[i],
                           op.getLhsDilation()[i] - 1};
  }
  return readPadded(l, op.getLhs(), positions, paddings, [&] {
    return Scalars{
        l.constant(toSignless(getElementTypeOrSelf(op.getLhs())), 0)};
  })[0];
}

/// The reduction loops run over the kernel, in the order of its memory.
static Values lowerConvolution(Lowering &l, ConvolutionOp op) {
  int64_t rank = op.getType().getRank();
  int64_t outputFeature = op.getKernelDimensions()[0];
  SmallVector<int64_t> reduced = getOtherDimensions(rank, outputFeature);
  Input kernel{op.getRhs(),
               insertAt(llvm::to_vector(llvm::seq(rank, 2 * rank - 1)),
                        outputFeature, op.getOutputDimensions()[1])};
  auto toFactors = [&](const Scalars &weight) {
    Scalars loops = l.loopIndices(2 * rank - 1);
    Scalars tap = pick(pick(loops, kernel.loops), op.getKernelDimensions());
    return Scalars{
        readUnderKernel(l, op, pick(loops, op.getOutputDimensions()), tap),
        weight[0]};
  };
  return {sumProducts(l, op, pick(getShape(op.getRhs()), reduced), kernel,
                      toFactors)};
}

void addProductLowerings(LoweringTable &table) {
  table.add(lowerConvolution);
  table.add(lowerDotGeneral, Shapes::Dynamic);
}

} // namespace mlir::topt
