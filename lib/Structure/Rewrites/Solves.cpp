//===- Solves.cpp - Solves with banded matrices ---------------------------===//
//
// JAX solves by `lu`, a gather of rows by its pivots, and two triangular
// solves. The last three become one solve with the matrix itself, and the `lu`
// goes if nothing else uses it.
//
//===----------------------------------------------------------------------===//

#include "Structure/Rewrites/Systems.h"
#include "Support/Remarks.h"

namespace mlir::topt::structure {

std::optional<System> System::of(BandBuilder &b, Value matrix) {
  std::optional<KnownBand> band = b.known.findZeroBand(matrix);
  Type element = elementOf(matrix);
  if (!band || band->row != rankOf(matrix) - 2 ||
      shapeOf(matrix)[band->row] != shapeOf(matrix).back() ||
      !(isa<ComplexType>(element) || element.getIntOrFloatBitWidth() >= 32))
    return std::nullopt;
  System system{matrix, *band};
  if (system.isTriangular() || system.isTridiagonal())
    return system;
  return std::nullopt;
}

static Band getTriangle(Value matrix, bool lower) {
  int64_t row = rankOf(matrix) - 2;
  return {row, row + 1, lower ? -kFar : 0, lower ? 0 : kFar};
}

std::optional<System> System::ofTriangle(BandBuilder &b, Value matrix,
                                         bool lower) {
  if (!b.known.lookup(matrix))
    return std::nullopt;
  return of(b, b.keepBand(matrix, getTriangle(matrix, lower)));
}

Value System::getDiagonal(BandBuilder &b, int64_t offset) const {
  return b.reshape(b.getDiagonal(matrix, band, offset),
                   shapeOf(matrix).drop_back());
}

void System::explain(Location location) const {
  topt::explain(location, "the matrix is {0} are read, and not factorised",
                band.describeWithCount(shapeOf(matrix)));
}

/// Where a right-hand side begins with zeros, so does the solution of a lower
/// triangular system. So the inverse of a triangular matrix is triangular.
static std::optional<Band> findSolutionBand(BandBuilder &b, Value rhs,
                                            bool lower) {
  std::optional<KnownBand> known = b.known.findZeroBand(rhs);
  if (!known || known->row != rankOf(rhs) - 2 ||
      !(lower ? known->above : known->below).empty())
    return std::nullopt;
  // With an element in each row, it shows whatever is not finite in the matrix.
  ArrayRef<int64_t> shape = shapeOf(rhs);
  Band band = getTriangle(rhs, lower);
  if (lower)
    band.high = std::max<int64_t>(known->high, 0);
  else
    band.low = std::min(known->low, shape[band.column] - shape[band.row]);
  return band.isWorthSkipping(rhs) ? std::optional(band) : std::nullopt;
}

/// `x`, with the zeros that follow from those of `rhs` made known.
static Value keepSolutionBand(BandBuilder &b, Value x, Value rhs, bool lower) {
  std::optional<Band> band = findSolutionBand(b, rhs, lower);
  return band ? b.keepBand(x, *band) : x;
}

/// In place of solves with L and with U. Between them, those carry an element
/// that is not finite to every row, as a tridiagonal solve does.
static Value solve(BandBuilder &b, const System &system, Value rhs,
                   bool transposed) {
  Value x, spoiled = findTaintedLines(b, system.matrix, system.band);
  if (spoiled)
    spoiled = b.reduce(spoiled, Combine::Max, system.band.row);
  bool lower = system.isLower() != transposed;
  if (system.isTridiagonal() && !system.isDiagonal()) {
    System rows = transposed ? system.transposed() : system;
    Value main = rows.getDiagonal(b, 0), below = rows.getDiagonal(b, -1);
    Value above = rows.getDiagonal(b, 1);
    x = b.make<TridiagonalSolveOp>(below, main, above, rhs).getX();
  } else if (system.isDiagonal()) {
    x = b.make<DivOp>(rhs, b.stretch(system.getDiagonal(b, 0), shapeOf(rhs)));
  } else {
    x = b.make<TriangularSolveOp>(system.matrix, rhs, /*left_side=*/true,
                                  system.isLower(), /*unit_diagonal=*/false,
                                  transposed ? Transposition::Transpose
                                             : Transposition::None);
  }
  if (!system.isTriangular())
    return b.spoil(x, spoiled);
  Value columns = b.known.assumeFinite
                      ? Value()
                      : findNonFiniteLines(b, x, system.band.row);
  if (!system.isDiagonal())
    x = keepSolutionBand(b, x, rhs, lower);
  return b.spoil(b.spoil(x, columns), spoiled);
}

/// `x`, with NaN in the rows that substitution reaches after the first that is
/// not finite.
static Value spoilLaterRows(BandBuilder &b, Value x, bool lower) {
  if (b.known.assumeFinite)
    return x;
  int64_t row = rankOf(x) - 2;
  Span span = findSpan(b, b.isNotFinite(x), row,
                       lower ? Band{.low = 0} : Band{.high = 0});
  Value first = b.stretch(lower ? span.first : span.last, shapeOf(x));
  Value rows = b.iota(shapeOf(x), row);
  return b.spoil(
      x, b.compare(lower ? Comparison::GT : Comparison::LT, rows, first));
}

/// In place of a triangular solve with one or two diagonals. That carries an
/// element that is not finite to all later rows, and to no earlier one.
static Value substitute(BandBuilder &b, const System &system, Value rhs,
                        bool lower, bool hasUnitDiagonal) {
  Value main = system.getDiagonal(b, 0);
  if (hasUnitDiagonal)
    main = b.splat(main, 1);
  if (Value tainted = findTaintedLines(b, system.matrix, system.band)) {
    Sizes lines = withSize(shapeOf(system.matrix), system.band.column, 1);
    main = b.spoil(main, b.reshape(b.stretch(tainted, lines), shapeOf(main)));
  }
  if (system.isDiagonal())
    return spoilLaterRows(b, b.make<DivOp>(rhs, b.stretch(main, shapeOf(rhs))),
                          lower);

  Value beside = system.getDiagonal(b, lower ? -1 : 1), zero = b.splat(main, 0);
  Value harmless = rhs, fails;
  if (!b.known.assumeFinite) {
    // A tridiagonal solve would carry these to the earlier rows as well.
    Value isBroken = b.compare(Comparison::NE, main, main);
    isBroken = b.either(isBroken, b.compare(Comparison::EQ, main, zero));
    isBroken = b.either(isBroken, b.isNotFinite(beside));
    main = b.make<SelectOp>(isBroken, b.splat(main, 1), main);
    beside = b.make<SelectOp>(isBroken, zero, beside);
    fails = b.isNotFinite(rhs);
    fails = b.either(fails, b.stretch(isBroken, shapeOf(rhs)));
    harmless = b.make<SelectOp>(fails, b.splat(rhs, 0), rhs);
  }
  Value x = b.make<TridiagonalSolveOp>(lower ? beside : zero, main,
                                       lower ? zero : beside, harmless)
                .getX();
  x = b.spoil(keepSolutionBand(b, x, rhs, lower), fails);
  return spoilLaterRows(b, x, lower);
}

/// `x` solves a triangular system, and is zero outside `band` but for the rows
/// that the matrix makes NaN. The column with most zeros shows which those are.
static Value markSolutionBand(BandBuilder &b, Value x, const Band &band,
                              bool lower) {
  Value kept = b.keepBand(x, band);
  if (b.known.assumeFinite)
    return kept;
  int64_t column = lower ? shapeOf(x).back() - 1 : 0;
  Value zeros = b.sliceAlong(x, band.column, column, 1);
  Value rows = b.iota(shapeOf(zeros), band.row);
  Value isOutside = b.compare(lower ? Comparison::LT : Comparison::GT, rows,
                              column - (lower ? band.high : band.low));
  Value isNan = b.compare(Comparison::NE, zeros, zeros);
  return b.spoil(kept, b.make<AndOp>(isOutside, isNan));
}

static bool conjugates(TriangularSolveOp op) {
  return op.getTransposeA() == Transposition::Adjoint &&
         isa<ComplexType>(elementOf(op));
}

static bool transposes(TriangularSolveOp op) {
  return op.getTransposeA() != Transposition::None;
}

/// The first of the solves with L and with U, if `second` is the other.
static TriangularSolveOp matchFirstSolve(TriangularSolveOp second, LuOp lu) {
  auto first =
      second ? second.getB().getDefiningOp<TriangularSolveOp>() : nullptr;
  auto isFactor = [&](TriangularSolveOp op, bool lower) {
    return op.getA() == lu.getLu() && op.getLeftSide() && !conjugates(op) &&
           transposes(op) == transposes(second) && op.getLower() == lower &&
           op.getUnitDiagonal() == lower;
  };
  return first && isFactor(first, !transposes(second)) &&
                 isFactor(second, transposes(second))
             ? first
             : nullptr;
}

/// The rearrangements that lead to `x`, last first, and what they start from.
static Value skipRearrangements(Value x, SmallVectorImpl<Operation *> &ops) {
  for (; isRearrangement(x.getDefiningOp()) && hasKnownSizes(x.getDefiningOp());
       x = ops.back()->getOperand(0))
    ops.push_back(x.getDefiningOp());
  return x;
}

static Value repeatRearrangements(BandBuilder &b, Value x,
                                  ArrayRef<Operation *> ops) {
  for (Operation *op : llvm::reverse(ops))
    x = b.rearrangeLike(op, x, shapeOf(op->getResult(0)));
  return x;
}

/// Whether the dimensions of the pivots, which lie at `dimensions` on one side
/// of `ops`, are the batch and the rows of `rhs` on the other.
static bool ordersRows(ArrayRef<int64_t> dimensions, Value rhs,
                       ArrayRef<Operation *> ops, bool rhsIsLast) {
  for (auto [wanted, start] : llvm::enumerate(dimensions)) {
    if (shapeOf(rhs)[wanted] == 1)
      continue;
    std::optional<int64_t> dimension = rhsIsLast ? int64_t(wanted) : start;
    for (Operation *op : ops)
      if (dimension >= 0)
        dimension = toOperandDimension(op, *dimension);
    if (start < 0 || dimension != (rhsIsLast ? start : int64_t(wanted)))
      return false;
  }
  return true;
}

static Value rewriteFactoredSolve(BandBuilder &b, TriangularSolveOp op,
                                  LuOp lu) {
  std::optional<System> system = System::of(b, lu.getA());
  TriangularSolveOp first = matchFirstSolve(op, lu);
  if (!system || !first || transposes(op))
    return {};
  SmallVector<Operation *> ops;
  auto gather = skipRearrangements(first.getB(), ops).getDefiningOp<GatherOp>();
  std::optional<Reordering> order =
      gather ? Reordering::of(gather) : std::nullopt;
  if (!order || order->lu != lu || order->isInverse ||
      !ordersRows(order->inResult, first.getB(), ops, /*rhsIsLast=*/true))
    return {};
  system->explain(lu.getLoc());
  Value rhs = b.spread(gather.getOperand(), shapeOf(gather), order->places);
  return solve(b, *system, repeatRearrangements(b, rhs, ops),
               /*transposed=*/false);
}

Value rewriteTransposedSolve(BandBuilder &b, GatherOp op) {
  SmallVector<Operation *> ops;
  auto second = skipRearrangements(op.getOperand(), ops)
                    .getDefiningOp<TriangularSolveOp>();
  std::optional<Reordering> order = second ? Reordering::of(op) : std::nullopt;
  if (!order || !order->isInverse)
    return {};
  std::optional<System> system = System::of(b, order->lu.getA());
  TriangularSolveOp first = matchFirstSolve(second, order->lu);
  if (!system || !first || !transposes(second) ||
      !ordersRows(order->inOperand, second, ops, /*rhsIsLast=*/false))
    return {};
  system->explain(order->lu.getLoc());
  Value x = solve(b, *system, first.getB(), /*transposed=*/true);
  return b.spread(repeatRearrangements(b, x, ops), shapeOf(op), order->places);
}

Value rewriteTriangularSolve(BandBuilder &b, TriangularSolveOp op) {
  if (auto lu = op.getA().getDefiningOp<LuOp>())
    return rewriteFactoredSolve(b, op, lu);
  std::optional<System> system =
      System::ofTriangle(b, op.getA(), op.getLower());
  // The taints of an empty band reach the diagonal, which is then not read.
  if (system && op.getUnitDiagonal() && system->band.isTainted() &&
      system->band.low > system->band.high)
    return {};
  if (system && system->isTridiagonal() && !conjugates(op)) {
    system->explain(op.getLoc());
    // x a = b is a' x' = b'.
    Sizes order = llvm::to_vector(llvm::seq(rankOf(op)));
    if (!op.getLeftSide())
      std::swap(order.end()[-2], order.back());
    bool transposed = transposes(op) == op.getLeftSide();
    Value x = substitute(b, transposed ? system->transposed() : *system,
                         b.transpose(op.getB(), order),
                         op.getLower() != transposed, op.getUnitDiagonal());
    return b.transpose(x, order);
  }
  bool lower = op.getLower() != transposes(op);
  std::optional<Band> band =
      op.getLeftSide() ? findSolutionBand(b, op.getB(), lower) : std::nullopt;
  if (!band)
    return {};
  return markSolutionBand(b, b.rewriter.clone(*op)->getResult(0), *band, lower);
}

} // namespace mlir::topt::structure
