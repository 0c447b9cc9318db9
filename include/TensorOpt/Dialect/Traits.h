//===- Traits.h - What topt ops have in common ----------------------------===//

#ifndef TENSOROPT_DIALECT_TRAITS_H
#define TENSOROPT_DIALECT_TRAITS_H

#include "mlir/IR/OpDefinition.h"

namespace mlir::topt {

/// The kinds of element type, as bits of a set.
enum ElementKind : unsigned {
  BoolKind = 1,
  IntegerKind = 2,
  FloatKind = 4,
  ComplexKind = 8,
  AnyKind = BoolKind | IntegerKind | FloatKind | ComplexKind,
};

/// Whether `type` is a ranked tensor whose element type is supported, and of
/// one of `kinds`.
bool isTensorOf(Type type, unsigned kinds);

// The rest of this file is internal: the generated classes need it.

class Checker;

namespace detail {
LogicalResult verifyBoundedSizes(Operation *op);
LogicalResult verifyResultsFollow(Operation *op);
OpFoldResult foldElementwise(Operation *op, ArrayRef<Attribute> constants);
} // namespace detail

/// Ranks and sizes are small enough that arithmetic on them cannot overflow.
template <typename ConcreteOp>
struct BoundedSizes : OpTrait::TraitBase<ConcreteOp, BoundedSizes> {
  static LogicalResult verifyTrait(Operation *op) {
    return detail::verifyBoundedSizes(op);
  }
};

/// The result types follow from the operands and attributes.
template <typename ConcreteOp>
struct InferredResults : OpTrait::TraitBase<ConcreteOp, InferredResults> {
  static LogicalResult verifyTrait(Operation *op) {
    return detail::verifyResultsFollow(op);
  }
};

/// The result may have another element type than the inferred one.
template <typename ConcreteOp>
struct FreeElementType : OpTrait::TraitBase<ConcreteOp, FreeElementType> {};

/// The operands and the one result have one shape, and each element of the
/// result follows from the operands' elements at its index.
template <typename ConcreteOp>
struct Elementwise : OpTrait::TraitBase<ConcreteOp, Elementwise> {
  static OpFoldResult foldTrait(Operation *op, ArrayRef<Attribute> constants) {
    return detail::foldElementwise(op, constants);
  }
};

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_TRAITS_H
