//===- Contraction.cpp - Products that a sum takes unrounded --------------===//

#include "Kernels/Contraction.h"

#include "Support/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::topt {

constexpr auto kContract = arith::FastMathFlags::contract;

bool mayContract(Operation *op) {
  return isa<arith::AddFOp, arith::MulFOp, arith::SubFOp>(op) &&
         bitEnumContainsAll(cast<arith::ArithFastMathInterface>(op)
                                .getFastMathFlagsAttr()
                                .getValue(),
                            kContract);
}

void setMayContract(Operation *op, bool may) {
  if (mayContract(op) == may)
    return;
  auto flagged = cast<arith::ArithFastMathInterface>(op);
  op->setAttr(flagged.getFastMathAttrName(),
              arith::FastMathFlagsAttr::get(
                  op->getContext(),
                  flagged.getFastMathFlagsAttr().getValue() ^ kContract));
}

void settleContraction(Operation *sum, bool hasFma) {
  if (isa<arith::MulFOp>(sum) || !mayContract(sum))
    return;
  setMayContract(sum, false);
  for (unsigned side : {0, 1}) {
    auto product = sum->getOperand(side).getDefiningOp<arith::MulFOp>();
    if (!product || !mayContract(product) || !product->hasOneUse())
      continue;
    if (!hasFma)
      return setMayContract(product, false);
    Emitter e(sum->getLoc(), sum);
    Scalar factor = e.wrap(product.getLhs());
    Scalar addend = e.wrap(sum->getOperand(1 - side));
    if (isa<arith::SubFOp>(sum)) {
      Scalar &subtracted = side == 1 ? factor : addend;
      subtracted = -subtracted;
    }
    sum->replaceAllUsesWith(
        math::FmaOp::create(e, factor, product.getRhs(), addend));
    sum->erase();
    return product.erase();
  }
}

} // namespace mlir::topt
