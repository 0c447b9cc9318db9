//===- Sizes.cpp - Sizes as indices, and conditions on them ---------------===//

#include "Conversion/Sizes.h"

#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Topt/SizeForms.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

namespace mlir::topt {

bool hasOpenShapes(Operation *op) {
  return countUnknownSizes(op->getOperandTypes()) +
             countUnknownSizes(op->getResultTypes()) >
         0;
}

SizeFacts::SizeFacts(Operation *root) {
  for (Operation &function : root->getRegion(0).getOps()) {
    SizeForms known(root->getContext());
    function.walk([&](Operation *op) {
      known.learn(op);
      if (isa<BroadcastOp, DynamicBroadcastOp, DynamicReshapeOp, ReshapeOp>(
              op) &&
          hasOpenShapes(op))
        forms[op] = {known.sizesOf(op->getOperand(0)),
                     known.sizesOf(op->getResult(0))};
    });
  }
}

bool Lowering::keepsSize(Operation *op, int64_t from, int64_t to) {
  if (auto found = facts.forms.find(op); found != facts.forms.end())
    return found->second[0][from] == found->second[1][to];
  return !hasOpenShapes(op) &&
         shapeOf(op->getOperand(0))[from] == shapeOf(op->getResult(0))[to];
}

MixedSize countElements(const MixedShape &shape) {
  MixedSize count = 1;
  for (MixedSize size : shape)
    count = count == 1 ? size : count * size;
  return count;
}

MixedSize divideUp(MixedSize size, int64_t divisor) {
  if (size.isKnown())
    return llvm::divideCeilSigned(size.getKnown(), divisor);
  Emitter &e = size.getOpen().emitter();
  return MixedSize(
      e.emit<arith::CeilDivSIOp>(size.getOpen(), e.index(divisor)));
}

/// The tensor whose shape `tensor` was made in, or null.
static Value getDestination(Value tensor) {
  auto result = dyn_cast<OpResult>(tensor);
  Operation *op = tensor.getDefiningOp();
  if (auto styled = dyn_cast_if_present<DestinationStyleOpInterface>(op))
    return styled.getTiedOpOperand(result)->get();
  if (auto procedure = dyn_cast_if_present<kernel::ProcedureOp>(op))
    return procedure.getInits()[result.getResultNumber()];
  return {};
}

MixedSize Lowering::size(Value tensor, int64_t dimension) {
  if (int64_t known = shapeOf(tensor)[dimension]; ShapedType::isStatic(known))
    return known;
  // One value for one size makes most requirements plainly true. A chain of
  // updates is not followed to its end, which would take quadratic time.
  constexpr int kMostSteps = 8;
  tensor = get(tensor);
  for (int step = 0; step < kMostSteps && getDestination(tensor); ++step)
    tensor = getDestination(tensor);
  unsigned position = typeOf(tensor).getDynamicDimIndex(dimension);
  if (auto made = tensor.getDefiningOp<tensor::EmptyOp>())
    return MixedSize(wrap(made.getDynamicSizes()[position]));
  if (auto expanded = tensor.getDefiningOp<tensor::ExpandShapeOp>())
    return MixedSize(wrap(expanded.getOutputShape()[position]));
  // The arguments of any other block may yet be replaced.
  if (!isa<BlockArgument>(tensor) ||
      !isa<FunctionOpInterface>(tensor.getParentBlock()->getParentOp()))
    return MixedSize(emit<tensor::DimOp>(tensor, dimension));
  Value &measured = facts.measured[{tensor, dimension}];
  if (!measured) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(tensor.getParentBlock());
    measured = tensor::DimOp::create(*this, tensor, dimension);
  }
  return MixedSize(wrap(measured));
}

MixedShape Lowering::sizes(Value tensor) {
  MixedShape shape;
  for (int64_t dimension : llvm::seq(rankOf(tensor)))
    shape.push_back(size(tensor, dimension));
  return shape;
}

MixedShape Lowering::resultSizes(Value result) {
  auto sizeOf = [&](Value tensor, int64_t d) -> Value {
    return index(size(tensor, d));
  };
  auto valueOf = [&](Value scalar) -> Value { return index(sizeFrom(scalar)); };
  MixedShape shape;
  for (auto [d, known] : llvm::enumerate(shapeOf(result)))
    shape.push_back(
        ShapedType::isStatic(known)
            ? MixedSize(known)
            : MixedSize(wrap(emitResultSize(*this, cast<OpResult>(result), d,
                                            {sizeOf, valueOf}))));
  return shape;
}

Scalar Lowering::findSizeArithmetic(Value scalar) {
  Value held = facts.arithmetic.lookup(scalar);
  return held ? wrap(held) : Scalar();
}

Value Lowering::holdSizeArithmetic(Scalar value, Type type) {
  Type element = getElementTypeOrSelf(type);
  Value scalar = tensor::FromElementsOp::create(
      *this, type,
      ValueRange(element.isInteger(1) ? value : fromIndex(value, element)));
  facts.arithmetic[scalar] = value;
  return scalar;
}

MixedSize Lowering::sizeFrom(Value scalar) {
  Scalar held = findSizeArithmetic(scalar);
  return MixedSize(held ? held : toIndex(at(scalar)));
}

void Lowering::require(Scalar condition, const Twine &problem,
                       const MixedShape &values) {
  if (matchPattern(Value(condition), m_One()))
    return;
  Values shown = llvm::map_to_vector(
      values, [&](MixedSize size) -> Value { return index(size); });
  kernel::RequireOp::create(
      *this, condition, ("'" + opName.stripDialect() + "' " + problem).str(),
      shown);
}

void Lowering::requireOnce(MixedSize lhs, Comparison direction, MixedSize rhs,
                           const Twine &problem) {
  if (lhs == rhs || (direction == Comparison::LE && rhs.isKnown() &&
                     lhs.isAtMost(rhs.getKnown())))
    return;
  auto toKey = [&](MixedSize size) -> OpFoldResult {
    return size.isKnown() ? OpFoldResult(getIndexAttr(size.getKnown()))
                          : Value(size.getOpen());
  };
  if (facts.required
          .insert({getInsertionBlock(), direction, toKey(lhs).getOpaqueValue(),
                   toKey(rhs).getOpaqueValue()})
          .second)
    require(direction == Comparison::EQ ? eq(index(lhs), rhs)
                                        : index(lhs) <= rhs,
            problem, {lhs, rhs});
}

void Lowering::requireEqual(MixedSize lhs, MixedSize rhs,
                            const Twine &problem) {
  requireOnce(lhs, Comparison::EQ, rhs, problem);
}

void Lowering::requireAtMost(MixedSize lhs, MixedSize rhs,
                             const Twine &problem) {
  requireOnce(lhs, Comparison::LE, rhs, problem);
}

} // namespace mlir::topt
