//===- Combiner.cpp - The combiner of a reduction or a scan ---------------===//

#include "Conversion/Combiner.h"

#include "Conversion/Elementwise.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {

Combiner::Combiner(Lowering &l, Region &region)
    : l(l), region(region),
      elementType(getElementTypeOrSelf(region.getArgument(0))) {
  Operation *last =
      region.front().getTerminator()->getOperand(0).getDefiningOp();
  if (region.getNumArguments() == 2 &&
      isa_and_present<AddOp, MulOp, MaxOp, MinOp>(last) &&
      llvm::is_contained(last->getOperands(), region.getArgument(0)) &&
      llvm::is_contained(last->getOperands(), region.getArgument(1)))
    plain = last;
  widens = plain && getArithmeticType(elementType) != elementType;
}

bool Combiner::isSum() const { return isa_and_present<AddOp>(plain); }

Scalars Combiner::operator()(const Scalars &lhs, const Scalars &rhs) const {
  if (!widens) {
    Scalars arguments = lhs;
    arguments.append(rhs);
    return l.call(region, arguments);
  }
  if (isa<AddOp>(plain))
    return {lhs[0] + rhs[0]};
  if (isa<MulOp>(plain))
    return {lhs[0] * rhs[0]};
  return {isa<MaxOp>(plain) ? maximum(lhs[0], rhs[0])
                            : minimum(lhs[0], rhs[0])};
}

Scalars Combiner::widen(const Scalars &elements) const {
  if (!widens)
    return elements;
  return {
      emitConvert(elements[0], elementType, getArithmeticType(elementType))};
}

Scalars Combiner::narrow(const Scalars &accumulators) const {
  if (!widens)
    return accumulators;
  return {emitConvert(accumulators[0], getArithmeticType(elementType),
                      elementType)};
}

RankedTensorType Combiner::getAccumulatorType(size_t input,
                                              ArrayRef<int64_t> shape) const {
  Type element = getElementTypeOrSelf(region.getArgument(input));
  return RankedTensorType::get(shape, widens ? getArithmeticType(element)
                                             : toSignless(element));
}

} // namespace mlir::topt
