//===- SkipUnreadElements.cpp - The backward analysis, and its marks ------===//

#include "Structure/Passes.h"
#include "Structure/Rewrites.h"
#include "Support/Remarks.h"

#include "mlir/IR/Dominance.h"

namespace mlir::topt {
#define GEN_PASS_DEF_SKIPUNREADELEMENTSPASS
#include "Structure/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::structure;

/// The elements of a tensor that are read. Without a band, all may be.
using Demand = std::optional<Band>;

static bool spanSame(const Band &first, const Band &second) {
  return first.spans(second.row) && first.spans(second.column);
}

static Demand restrictTo(const Demand &demand, const Demand &band) {
  if (!demand || !band)
    return demand ? demand : band;
  return spanSame(*demand, *band) ? intersect(*demand, *band) : demand;
}

namespace {

/// Finds which elements of each tensor are read. Ask about the users of a
/// tensor before it.
class ReadElements {
public:
  explicit ReadElements(KnownElements &known) : known(known) {}

  Demand find(Value tensor) {
    Demand all;
    for (OpOperand &use : tensor.getUses()) {
      Demand one = getDemand(use);
      if (!one || (all && !spanSame(*all, *one)))
        return std::nullopt;
      all = all ? enclose(*all, *one) : one;
    }
    if (all)
      demands.try_emplace(tensor, *all);
    return all;
  }

private:
  Demand getDemand(OpOperand &use) {
    Operation *user = use.getOwner();
    if (user->getNumResults() != 1 || rankOf(use.get()) < 2)
      return std::nullopt;
    Value result = user->getResult(0);
    auto found = demands.find(result);
    Demand demand = found == demands.end() ? Demand() : found->second;
    if (auto terms = dyn_cast<TermsOp>(user))
      return getBand(terms);
    if (isa<BandPartOp>(user))
      return restrictTo(demand, getBandPartMask(cast<BandPartOp>(user)));
    if (isa<SelectOp>(user) && use.getOperandNumber() != 0) {
      auto dropped =
          BoolAttr::get(user->getContext(), use.getOperandNumber() == 2);
      return restrictTo(demand, known.findBand(user->getOperand(0), dropped));
    }
    if (!demand || isElementwise(user))
      return demand;
    if (!isa<BroadcastOp, ReshapeOp, TransposeOp>(user) ||
        !hasPlainShapes(user))
      return std::nullopt;
    std::optional<int64_t> row = toOperandDimension(user, demand->row);
    std::optional<int64_t> column = toOperandDimension(user, demand->column);
    if (!row || !column)
      return std::nullopt;
    return Band{*row, *column, demand->low, demand->high, demand->limits};
  }

  static Band getBandPartMask(BandPartOp op) {
    Band band{rankOf(op) - 2, rankOf(op) - 1};
    for (bool above : {false, true}) {
      Value bound = above ? op.getNumUpper() : op.getNumLower();
      std::optional<int64_t> width = getSplatInteger(bound);
      int64_t sign = above ? 1 : -1;
      if (!width)
        band.limits.push_back({above, bound, sign, 0, 0});
      else if (*width >= 0)
        (above ? band.high : band.low) = sign * std::min(*width, kFar);
    }
    return band;
  }

  KnownElements &known;
  DenseMap<Value, Band> demands;
};

} // namespace

/// Whether `op` is `x.T @ x` with enough terms to repay a pass that mirrors it.
static bool isWorthMirroring(DotGeneralOp op) {
  constexpr int64_t kLeastTerms = 256, kLeastRows = 192;
  int64_t batch = std::ssize(op.getLhsBatchingDimensions());
  return op.getLhs() == op.getRhs() && rankOf(op) == batch + 2 &&
         op.getLhsBatchingDimensions() == op.getRhsBatchingDimensions() &&
         op.getLhsContractingDimensions() == op.getRhsContractingDimensions() &&
         shapeOf(op).back() >= kLeastRows &&
         ShapedType::getNumElements(entriesAt(
             shapeOf(op.getLhs()), op.getLhsContractingDimensions())) >=
             kLeastTerms;
}

/// Makes the users of `op` depend on its lower triangle alone, and gives that.
static Band mirror(BandBuilder &b, DotGeneralOp op) {
  int64_t row = rankOf(op) - 2;
  Band lower{row, row + 1, -kFar, 0};
  Sizes swapped = llvm::to_vector(llvm::seq(rankOf(op)));
  std::swap(swapped[row], swapped[row + 1]);
  auto uses = llvm::to_vector(llvm::make_pointer_range(op->getUses()));
  b.rewriter.setInsertionPointAfter(op);
  Value mask = b.getMask(lower, shapeOf(op));
  Value whole = b.make<SelectOp>(mask, op, b.transpose(op, swapped));
  for (OpOperand *use : uses)
    use->set(whole);
  explain(op.getLoc(), "this product is symmetric: one half is mirrored");
  return lower;
}

/// Moves `op` down to its first user, so that limits may come before it.
static void delay(Operation *op) {
  Operation *first = op->getBlock()->getTerminator();
  for (Operation *user : op->getUsers()) {
    user = op->getBlock()->findAncestorOpInBlock(*user);
    first = user->isBeforeInBlock(first) ? user : first;
  }
  op->moveBefore(first);
}

static bool isComputed(Operation *op) {
  return isElementwise(op) ||
         isa<BandPartOp, BroadcastOp, DotGeneralOp, TransposeOp>(op);
}

namespace {
struct SkipUnreadElements
    : topt::impl::SkipUnreadElementsPassBase<SkipUnreadElements> {
  void runOnOperation() override {
    KnownElements known(/*assumeFinite=*/false);
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (op->getNumResults() != 1 || !hasPlainShapes(op))
        return;
      known.lookup(op->getResult(0));
      if (isComputed(op) || isa<ReshapeOp>(op))
        ops.push_back(op);
    });

    IRRewriter rewriter(&getContext());
    RunCache runs;
    ReadElements read(known);
    SmallVector<std::pair<Operation *, Band>> marks;
    for (Operation *op : llvm::reverse(ops)) {
      Value result = op->getResult(0);
      Demand demand = read.find(result);
      auto product = dyn_cast<DotGeneralOp>(op);
      if (demand && !demand->limits.empty())
        delay(op);
      if (demand && demand->isWorthSkipping(result) && isComputed(op)) {
        marks.emplace_back(op, *demand);
        if (product)
          explain(op->getLoc(),
                  "the part of this product that is read is {0}: {1} of {2} "
                  "elements",
                  demand->describe(shapeOf(result)),
                  demand->countElements(shapeOf(result)),
                  shapeOf(result)[demand->row] *
                      shapeOf(result)[demand->column]);
      } else if (product && isWorthMirroring(product) &&
                 !elementOf(result).isUnsignedInteger()) {
        BandBuilder b(rewriter, op, known, runs);
        marks.emplace_back(op, mirror(b, product));
      }
    }

    DominanceInfo dominance;
    for (auto &[op, band] : marks) {
      llvm::erase_if(band.limits, [&](const Limit &limit) {
        return !dominance.properlyDominates(limit.scalar, op);
      });
      BandBuilder b(rewriter, op, known, runs);
      auto needed = b.mark<NeededOp>(op->getResult(0), band);
      needed->moveAfter(op);
      op->getResult(0).replaceAllUsesExcept(needed, needed);
    }
  }
};
} // namespace
