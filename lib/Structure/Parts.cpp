//===- Parts.cpp - A diagonal or a slice, without the rest ----------------===//

#include "Structure/Rewrites.h"
#include "Support/Remarks.h"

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

static Value runOfIota(BandBuilder &b, IotaOp op, const Run &run) {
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
    if (auto transpose = dyn_cast<TransposeOp>(op))
      return b.transpose(x, transpose.getPermutation());
    return broadcast ? b.broadcast(x, shape, broadcast.getDimensions())
                     : b.reshape(x, shape);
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

static Value runOfSlice(BandBuilder &b, SliceOp op, Run run, int depth) {
  if (!isAll(op.getStride(), 1))
    return {};
  Sizes shape = getRunShape(op, run), start(op.getStart());
  run.firstRow += std::exchange(start[run.row], 0);
  run.firstColumn += std::exchange(start[run.column], 0);
  return b.slice(b.getRun(op.getOperand(), run, depth), start, shape);
}

static Value runOfPad(BandBuilder &b, PadOp op, Run run, int depth) {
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

static Value runOfDiag(BandBuilder &b, DiagOp op, const Run &run) {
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

static Value runOfBandPart(BandBuilder &b, BandPartOp op, const Run &run,
                           int depth) {
  if (std::min(run.row, run.column) != rankOf(op) - 2)
    return {};
  int64_t offset = (run.firstColumn - run.firstRow) * (run.column - run.row);
  Value width = b.convert(offset < 0 ? op.getNumLower() : op.getNumUpper(),
                          b.rewriter.getIntegerType(64, /*isSigned=*/false));
  Value isKept =
      b.compare(Comparison::GE, width, b.splat(width, std::abs(offset)));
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
  auto findFree = [&](const Factor &factor) {
    return positionIn(factor.places, &factor == factors.data()
                                         ? std::min(run.row, run.column)
                                         : std::max(run.row, run.column));
  };
  for (const Factor &factor : factors)
    if (findFree(factor) == rankOf(factor.value) ||
        !factor.isFree(findFree(factor)))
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
  for (Factor &factor : factors) {
    if (auto terms = factor.value.getDefiningOp<TermsOp>())
      factor.value =
          b.keepBand(terms.getInput(), getBand(terms), terms.getNeutral());
    int64_t free = findFree(factor);
    factor.value = b.sliceAlong(
        factor.value, free,
        factor.places[free] == run.row ? run.firstRow : run.firstColumn,
        run.length);
    factor.batching.push_back(free);
    llvm::append_range(
        places, entriesAt(factor.places,
                          otherDimensions(rankOf(factor.value), factor.batching,
                                          factor.contracting)));
  }
  explain(
      op.getLoc(),
      "a diagonal of this product is computed on its own: {0} of {1} elements",
      run.length, shapeOf(op)[run.row] * shapeOf(op)[run.column]);
  Sizes shape = getRunShape(op, run);
  if (inBlocks)
    for (Factor &factor : factors)
      splitIntoBlocks(b, factor);
  Value sums = multiply(b, elementOf(op), factors[0], factors[1]);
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
      .Case([&](IotaOp iota) { return runOfIota(b, iota, run); })
      .Case([&](SliceOp slice) { return runOfSlice(b, slice, run, depth); })
      .Case([&](PadOp pad) { return runOfPad(b, pad, run, depth); })
      .Case([&](DiagOp diag) { return runOfDiag(b, diag, run); })
      .Case([&](BandPartOp band) { return runOfBandPart(b, band, run, depth); })
      .Case([&](DotGeneralOp dot) { return runOfProduct(b, dot, run); })
      .Case<BroadcastOp, ReshapeOp, TransposeOp>(
          [&](Operation *) { return runOfRearranged(b, op, run, depth); })
      .Default(Value());
}

Value BandBuilder::getRun(Value x, const Run &run, int depth) {
  if (Value made = runs[x][run])
    return made;
  // There it serves every user of `x`, and stays out of their loops.
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPointAfterValue(x);
  Value made = computeRun(*this, x, run, depth);
  made = made ? made : readRun(*this, x, run);
  return runs[x][run] = made;
}

/// Whether a product goes into `x` by ops that each have only that use.
static bool comesFromProduct(Value x, int depth = 0) {
  constexpr int kMostDepth = 8;
  Operation *op = x.getDefiningOp();
  if (!op || depth > kMostDepth || !x.hasOneUse() || !hasPlainShapes(op))
    return false;
  return isa<DotGeneralOp>(op) ||
         (isElementwise(op) && llvm::any_of(op->getOperands(), [&](Value y) {
            return rankOf(y) > 0 && comesFromProduct(y, depth + 1);
          }));
}

Value rewriteDiagPart(BandBuilder &b, DiagPartOp op) {
  Value x = op.getInput();
  int64_t row = op.getBatchDims();
  Operation *producer = x.getDefiningOp();
  if (rankOf(x) != row + 2 || shapeOf(op).back() < kLeastSide || !producer ||
      !(isElementwise(producer) ||
        isa<DotGeneralOp, PadOp, ReshapeOp, SliceOp, TransposeOp>(producer)))
    return {};
  Run run = Run::of({row, row + 1}, shapeOf(x), op.getOffset());
  return b.reshape(b.getRun(x, run), shapeOf(op));
}

static Value computeSlice(BandBuilder &b, Value x, SliceOp window) {
  ArrayRef<int64_t> shape = shapeOf(window);
  if (rankOf(x) == 0)
    return b.broadcast(x, shape);
  if (!comesFromProduct(x))
    return b.slice(x, window.getStart(), shape, window.getStride());
  auto product = x.getDefiningOp<DotGeneralOp>();
  if (!product)
    return b.repeat(x.getDefiningOp(),
                    llvm::map_to_vector(
                        x.getDefiningOp()->getOperands(), [&](Value operand) {
                          return computeSlice(b, operand, window);
                        }));
  std::array<Factor, 2> factors = Factor::of(product);
  for (Factor &factor : factors) {
    Sizes start, sizes, strides;
    for (auto [size, place] : llvm::zip(shapeOf(factor.value), factor.places)) {
      start.push_back(place < 0 ? 0 : window.getStart()[place]);
      sizes.push_back(place < 0 ? size : shape[place]);
      strides.push_back(place < 0 ? 1 : window.getStride()[place]);
    }
    factor.value = b.slice(factor.value, start, sizes, strides);
  }
  explain(x.getLoc(),
          "only a slice of this product is read: {0} of {1} elements",
          countOf(window), countOf(x));
  return multiply(b, elementOf(x), factors[0], factors[1]);
}

Value rewriteSlice(BandBuilder &b, SliceOp op) {
  return comesFromProduct(op.getOperand())
             ? computeSlice(b, op.getOperand(), op)
             : Value();
}

/// A scatter down a diagonal becomes a select, which the analysis can read. One
/// into a matrix of which nothing is known is better done in place.
Value rewriteScatter(BandBuilder &b, ScatterOp op) {
  Value x = op.getInputs()[0], updates = op.getUpdates()[0];
  Value positions = op.getScatterIndices();
  ArrayRef<int64_t> both = op.getScatterDimsToOperandDims();
  if (op.getNumResults() != 1 || both.size() != 2 || rankOf(positions) != 2 ||
      op.getIndexVectorDim() != 1 || !op.getInputBatchingDims().empty() ||
      op.getInsertedWindowDims() != both || !isElementwise(op.getCombiner()) ||
      op.getCombiner().getArgument(0).getType() != scalarOf(elementOf(x)) ||
      !(getSplatElement(x) || b.known.lookup(x)))
    return {};
  ArrayRef<int64_t> shape = shapeOf(x);
  int64_t row = both[0], column = both[1], length = shapeOf(positions)[0];
  int64_t listed =
      otherDimensions(rankOf(updates), op.getUpdateWindowDims())[0];
  Sizes places = otherDimensions(rankOf(x), both);
  auto start = recognizeDiagonal(positions);
  if (!start || length < kLeastSide ||
      std::min(start->first, start->second) < 0 ||
      start->first + length > shape[row] ||
      start->second + length > shape[column] ||
      entriesAt(shape, places) !=
          entriesAt(shapeOf(updates), op.getUpdateWindowDims()))
    return {};

  Attribute zero = makeElement(elementOf(x), 0);
  places.insert(places.begin() + listed, row);
  Value spread =
      b.broadcast(b.padAlong(updates, listed, start->first, shape[row], zero),
                  shape, places);
  int64_t offset = start->second - start->first;
  Band diagonal{row, column, offset, offset};
  Value isHit = b.getMask(diagonal, shape);
  if (length != Run::of(diagonal, shape, offset).length) {
    Value listedRows = b.constant({length}, b.rewriter.getI1Type(),
                                  b.rewriter.getBoolAttr(true));
    listedRows = b.padAlong(listedRows, 0, start->first, shape[row],
                            b.rewriter.getBoolAttr(false));
    isHit = b.make<AndOp>(isHit, b.broadcast(listedRows, shape, row));
  }
  return b.make<SelectOp>(isHit, b.apply(op.getCombiner(), {x, spread})[0], x);
}

} // namespace mlir::topt::structure
