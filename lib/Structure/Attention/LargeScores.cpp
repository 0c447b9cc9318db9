//===- LargeScores.cpp - Scores without a band that are too large to store ===//

#include "Structure/Attention/Attention.h"

namespace mlir::topt::structure {

namespace {
/// An operand that is summed along one side of a matrix of scores.
struct Sum {
  static std::optional<Sum> of(OpOperand &use);

  std::pair<int64_t, int64_t> getSides() const {
    ArrayRef<int64_t> shape = shapeOf(use->get());
    return std::minmax(shape[row], shape[column]);
  }

  OpOperand *use;
  int64_t row, column;
  DotGeneralOp product;
};
} // namespace

/// Computing smaller scores again takes longer than reading them.
static bool isLarge(const Sum &sum) {
  constexpr int64_t kLeastElements = int64_t{2048} * 2048, kLeastAspect = 8;
  auto [shorter, longer] = sum.getSides();
  return shorter * longer >= kLeastElements &&
         shorter >= kLeastAspect * Factor::of(sum.product)[0].countTerms();
}

std::optional<Sum> Sum::of(OpOperand &use) {
  Operation *op = use.getOwner();
  Value x = use.get();
  Sizes summed;
  if (auto product = dyn_cast<DotGeneralOp>(op))
    summed = Factor::of(product)[use.getOperandNumber()].contracting;
  else if (op->getNumResults() == 1 && use.getOperandNumber() == 0)
    summed = Sizes(cast<ReduceOp>(op).getDimensions());
  if (summed.size() != 1 || !isa<FloatType>(elementOf(x)))
    return std::nullopt;
  for (int64_t row : llvm::reverse(otherDimensions(rankOf(x), summed)))
    if (Sum sum{&use, row, summed[0], findProduct(x, row, summed[0])};
        sum.product && isLarge(sum))
      return sum;
  return std::nullopt;
}

bool markLargeScores(Block &block) {
  SmallVector<Sum> sums;
  DenseSet<Operation *> multiplied;
  // Scores that only one product reads are in one kernel with it anyway.
  DenseSet<std::pair<int64_t, int64_t>> shared;
  for (Operation &op : block) {
    if (!isa<DotGeneralOp, ReduceOp>(op) || !hasPlainShapes(&op) ||
        llvm::any_of(op.getOperands(),
                     [](Value x) { return x.getDefiningOp<TermsOp>(); }))
      continue;
    for (OpOperand &use : op.getOpOperands()) {
      std::optional<Sum> sum = Sum::of(use);
      if (!sum)
        continue;
      sums.push_back(*sum);
      if (isa<DotGeneralOp>(op) && !multiplied.insert(sum->product).second)
        shared.insert(sum->getSides());
      break;
    }
  }

  IRRewriter rewriter(block.getParentOp()->getContext());
  KnownElements known(/*assumeFinite=*/false);
  Derivatives made;
  for (const Sum &sum : sums) {
    if (!shared.contains(sum.getSides()))
      continue;
    BandBuilder b(rewriter, sum.use->getOwner(), known, made);
    Value x = sum.use->get();
    sum.use->set(b.mark<TermsOp>(x, Band{sum.row, sum.column}, zeroOf(x)));
  }
  return !shared.empty();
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
