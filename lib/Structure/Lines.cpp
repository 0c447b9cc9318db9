//===- Lines.cpp - Reductions over a band ---------------------------------===//

#include "Structure/Rewrites.h"
#include "Support/Remarks.h"

namespace mlir::topt::structure {

Value reduceLines(BandBuilder &b, Value x, const Band &band, Combine kind) {
  ArrayRef<int64_t> shape = shapeOf(x);
  Attribute neutral = getNeutral(kind, elementOf(x));
  if (!band.isNarrow(shape))
    return b.reduce(band.isWorthSkipping(x) ? b.mark<TermsOp>(x, band, neutral)
                                            : b.keepBand(x, band, neutral),
                    kind, band.column);
  Value total;
  if (!band.limits.empty())
    x = b.keepBand(x, band, neutral);
  for (int64_t offset : band.getOffsets(shape)) {
    Run run = Run::of(band, shape, offset);
    total = b.combine(kind, total,
                      b.padAlong(b.getRun(x, run), band.row, run.firstRow,
                                 shape[band.row], neutral));
  }
  return total ? total
               : b.constant(withSize(shape, band.column, 1), elementOf(x),
                            neutral);
}

/// As findNonFinite, for the elements that are not `isSound`.
static Span findSpan(BandBuilder &b, Value isSound, int64_t dimension,
                     const Band *band, bool wantsFirst, bool wantsLast) {
  ArrayRef<int64_t> shape = shapeOf(isSound);
  SmallVector<Combine> kinds;
  if (wantsFirst)
    kinds.push_back(Combine::Min);
  if (wantsLast)
    kinds.push_back(Combine::Max);
  Value positions = b.iota(shape, dimension);
  SmallVector<Value> ends;
  for (Combine kind : kinds)
    ends.push_back(b.make<SelectOp>(
        isSound, b.splat(positions, getNeutral(kind, elementOf(positions))),
        positions));
  // One pass finds both, but only lines side by side fill its lanes.
  constexpr int64_t kLeastLines = 8;
  if (!band && kinds.size() == 2 &&
      countOf(isSound) / shape[dimension] >= kLeastLines)
    ends = b.reduceEach(ends, kinds, dimension);
  else
    for (auto [end, kind] : llvm::zip(ends, kinds))
      end = band ? reduceLines(b, end, band->along(dimension), kind)
                 : b.reduce(end, kind, dimension);
  return {wantsFirst ? ends.front() : Value(),
          wantsLast ? ends.back() : Value()};
}

Span findNonFinite(BandBuilder &b, Value x, int64_t dimension, const Band *band,
                   bool wantsFirst, bool wantsLast) {
  return findSpan(b, b.isFinite(x), dimension, band, wantsFirst, wantsLast);
}

Value reachesOutside(BandBuilder &b, const Span &span, const Band &band,
                     ArrayRef<int64_t> shape) {
  Value flags;
  for (bool above : {false, true}) {
    if (!band.isLimited(above))
      continue;
    Value edge = b.broadcast(b.getEdge(band, above), shape);
    edge = b.make<AddOp>(b.iota(shape, band.row), edge);
    flags = b.either(flags,
                     b.compare(above ? Comparison::GT : Comparison::LT,
                               b.stretch(above ? span.last : span.first, shape),
                               edge));
  }
  return flags;
}

/// False where `taint` holds, with size 1 along what it does not depend on.
static Value isUntainted(BandBuilder &b, const Taint &taint, int64_t rank) {
  Value x = taint.source, isSound;
  if (taint.kind == Taint::Kind::NotFinite) {
    isSound = b.isFinite(x);
  } else if (taint.kind == Taint::Kind::Flag) {
    isSound = b.make<NotOp>(x);
  } else {
    isSound = b.compare(Comparison::NE, x, b.splat(x, taint.equal));
    isSound = b.make<AndOp>(isSound, b.compare(Comparison::EQ, x, x));
  }
  Sizes shape(rank, 1);
  for (auto [place, size] : llvm::zip(taint.dimensions, shapeOf(x)))
    if (place >= 0)
      shape[place] = size;
  return b.spread(isSound, shape, taint.dimensions);
}

Value findTaintedLines(BandBuilder &b, Value x, const KnownBand &known,
                       int64_t dimension) {
  Band band = known.along(dimension);
  Sizes lines = withSize(shapeOf(x), dimension, 1);
  Value flags;
  for (const Taint &taint : known.taints) {
    Value isSound = isUntainted(b, taint, rankOf(x));
    if (shapeOf(isSound)[dimension] == 1) {
      Span whole{b.index(lines, 0), b.index(lines, shapeOf(x)[dimension] - 1)};
      Value isTainted = b.stretch(b.make<NotOp>(isSound), lines);
      flags =
          b.either(flags, b.make<AndOp>(isTainted,
                                        reachesOutside(b, whole, band, lines)));
    } else {
      Span span = findSpan(b, isSound, dimension, nullptr,
                           band.isLimited(false), band.isLimited(true));
      flags = b.either(flags, reachesOutside(b, span, band, lines));
    }
  }
  return flags;
}

std::optional<Combine> getCombine(ReduceOp op) {
  Block &body = op.getCombiner().front();
  Operation *step = &body.front();
  if (op.getNumResults() != 1 || !llvm::hasNItems(body, 2) ||
      step->getNumOperands() != 2 ||
      body.back().getOperand(0) != step->getResult(0) ||
      !llvm::all_of(body.getArguments(), [&](Value x) {
        return llvm::is_contained(step->getOperands(), x);
      }))
    return std::nullopt;
  Type type = elementOf(op.getInputs()[0]);
  if (type != elementOf(op.getResult(0)))
    return std::nullopt;
  if (isa<AddOp>(step))
    return Combine::Add;
  if (isa<ComplexType>(type))
    return std::nullopt;
  if (isa<MaxOp>(step) || (type.isInteger(1) && isa<OrOp>(step)))
    return Combine::Max;
  if (isa<MinOp>(step) || (type.isInteger(1) && isa<AndOp>(step)))
    return Combine::Min;
  return std::nullopt;
}

Value rewriteReduction(BandBuilder &b, ReduceOp op) {
  Value x = op.getInputs()[0];
  std::optional<Combine> kind =
      b.known.lookup(x) ? getCombine(op) : std::nullopt;
  std::optional<KnownBand> band =
      kind ? b.known.findBand(x, getNeutral(*kind, elementOf(x)))
           : std::nullopt;
  if (!band || !(band->isNarrow(shapeOf(x)) || band->isWorthSkipping(x)))
    return {};
  int64_t dimension = llvm::is_contained(op.getDimensions(), band->column)
                          ? band->column
                          : band->row;
  // A taint that spans the matrix costs as much as the reduction.
  if (!llvm::is_contained(op.getDimensions(), dimension) ||
      llvm::any_of(band->taints, [&](const Taint &taint) {
        return llvm::is_contained(taint.dimensions, band->row) &&
               llvm::is_contained(taint.dimensions, band->column);
      }))
    return {};
  explain(op.getLoc(),
          "what is reduced is {0}: {1} of {2} terms of each matrix",
          band->describe(shapeOf(x)), band->countElements(shapeOf(x)),
          shapeOf(x)[band->row] * shapeOf(x)[band->column]);
  Value lines = reduceLines(b, x, band->along(dimension), *kind);
  lines = b.spoil(lines, findTaintedLines(b, x, *band, dimension));
  Operation *rest = b.rewriter.clone(*op);
  rest->setOperand(0, lines);
  return rest->getResult(0);
}

} // namespace mlir::topt::structure
