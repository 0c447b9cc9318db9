//===- Guards.cpp - Masks that hide an element only while it is small -----===//
//
// A score of -1e9 counts for nothing in a softmax unless its row has none much
// larger, and `mask * x` is zero unless `x` is not finite. A cheap test at run
// time rules that out, and opens the band to the whole matrix if it cannot. So
// the same code serves both cases.
//
//===----------------------------------------------------------------------===//

#include "Structure/Rewrites.h"
#include "Support/Remarks.h"

namespace mlir::topt::structure {

namespace {
/// A bound on the magnitude of a tensor's elements, found without computing the
/// products that go into it. It is infinite if one of them may not be finite.
struct Magnitude {
  BandBuilder &b;
  bool hasProduct = false;

  /// An f64 scalar.
  Value bound(Value x, int depth = 0) {
    Value limit = derive(x, depth);
    auto largest =
        APFloat::getLargest(cast<FloatType>(elementOf(x)).getFloatSemantics());
    // The half leaves room for rounding.
    Value fits =
        b.compare(Comparison::LE, limit, number(largest.convertToDouble() / 2));
    return b.make<SelectOp>(fits, limit, number(INFINITY));
  }

  Value number(double value) {
    return b.constant({}, b.rewriter.getF64Type(),
                      b.rewriter.getF64FloatAttr(value));
  }

private:
  Value derive(Value x, int depth) {
    constexpr int kMostDepth = 6;
    if (auto same = dyn_cast_if_present<FloatAttr>(getSplatElement(x)))
      return number(std::abs(same.getValueAsDouble()));
    Operation *op = x.getDefiningOp();
    auto operand = [&](unsigned i) {
      return bound(op->getOperand(i), depth + 1);
    };
    if (op && depth < kMostDepth && hasPlainShapes(op) &&
        llvm::all_of(
            op->getOperands(),
            [](Value y) {
              return isa<FloatType>(elementOf(y)) &&
                     !y.getDefiningOp<TermsOp>();
            })) {
      if (isa<AbsOp, BroadcastOp, ConvertOp, NegOp, ReshapeOp, TanhOp,
              TransposeOp>(op))
        return operand(0);
      if (isa<DivOp>(op) && getSplatElement(op->getOperand(1)) &&
          !isInfinite(getSplatElement(op->getOperand(1)))) {
        auto divisor = cast<FloatAttr>(getSplatElement(op->getOperand(1)));
        Value dividend = operand(0);
        return b.make<DivOp>(dividend,
                             number(std::abs(divisor.getValueAsDouble())));
      }
      if (isa<AddOp, SubOp, MulOp, DotGeneralOp>(op)) {
        Value lhs = operand(0);
        return combine(op, lhs, operand(1));
      }
    }
    return b.convert(b.reduceAll(b.make<AbsOp>(x), Combine::Max),
                     b.rewriter.getF64Type());
  }

  Value combine(Operation *op, Value lhs, Value rhs) {
    if (isa<AddOp, SubOp>(op))
      return b.make<AddOp>(lhs, rhs);
    Value term = b.make<MulOp>(lhs, rhs);
    auto product = dyn_cast<DotGeneralOp>(op);
    if (!product)
      return term;
    hasProduct = true;
    int64_t terms = ShapedType::getNumElements(entriesAt(
        shapeOf(product.getLhs()), product.getLhsContractingDimensions()));
    return b.make<MulOp>(term, number(static_cast<double>(terms)));
  }
};

/// Scores that are at most `floor` plus the `addends` outside a band.
struct MaskedScores {
  Band band;
  double floor;
  SmallVector<Value> addends;
};
} // namespace

/// `x` within `band`, and outside it `outside` if `guard` holds.
static Value keepBandIf(BandBuilder &b, Value guard, Value x, const Band &band,
                        Attribute outside) {
  Band guarded{band.row, band.column};
  for (bool above : {false, true}) {
    if (!band.isLimited(above))
      continue;
    Value edge = b.getEdge(band, above);
    guarded.limits.push_back(
        {above,
         b.make<SelectOp>(guard, edge, b.index({}, above ? kFar : -kFar))});
  }
  return b.keepBand(x, guarded, outside);
}

static std::optional<MaskedScores> findMask(BandBuilder &b, Value x,
                                            int depth = 0) {
  constexpr int kMostDepth = 3;
  constexpr double kHighestFloor = -1000;
  for (const Piece &piece : b.known.getOuterPieces(x)) {
    double floor = cast<FloatAttr>(piece.value).getValueAsDouble();
    if (floor > kHighestFloor)
      continue;
    KnownBand band = *b.known.findBand(x, piece.value);
    if (band.taints.empty())
      return MaskedScores{band, floor};
  }
  Operation *op = x.getDefiningOp();
  if (!isa_and_present<AddOp, SubOp>(op) || depth == kMostDepth)
    return std::nullopt;
  for (unsigned side : llvm::seq(isa<AddOp>(op) ? 2U : 1U)) {
    if (auto mask = findMask(b, op->getOperand(side), depth + 1)) {
      mask->addends.push_back(op->getOperand(1 - side));
      return mask;
    }
  }
  // scores - 1e9 * (1 - mask)
  if (isa<SubOp>(op))
    if (auto mask = findMask(b, b.make<NegOp>(op->getOperand(1)), kMostDepth)) {
      mask->addends.push_back(op->getOperand(0));
      return mask;
    }
  return std::nullopt;
}

/// The `x - max(x)` whose only use is its exponential, if `op` is that maximum.
static SubOp matchSoftmax(ReduceOp op) {
  Value x = op.getInputs()[0];
  if (op.getNumResults() != 1 || op.getDimensions().size() != 1 ||
      !isa<FloatType>(elementOf(x)) || getCombine(op) != Combine::Max)
    return {};
  for (Operation *user : x.getUsers()) {
    auto shifted = dyn_cast<SubOp>(user);
    auto spread =
        shifted ? shifted.getRhs().getDefiningOp<BroadcastOp>() : nullptr;
    if (spread && spread.getOperand() == op.getResult(0) &&
        spread.getDimensions() ==
            ArrayRef(otherDimensions(rankOf(x), op.getDimensions())) &&
        llvm::all_of(shifted->getUsers(), llvm::IsaPred<ExpOp>))
      return shifted;
  }
  return {};
}

bool guardSoftmax(BandBuilder &b, ReduceOp op) {
  SubOp shifted = matchSoftmax(op);
  Value x = op.getInputs()[0];
  std::optional<MaskedScores> mask = shifted ? findMask(b, x) : std::nullopt;
  if (!mask || !mask->band.spans(op.getDimensions()[0]) ||
      !mask->band.isWorthSkipping(x))
    return false;
  ArrayRef<int64_t> shape = shapeOf(x);
  Band band = mask->band.along(op.getDimensions()[0]);
  // A diagonal that meets every row says how low their maxima can be.
  int64_t witness = std::min(band.high, shape[band.column] - shape[band.row]);
  bool isAbsolute = std::isinf(mask->floor);
  if (isAbsolute ? mask->addends.empty()
                 : witness < std::max<int64_t>(band.low, 0))
    return false;

  // The factors of 2 leave room for rounding.
  Magnitude magnitude{b};
  double underflow = elementOf(x).isF64() ? 768 : 128;
  Value ceiling = magnitude.number(mask->floor / 2 + underflow);
  for (Value addend : mask->addends) {
    Value bound = magnitude.bound(addend);
    ceiling = b.make<AddOp>(ceiling, b.make<AddOp>(bound, bound));
  }
  Value guard;
  if (isAbsolute) {
    guard = b.compare(Comparison::EQ, ceiling, magnitude.number(-INFINITY));
  } else {
    Value least = b.getRun(x, Run::of(band, shape, witness));
    ceiling = b.broadcast(b.convert(ceiling, elementOf(x)), shapeOf(least));
    guard = b.make<NotOp>(
        b.reduceAll(b.compare(Comparison::LE, least, ceiling), Combine::Max));
  }
  explain(op.getLoc(),
          "the mask of this softmax is {0}: scores outside it are skipped "
          "unless a check finds that they may count",
          band.describe(shape));
  Value masked =
      keepBandIf(b, guard, x, band, makeInexact(elementOf(x), -INFINITY));
  op->setOperand(0, masked);
  shifted->setOperand(0, masked);
  return true;
}

Value guardMaskedProduct(BandBuilder &b, MulOp op) {
  if (!isa<FloatType>(elementOf(op)) || !b.known.lookup(op))
    return {};
  for (unsigned side : {0, 1}) {
    std::optional<KnownBand> band = b.known.findZeroBand(op->getOperand(side));
    Value other = op->getOperand(1 - side);
    if (!band || !band->taints.empty() || b.known.lookup(other) ||
        !band->isWorthSkipping(op))
      continue;
    Magnitude magnitude{b};
    Value bound = magnitude.bound(other);
    if (!magnitude.hasProduct)
      continue;
    Value copy = b.repeat(op, op->getOperands());
    Attribute zero = makeElement(elementOf(op), 0);
    return b.known.assumeFinite
               ? b.keepBand(copy, *band, zero)
               : keepBandIf(b, b.isFinite(bound), copy, *band, zero);
  }
  return {};
}

} // namespace mlir::topt::structure
