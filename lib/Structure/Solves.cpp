//===- Solves.cpp - Solves and determinants of banded matrices ------------===//
//
// JAX solves by `lu`, a loop that turns the pivots into a permutation, a gather
// of rows by that, and two triangular solves. Here the permutation becomes the
// identity, and the two solves one with the matrix itself.
//
//===----------------------------------------------------------------------===//

#include "Structure/Rewrites.h"
#include "Support/Remarks.h"

namespace mlir::topt::structure {

namespace {
/// Square matrices, in the last two dimensions, that need no factorisation.
struct System {
  Value matrix;
  KnownBand band;

  static std::optional<System> of(BandBuilder &b, Value matrix);
  int64_t getSize() const { return shapeOf(matrix).back(); }
  bool isLower() const { return band.high <= 0; }
  bool isTriangular() const { return isLower() || band.low >= 0; }
  bool isTridiagonal() const { return band.low >= -1 && band.high <= 1; }
  /// As `[..., n]`: the element of each row, or zero.
  Value getDiagonal(BandBuilder &b, int64_t offset) const;
  /// As `[..., 1, 1]`, or null.
  Value findTainted(BandBuilder &b) const {
    Value rows = findTaintedLines(b, matrix, band, band.column);
    return rows ? b.reduce(rows, Combine::Max, band.row) : rows;
  }
};

/// The solves with L and with U, in the order in which they run.
struct SolvePair {
  TriangularSolveOp first, second;
};
} // namespace

std::optional<System> System::of(BandBuilder &b, Value matrix) {
  std::optional<KnownBand> band = b.known.findZeroBand(matrix);
  if (!band || band->row != rankOf(matrix) - 2 ||
      shapeOf(matrix)[band->row] != shapeOf(matrix).back())
    return std::nullopt;
  System system{matrix, *band};
  if (system.isTriangular() || system.isTridiagonal())
    return system;
  return std::nullopt;
}

Value System::getDiagonal(BandBuilder &b, int64_t offset) const {
  Run run = Run::of(band, shapeOf(matrix), offset);
  return b.reshape(b.padAlong(b.getRun(matrix, run), band.row, run.firstRow,
                              getSize(), makeElement(elementOf(matrix), 0)),
                   shapeOf(matrix).drop_back());
}

static bool isPlainLeftSolve(TriangularSolveOp op) {
  return op.getLeftSide() && (op.getTransposeA() != Transposition::Adjoint ||
                              isa<FloatType>(elementOf(op)));
}

static Value solve(BandBuilder &b, System system, Value rhs, bool transposed) {
  if (!system.isTridiagonal())
    return b.make<TriangularSolveOp>(
        system.matrix, rhs, /*left_side=*/true, system.isLower(),
        /*unit_diagonal=*/false,
        transposed ? Transposition::Transpose : Transposition::None);
  if (transposed)
    static_cast<Band &>(system.band) = system.band.along(system.band.row);
  Value main = system.getDiagonal(b, 0);
  if (system.band.low >= 0 && system.band.high <= 0)
    return b.make<DivOp>(rhs, b.stretch(main, shapeOf(rhs)));
  Value lower = system.getDiagonal(b, -1), upper = system.getDiagonal(b, 1);
  return b.make<TridiagonalSolveOp>(lower, main, upper, rhs).getX();
}

static bool hasSolverFor(Value matrix) {
  Type element = elementOf(matrix);
  return isa<ComplexType>(element) || element.getIntOrFloatBitWidth() >= 32;
}

Value rewriteTriangularSolve(BandBuilder &b, TriangularSolveOp op) {
  if (!b.known.lookup(op.getA()) || !isPlainLeftSolve(op) ||
      op.getUnitDiagonal() || !hasSolverFor(op.getA()))
    return {};
  int64_t row = rankOf(op) - 2;
  Band read{row, row + 1, op.getLower() ? -kFar : 0, op.getLower() ? 0 : kFar};
  std::optional<System> system =
      System::of(b, b.keepBand(op.getA(), read, makeElement(elementOf(op), 0)));
  if (!system || !system->isTridiagonal())
    return {};
  explain(op.getLoc(), "the matrix is {0}: the solve is linear in its size",
          system->band.describe(shapeOf(op.getA())));
  Value x =
      solve(b, *system, op.getB(), op.getTransposeA() != Transposition::None);
  return b.spoil(x, system->findTainted(b));
}

static std::optional<SolvePair> matchPair(TriangularSolveOp second) {
  auto first = second.getB().getDefiningOp<TriangularSolveOp>();
  if (!first || first.getA() != second.getA() || !first->hasOneUse() ||
      first.getTransposeA() != second.getTransposeA())
    return std::nullopt;
  auto isFactor = [](TriangularSolveOp op, bool lower) {
    return isPlainLeftSolve(op) && op.getLower() == lower &&
           op.getUnitDiagonal() == lower;
  };
  bool lowerFirst = first.getTransposeA() == Transposition::None;
  if (isFactor(first, lowerFirst) && isFactor(second, !lowerFirst))
    return SolvePair{first, second};
  return std::nullopt;
}

static Value skipLayout(Value x) {
  while (
      isa_and_present<BroadcastOp, ReshapeOp, TransposeOp>(x.getDefiningOp()))
    x = x.getDefiningOp()->getOperand(0);
  return x;
}

static bool onlyFeeds(Value x, ArrayRef<SolvePair> pairs) {
  return llvm::all_of(x.getUsers(), [&](Operation *user) {
    return isa<BroadcastOp, ReshapeOp, TransposeOp>(user)
               ? onlyFeeds(user->getResult(0), pairs)
               : llvm::any_of(pairs,
                              [&](SolvePair p) { return p.first == user; });
  });
}

/// Whether the permutation that `loop` makes does nothing but order the rows
/// that go into each of `pairs`, or come out if it is transposed.
static bool onlyOrdersRows(WhileOp loop, ArrayRef<SolvePair> pairs) {
  SetVector<Operation *> reached;
  reached.insert(loop);
  DenseSet<Operation *> ordered;
  for (size_t next = 0; next < reached.size(); ++next) {
    Operation *op = reached[next];
    auto gather = dyn_cast<GatherOp>(op);
    if (!gather) {
      if (op != loop && !isElementwise(op) &&
          !isa<BroadcastOp, ConcatenateOp, ReshapeOp, SortOp>(op))
        return false;
      reached.insert_range(op->getUsers());
      continue;
    }
    bool isUsed = false;
    for (auto [first, second] : pairs) {
      bool matches =
          first.getTransposeA() == Transposition::None
              ? skipLayout(first.getB()) == gather && onlyFeeds(gather, pairs)
              : skipLayout(gather.getOperand()) == second &&
                    second->hasOneUse();
      if (matches)
        ordered.insert(first);
      isUsed |= matches;
    }
    if (!isUsed)
      return false;
  }
  return ordered.size() == pairs.size();
}

/// Whether all that `loop` gives is a rearranged count along the rows.
static bool makesPermutation(WhileOp loop, Value pivots) {
  return llvm::all_of(loop.getResults(), [&](OpResult result) {
    Value init = loop.getInits()[result.getResultNumber()];
    auto count = init.getDefiningOp<IotaOp>();
    return result.use_empty() || (count && shapeOf(init) == shapeOf(pivots) &&
                                  count.getDimension() == rankOf(init) - 1);
  });
}

/// The diagonal of U and the pivots, as `lu` gives them for tridiagonal input.
static std::pair<Value, Value> eliminate(BandBuilder &b, const System &system) {
  Value main = system.getDiagonal(b, 0), upper = system.getDiagonal(b, 1);
  Value lower = system.getDiagonal(b, -1);
  int64_t last = rankOf(main) - 1, size = system.getSize();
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
  auto put = [&](Value into, Value element, Value at) -> Value {
    SmallVector<Value> corner(last, b.index({}, 0));
    corner.push_back(at);
    return b.make<DynamicUpdateSliceOp>(into, element, corner);
  };
  Value step = enter(loop.getCond())->getArgument(0);
  b.make<YieldOp>(b.compare(Comparison::LT, step, b.index({}, size - 1)));

  Block *body = enter(loop.getBody());
  step = body->getArgument(0);
  Value next = b.make<AddOp>(step, b.index({}, 1));
  SmallVector<Value> corner(last, b.index({}, 0));
  corner.push_back(next);
  std::array<Value, 3> top{body->getArgument(1), body->getArgument(2),
                           b.splat(inits[1], 0)};
  std::array<Value, 3> bottom{lower, main, upper};
  for (Value &element : bottom)
    element = b.make<DynamicSliceOp>(element, corner, one);
  Value below = b.make<AbsOp>(bottom[0]);
  Value swaps = b.compare(Comparison::GT, below, b.make<AbsOp>(top[0]));
  for (auto [high, low] : llvm::zip(top, bottom)) {
    Value pivotal = b.make<SelectOp>(swaps, low, high);
    low = b.make<SelectOp>(swaps, high, low);
    high = pivotal;
  }
  // A zero pivot has only zeros below it.
  Value isSingular = b.compare(Comparison::EQ, top[0], b.splat(top[0], 0));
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

/// A diagonal and pivots that give the determinant of the matrix.
static std::pair<Value, Value> getDeterminantParts(BandBuilder &b,
                                                   const System &system) {
  const Band &band = system.band;
  ArrayRef<int64_t> shape = shapeOf(system.matrix).drop_back();
  auto [diagonal, pivots] =
      system.isTriangular()
          ? std::pair{system.getDiagonal(b, 0), b.iota(shape, band.row)}
          : eliminate(b, system);
  Value nans = system.findTainted(b);
  if (!b.known.assumeFinite) {
    Value last =
        findNonFinite(b, system.matrix, band.column, &band, false, true).last;
    last = b.reduce(last, Combine::Max, band.row);
    nans = b.either(nans, b.compare(Comparison::GE, last, b.splat(last, 0)));
  }
  if (nans)
    nans = b.reshape(nans, shapeOf(nans).drop_back());
  return {b.spoil(diagonal, nans), pivots};
}

/// Whether `part` goes only into the sign and the logarithm of a determinant.
static bool isForDeterminant(DiagPartOp part) {
  auto isLogarithm = [](Operation *op) {
    return isa<LogOp, DivOp, ConvertOp>(op);
  };
  return part.getOffset() == 0 && part.getBatchDims() == rankOf(part) - 1 &&
         llvm::all_of(part->getUsers(), [&](Operation *user) {
           return isa<CompareOp, DivOp>(user) ||
                  (isa<AbsOp>(user) &&
                   llvm::all_of(user->getUsers(), isLogarithm));
         });
}

bool rewriteFactorization(BandBuilder &b, LuOp op) {
  std::optional<System> system = System::of(b, op.getA());
  if (!system || !hasSolverFor(op.getA()) || !op.getInfo().use_empty())
    return false;
  SmallVector<SolvePair> pairs;
  SmallVector<DiagPartOp> diagonals;
  for (Operation *user : op.getLu().getUsers()) {
    if (auto second = dyn_cast<TriangularSolveOp>(user))
      if (auto pair =
              second.getA() == op.getLu() ? matchPair(second) : std::nullopt)
        pairs.push_back(*pair);
    if (auto part = dyn_cast<DiagPartOp>(user); part && isForDeterminant(part))
      diagonals.push_back(part);
  }
  WhileOp loop;
  bool countsSwaps = false;
  for (Operation *user : op.getPivots().getUsers()) {
    auto around =
        dyn_cast<WhileOp>(op->getBlock()->findAncestorOpInBlock(*user));
    if (around && (!loop || loop == around))
      loop = around;
    else if (isa<CompareOp>(user) && !diagonals.empty())
      countsSwaps = true;
    else
      return false;
  }
  if (!op.getLu().hasNUses(2 * pairs.size() + diagonals.size()) ||
      (loop ? !makesPermutation(loop, op.getPivots()) ||
                  !onlyOrdersRows(loop, pairs)
            : !pairs.empty() || !countsSwaps))
    return false;

  int64_t size = system->getSize();
  explain(op.getLoc(),
          "the matrix is {0}: it is not factorised, and {1} of its {2} "
          "elements are read",
          system->band.describe(shapeOf(op.getA())),
          system->band.countElements(shapeOf(op.getA())), size * size);
  if (!diagonals.empty()) {
    auto [diagonal, pivots] = getDeterminantParts(b, *system);
    for (DiagPartOp part : diagonals)
      part.getResult().replaceAllUsesWith(diagonal);
    op.getPivots().replaceAllUsesWith(pivots);
  }
  if (loop)
    loop->replaceAllUsesWith(loop.getInits());
  Value nans = system->findTainted(b);
  for (auto [first, second] : pairs) {
    b.rewriter.setInsertionPoint(second);
    Value x = solve(b, *system, first.getB(),
                    first.getTransposeA() != Transposition::None);
    second.getResult().replaceAllUsesWith(b.spoil(x, nans));
  }
  return true;
}

} // namespace mlir::topt::structure
