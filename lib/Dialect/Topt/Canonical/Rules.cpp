//===- Rules.cpp - What rewrites of topt ops are written with -------------===//

#include "Dialect/Topt/Canonical/Rules.h"

#include "Dialect/Topt/Measuring.h"
#include "Dialect/Topt/NarrowTypes.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::topt {

//===----------------------------------------------------------------------===//
// GraphBuilder
//===----------------------------------------------------------------------===//

Value GraphBuilder::splat(Value like, Attribute element) {
  RankedTensorType type = typeOf(like);
  if (type.hasStaticShape())
    return make<ConstantOp>(DenseElementsAttr::get(type, element));
  Value scalar = make<ConstantOp>(
      DenseElementsAttr::get(scalarOf(type.getElementType()), element));
  return make<DynamicBroadcastOp>(
      type, scalar, measureOpenSizes(rewriter, location, like, type), Sizes());
}

Value GraphBuilder::splat(Value like, int64_t value) {
  return splat(like, makeElement(elementOf(like), value));
}

Value GraphBuilder::reshape(Value x, ArrayRef<int64_t> shape) {
  return shapeOf(x) == shape ? x : make<ReshapeOp>(x, shape);
}

Value GraphBuilder::broadcast(Value x, ArrayRef<int64_t> shape,
                              ArrayRef<int64_t> dimensions) {
  if (shapeOf(x) == shape && countsFromZero(dimensions))
    return x;
  return make<BroadcastOp>(x, shape, dimensions);
}

Value GraphBuilder::transpose(Value x, ArrayRef<int64_t> permutation) {
  return countsFromZero(permutation) ? x : make<TransposeOp>(x, permutation);
}

Value GraphBuilder::slice(Value x, ArrayRef<int64_t> start,
                          ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides) {
  if (shapeOf(x) == sizes)
    return x;
  Sizes limit, stride;
  for (auto [d, size] : llvm::enumerate(sizes)) {
    stride.push_back(strides.empty() || size == 1 ? 1 : strides[d]);
    limit.push_back(start[d] + (size - 1) * stride[d] + 1);
  }
  return make<SliceOp>(x, start, limit, stride);
}

Value GraphBuilder::multiply(Type element, const Factor &lhs,
                             const Factor &rhs) {
  Sizes shape = entriesAt(shapeOf(lhs.value), lhs.batching);
  for (const Factor *factor : {&lhs, &rhs})
    shape.append(
        entriesAt(shapeOf(factor->value), factor->getFreeDimensions()));
  return make<DotGeneralOp>(RankedTensorType::get(shape, element), lhs.value,
                            rhs.value, lhs.batching, rhs.batching,
                            lhs.contracting, rhs.contracting);
}

Value GraphBuilder::repeat(Operation *op, ValueRange operands) {
  Operation *copy = op->clone();
  copy->setOperands(operands);
  Value result = copy->getResult(0);
  result.setType(typeOf(operands[0]).clone(elementOf(result)));
  rewriter.insert(copy);
  return result;
}

bool isElementwise(Region &region) {
  return llvm::all_of(region.front().without_terminator(), [](Operation &op) {
    return (isa<ConstantOp>(op) || isElementwise(&op)) &&
           rankOf(op.getResult(0)) == 0;
  });
}

SmallVector<Value> GraphBuilder::apply(Region &region, ValueRange arguments) {
  IRMapping tensors;
  tensors.map(region.getArguments(), arguments);
  ArrayRef<int64_t> shape = shapeOf(arguments[0]);
  auto getTensor = [&](Value scalar) {
    Value tensor = tensors.lookupOrNull(scalar);
    return tensor ? tensor : broadcast(scalar, shape);
  };
  for (Operation &op : region.front().without_terminator()) {
    Value tensor =
        isa<ConstantOp>(op)
            ? broadcast(rewriter.clone(op)->getResult(0), shape)
            : repeat(&op, llvm::map_to_vector(op.getOperands(), getTensor));
    tensors.map(op.getResult(0), tensor);
  }
  return llvm::map_to_vector(region.front().back().getOperands(), getTensor);
}

//===----------------------------------------------------------------------===//
// Rules
//===----------------------------------------------------------------------===//

static bool isFilled(Type type, bool takesOpen) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !isNarrowTensor(tensor) &&
         llvm::all_of(tensor.getShape(), [&](int64_t size) {
           return size > 0 || (takesOpen && ShapedType::isDynamic(size));
         });
}

static bool areFilled(TypeRange types, bool takesOpen) {
  return llvm::all_of(types,
                      [&](Type type) { return isFilled(type, takesOpen); });
}

/// Stops at three operands: were all of a long concatenation checked for each
/// of its users, the time would be quadratic.
static bool hasFilledSource(Value value, bool takesOpen) {
  Operation *producer = value.getDefiningOp();
  return !producer || producer->getNumOperands() == 0 ||
         !producer->hasTrait<BoundedSizes>() ||
         areFilled(producer->getOperands().take_front(3).getTypes(), takesOpen);
}

namespace {
/// One class for all rules, as a class for each is slow to build.
struct RulePattern : RewritePattern {
  RulePattern(MLIRContext *context, Rules::Rule rule, StringRef opName,
              bool takesOpen)
      : RewritePattern(opName, /*benefit=*/1, context), rule(std::move(rule)),
        takesOpen(takesOpen) {}
  RulePattern(MLIRContext *context, Rules::Rule rule, TypeID trait)
      : RewritePattern(MatchTraitOpTypeTag(), trait, /*benefit=*/1, context),
        rule(std::move(rule)) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!areFilled(op->getOperandTypes(), takesOpen) ||
        !areFilled(op->getResultTypes(), takesOpen) ||
        !llvm::all_of(op->getOperands(), [&](Value operand) {
          return hasFilledSource(operand, takesOpen);
        }))
      return failure();

    GraphBuilder builder(rewriter, op->getLoc());
    SmallVector<Value> values = rule(builder, op);
    if (values.empty())
      return failure();
    for (auto [value, result] : llvm::zip_equal(values, op->getResults()))
      value = castSizes(rewriter, op->getLoc(), value, typeOf(result));
    rewriter.replaceOp(op, values);
    return success();
  }

  Rules::Rule rule;
  bool takesOpen = false;
};
} // namespace

SmallVector<Value> Rules::toValues(Value value) {
  return SmallVector<Value>(value ? 1 : 0, value);
}

void Rules::addFor(StringRef opName, Rule rule, bool takesOpen) {
  patterns.add<RulePattern>(patterns.getContext(), std::move(rule), opName,
                            takesOpen);
}

void Rules::addForElementwise(Value (*rule)(GraphBuilder &, Operation *)) {
  Rule erased = [rule](GraphBuilder &b, Operation *op) {
    return toValues(rule(b, op));
  };
  patterns.add<RulePattern>(patterns.getContext(), erased,
                            TypeID::get<Elementwise>());
}

void ToptDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  Rules rules(patterns);
  addElementwiseForms(rules);
  addShapeForms(rules);
  addSliceForms(rules);
  addReductionForms(rules);
  addSolveForms(rules);
  addCaseForms(patterns);
}

} // namespace mlir::topt
