//===- Carries.cpp - Bands through the edges of loops and branches --------===//
//
// A banded tensor crosses an edge as its band, packed if that is slim, and as
// the rows and the columns that are NaN outside it. On the other side it is put
// together by ops that the analysis reads.
//
//===----------------------------------------------------------------------===//

#include "Structure/Rewrites/Rewrites.h"
#include "Support/Remarks.h"

namespace mlir::topt::structure {

namespace {
/// What holds for all the values that cross at one place.
struct Crossing {
  unsigned position;
  RankedTensorType type;
  std::optional<Band> band = {};
  bool isTainted = false;

  /// Widens it to hold `x` too. Gives false if that leaves nothing worth
  /// having.
  bool admit(KnownElements &known, Value x);
  bool isPacked() const {
    return band->isSlim(type.getShape()) &&
           !band->getOffsets(type.getShape()).empty();
  }
  /// With `isRewrittenNext`, in ops that the walk has yet to reach.
  SmallVector<Value> split(BandBuilder &b, Value x, bool isRewrittenNext) const;
  /// Takes its parts from the front of `parts`.
  Value join(BandBuilder &b, ValueRange &parts) const;
  void explain(Location location) const {
    topt::explain(location, "a matrix that is passed on is {0} are kept",
                  band->describeWithCount(type.getShape()));
  }
};
} // namespace

/// Without its run-time limits, which may not be known on the other side.
static std::optional<KnownBand> findFixedBand(KnownElements &known, Value x) {
  std::optional<KnownBand> band = known.findZeroBand(x);
  if (band)
    band->limits.clear();
  return band;
}

bool Crossing::admit(KnownElements &known, Value x) {
  if (isZero(getSplatElement(x)))
    return true;
  std::optional<KnownBand> own = findFixedBand(known, x);
  if (!own || own->hasDenseTaint() || !own->getCommonTaints() ||
      (band && (band->row != own->row || band->column != own->column)))
    return false;
  band = band ? enclose(*band, *own) : *own;
  isTainted |= own->isTainted();
  return isPacked() || band->isWorthSkipping(x);
}

/// As `findTainted`. The terms of a product are summed, which the walk does
/// over their band alone.
static Value findTaintedLater(BandBuilder &b, Taint taint, int64_t rank) {
  if (!taint.terms.empty()) {
    Value zeros = b.make<MulOp>(taint.source, b.splat(taint.source, 0));
    taint.source =
        b.reduce(zeros, Combine::Add, std::exchange(taint.terms, {}));
  }
  return findTainted(b, taint, rank);
}

SmallVector<Value> Crossing::split(BandBuilder &b, Value x,
                                   bool isRewrittenNext) const {
  SmallVector<Value> parts{x};
  if (isPacked())
    parts[0] = isRewrittenNext ? b.pack(x, *band) : packBand(b, x, *band);
  if (!isTainted)
    return parts;
  for (int64_t dropped : {band->column, band->row})
    parts.push_back(
        b.constant(withSize(shapeOf(x), dropped, 1), b.rewriter.getI1Type()));
  std::optional<KnownBand> own = findFixedBand(b.known, x);
  for (const Taint &taint : own ? *own->getCommonTaints() : Taints()) {
    Value &lines = parts[taint.variesAlong(band->column) ? 2 : 1];
    Value flags = isRewrittenNext ? findTaintedLater(b, taint, rankOf(x))
                                  : findTainted(b, taint, rankOf(x));
    lines = b.either(lines, b.stretch(flags, shapeOf(lines)));
  }
  return parts;
}

Value Crossing::join(BandBuilder &b, ValueRange &parts) const {
  Value x = isPacked() ? b.unpack(parts[0], *band, type.getShape())
                       : b.keepBand(parts[0], *band);
  if (isTainted) {
    Value outside = b.spoil(b.spoil(x, parts[1]), parts[2]);
    x = b.make<SelectOp>(b.getMask(*band, type.getShape()), x, outside);
  }
  parts = parts.drop_front(isTainted ? 3 : 1);
  return x;
}

/// In the order of the program, as the analysis wants.
static void analyze(KnownElements &known, Block &block) {
  for (Operation &op : block)
    for (Value result : op.getResults())
      known.lookup(result);
}

static SmallVector<Crossing> listMatrices(Operation *op) {
  SmallVector<Crossing> crossings;
  for (OpResult result : op->getResults())
    if (llvm::count_if(shapeOf(result),
                       [](int64_t size) { return size >= kLeastSide; }) >= 2)
      crossings.push_back({result.getResultNumber(), typeOf(result)});
  return crossings;
}

static void assume(KnownElements &known, const Crossing &crossing,
                   Value carry) {
  int64_t rank = rankOf(carry);
  Band band = crossing.band.value_or(Band{rank - 2, rank - 1, 0, -1});
  Piece outside{zeroOf(carry)};
  // These stand for the flags, of which only the shapes matter here.
  for (int64_t dropped : {band.column, band.row})
    if (crossing.isTainted)
      outside.taints.push_back(
          Taint::at(Taint::Kind::True, carry,
                    withSize(llvm::to_vector(llvm::seq(rank)), dropped,
                             Taint::kNowhere)));
  known.record(carry, Profile::around(band, outside));
}

/// Widens the bands until the body keeps within them.
static SmallVector<Crossing> findCarriedBands(KnownElements &known,
                                              WhileOp loop) {
  // A side that has grown this often is given up.
  constexpr int kMostGrowths = 2, kMostRounds = 6;
  Block &body = loop.getBody().front();
  SmallVector<Crossing> crossings = listMatrices(loop);
  llvm::erase_if(crossings, [&](Crossing &crossing) {
    return !crossing.admit(known, loop.getInits()[crossing.position]);
  });
  for (int round = 0; round < kMostRounds && !crossings.empty(); ++round) {
    for (const Crossing &crossing : crossings)
      assume(known, crossing, body.getArgument(crossing.position));
    analyze(known, body);
    bool changed = false;
    llvm::erase_if(crossings, [&](Crossing &crossing) {
      Crossing before = crossing;
      if (!crossing.admit(known, body.back().getOperand(crossing.position)) ||
          !crossing.band)
        return changed = true;
      Band &band = *crossing.band;
      bool falls = !before.band || band.low < before.band->low;
      bool rises = !before.band || band.high > before.band->high;
      if (round >= kMostGrowths) {
        band.low = falls ? -kFar : band.low;
        band.high = rises ? kFar : band.high;
      }
      changed |= falls || rises || crossing.isTainted != before.isTainted;
      return false;
    });
    known.forget(body);
    if (!changed)
      return crossings;
  }
  return {};
}

/// Replaces the results of `op` with those of `wider`, which has the parts of
/// the crossings after them.
static void joinResults(BandBuilder &b, Operation *op, Operation *wider,
                        ArrayRef<Crossing> crossings) {
  SmallVector<Value> results(
      wider->getResults().take_front(op->getNumResults()));
  ValueRange parts = wider->getResults().drop_front(op->getNumResults());
  b.rewriter.setInsertionPointAfter(wider);
  for (const Crossing &crossing : crossings) {
    crossing.explain(op->getLoc());
    results[crossing.position] = crossing.join(b, parts);
  }
  op->replaceAllUsesWith(results);
}

static void splitYielded(BandBuilder &b, Block &block,
                         ArrayRef<Crossing> crossings) {
  Operation *yield = block.getTerminator();
  b.rewriter.setInsertionPoint(yield);
  for (const Crossing &crossing : crossings)
    yield->insertOperands(yield->getNumOperands(),
                          crossing.split(b,
                                         yield->getOperand(crossing.position),
                                         /*isRewrittenNext=*/true));
  b.known.forget(block);
}

static Operation *widenLoop(BandBuilder &b, WhileOp op) {
  SmallVector<Crossing> crossings = findCarriedBands(b.known, op);
  if (crossings.empty())
    return nullptr;
  b.rewriter.setInsertionPointAfter(op);
  SmallVector<Value> inits(op.getInits());
  for (const Crossing &crossing : crossings)
    inits.append(
        crossing.split(b, inits[crossing.position], /*isRewrittenNext=*/false));
  auto wider = b.make<WhileOp>(ValueRange(inits).getTypes(), inits);
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), wider->getRegions())) {
    to.takeBody(from);
    Block &block = to.front();
    for (Value init : llvm::drop_begin(inits, op.getNumResults()))
      block.addArgument(init.getType(), op.getLoc());
    ValueRange parts = block.getArguments().drop_front(op.getNumResults());
    b.rewriter.setInsertionPointToStart(&block);
    for (const Crossing &crossing : crossings)
      block.getArgument(crossing.position)
          .replaceAllUsesWith(crossing.join(b, parts));
  }
  analyze(b.known, wider.getBody().front());
  splitYielded(b, wider.getBody().front(), crossings);
  joinResults(b, op, wider, crossings);
  return wider;
}

static Operation *widenCase(BandBuilder &b, CaseOp op) {
  SmallVector<Crossing> crossings = listMatrices(op);
  for (Region &branch : op->getRegions()) {
    if (crossings.empty())
      return nullptr;
    Block &block = branch.front();
    analyze(b.known, block);
    llvm::erase_if(crossings, [&](Crossing &crossing) {
      return !crossing.admit(b.known,
                             block.back().getOperand(crossing.position));
    });
    b.known.forget(block);
  }
  llvm::erase_if(crossings, [](const Crossing &each) { return !each.band; });
  if (crossings.empty())
    return nullptr;
  for (Region &branch : op->getRegions()) {
    analyze(b.known, branch.front());
    splitYielded(b, branch.front(), crossings);
  }
  b.rewriter.setInsertionPointAfter(op);
  auto wider = b.make<CaseOp>(op->getRegion(0).front().back().getOperandTypes(),
                              op.getIndex(), op->getNumRegions());
  for (auto [from, to] : llvm::zip_equal(op->getRegions(), wider->getRegions()))
    to.takeBody(from);
  joinResults(b, op, wider, crossings);
  return wider;
}

Operation *carryBands(BandBuilder &b, Operation *op) {
  if (auto loop = dyn_cast<WhileOp>(op))
    return widenLoop(b, loop);
  return isa<CaseOp>(op) ? widenCase(b, cast<CaseOp>(op)) : nullptr;
}

} // namespace mlir::topt::structure
