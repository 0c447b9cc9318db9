//===- IntegerProducts.cpp - Products of two quantised tensors ------------===//

#include "Import/Handlers/Builtins.h"
#include "Import/Quantized/Quantization.h"

using namespace mlir;
using namespace mlir::topt;

namespace {
/// The dimensions of a product's right operand.
struct Weights {
  Integers summed;
  /// Where each lies in the result, or -1.
  Integers places;
};
} // namespace

static Weights readConvolution(ForeignOp &op) {
  ConvolutionLayouts layouts = setConvolutionLayouts(op);
  Weights weights{Integers(llvm::drop_begin(layouts.kernel)),
                  Integers(rankOf(op.operands[1]), -1)};
  if (op.hasDimension(op.operands[1], layouts.kernel[0]))
    weights.places[layouts.kernel[0]] = layouts.output[1];
  return weights;
}

static Weights readDot(ForeignOp &op, int64_t resultRank) {
  Weights weights{{0}, Integers(rankOf(op.operands[1]), -1)};
  Integers batch;
  if (op.find("dot_dimension_numbers")) {
    op.unpack("dot_dimension_numbers");
    weights.summed = op.list("rhs_contracting_dimensions", 0, 0);
    batch = op.list("rhs_batching_dimensions", 0, 0);
  }
  int64_t last = resultRank;
  for (int64_t d : llvm::reverse(llvm::seq(std::ssize(weights.places))))
    if (llvm::is_contained(batch, d))
      weights.places[d] = positionIn(batch, d);
    else if (!llvm::is_contained(weights.summed, d))
      weights.places[d] = --last;
  return weights;
}

Value topt::multiplyIntegers(ForeignOp &op, const Quantization &lhs,
                             const Quantization &rhs) {
  auto type = dyn_cast<RankedTensorType>(op.types[0]);
  int64_t reach = std::max(lhs.getReach(), rhs.getReach());
  if (!type || lhs.axis || reach > INT16_MAX || op.find("algorithm"))
    return {};
  Weights weights = op.name.ends_with("convolution")
                        ? readConvolution(op)
                        : readDot(op, type.getRank());
  auto bound = double(lhs.getReach() * rhs.getReach());
  for (int64_t dimension : weights.summed) {
    if (!op.hasDimension(op.operands[1], dimension) ||
        typeOf(op.operands[1]).isDynamicDim(dimension))
      return {};
    bound *= double(shapeOf(op.operands[1])[dimension]);
  }
  Quantization sums = rhs;
  if (rhs.axis)
    sums.axis = weights.places[*rhs.axis];
  if (bound > INT32_MAX || sums.axis.value_or(0) < 0 || !sums.fits(type))
    return {};

  auto fitsByte = [](const Quantization &q) {
    return q.getReach() <= 128 && llvm::all_equal(q.zeroPoints) &&
           q.zeroPoints[0] == 0;
  };
  Type element = op.b.getIntegerType(fitsByte(lhs) && fitsByte(rhs) ? 8 : 16);
  op.op->setOperands({lhs.center(op, op.operands[0], element),
                      rhs.center(op, op.operands[1], element)});
  op.op->getResult(0).setType(type.clone(op.b.getI32Type()));
  op.b.setInsertionPointAfter(op.op);
  for (double &scale : sums.scales)
    scale *= lhs.scales[0];
  // A narrower float could not hold the sums.
  Value steps = op.convert(op.op->getResult(0), rhs.expressed.isF64()
                                                    ? Type(rhs.expressed)
                                                    : op.b.getF32Type());
  return op.apply<MulOp>(steps, sums.spreadScales(op, steps));
}
