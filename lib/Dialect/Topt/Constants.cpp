//===- Constants.cpp - Reading and making constants -----------------------===//

#include "Dialect/Topt/Constants.h"

#include "Dialect/Topt/Shapes.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {

DenseElementsAttr getDenseConstant(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  return constant ? dyn_cast<DenseElementsAttr>(constant.getValue()) : nullptr;
}

Attribute getSplatElement(Attribute constant) {
  auto dense = dyn_cast_if_present<DenseElementsAttr>(constant);
  if (!dense || dense.empty() || !dense.isSplat())
    return nullptr;
  return dense.getSplatValue<Attribute>();
}

Attribute getSplatElement(Value value) {
  if (auto broadcast = value.getDefiningOp<DynamicBroadcastOp>())
    value = broadcast.getOperand();
  return getSplatElement(getDenseConstant(value));
}

std::optional<int64_t> toInteger(Attribute element) {
  auto integer = dyn_cast_if_present<IntegerAttr>(element);
  if (!integer)
    return std::nullopt;
  if (hasSign(integer.getType()))
    return integer.getValue().getSExtValue();
  return integer.getValue().getLimitedValue(INT64_MAX);
}

bool isZero(Attribute element) {
  if (auto parts = dyn_cast_if_present<ArrayAttr>(element))
    return llvm::all_of(parts, isZero);
  if (auto real = dyn_cast_if_present<FloatAttr>(element))
    return real.getValue().isZero();
  return toInteger(element) == 0;
}

bool isNan(Attribute element) {
  if (auto parts = dyn_cast_if_present<ArrayAttr>(element))
    return llvm::all_of(parts, isNan);
  auto real = dyn_cast_if_present<FloatAttr>(element);
  return real && real.getValue().isNaN();
}

Attribute makeInexact(Type element, double value) {
  auto complex = dyn_cast<ComplexType>(element);
  if (!complex)
    return FloatAttr::get(element, value);
  Attribute part = makeInexact(complex.getElementType(), value);
  return ArrayAttr::get(element.getContext(), {part, part});
}

Attribute makeElement(Type type, int64_t value) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return ArrayAttr::get(type.getContext(),
                          {makeElement(complex.getElementType(), value),
                           makeElement(complex.getElementType(), 0)});
  if (isa<FloatType>(type))
    return FloatAttr::get(type, double(value));
  return IntegerAttr::get(type,
                          APInt(64, value).trunc(type.getIntOrFloatBitWidth()));
}

Attribute zeroOf(Value tensor) { return makeElement(elementOf(tensor), 0); }

} // namespace mlir::topt
