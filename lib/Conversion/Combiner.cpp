//===- Combiner.cpp - The combiner of a reduction or a scan ---------------===//

#include "Conversion/Combiner.h"

#include "Conversion/Elementwise.h"
#include "Dialect/Marks.h"
#include "TensorOpt/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

namespace mlir::topt {

Scalar keepOrder(Operation *sum, Scalar addition) {
  Operation *op = addition.getDefiningOp();
  if (isa_and_present<arith::AddFOp, complex::AddOp>(op))
    for (auto mark : {marks::inOrder, marks::compared})
      if (mark.get(sum))
        mark.set(op);
  return addition;
}

CombinerRegion::CombinerRegion(Lowering &l, Region &region)
    : l(l), region(region),
      elementType(getElementTypeOrSelf(region.getArgument(0))) {
  Operation *op = getPlainOp(region);
  if (region.getNumArguments() == 2 &&
      isa_and_present<AddOp, MulOp, MaxOp, MinOp>(op))
    plain = op;
  widens = plain && getArithmeticType(elementType) != elementType;
}

bool CombinerRegion::isSum() const { return isa_and_present<AddOp>(plain); }

bool CombinerRegion::takesAnyOrder() const {
  unsigned count = region.getNumArguments() / 2;
  return llvm::all_of(llvm::seq(count), [&](unsigned result) {
    Operation *op = getPlainOp(region, result);
    Type element = getElementTypeOrSelf(region.getArgument(result));
    // Only a lone result of narrow floats is widened.
    if (count > 1 && getArithmeticType(element) != element)
      return false;
    return isa_and_present<AddOp>(op) ||
           (isa_and_present<MulOp, MaxOp, MinOp, AndOp, OrOp>(op) &&
            !isa<ComplexType>(element));
  });
}

std::optional<int64_t> CombinerRegion::getBlockLength() const {
  std::optional<int64_t> length;
  region.walk([&](Operation *op) {
    if (isa<AbsOp, ConstantOp, MaxOp, MinOp, NegOp, SelectOp>(op))
      return;
    for (Type type : op->getResultTypes())
      if (Type element = getElementTypeOrSelf(type);
          isa<FloatType, ComplexType>(element))
        length = !widens && getArithmeticType(element) != element
                     ? kNarrowBlock
                     : length.value_or(kWideBlock);
  });
  return length;
}

Scalars CombinerRegion::operator()(const Scalars &lhs,
                                   const Scalars &rhs) const {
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

Scalars CombinerRegion::widen(const Scalars &elements) const {
  if (!widens)
    return elements;
  return {
      emitConvert(elements[0], elementType, getArithmeticType(elementType))};
}

Scalars CombinerRegion::narrow(const Scalars &accumulators) const {
  if (!widens)
    return accumulators;
  return {emitConvert(accumulators[0], getArithmeticType(elementType),
                      elementType)};
}

RankedTensorType
CombinerRegion::getAccumulatorType(size_t input,
                                   ArrayRef<int64_t> shape) const {
  Type element = getElementTypeOrSelf(region.getArgument(input));
  return RankedTensorType::get(shape, widens ? getArithmeticType(element)
                                             : toSignless(element));
}

SmallVector<Type>
CombinerRegion::getAccumulatorTypes(ArrayRef<int64_t> shape) const {
  return llvm::map_to_vector(
      llvm::seq(region.getNumArguments() / 2),
      [&](size_t i) -> Type { return getAccumulatorType(i, shape); });
}

} // namespace mlir::topt
