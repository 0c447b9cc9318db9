//===- Diagonals.cpp - A diagonal of a tensor, without the rest -----------===//

#include "Structure/Rewrites/Rewrites.h"
#include "Support/Remarks.h"

#include "mlir/IR/Iterators.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt::structure {

static Sizes getRunShape(Value x, const Run &run) {
  return withSize(withSize(shapeOf(x), run.row, run.length), run.column, 1);
}

static Value readRun(BandBuilder &b, Value x, const Run &run) {
  x = b.sliceAlong(x, run.row, run.firstRow, run.length);
  x = b.sliceAlong(x, run.column, run.firstColumn, run.length);
  Sizes order = otherDimensions(rankOf(x), run.row, run.column);
  order.append({run.row, run.column});
  Value diagonal = b.make<DiagPartOp>(b.transpose(x, order), rankOf(x) - 2, 0);
  return b.broadcast(diagonal, getRunShape(x, run),
                     ArrayRef(order).drop_back());
}

static Value runOf(BandBuilder &b, IotaOp op, const Run &run, int) {
  int64_t dimension = op.getDimension();
  bool isColumn = dimension == run.column;
  Value counts = b.iota(getRunShape(op, run), isColumn ? run.row : dimension);
  if (isColumn || dimension == run.row)
    counts = b.make<AddOp>(
        counts, b.splat(counts, isColumn ? run.firstColumn : run.firstRow));
  return b.convert(counts, elementOf(op));
}

/// Through a transpose, a broadcast or a reshape.
static Value runOfRearranged(BandBuilder &b, Operation *op, Run run,
                             int depth) {
  Value x = op->getOperand(0);
  Sizes shape = getRunShape(op->getResult(0), run);
  std::optional<int64_t> row = toOperandDimension(op, run.row);
  std::optional<int64_t> column = toOperandDimension(op, run.column);
  auto broadcast = dyn_cast<BroadcastOp>(op);
  if (row && column) {
    x = b.getRun(x, {*row, *column, run.firstRow, run.firstColumn, run.length},
                 depth);
    return b.rearrangeLike(op, x, shape);
  }
  if (!broadcast)
    return {};
  Sizes places(broadcast.getDimensions());
  if (row)
    x = b.sliceAlong(x, *row, run.firstRow, run.length);
  if (column) {
    x = b.sliceAlong(x, *column, run.firstColumn, run.length);
    llvm::replace(places, run.row, int64_t{-1});
    places[*column] = run.row;
  }
  return b.spread(x, shape, places);
}

static Value runOfElementwise(BandBuilder &b, Operation *op, const Run &run,
                              int depth) {
  auto getOperand = [&](Value x) {
    return rankOf(x) == 0 ? b.broadcast(x, getRunShape(op->getResult(0), run))
                          : b.getRun(x, run, depth);
  };
  if (isa<SelectOp>(op))
    if (auto choice = getSplatInteger(getOperand(op->getOperand(0))))
      return getOperand(op->getOperand(*choice ? 1 : 2));
  auto operands = llvm::map_to_vector(op->getOperands(), getOperand);
  if (isa<AddOp>(op))
    for (unsigned side : {0, 1})
      if (isZero(getSplatElement(operands[side])))
        return operands[1 - side];
  return b.repeat(op, operands);
}

static Value runOf(BandBuilder &b, SliceOp op, Run run, int depth) {
  if (!isAll(op.getStride(), 1))
    return {};
  Sizes shape = getRunShape(op, run), start(op.getStart());
  run.firstRow += std::exchange(start[run.row], 0);
  run.firstColumn += std::exchange(start[run.column], 0);
  return b.slice(b.getRun(op.getOperand(), run, depth), start, shape);
}

/// Only of whole matrices.
static Value runOf(BandBuilder &b, DynamicSliceOp op, const Run &run,
                   int depth) {
  Value x = op.getOperand();
  if (shapeOf(x)[run.row] != shapeOf(op)[run.row] ||
      shapeOf(x)[run.column] != shapeOf(op)[run.column])
    return {};
  return b.make<DynamicSliceOp>(b.getRun(x, run, depth), op.getStartIndices(),
                                getRunShape(op, run));
}

static Value runOf(BandBuilder &b, ReduceOp op, Run run, int depth) {
  Value x = op.getInputs()[0];
  if (op.getNumResults() != 1 || x.getDefiningOp<TermsOp>())
    return {};
  Sizes kept = otherDimensions(rankOf(x), op.getDimensions());
  run.row = kept[run.row];
  run.column = kept[run.column];
  return b.reduceLike(op, b.getRun(x, run, depth), op.getDimensions());
}

/// A diagonal of an unpacked band is a column of the packed one.
static Value runOf(BandBuilder &b, ShearOp op, const Run &run, int) {
  Band axes{op.getRow(), op.getColumn()};
  if (op.getSlope() != -1 || !axes.spans(run.row) || !axes.spans(run.column))
    return {};
  auto [row, column] = run.row == axes.row
                           ? std::pair(run.firstRow, run.firstColumn)
                           : std::pair(run.firstColumn, run.firstRow);
  column += op.getShift() - row;
  if (column < 0 || column >= shapeOf(op.getInput())[axes.column])
    return {};
  Value packed = b.sliceAlong(op.getInput(), axes.row, row, run.length);
  Sizes places = llvm::to_vector(llvm::seq(rankOf(op)));
  places[axes.row] = run.row;
  places[axes.column] = run.column;
  return b.broadcast(b.sliceAlong(packed, axes.column, column, 1),
                     getRunShape(op, run), places);
}

static Value runOf(BandBuilder &b, PadOp op, Run run, int depth) {
  if (!isAll(op.getInterior(), 0))
    return {};
  ArrayRef<int64_t> shape = shapeOf(op.getOperand());
  Sizes low(op.getLow()), high(op.getHigh());
  int64_t row = run.firstRow - low[run.row];
  int64_t column = run.firstColumn - low[run.column];
  int64_t first = std::max({int64_t{0}, -row, -column});
  int64_t end =
      std::min({run.length, shape[run.row] - row, shape[run.column] - column});
  if (first >= end)
    return b.broadcast(op.getPaddingValue(), getRunShape(op, run));
  low[run.row] = first;
  high[run.row] = run.length - end;
  low[run.column] = high[run.column] = 0;
  Value inside = b.getRun(
      op.getOperand(),
      {run.row, run.column, row + first, column + first, end - first}, depth);
  // The padding value may be defined after the operand, but not after `op`.
  return b.make<PadOp>(inside, op.getPaddingValue(), low, high,
                       op.getInterior());
}

static Value runOf(BandBuilder &b, DiagOp op, const Run &run, int) {
  int64_t batch = op.getBatchDims();
  if (rankOf(op) != batch + 2 || std::min(run.row, run.column) != batch ||
      (run.firstColumn - run.firstRow) * (run.column - run.row) !=
          op.getOffset())
    return {};
  return b.reshape(b.sliceAlong(op.getInput(), batch,
                                std::min(run.firstRow, run.firstColumn),
                                run.length),
                   getRunShape(op, run));
}

static Value runOf(BandBuilder &b, BandPartOp op, const Run &run, int depth) {
  if (std::min(run.row, run.column) != rankOf(op) - 2)
    return {};
  int64_t offset = (run.firstColumn - run.firstRow) * (run.column - run.row);
  Value width = b.convert(offset < 0 ? op.getNumLower() : op.getNumUpper(),
                          b.rewriter.getIntegerType(64, /*isSigned=*/false));
  Value isKept = b.compare(Comparison::GE, width, std::abs(offset));
  Value inside = b.getRun(op.getInput(), run, depth);
  isKept = b.broadcast(isKept, shapeOf(inside));
  return b.make<SelectOp>(isKept, inside, b.splat(inside, 0));
}

/// The side of the blocks along a diagonal that are computed whole.
constexpr int64_t kBlock = 16;

/// Whether the terms are neighbours in one matrix and far apart in the other.
/// Whole blocks then cost less than their diagonals, as they are read in order.
static bool prefersBlocks(const std::array<Factor, 2> &factors,
                          int64_t length) {
  constexpr int64_t kLeastSize = 128;
  auto hasTermsLast = [](const Factor &factor) {
    return factor.places.back() < 0;
  };
  return length >= kLeastSize &&
         hasTermsLast(factors[0]) != hasTermsLast(factors[1]) &&
         llvm::all_of(factors, [](const Factor &factor) {
           return factor.contracting.size() == 1 &&
                  rankOf(factor.value) == std::ssize(factor.batching) + 2 &&
                  shapeOf(factor.value)[factor.contracting[0]] >= kLeastSize;
         });
}

/// Splits the last batching dimension into blocks, and the rows of each.
static void splitIntoBlocks(BandBuilder &b, Factor &factor) {
  int64_t split = factor.batching.back();
  Sizes shape(shapeOf(factor.value));
  shape[split] /= kBlock;
  shape.insert(shape.begin() + split + 1, kBlock);
  factor.value = b.reshape(factor.value, shape);
  for (int64_t &dimension :
       llvm::concat<int64_t>(factor.batching, factor.contracting))
    dimension += dimension > split;
}

/// A row of one factor times a column of the other, for each element.
static Value runOfProduct(BandBuilder &b, DotGeneralOp op, const Run &run) {
  std::array<Factor, 2> factors = Factor::of(op);
  std::array<std::optional<int64_t>, 2> frees{
      factors[0].findFree(std::min(run.row, run.column)),
      factors[1].findFree(std::max(run.row, run.column))};
  if (!frees[0] || !frees[1])
    return {};
  bool inBlocks = prefersBlocks(factors, run.length);
  if (int64_t rest = run.length % kBlock; inBlocks && rest != 0) {
    Run head = run, tail = run;
    head.length -= tail.length = rest;
    tail.firstRow += head.length;
    tail.firstColumn += head.length;
    SmallVector<Value> parts{runOfProduct(b, op, head),
                             runOfProduct(b, op, tail)};
    return b.make<ConcatenateOp>(parts, run.row);
  }
  Sizes places = llvm::to_vector(llvm::seq(std::ssize(factors[0].batching)));
  places.push_back(run.row);
  for (auto [factor, found] : llvm::zip(factors, frees)) {
    if (auto terms = factor.value.getDefiningOp<TermsOp>())
      factor.value =
          b.keepBand(terms.getInput(), getBand(terms), terms.getNeutral());
    int64_t free = *found;
    factor.value = b.sliceAlong(
        factor.value, free,
        factor.places[free] == run.row ? run.firstRow : run.firstColumn,
        run.length);
    factor.batching.push_back(free);
    places.append(factor.getFreePlaces());
  }
  Sizes shape = getRunShape(op, run);
  if (inBlocks)
    for (Factor &factor : factors)
      splitIntoBlocks(b, factor);
  Value sums = b.multiply(elementOf(op), factors[0], factors[1]);
  if (inBlocks)
    sums = b.reshape(b.make<DiagPartOp>(sums, rankOf(sums) - 2, 0),
                     entriesAt(shape, places));
  return b.broadcast(sums, shape, places);
}

static Value computeRun(BandBuilder &b, Value x, const Run &run, int depth) {
  Attribute same = getSplatElement(x);
  const Profile *profile = b.known.lookup(x);
  if (profile && profile->row == std::min(run.row, run.column) &&
      profile->column == std::max(run.row, run.column)) {
    int64_t offset = run.firstColumn - run.firstRow;
    const Piece &piece = profile->at(run.row < run.column ? offset : -offset);
    same = piece.taints.empty() ? piece.value : nullptr;
  }
  if (same)
    return b.constant(getRunShape(x, run), elementOf(x), same);

  constexpr int kMostDepth = 200;
  Operation *op = x.getDefiningOp();
  if (!op || ++depth > kMostDepth || !hasPlainShapes(op))
    return {};
  if (isElementwise(op))
    return runOfElementwise(b, op, run, depth);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<BandPartOp, DiagOp, DynamicSliceOp, IotaOp, PadOp, ReduceOp,
            ShearOp, SliceOp>([&](auto op) { return runOf(b, op, run, depth); })
      .Case([&](DotGeneralOp dot) {
        Value sums = runOfProduct(b, dot, run);
        if (sums)
          explain(op->getLoc(),
                  "a diagonal of this product is computed on its own: {0} of "
                  "its {1} elements",
                  run.length, shapeOf(x)[run.row] * shapeOf(x)[run.column]);
        return sums;
      })
      .Case<BroadcastOp, ReshapeOp, TransposeOp>(
          [&](Operation *) { return runOfRearranged(b, op, run, depth); })
      .Default(Value());
}

/// Whether a copy of the op that gives `x` might not give the same bits: a sum
/// may take another order, and a math function of constants other code.
static bool mayRoundApart(Value x) {
  Operation *op = x.getDefiningOp();
  if (!op || !isInexact(elementOf(x)))
    return false;
  return isa<DotGeneralOp, ReduceOp>(op) ||
         (isElementwise(op) &&
          !isa<AbsOp, AddOp, ClampOp, ConvertOp, DivOp, MaxOp, MinOp, MulOp,
               NegOp, SelectOp, SqrtOp, SubOp>(op));
}

/// Runs that overlap then share their bits.
static Value cutFromWholeDiagonal(BandBuilder &b, Value x, const Run &run,
                                  int depth) {
  bool isFlipped = run.row > run.column;
  Band axes{std::min(run.row, run.column), std::max(run.row, run.column)};
  int64_t first = isFlipped ? run.firstColumn : run.firstRow;
  int64_t offset = (isFlipped ? run.firstRow : run.firstColumn) - first;
  Run whole = Run::of(axes, shapeOf(x), offset);
  if (whole == run)
    return {};
  Value diagonal = b.getRun(x, whole, depth);
  b.rewriter.setInsertionPointAfterValue(diagonal);
  Sizes order = llvm::to_vector(llvm::seq(rankOf(x)));
  if (isFlipped)
    std::swap(order[axes.row], order[axes.column]);
  return b.transpose(
      b.sliceAlong(diagonal, axes.row, first - whole.firstRow, run.length),
      order);
}

Value BandBuilder::getRun(Value x, const Run &run, int depth) {
  if (Value elements = made.runs[x][run])
    return elements;
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPointAfterValue(x);
  if (mayRoundApart(x) && !isElementwise(x.getDefiningOp()))
    if (Value part = cutFromWholeDiagonal(*this, x, run, depth))
      return made.runs[x][run] = part;
  Value elements = computeRun(*this, x, run, depth);
  if (!elements)
    elements = readRun(*this, x, run);
  else if (mayRoundApart(x) && !getSplatElement(elements))
    made.recomputed.emplace_back(x, run);
  return made.runs[x][run] = elements;
}

/// The ops that some result or effect of `root` depends on.
static DenseSet<Operation *> findLiveOps(Operation *root) {
  DenseSet<Operation *> live;
  root->walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (wouldOpBeTriviallyDead(op) &&
        llvm::none_of(op->getUsers(),
                      [&](Operation *user) { return live.contains(user); }))
      return WalkResult::skip();
    live.insert(op);
    return WalkResult::advance();
  });
  return live;
}

void readRunsOfLiveOps(Operation *root, RewriterBase &rewriter,
                       KnownElements &known, Derivatives &made) {
  if (made.recomputed.empty())
    return;
  DenseSet<Operation *> live = findLiveOps(root);
  for (auto [x, run] : made.recomputed) {
    Operation *whole = x.getDefiningOp();
    if (!live.contains(whole))
      continue;
    BandBuilder b(rewriter, whole, known, made);
    rewriter.setInsertionPointAfter(whole);
    made.runs[x][run].replaceAllUsesWith(readRun(b, x, run));
  }
}

Value rewriteDiagPart(BandBuilder &b, DiagPartOp op) {
  Value x = op.getInput();
  int64_t row = op.getBatchDims();
  Operation *producer = x.getDefiningOp();
  if (rankOf(x) != row + 2 || shapeOf(op).back() < kLeastSide || !producer ||
      !(isElementwise(producer) || isRearrangement(producer) ||
        isa<DotGeneralOp, PadOp, ReduceOp, SliceOp>(producer)))
    return {};
  Run run = Run::of({row, row + 1}, shapeOf(x), op.getOffset());
  return b.reshape(b.getRun(x, run), shapeOf(op));
}

Value rewriteFlatDiagonal(BandBuilder &b, SliceOp op) {
  auto flat = op.getOperand().getDefiningOp<ReshapeOp>();
  if (!flat || rankOf(flat) != 1 || rankOf(flat.getOperand()) != 2 ||
      !hasPlainShapes(flat) || countOf(op) < kLeastSide)
    return {};
  int64_t columns = shapeOf(flat.getOperand())[1], start = op.getStart()[0];
  Run run{0, 1, start / columns, start % columns, countOf(op)};
  if (op.getStride()[0] != columns + 1 ||
      run.firstColumn + run.length > columns)
    return {};
  return b.reshape(b.getRun(flat.getOperand(), run), shapeOf(op));
}

Value rewritePacking(BandBuilder &b, ShearOp op) {
  Value x = op.getInput();
  Band band{op.getRow(), op.getColumn(), op.getShift()};
  band.high = band.low + shapeOf(op)[band.column] - 1;
  if (op.getSlope() != 1 || !isNarrow(x, band) ||
      std::ssize(band.getOffsets(shapeOf(x))) != shapeOf(op)[band.column])
    return {};
  return packBand(b, x, band, op.getPadding());
}

} // namespace mlir::topt::structure
