//===- SkipUnreadElements.cpp - The backward analysis, and its marks ------===//

#include "Structure/Attention/Attention.h"
#include "Structure/Passes.h"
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

  /// With only those run-time limits that are known in front of `op`.
  Demand find(BandBuilder &b, Operation *op) {
    SmallVector<Band, 2> bands;
    for (OpOperand &use : op->getUses()) {
      Demand one = getDemand(use);
      if (!one || (!bands.empty() && !spanSame(bands[0], *one)))
        return std::nullopt;
      bands.push_back(bands.empty() ? *one : one->along(bands[0].column));
    }
    if (bands.empty())
      return std::nullopt;
    // So that its limits may come before it.
    if (llvm::any_of(bands,
                     [](const Band &band) { return !band.limits.empty(); }))
      delay(op);
    for (Band &band : bands)
      llvm::erase_if(band.limits, [&](const Limit &limit) {
        return !dominance.properlyDominates(limit.scalar, op) ||
               (limit.flag && !dominance.properlyDominates(limit.flag, op));
      });
    b.rewriter.setInsertionPoint(op);
    return demands.try_emplace(op->getResult(0), encloseAll(b, bands))
        .first->second;
  }

private:
  /// Limits that differ give one that is the outermost of them.
  static Band encloseAll(BandBuilder &b, ArrayRef<Band> bands) {
    Band all = bands[0];
    for (const Band &band : bands)
      all = enclose(all, band);
    for (bool above : {false, true}) {
      auto isOnSide = [&](const Limit &limit) {
        return limit.isUpper == above;
      };
      auto isLate = [&](const Band &band) {
        return llvm::any_of(band.limits, isOnSide);
      };
      if (isLate(all) || llvm::none_of(bands, isLate) ||
          !llvm::all_of(
              bands, [&](const Band &band) { return band.isLimited(above); }))
        continue;
      Value edge;
      for (const Band &band : bands)
        edge = b.combine(above ? Combine::Max : Combine::Min, edge,
                         b.getEdge(band, above));
      all.limits.push_back({above, edge});
    }
    return all;
  }

  Demand getDemand(OpOperand &use) {
    Operation *user = use.getOwner();
    if (user->getNumResults() != 1 || rankOf(use.get()) < 2)
      return std::nullopt;
    Value result = user->getResult(0);
    auto found = demands.find(result);
    Demand demand = found == demands.end() ? Demand() : found->second;
    if (auto terms = dyn_cast<TermsOp>(user))
      return getBand(terms);
    if (auto diagonal = dyn_cast<DiagPartOp>(user);
        diagonal && rankOf(use.get()) == rankOf(result) + 1) {
      int64_t row = rankOf(result) - 1, offset = diagonal.getOffset();
      return use.get().hasOneUse() ? Demand()
                                   : Band{row, row + 1, offset, offset};
    }
    if (isa<BandPartOp>(user))
      return restrictTo(demand, getBand(cast<BandPartOp>(user)));
    if (isa<SelectOp>(user) && use.getOperandNumber() != 0) {
      auto dropped =
          BoolAttr::get(user->getContext(), use.getOperandNumber() == 2);
      return restrictTo(demand, known.findBand(user->getOperand(0), dropped));
    }
    if (!demand || isElementwise(user))
      return demand;
    if (!isRearrangement(user) || !hasPlainShapes(user))
      return std::nullopt;
    std::optional<int64_t> row = toOperandDimension(user, demand->row);
    std::optional<int64_t> column = toOperandDimension(user, demand->column);
    if (!row || !column)
      return std::nullopt;
    return Band{*row, *column, demand->low, demand->high, demand->limits};
  }

  KnownElements &known;
  DominanceInfo dominance;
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
         Factor::of(op)[0].countTerms() >= kLeastTerms;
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

static bool isComputed(Operation *op) {
  return isElementwise(op) ||
         isa<BandPartOp, BroadcastOp, DotGeneralOp, TransposeOp>(op);
}

namespace {
struct SkipUnreadElements
    : topt::impl::SkipUnreadElementsPassBase<SkipUnreadElements> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk(
        [&](Block *block) { streamScores(*block, streamsNarrowScores); });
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
    Derivatives made;
    ReadElements read(known);
    SmallVector<std::pair<Operation *, Band>> marks;
    // A mark would make it seem cheap to store these maps, of which a packed
    // band or a diagonal is all that is computed.
    DenseSet<Operation *> gathered;
    for (Operation *op : llvm::reverse(ops)) {
      Value result = op->getResult(0);
      BandBuilder b(rewriter, op, known, made);
      Demand demand = read.find(b, op);
      auto product = dyn_cast<DotGeneralOp>(op);
      if (!product && llvm::all_of(op->getUsers(), [&](Operation *user) {
            return isa<DiagPartOp, ShearOp>(user) || gathered.contains(user);
          })) {
        gathered.insert(op);
      } else if (demand && demand->isWorthSkipping(result) && isComputed(op)) {
        marks.emplace_back(op, *demand);
        if (product)
          explain(op->getLoc(),
                  "the part of this product that is read is {0} are computed",
                  demand->describeWithCount(shapeOf(result)));
      } else if (product && isWorthMirroring(product) &&
                 !elementOf(result).isUnsignedInteger()) {
        marks.emplace_back(op, mirror(b, product));
      }
    }

    for (auto &[op, band] : marks) {
      BandBuilder b(rewriter, op, known, made);
      auto needed = b.mark<NeededOp>(op->getResult(0), band);
      needed->moveAfter(op);
      op->getResult(0).replaceAllUsesExcept(needed, needed);
    }
  }
};
} // namespace
