//===- BandUpdates.cpp - Updates and einsums as the analysis reads them ---===//
//
// An update becomes a select. That of a matrix of which nothing is known stays,
// as it is better done in place.
//
//===----------------------------------------------------------------------===//

#include "Structure/Rewrites/Rewrites.h"
#include "Transforms/Analysis/IndexForms.h"

namespace mlir::topt::structure {

/// `inside`, or else `true`, in a box of `sizes` from `start`, and zero in the
/// rest of `shape`.
static Value makeBox(BandBuilder &b, ArrayRef<int64_t> shape,
                     ArrayRef<int64_t> start, ArrayRef<int64_t> sizes,
                     Value inside = {}) {
  Type type = b.rewriter.getI1Type();
  if (!inside)
    inside = b.constant(sizes, type, makeElement(type, 1));
  Sizes after;
  for (auto [whole, first, size] : llvm::zip_equal(shape, start, sizes))
    after.push_back(whole - first - size);
  return b.make<PadOp>(inside, b.constant({}, elementOf(inside)), start, after,
                       Sizes(shape.size()));
}

/// Does to `run` of `x` what `op` does to its list of elements.
static Value scatterOntoRun(BandBuilder &b, ScatterOp op, Value x,
                            const Run &run) {
  ArrayRef<int64_t> shape = shapeOf(x);
  Value updates = op.getUpdates()[0];
  Sizes places = otherDimensions(rankOf(x), run.row, run.column);
  if (!isElementwise(op.getCombiner()) ||
      op.getCombiner().getArgument(0).getType() != scalarOf(elementOf(x)) ||
      run.length < kLeastSide || std::min(run.firstRow, run.firstColumn) < 0 ||
      run.firstRow + run.length > shape[run.row] ||
      run.firstColumn + run.length > shape[run.column] ||
      entriesAt(shape, places) !=
          entriesAt(shapeOf(updates), op.getUpdateWindowDims()))
    return {};

  int64_t listed =
      otherDimensions(rankOf(updates), op.getUpdateWindowDims())[0];
  places.insert(places.begin() + listed, run.row);
  updates = b.padAlong(updates, listed, run.firstRow, shape[run.row]);
  updates = b.broadcast(updates, shape, places);
  int64_t offset = run.firstColumn - run.firstRow;
  Band diagonal{run.row, run.column, offset, offset};
  Value isHit = b.getMask(diagonal, shape);
  if (run != Run::of(diagonal, shape, offset)) {
    Value rows = makeBox(b, shape[run.row], run.firstRow, run.length);
    isHit = b.make<AndOp>(isHit, b.broadcast(rows, shape, run.row));
  }
  return b.make<SelectOp>(isHit, b.apply(op.getCombiner(), {x, updates})[0], x);
}

Value respellScatter(BandBuilder &b, ScatterOp op) {
  Value x = op.getInputs()[0], positions = op.getScatterIndices();
  if (!scattersIntoMatrices(op) || !(getSplatElement(x) || b.known.lookup(x)))
    return {};
  MaybeForm rows = getEntryForm(positions, 1, 0);
  MaybeForm columns = getEntryForm(positions, 1, 1);
  if (!rows || !columns || rows->factors[0] != 1 || columns->factors[0] != 1)
    return {};
  ArrayRef<int64_t> both = op.getScatterDimsToOperandDims();
  return scatterOntoRun(
      b, op, x,
      {both[0], both[1], rows->shift, columns->shift, shapeOf(positions)[0]});
}

/// As `diagflat` is written.
Value respellFlatScatter(BandBuilder &b, ReshapeOp op) {
  auto scatter = op.getOperand().getDefiningOp<ScatterOp>();
  if (!scatter || scatter.getNumResults() != 1 || !hasPlainShapes(scatter) ||
      rankOf(op) != 2 || rankOf(op.getOperand()) != 1 ||
      rankOf(scatter.getUpdates()[0]) != 1 ||
      rankOf(scatter.getScatterIndices()) != 2 ||
      scatter.getIndexVectorDim() != 1 ||
      scatter.getInsertedWindowDims().empty())
    return {};
  Attribute background = getSplatElement(scatter.getInputs()[0]);
  MaybeForm steps = getEntryForm(scatter.getScatterIndices(), 1, 0);
  int64_t columns = shapeOf(op)[1];
  if (!background || !steps || steps->factors[0] != columns + 1)
    return {};
  return scatterOntoRun(b, scatter, b.splat(op, background),
                        {0, 1, steps->shift / columns, steps->shift % columns,
                         countOf(scatter.getUpdates()[0])});
}

/// As boundary conditions are written, `a.at[0, 0].set(1)`, and a band within a
/// larger matrix.
Value respellUpdate(BandBuilder &b, DynamicUpdateSliceOp op) {
  Value x = op.getOperand(), update = op.getUpdate();
  const Profile *profile = b.known.lookup(x);
  ArrayRef<int64_t> shape = shapeOf(x), sizes = shapeOf(update);
  bool isThin = profile && std::min(sizes[profile->row],
                                    sizes[profile->column]) < kLeastSide;
  bool isBandInBand =
      (profile || getSplatElement(x)) && b.known.findZeroBand(update);
  if (!isThin && !isBandInBand)
    return {};
  // Every element would pass through every select of a long chain.
  constexpr int kMostUpdates = 16;
  Operation *last = op;
  for (int count = 0; isa<DynamicUpdateSliceOp>(last) && last->hasOneUse();
       last = *last->user_begin())
    if (++count > kMostUpdates)
      return {};
  Sizes start;
  for (auto [index, whole, size] :
       llvm::zip_equal(op.getStartIndices(), shape, sizes)) {
    std::optional<int64_t> first = getSplatInteger(index);
    if (!first)
      return {};
    start.push_back(std::clamp<int64_t>(*first, 0, whole - size));
  }
  Value isHit = makeBox(b, shape, start, sizes);
  return b.make<SelectOp>(isHit, makeBox(b, shape, start, sizes, update), x);
}

/// As `take_along_axis` reads a diagonal.
Value respellGather(BandBuilder &b, GatherOp op) {
  Value x = op.getOperand();
  if (rankOf(x) != 2 || op.getOperandBatchingDims().size() != 1 ||
      op.getStartIndexMap().size() != 1 || !isAll(op.getSliceSizes(), 1) ||
      countOf(op) < kLeastSide)
    return {};
  int64_t row = op.getOperandBatchingDims()[0], column = 1 - row;
  int64_t length = shapeOf(x)[row];
  MaybeForm form = getForm(op.getStartIndices());
  if (!form || !form->isFixed() || countOf(op) != length ||
      form->factors[op.getStartIndicesBatchingDims()[0]] != 1 ||
      form->shift < 0 || form->shift + length > shapeOf(x)[column])
    return {};
  return b.reshape(b.getRun(x, {row, column, 0, form->shift, length}),
                   shapeOf(op));
}

/// As `einsum("i,ij->ij")` is written.
Value respellOuterProduct(BandBuilder &b, DotGeneralOp op) {
  if (!op.getLhsContractingDimensions().empty() || elementOf(op).isInteger(1) ||
      !(b.known.lookup(op.getLhs()) || b.known.lookup(op.getRhs())))
    return {};
  SmallVector<Value> operands;
  for (const Factor &factor : Factor::of(op))
    operands.push_back(b.broadcast(b.convert(factor.value, elementOf(op)),
                                   shapeOf(op), factor.places));
  return b.make<MulOp>(operands[0], operands[1]);
}

} // namespace mlir::topt::structure
