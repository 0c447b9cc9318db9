//===- BatchNorm.cpp - Batch normalisation, in simpler ops ----------------===//

#include "Import/Handlers/Builtins.h"

using namespace mlir;
using namespace mlir::topt;

namespace {

/// Arithmetic between the op's first operand and vectors of its features.
class BatchNorm {
public:
  explicit BatchNorm(ForeignOp &op)
      : op(op), feature(op.integer("feature_index")),
        epsilon(op.real("epsilon")) {}

  LogicalResult importInference();
  LogicalResult importTraining();
  LogicalResult importGradient();

private:
  bool fits(size_t numOperands, size_t numResults) {
    return op.hasArity(numOperands, numResults) &&
           op.hasDimension(op.operands[0], feature);
  }
  Value spread(Value features) {
    return op.broadcast(features, op.sizesOf(op.operands[0]), feature);
  }
  Value times(Value value, Value features) {
    return op.apply<MulOp>(value, spread(features));
  }
  Value minus(Value value, Value features) {
    return op.apply<SubOp>(value, spread(features));
  }
  Value total(Value value) {
    return op.sum(value, otherDimensions(rankOf(value), feature));
  }
  Value perElement(Value totals) {
    GraphSize count = 1;
    for (int64_t d : otherDimensions(rankOf(op.operands[0]), feature))
      count = op.multiply(count, op.sizeOf(op.operands[0], d));
    if (count.isKnown())
      return op.apply<DivOp>(
          totals, op.splatLike(totals, static_cast<double>(count.getKnown())));
    Value divisor = op.convert(count.getOpen(), elementOf(totals));
    return op.apply<DivOp>(totals, op.broadcast(divisor, op.sizesOf(totals)));
  }
  Value getDeviation(Value variance) {
    return op.apply<SqrtOp>(
        op.apply<AddOp>(variance, op.splatLike(variance, epsilon)));
  }
  Value standardize(Value mean, Value variance) {
    return op.apply<DivOp>(minus(op.operands[0], mean),
                           spread(getDeviation(variance)));
  }
  Value normalize(Value mean, Value variance) {
    return op.apply<AddOp>(times(standardize(mean, variance), op.operands[1]),
                           spread(op.operands[2]));
  }

  ForeignOp &op;
  int64_t feature;
  double epsilon;
};

} // namespace

LogicalResult BatchNorm::importInference() {
  if (!fits(5, 1))
    return failure();
  return op.replace(normalize(op.operands[3], op.operands[4]));
}

LogicalResult BatchNorm::importTraining() {
  if (!fits(3, 3))
    return failure();
  Value mean = perElement(total(op.operands[0]));
  Value centred = minus(op.operands[0], mean);
  Value variance = perElement(total(op.apply<MulOp>(centred, centred)));
  return op.replace({normalize(mean, variance), mean, variance});
}

LogicalResult BatchNorm::importGradient() {
  if (!fits(5, 3))
    return failure();
  Value scale = op.operands[1], variance = op.operands[3];
  Value gradient = op.operands[4];
  Value standard = standardize(op.operands[2], variance);
  Value byOffset = total(gradient);
  Value byScale = total(op.apply<MulOp>(gradient, standard));
  Value rest = op.apply<SubOp>(minus(gradient, perElement(byOffset)),
                               times(standard, perElement(byScale)));
  Value byOperand = times(rest, op.apply<DivOp>(scale, getDeviation(variance)));
  return op.replace({byOperand, byScale, byOffset});
}

void Builtins::addBatchNorm() {
  for (auto [name, method] :
       {std::pair("stablehlo.batch_norm_inference",
                  &BatchNorm::importInference),
        std::pair("stablehlo.batch_norm_training", &BatchNorm::importTraining),
        std::pair("stablehlo.batch_norm_grad", &BatchNorm::importGradient)})
    ops[name] = takingOpenSizes(
        [method = method](ForeignOp &op) { return (BatchNorm(op).*method)(); });
}
