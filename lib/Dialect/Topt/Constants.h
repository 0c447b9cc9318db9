//===- Constants.h - Reading and making constants -------------------------===//

#ifndef TENSOROPT_DIALECT_TOPT_CONSTANTS_H
#define TENSOROPT_DIALECT_TOPT_CONSTANTS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace mlir::topt {

/// The most elements that a fold computes. A splat counts as one.
constexpr int64_t MaxFoldedElements = 256;

// An *element* is an IntegerAttr, a FloatAttr, or for a complex value an
// ArrayAttr of two. What finds nothing here gives null, and takes null too.

DenseElementsAttr getDenseConstant(Value value);

/// The element that a constant repeats.
Attribute getSplatElement(Attribute constant);
/// A tensor with a `?` repeats one if it is the broadcast of such a constant.
Attribute getSplatElement(Value value);

/// An integer or boolean element, with a `ui64` saturated.
std::optional<int64_t> toInteger(Attribute element);
inline std::optional<int64_t> getSplatInteger(Value value) {
  return toInteger(getSplatElement(value));
}

/// For a complex element, in both parts.
bool isZero(Attribute element);
bool isNan(Attribute element);

inline bool isInexact(Type element) {
  return isa<FloatType, ComplexType>(element);
}
/// A float or complex element. Both parts of a complex one get `value`.
Attribute makeInexact(Type element, double value);
/// `value` as an element of `type`. Integers wrap around.
Attribute makeElement(Type type, int64_t value);
Attribute zeroOf(Value tensor);

/// One element of the result of an elementwise op, from those of its operands.
/// Null for functions that are not correctly rounded: their value is the
/// target's to give.
Attribute evaluateElement(Operation *op, ArrayRef<Attribute> operands);

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_TOPT_CONSTANTS_H
