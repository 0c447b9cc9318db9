//===- NarrowTypes.h - Element types that no target computes in -----------===//

#ifndef TENSOROPT_DIALECT_TOPT_NARROWTYPES_H
#define TENSOROPT_DIALECT_TOPT_NARROWTYPES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace mlir::topt {

/// An integer of 2 or 4 bits, or a float of at most 8. They are lowered to
/// bytes before any rewrite, so only verifiers and the importer meet them.
inline bool isNarrowType(Type element) {
  if (auto integer = dyn_cast<IntegerType>(element))
    return !integer.isSigned() &&
           (integer.getWidth() == 2 || integer.getWidth() == 4);
  auto real = dyn_cast<FloatType>(element);
  return real && real.getWidth() <= 8;
}

inline bool isNarrowTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && isNarrowType(tensor.getElementType());
}

/// Whether an operand or a result is a tensor of a narrow type.
inline bool usesNarrowType(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isNarrowTensor) ||
         llvm::any_of(op->getResultTypes(), isNarrowTensor);
}

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_TOPT_NARROWTYPES_H
