//===- FilledCache.cpp - Few queries read only the keys that are seen -----===//
//
// A decoder masks the part of its cache that it has not filled. With few
// queries, the mask and the weights are far smaller than the cache. So the
// program searches them at run time, and their spelling does not matter.
//
//===----------------------------------------------------------------------===//

#include "Structure/Passes.h"
#include "Structure/Rewrites/Rewrites.h"
#include "Support/Remarks.h"

#include "mlir/IR/Dominance.h"

namespace mlir::topt {
#define GEN_PASS_DEF_SKIPUNFILLEDCACHEPASS
#include "Structure/Passes.h.inc"
} // namespace mlir::topt

namespace mlir::topt::structure {

namespace {

/// A tensor, and its dimension that runs along the cache.
struct Positions {
  Value tensor;
  int64_t dimension;

  /// The same for an operand of the op that gives it. None unless that op is
  /// elementwise or rearranges, and the operand has the dimension.
  std::optional<Positions> ofOperand(unsigned operand) const;
  /// Before any rearrangements.
  Positions getSource() const;
};

/// The choice of a select that drops `operand` at some positions.
struct Mask {
  static std::optional<Mask> of(const Positions &selected, unsigned operand);

  Positions flags;
  /// The flags where it is kept.
  bool keeps;
};

class CacheSkipper {
public:
  CacheSkipper(func::FuncOp function, bool assumeFinite)
      : rewriter(function.getContext()), dominance(function),
        known(assumeFinite) {}

  void skipKeys(DotGeneralOp op);
  void skipValues(DotGeneralOp op);

private:
  BandBuilder buildBefore(Operation *op) { return {rewriter, op, known, made}; }
  /// All layers share one search of their mask.
  Span findKept(BandBuilder &b, const Mask &mask);

  IRRewriter rewriter;
  DominanceInfo dominance;
  KnownElements known;
  Derivatives made;
  DenseMap<std::tuple<Value, int64_t, unsigned>, Span> searched;
};

} // namespace

std::optional<Positions> Positions::ofOperand(unsigned operand) const {
  Operation *op = tensor.getDefiningOp();
  if (!op || operand >= op->getNumOperands() || !hasPlainShapes(op))
    return std::nullopt;
  Value input = op->getOperand(operand);
  std::optional<int64_t> own;
  if (isRearrangement(op))
    own = toOperandDimension(op, dimension);
  else if (isElementwise(op) && rankOf(input) != 0)
    own = dimension;
  if (!own || shapeOf(input)[*own] != shapeOf(tensor)[dimension])
    return std::nullopt;
  return Positions{input, *own};
}

Positions Positions::getSource() const {
  std::optional<Positions> earlier = ofOperand(0);
  return earlier && isRearrangement(tensor.getDefiningOp())
             ? earlier->getSource()
             : *this;
}

std::optional<Mask> Mask::of(const Positions &selected, unsigned operand) {
  std::optional<Positions> flags = selected.ofOperand(0);
  if (!selected.tensor.getDefiningOp<SelectOp>() || operand == 0 || !flags)
    return std::nullopt;
  Positions source = flags->getSource();
  // A mask of queries alone is the same at all positions.
  if (source.tensor.getDefiningOp<BroadcastOp>())
    return std::nullopt;
  return Mask{source, operand == 1};
}

/// Whether `cache` is long, and so much larger than `scores` that reading it is
/// what takes the time.
static bool isWorthSearching(const Positions &cache, Value scores) {
  constexpr int64_t kLeastLength = 256, kLeastElements = 32 << 10;
  return shapeOf(cache.tensor)[cache.dimension] >= kLeastLength &&
         countOf(cache.tensor) >= std::max(kLeastElements, 2 * countOf(scores));
}

/// The first and last position with a flag. They cross if there is none.
static Span findEnds(BandBuilder &b, const Positions &flags) {
  ArrayRef<int64_t> shape = shapeOf(flags.tensor);
  Value positions = b.iota(shape, flags.dimension);
  auto orElse = [&](int64_t none) -> Value {
    return b.make<SelectOp>(flags.tensor, positions, b.index(shape, none));
  };
  SmallVector<Value> ends =
      b.reduceEach({orElse(shape[flags.dimension]), orElse(-1)},
                   {Combine::Min, Combine::Max},
                   llvm::to_vector(llvm::seq(std::ssize(shape))));
  return {b.reshape(ends[0], {}), b.reshape(ends[1], {})};
}

template <typename Op, typename... More>
static Op markSpan(BandBuilder &b, const Positions &x, const Span &span,
                   More... more) {
  return b.make<Op>(x.tensor.getType(), x.tensor, span.first, span.last, kNoRow,
                    x.dimension, -kFar, kFar, more...);
}

Span CacheSkipper::findKept(BandBuilder &b, const Mask &mask) {
  auto [flags, dimension] = mask.flags;
  Span &span = searched[{flags, dimension, mask.keeps}];
  if (!span.first || !dominance.properlyDominates(
                         span.first, &*b.rewriter.getInsertionPoint()))
    span = findEnds(b, {mask.keeps ? flags : b.make<NotOp>(flags), dimension});
  return span;
}

void CacheSkipper::skipKeys(DotGeneralOp op) {
  // The scores may be scaled or biased on their only way to the mask.
  SmallVector<OpOperand *> way;
  for (Operation *last = op; !isa<SelectOp>(last);) {
    if (!last->hasOneUse())
      return;
    way.push_back(&*last->use_begin());
    last = way.back()->getOwner();
    if (last->getBlock() != op->getBlock() ||
        !(isElementwise(last) || isRearrangement(last)))
      return;
  }
  Operation *select = way.back()->getOwner();
  Value masked = select->getResult(0);
  for (int64_t dimension : llvm::reverse(llvm::seq(rankOf(masked)))) {
    std::optional<Positions> scores = Positions{masked, dimension};
    std::optional<Mask> mask =
        Mask::of(*scores, way.back()->getOperandNumber());
    for (OpOperand *use : llvm::reverse(way))
      scores = scores ? scores->ofOperand(use->getOperandNumber()) : scores;
    if (!mask || !scores ||
        llvm::none_of(Factor::of(op), [&](const Factor &keys) {
          std::optional<int64_t> own = keys.findFree(scores->dimension);
          return own && isWorthSearching({keys.value, *own}, op);
        }))
      continue;

    BandBuilder b = buildBefore(select);
    Span span = findKept(b, *mask);
    for (OpOperand *use : way)
      use->get().getDefiningOp()->moveBefore(select);
    rewriter.setInsertionPointAfter(op);
    way.front()->set(markSpan<NeededOp>(b, *scores, span));
    explain(op.getLoc(), "only the keys from the first to the last that the "
                         "mask shows are read");
    return;
  }
}

/// Whether there is a mask among the last steps that give `weights`.
static bool followsMask(const Positions &weights, int depth = 0) {
  constexpr int kMostSteps = 10;
  Operation *op = weights.tensor.getDefiningOp();
  if (!op || depth > kMostSteps)
    return false;
  return Mask::of(weights, 1) ||
         llvm::any_of(op->getOpOperands(), [&](OpOperand &use) {
           auto earlier = weights.ofOperand(use.getOperandNumber());
           return earlier && followsMask(*earlier, depth + 1);
         });
}

/// The mask outside which `values` are zeros, if they have one.
static std::optional<Mask> findZeroMask(const Positions &values) {
  Positions source = values.getSource();
  if (source.tensor.getDefiningOp<ConvertOp>())
    return findZeroMask(
        {source.tensor.getDefiningOp()->getOperand(0), source.dimension});
  if (auto select = source.tensor.getDefiningOp<SelectOp>())
    for (unsigned kept : {1, 2})
      if (isZero(getSplatElement(select.getOperand(3 - kept))))
        return Mask::of(source, kept);
  return std::nullopt;
}

/// A weight of zero hides only a value that is finite.
void CacheSkipper::skipValues(DotGeneralOp op) {
  if (op.getLhsContractingDimensions().size() != 1)
    return;
  std::array<Factor, 2> factors = Factor::of(op);
  unsigned side = countOf(op.getLhs()) > countOf(op.getRhs());
  Positions weights{factors[side].value, factors[side].contracting[0]};
  Positions values{factors[1 - side].value, factors[1 - side].contracting[0]};
  if (!isa<FloatType>(elementOf(weights.tensor)) ||
      !isWorthSearching(values, weights.tensor) || !followsMask(weights))
    return;
  std::optional<Mask> mask = findZeroMask(values);
  if (!mask && !known.assumeFinite)
    return;

  BandBuilder b = buildBefore(op);
  Value counts = b.compare(Comparison::NE, weights.tensor, 0);
  Span span = findEnds(b, {counts, weights.dimension});
  if (!known.assumeFinite) {
    Span kept = findKept(b, *mask);
    span = {b.combine(Combine::Min, span.first, kept.first),
            b.combine(Combine::Max, span.last, kept.last)};
  }
  op.setOperand(side,
                markSpan<TermsOp>(b, weights, span, zeroOf(weights.tensor)));
  explain(op.getLoc(), "only the values from the first to the last that has a "
                       "weight are read");
}

namespace {
struct SkipUnfilledCache
    : topt::impl::SkipUnfilledCachePassBase<SkipUnfilledCache> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<DotGeneralOp> products;
    getOperation().walk([&](DotGeneralOp op) {
      if (hasPlainShapes(op) && !op.getLhs().getDefiningOp<TermsOp>() &&
          !op.getRhs().getDefiningOp<TermsOp>())
        products.push_back(op);
    });
    CacheSkipper skipper(getOperation(), assumeFinite);
    for (DotGeneralOp op : products) {
      skipper.skipValues(op);
      skipper.skipKeys(op);
    }
  }
};
} // namespace

} // namespace mlir::topt::structure
