//===- Case.cpp - Canonical forms of branches -----------------------------===//

#include "Dialect/Topt/Canonical/Rules.h"

namespace mlir::topt {

/// A case whose branch is known is that branch.
static LogicalResult inlineKnownBranch(CaseOp op, PatternRewriter &rewriter) {
  int64_t last = op.getBranches().size() - 1;
  std::optional<int64_t> index = last == 0 ? 0 : getSplatInteger(op.getIndex());
  if (!index)
    return failure();
  Block &branch =
      op.getBranches()[*index < 0 || *index > last ? last : *index].front();
  Operation *yield = branch.getTerminator();
  if (!llvm::equal(yield->getOperandTypes(), op.getResultTypes()))
    return failure();
  rewriter.inlineBlockBefore(&branch, op);
  rewriter.replaceOp(op, yield->getOperands());
  rewriter.eraseOp(yield);
  return success();
}

/// A value that every branch yields need not pass through them. There are
/// several branches, so it is defined above.
static LogicalResult forwardCommonValues(CaseOp op, PatternRewriter &rewriter) {
  if (op.getBranches().size() < 2)
    return failure();
  bool changed = false;
  for (OpResult result : op.getResults()) {
    auto yielded = llvm::map_to_vector(op.getBranches(), [&](Region &branch) {
      return branch.front().back().getOperand(result.getResultNumber());
    });
    if (result.use_empty() || !llvm::all_equal(yielded) ||
        yielded[0].getType() != result.getType())
      continue;
    rewriter.replaceAllUsesWith(result, yielded[0]);
    changed = true;
  }
  return success(changed);
}

void addCaseForms(RewritePatternSet &patterns) {
  patterns.add(inlineKnownBranch);
  patterns.add(forwardCommonValues);
}

} // namespace mlir::topt
