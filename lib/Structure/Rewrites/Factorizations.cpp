//===- Factorizations.cpp - Determinants and Cholesky factors of bands ----===//

#include "Structure/Rewrites/Systems.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::topt::structure {

/// The diagonal of U and the pivots, as `lu` gives them for tridiagonal input.
static std::pair<Value, Value>
eliminate(BandBuilder &b, Value lower, Value main, Value upper, bool pivoting) {
  int64_t last = rankOf(main) - 1, size = shapeOf(main).back();
  Sizes one = withSize(shapeOf(main), last, 1);
  SmallVector<Value> inits{b.index({}, 0), b.sliceAlong(main, last, 0, 1),
                           b.sliceAlong(upper, last, 0, 1), main,
                           b.iota(shapeOf(main), last)};
  auto loop = b.make<WhileOp>(ValueRange(inits).getTypes(), inits);
  auto enter = [&](Region &region) {
    return b.rewriter.createBlock(
        &region, {}, loop.getResultTypes(),
        SmallVector<Location>(inits.size(), loop.getLoc()));
  };
  auto cornerAt = [&](Value position) {
    SmallVector<Value> corner(last, b.index({}, 0));
    corner.push_back(position);
    return corner;
  };
  auto put = [&](Value into, Value element, Value at) -> Value {
    return b.make<DynamicUpdateSliceOp>(into, element, cornerAt(at));
  };
  Value step = enter(loop.getCond())->getArgument(0);
  b.make<YieldOp>(b.compare(Comparison::LT, step, size - 1));

  Block *body = enter(loop.getBody());
  step = body->getArgument(0);
  Value next = b.make<AddOp>(step, b.index({}, 1));
  std::array<Value, 3> top{body->getArgument(1), body->getArgument(2),
                           b.splat(inits[1], 0)};
  std::array<Value, 3> bottom{lower, main, upper};
  for (Value &element : bottom)
    element = b.make<DynamicSliceOp>(element, cornerAt(next), one);
  Value below = b.make<AbsOp>(bottom[0]);
  Value swaps = b.compare(Comparison::GT, below, b.make<AbsOp>(top[0]));
  if (!pivoting)
    swaps = b.splat(swaps, 0);
  for (auto [high, low] : llvm::zip(top, bottom)) {
    Value pivotal = b.make<SelectOp>(swaps, low, high);
    low = b.make<SelectOp>(swaps, high, low);
    high = pivotal;
  }
  // A zero pivot has only zeros below it.
  Value isSingular = b.compare(Comparison::EQ, top[0], 0);
  Value ratio =
      b.make<SelectOp>(isSingular, top[0], b.make<DivOp>(bottom[0], top[0]));
  for (int i : {1, 2})
    bottom[i] = b.make<SubOp>(bottom[i], b.make<MulOp>(ratio, top[i]));
  Value pivot = b.convert(swaps, elementOf(step));
  pivot = b.make<AddOp>(pivot, b.broadcast(step, one));
  b.make<YieldOp>(ValueRange{next, bottom[1], bottom[2],
                             put(body->getArgument(3), top[0], step),
                             put(body->getArgument(4), pivot, step)});
  b.rewriter.setInsertionPointAfter(loop);
  return {put(loop.getResult(3), loop.getResult(1), b.index({}, size - 1)),
          loop.getResult(4)};
}

//===----------------------------------------------------------------------===//
// Determinants
//===----------------------------------------------------------------------===//

/// A diagonal and pivots that give the determinant of the matrix.
static std::pair<Value, Value> getDeterminantParts(BandBuilder &b,
                                                   const System &system) {
  const Band &band = system.band;
  Value diagonal = system.getDiagonal(b, 0);
  Value pivots = b.iota(shapeOf(diagonal), band.row);
  if (!system.isTriangular()) {
    Value lower = system.getDiagonal(b, -1), upper = system.getDiagonal(b, 1);
    std::tie(diagonal, pivots) =
        eliminate(b, lower, diagonal, upper, /*pivoting=*/true);
  }
  Value nans = b.known.assumeFinite
                   ? findTaintedLines(b, system.matrix, system.band)
                   : findNonFiniteLines(b, system.matrix, band.column);
  if (nans)
    nans = b.reshape(nans, shapeOf(diagonal));
  return {b.spoil(diagonal, nans), pivots};
}

/// `x` again, from what `copies` has in place of the diagonal and the pivots.
static Value repeatMatch(BandBuilder &b, Value x, const DeterminantPart &part,
                         Value diagonal, IRMapping &copies) {
  Operation *op = x.getDefiningOp();
  if (auto read = dyn_cast_if_present<DiagPartOp>(op);
      read && read.getInput().getDefiningOp() == part.lu)
    copies.map(x, diagonal);
  if (!copies.contains(x) && part.ops.contains(op)) {
    for (Value operand : op->getOperands())
      repeatMatch(b, operand, part, diagonal, copies);
    b.rewriter.clone(*op, copies);
  }
  return copies.lookupOrDefault(x);
}

Value rewriteDeterminant(BandBuilder &b, Operation *op) {
  std::optional<DeterminantPart> part = DeterminantPart::of(op->getResult(0));
  if (!part)
    return {};
  LuOp lu = part->lu;
  std::optional<System> system = System::of(b, lu.getA());
  if (!system)
    return {};
  if (!b.made.determinants.contains(lu)) {
    OpBuilder::InsertionGuard guard(b.rewriter);
    b.rewriter.setInsertionPoint(lu);
    system->explain(lu.getLoc());
    b.made.determinants[lu] = getDeterminantParts(b, *system);
  }
  auto [diagonal, pivots] = b.made.determinants[lu];
  IRMapping copies;
  copies.map(lu.getPivots(), b.convert(pivots, elementOf(lu.getPivots())));
  return repeatMatch(b, op->getResult(0), *part, diagonal, copies);
}

//===----------------------------------------------------------------------===//
// Cholesky factors
//===----------------------------------------------------------------------===//

void rewriteCholesky(BandBuilder &b, CholeskyOp op) {
  std::optional<System> system =
      System::ofTriangle(b, op.getA(), op.getLower());
  if (!system || !system->isTridiagonal() ||
      !isa<FloatType>(elementOf(op.getA())))
    return;
  system->explain(op.getLoc());
  if (!op.getLower())
    system = system->transposed();
  ArrayRef<int64_t> shape = shapeOf(op.getA());
  int64_t last = std::ssize(shape) - 2, size = shape.back();
  Band axes{system->band.row, system->band.column};
  auto toMatrix = [&](Value diagonal, int64_t offset) {
    Sizes places = llvm::to_vector(llvm::seq(last));
    places.push_back(axes.row);
    return b.keepBand(b.broadcast(diagonal, shape, places),
                      {axes.row, axes.column, offset, offset});
  };

  Value squares = system->getDiagonal(b, 0), factor;
  if (system->isDiagonal()) {
    factor = toMatrix(b.make<SqrtOp>(squares), 0);
  } else {
    Value lower = system->getDiagonal(b, -1);
    Value upper =
        b.padAlong(b.sliceAlong(lower, last, 1, size - 1), last, 0, size);
    squares = eliminate(b, lower, squares, upper, /*pivoting=*/false).first;
    Value roots = b.make<SqrtOp>(squares);
    Value above =
        b.padAlong(b.sliceAlong(roots, last, 0, size - 1), last, 1, size);
    Value beside = toMatrix(b.make<DivOp>(lower, above), -1);
    factor = b.make<AddOp>(beside, toMatrix(roots, 0));
  }

  Value fails = b.make<NotOp>(b.compare(Comparison::GT, squares, 0));
  if (Value tainted = findTaintedLines(b, system->matrix, system->band))
    fails = b.either(fails, b.reshape(tainted, shapeOf(fails)));
  Value first = findSpan(b, fails, last, Band{.low = 0}).first;
  first = b.reshape(first, shape.drop_back(2));
  Value failed = b.compare(Comparison::LT, first, size);
  Value order = b.make<AddOp>(first, b.splat(first, 1));
  Value info = b.make<SelectOp>(failed, order, b.splat(first, 0));
  op.getInfo().replaceAllUsesWith(b.convert(info, elementOf(op.getInfo())));
  axes.high = 0;
  op.getFactor().replaceAllUsesWith(b.keepBand(b.spoil(factor, failed), axes));
}

} // namespace mlir::topt::structure
