//===- WidenFloat8Factors.cpp - 8-bit floats for tensor cores -------------===//

#include "Import/Handlers/TensorBuilder.h"
#include "Target/GPU/Passes.h"

namespace mlir::topt {

#define GEN_PASS_DEF_WIDENFLOAT8FACTORS
#include "Target/GPU/Passes.h.inc"

static bool isFloat8(Type type) {
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() <= 8;
}

static void widenFactors(Operation *product) {
  Type lhs = elementOf(product->getOperand(0));
  Type rhs = elementOf(product->getOperand(1));
  Value result = product->getResult(0);
  Type wanted = elementOf(result);
  // The factors are first rounded to the result's type, which must lose
  // nothing.
  auto fits = [&](Type factor) {
    return (isFloat8(factor) || factor.isBF16()) &&
           (wanted.isF32() || wanted.isBF16() || wanted == factor);
  };
  if (!(isFloat8(lhs) || isFloat8(rhs)) || !fits(lhs) || !fits(rhs))
    return;
  OpBuilder builder(product);
  TensorBuilder b(builder, product->getLoc());
  for (OpOperand &factor : product->getOpOperands().take_front(2))
    factor.set(b.convert(factor.get(), builder.getBF16Type()));
  if (!isFloat8(wanted))
    return;
  result.setType(typeOf(result).clone(builder.getF32Type()));
  builder.setInsertionPointAfter(product);
  Value rounded = b.convert(result, wanted);
  result.replaceAllUsesExcept(rounded, rounded.getDefiningOp());
}

namespace {
struct WidenFloat8Factors : impl::WidenFloat8FactorsBase<WidenFloat8Factors> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isa<ConvolutionOp, DotGeneralOp>(op))
        widenFactors(op);
    });
  }
};
} // namespace

} // namespace mlir::topt
