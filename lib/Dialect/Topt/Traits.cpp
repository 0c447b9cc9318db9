//===- Traits.cpp - What topt ops have in common --------------------------===//

#include "Dialect/Topt/Checker.h"
#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/NarrowTypes.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {

/// The kind of an element type, or 0 if it is not supported.
static unsigned kindOf(Type type) {
  if (isa<Float32Type, Float64Type, Float16Type, BFloat16Type>(type))
    return FloatKind;
  if (type.isSignlessInteger(1))
    return BoolKind;
  if (auto integer = dyn_cast<IntegerType>(type))
    if (!integer.isSigned() &&
        llvm::is_contained({8u, 16u, 32u, 64u}, integer.getWidth()))
      return IntegerKind;
  if (auto complex = dyn_cast<ComplexType>(type))
    if (isa<Float32Type, Float64Type>(complex.getElementType()))
      return ComplexKind;
  if (isNarrowType(type))
    return isa<FloatType>(type) ? FloatKind : IntegerKind;
  return 0;
}

bool isTensorOf(Type type, unsigned kinds) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() &&
         (kindOf(tensor.getElementType()) & kinds);
}

bool isElementwise(Operation *op) {
  if (auto bitcast = dyn_cast<BitcastOp>(op))
    return rankOf(bitcast) == rankOf(bitcast.getOperand());
  return op->hasTrait<Elementwise>();
}

LogicalResult detail::verifyBoundedSizes(Operation *op) {
  Checker check(op);
  auto isSmall = [&](Value value) {
    return check.that(rankOf(value) <= MaxRank, "has a tensor of rank ",
                      rankOf(value), ", but the limit is ", MaxRank) &&
           check.that(isBounded(shapeOf(value)), "has a tensor of shape ",
                      List{shapeOf(value)},
                      ", whose sizes multiply to more than 2^48");
  };
  return success(llvm::all_of(op->getOperands(), isSmall) &&
                 llvm::all_of(op->getResults(), isSmall));
}

/// The result types that the operands of `op` imply, if its own agree.
static LogicalResult inferAgreeingTypes(InferTypeOpInterface op,
                                        SmallVectorImpl<Type> &types) {
  if (failed(op.inferReturnTypes(op->getContext(), op->getLoc(),
                                 op->getOperands(), op->getRawDictionaryAttrs(),
                                 op->getPropertiesStorage(), op->getRegions(),
                                 types)))
    return failure();
  return success(Checker(op).that(
      op.isCompatibleReturnTypes(types, op->getResultTypes()), "must give ",
      Types{types}, ", but is declared to give ", Types{op->getResultTypes()}));
}

LogicalResult detail::verifyResultsFollow(Operation *op) {
  SmallVector<Type> types;
  return inferAgreeingTypes(cast<InferTypeOpInterface>(op), types);
}

/// The result types of a call whose sizes are all constants; or else as they
/// are, since to settle only some would change which input gives which.
static FailureOr<SmallVector<Type>> refineCall(CustomCallOp call) {
  SmallVector<Type> types;
  OperandRange sizes = call.getSizes();
  auto next = sizes.begin();
  for (Value result : call.getResults()) {
    Sizes shape(shapeOf(result));
    for (int64_t &size : shape) {
      if (ShapedType::isStatic(size))
        continue;
      std::optional<int64_t> given = getSplatInteger(*next++);
      if (!given)
        return SmallVector<Type>(call.getResultTypes());
      if (*given < 0)
        return Checker(call).fail("is given the negative size ", *given);
      size = *given;
    }
    types.push_back(typeOf(result).clone(shape));
  }
  return types;
}

FailureOr<SmallVector<Type>> refineResultTypes(Operation *op) {
  if (auto call = dyn_cast<CustomCallOp>(op))
    return refineCall(call);
  SmallVector<Type> types(op->getResultTypes());
  auto refine = [&](size_t i, ArrayRef<int64_t> known) {
    auto type = cast<RankedTensorType>(types[i]);
    Sizes shape(type.getShape());
    if (!mergeShape(shape, known))
      return Checker(op).fail("must give shape ", List{known},
                              ", but is declared to give ", List{shape});
    types[i] = type.clone(shape);
    return success();
  };

  if (op->hasTrait<InferredResults>()) {
    SmallVector<Type> inferred;
    if (failed(inferAgreeingTypes(cast<InferTypeOpInterface>(op), inferred)))
      return failure();
    for (auto [i, type] : llvm::enumerate(inferred))
      if (failed(refine(i, cast<RankedTensorType>(type).getShape())))
        return failure();
  } else if (isa<ConvertOp, BitcastOp>(op)) {
    // A bitcast may gain or lose a last dimension, and keeps the others.
    Sizes known(shapeOf(op->getOperand(0)));
    Value result = op->getResult(0);
    known.resize(rankOf(result), widthOf(elementOf(op->getOperand(0))) /
                                     widthOf(elementOf(result)));
    if (failed(refine(0, known)))
      return failure();
  } else if (auto generator = dyn_cast<RngBitGeneratorOp>(op)) {
    if (failed(refine(0, shapeOf(generator.getState()))))
      return failure();
  } else if (auto branching = dyn_cast<CaseOp>(op)) {
    for (Region &branch : branching.getBranches())
      for (auto [i, value] :
           llvm::enumerate(branch.front().getTerminator()->getOperands()))
        if (failed(refine(i, shapeOf(value))))
          return failure();
  }
  return types;
}

} // namespace mlir::topt
