//===- LargeScores.cpp - Unmasked scores that are too large to store ------===//

#include "Structure/Attention/Attention.h"
#include "Support/DeadCode.h"

namespace mlir::topt::structure {

namespace {
/// An operand that is summed along one side of a matrix of scores.
struct Sum {
  /// None for small scores, which are read faster than computed again.
  static std::optional<Sum> of(OpOperand &use, int64_t column,
                               bool takesNarrow);

  std::pair<int64_t, int64_t> getSides() const {
    ArrayRef<int64_t> shape = shapeOf(use->get());
    return std::minmax(shape[row], shape[column]);
  }

  OpOperand *use;
  int64_t row, column;
};
} // namespace

std::optional<Sum> Sum::of(OpOperand &use, int64_t column, bool takesNarrow) {
  constexpr int64_t kLeastElements = int64_t{2048} * 2048, kLeastAspect = 8;
  constexpr int64_t kLargestHead = 128;
  Value x = use.get();
  if (!isa<FloatType>(elementOf(x)))
    return std::nullopt;
  for (int64_t row : llvm::reverse(llvm::seq(rankOf(x)))) {
    Sum sum{&use, row, column};
    auto [shorter, longer] = sum.getSides();
    bool isLarge = shorter * longer >= kLeastElements;
    bool mayBeNarrow = takesNarrow && shorter >= kLargestHead;
    DotGeneralOp product = row != column && (isLarge || mayBeNarrow)
                               ? findProduct(x, row, column)
                               : nullptr;
    if (!product)
      continue;
    int64_t terms = Factor::of(product)[0].countTerms();
    Type factor = elementOf(product.getLhs());
    if ((isLarge && shorter >= kLeastAspect * terms) ||
        (mayBeNarrow && (factor.isF16() || factor.isBF16()) &&
         terms <= kLargestHead && shorter >= 2 * terms))
      return sum;
  }
  return std::nullopt;
}

/// The first operand of `op` that is large scores, and which of the summed
/// dimensions is their side.
static std::optional<std::pair<Sum, size_t>> findSum(Operation *op,
                                                     bool takesNarrow) {
  if (!isa<DotGeneralOp, ReduceOp>(op) || op->getNumResults() != 1 ||
      !hasPlainShapes(op) || llvm::any_of(op->getOperands(), [](Value x) {
        return x.getDefiningOp<TermsOp>();
      }))
    return std::nullopt;
  auto product = dyn_cast<DotGeneralOp>(op);
  for (OpOperand &use : op->getOpOperands().take_front(product ? 2 : 1)) {
    Sizes summed = product
                       ? Factor::of(product)[use.getOperandNumber()].contracting
                       : Sizes(cast<ReduceOp>(op).getDimensions());
    for (auto [position, column] : llvm::enumerate(summed))
      if (std::optional<Sum> sum = Sum::of(use, column, takesNarrow))
        return {{*sum, position}};
  }
  return std::nullopt;
}

static size_t countSummed(Operation *op) {
  auto product = dyn_cast<DotGeneralOp>(op);
  return (product ? product.getLhsContractingDimensions()
                  : cast<ReduceOp>(op).getDimensions())
      .size();
}

/// The gradients of keys and values also sum over each group of heads.
static void sumGroupsApart(Block &block, RewriterBase &rewriter,
                           bool takesNarrow) {
  KnownElements known(/*assumeFinite=*/false);
  Derivatives made;
  bool changed = false;
  for (DotGeneralOp op : block.getOps<DotGeneralOp>()) {
    auto found = countSummed(op) > 1 ? findSum(op, takesNarrow) : std::nullopt;
    if (!found)
      continue;
    BandBuilder b(rewriter, op, known, made);
    if (Value sum = sumProductsOver(b, op, found->second)) {
      op.replaceAllUsesWith(sum);
      changed = true;
    }
  }
  if (changed)
    eraseDeadCode(block);
}

bool markLargeScores(Block &block, bool takesNarrow) {
  IRRewriter rewriter(block.getParentOp()->getContext());
  sumGroupsApart(block, rewriter, takesNarrow);
  SmallVector<Sum> sums;
  // Scores that only reductions read are in one kernel with them anyway.
  DenseSet<std::pair<int64_t, int64_t>> multiplied;
  for (Operation &op : block) {
    auto found = findSum(&op, takesNarrow);
    if (!found || countSummed(&op) != 1)
      continue;
    sums.push_back(found->first);
    if (isa<DotGeneralOp>(op))
      multiplied.insert(found->first.getSides());
  }

  KnownElements known(/*assumeFinite=*/false);
  Derivatives made;
  for (const Sum &sum : sums) {
    if (!multiplied.contains(sum.getSides()))
      continue;
    BandBuilder b(rewriter, sum.use->getOwner(), known, made);
    Value x = sum.use->get();
    sum.use->set(b.mark<TermsOp>(x, Band{sum.row, sum.column}, zeroOf(x)));
  }
  return !multiplied.empty();
}

void unmarkWholeScores(Block &block) {
  for (TermsOp terms : llvm::make_early_inc_range(block.getOps<TermsOp>())) {
    Band band = getBand(terms);
    if (band.isLimited(/*above=*/false) || band.isLimited(/*above=*/true))
      continue;
    terms.replaceAllUsesWith(terms.getInput());
    terms.erase();
  }
}

} // namespace mlir::topt::structure
