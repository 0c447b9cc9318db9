//===- Reductions.cpp - Canonical products, reductions and sorts ----------===//

#include "Dialect/Topt/Canonical/Rules.h"

namespace mlir::topt {

/// Looks through a transpose, unless it reorders dimensions of the product.
static bool skipTranspose(Factor &factor) {
  auto transpose = factor.value.getDefiningOp<TransposeOp>();
  if (!transpose)
    return false;
  ArrayRef<int64_t> from = transpose.getPermutation();
  if (!llvm::is_sorted(entriesAt(from, factor.getFreeDimensions())))
    return false;
  factor = {transpose.getOperand(), entriesAt(from, factor.batching),
            entriesAt(from, factor.contracting)};
  return true;
}

/// transpose(a) @ b reads `a` in place.
static Value absorbTransposes(GraphBuilder &b, DotGeneralOp op) {
  auto [lhs, rhs] = Factor::of(op);
  if (!skipTranspose(lhs) && !skipTranspose(rhs))
    return nullptr;
  return b.multiply(elementOf(op), lhs, rhs);
}

/// transpose(a @ b) -> b @ a, with the same dimensions contracted.
static Value swapFactors(GraphBuilder &b, TransposeOp op) {
  auto product = op.getOperand().getDefiningOp<DotGeneralOp>();
  if (!product || !product->hasOneUse())
    return nullptr;
  auto [lhs, rhs] = Factor::of(product);
  Sizes swapped = llvm::to_vector(llvm::seq(rankOf(op)));
  auto *firstFree = swapped.begin() + lhs.batching.size();
  std::rotate(firstFree, firstFree + lhs.getFreeDimensions().size(),
              swapped.end());
  if (op.getPermutation() != ArrayRef(swapped))
    return nullptr;
  return b.multiply(elementOf(op), rhs, lhs);
}

/// flatten(a) . flatten(b) contracts all dimensions of `a` and `b`, and so can
/// share the loops that compute them.
static Value skipFlattening(GraphBuilder &b, DotGeneralOp op) {
  auto lhs = op.getLhs().getDefiningOp<ReshapeOp>();
  auto rhs = op.getRhs().getDefiningOp<ReshapeOp>();
  if (!lhs || !rhs || rankOf(op) != 0 || rankOf(lhs) != 1 ||
      shapeOf(lhs.getOperand()) != shapeOf(rhs.getOperand()))
    return nullptr;
  Sizes all = llvm::to_vector(llvm::seq(rankOf(lhs.getOperand())));
  return b.multiply(elementOf(op), {lhs.getOperand(), {}, all},
                    {rhs.getOperand(), {}, all});
}

/// Reducing one element is combining it with the init.
static SmallVector<Value> combineOnce(GraphBuilder &b, ReduceOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getResult(0));
  if (countOf(op.getInputs()[0]) != countOf(op.getResult(0)) ||
      !isElementwise(op.getCombiner()))
    return {};
  SmallVector<Value> arguments;
  for (Value init : op.getInits())
    arguments.push_back(b.broadcast(init, shape));
  for (Value input : op.getInputs())
    arguments.push_back(b.reshape(input, shape));
  return b.apply(op.getCombiner(), arguments);
}

/// Leaves out of a sort the inputs that are neither compared nor used after.
static SmallVector<Value> dropUnusedInputs(GraphBuilder &b, SortOp op) {
  Block &comparator = op.getComparator().front();
  BitVector unusedArguments(comparator.getNumArguments());
  SmallVector<Value> results(op.getInputs()), inputs;
  for (auto [i, input] : llvm::enumerate(op.getInputs())) {
    if (op.getResult(i).use_empty() &&
        comparator.getArgument(2 * i).use_empty() &&
        comparator.getArgument(2 * i + 1).use_empty())
      unusedArguments.set(2 * i, 2 * i + 2);
    else
      inputs.push_back(input);
  }
  if (unusedArguments.none() || inputs.empty())
    return {};

  auto sort = b.make<SortOp>(ValueRange(inputs).getTypes(), inputs,
                             op.getDimension(), op.getIsStable());
  Region &region = sort.getComparator();
  b.rewriter.inlineRegionBefore(op.getComparator(), region, region.end());
  comparator.eraseArguments(unusedArguments);
  auto sorted = sort.result_begin();
  for (auto [i, result] : llvm::enumerate(results))
    if (!unusedArguments[2 * i])
      result = *sorted++;
  return results;
}

void addReductionForms(Rules &rules) {
  rules.addOpen(absorbTransposes);
  rules.addOpen(swapFactors);
  rules.add(skipFlattening);
  rules.add(combineOnce);
  rules.addOpen(dropUnusedInputs);
}

} // namespace mlir::topt
