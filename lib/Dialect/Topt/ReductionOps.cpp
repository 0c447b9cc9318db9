//===- ReductionOps.cpp - Reductions, scans and sorts ---------------------===//

#include "Dialect/Topt/Checker.h"
#include "Dialect/Topt/Syntax.h"
#include "TensorOpt/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::topt;

/// Checks the inputs and inits of a reduction, and gives the inputs' shape.
static bool checkInputs(const Checker &check, ValueRange operands,
                        Sizes &shape) {
  ValueRange inputs = operands.take_front(operands.size() / 2);
  ValueRange inits = operands.drop_front(inputs.size());
  if (!check.that(inputs.size() == inits.size(),
                  "needs as many inits as inputs") ||
      !check.sameShape("inputs", inputs, shape))
    return false;
  for (auto [input, init] : llvm::zip(inputs, inits))
    if (!check.scalar("init", init) ||
        !check.sameElement("an input and its init", {input, init}))
      return false;
  return true;
}

/// Gives a result of `shape` for each input, with that input's element type.
static LogicalResult giveEach(ValueRange inputs, ArrayRef<int64_t> shape,
                              SmallVectorImpl<Type> &results) {
  for (Value input : inputs)
    results.push_back(typeOf(input).clone(shape));
  return success();
}

LogicalResult ReduceOp::infer(const Checker &check, Adaptor op,
                              SmallVectorImpl<Type> &results) {
  Sizes from;
  if (!checkInputs(check, op.getOperands(), from) ||
      !check.dimensions("dimensions", op.getDimensions(), from.size()))
    return failure();
  Sizes kept = otherDimensions(from.size(), op.getDimensions());
  return giveEach(op.getInputs(), entriesAt(from, kept), results);
}

LogicalResult ReduceOp::verifyRegions() {
  return success(
      Checker(*this).combiner("combiner", getCombiner(), getInputs()));
}

/// Takes `shape` to the number of positions of a window along each dimension.
template <typename Adaptor>
static bool slideWindow(const Checker &check, Adaptor op,
                        ArrayRef<int64_t> baseDilations,
                        ArrayRef<int64_t> windowDilations, Sizes &shape) {
  int64_t rank = shape.size();
  ArrayRef<int64_t> window = op.getWindowDimensions();
  return check.entries("window", window, rank, 1) &&
         check.that(isBounded(window), "window ", List{window},
                    " has more than 2^48 elements") &&
         check.entries("strides", op.getWindowStrides(), rank, 1) &&
         check.entries("base_dilations", baseDilations, rank, 1) &&
         check.entries("window_dilations", windowDilations, rank, 1) &&
         check.entries("low", op.getPaddingLow(), rank) &&
         check.entries("high", op.getPaddingHigh(), rank) &&
         llvm::all_of(llvm::seq(rank), [&](int64_t d) {
           return check.slide({shape[d], baseDilations[d],
                               op.getPaddingLow()[d], op.getPaddingHigh()[d],
                               window[d], windowDilations[d],
                               op.getWindowStrides()[d]},
                              shape[d]);
         });
}

LogicalResult ReduceWindowOp::infer(const Checker &check, Adaptor op,
                                    SmallVectorImpl<Type> &results) {
  Sizes shape;
  if (!checkInputs(check, op.getOperands(), shape) ||
      !slideWindow(check, op, op.getBaseDilations(), op.getWindowDilations(),
                   shape))
    return failure();
  return giveEach(op.getInputs(), shape, results);
}

LogicalResult ReduceWindowOp::verifyRegions() {
  return success(
      Checker(*this).combiner("combiner", getCombiner(), getInputs()));
}

LogicalResult ScanOp::infer(const Checker &check, Adaptor op,
                            SmallVectorImpl<Type> &results) {
  Sizes shape;
  if (!checkInputs(check, op.getOperands(), shape) ||
      !check.dimension("dimension", op.getDimension(), shape.size()))
    return failure();
  return giveEach(op.getInputs(), shape, results);
}

LogicalResult ScanOp::verifyRegions() {
  return success(
      Checker(*this).combiner("combiner", getCombiner(), getInputs()));
}

LogicalResult SelectAndScatterOp::infer(const Checker &check, Adaptor op,
                                        SmallVectorImpl<Type> &results) {
  Sizes positions(shapeOf(op.getOperand())), ones(positions.size(), 1);
  results.push_back(op.getOperand().getType());
  return success(check.scalar("init", op.getInit()) &&
                 check.sameElement("operands", op.getOperands()) &&
                 slideWindow(check, op, ones, ones, positions) &&
                 check.that(mergeShape(positions, shapeOf(op.getSource())),
                            "source must have shape ", List{positions},
                            ", but has shape ", List{shapeOf(op.getSource())}));
}

LogicalResult SelectAndScatterOp::verifyRegions() {
  Checker check(*this);
  Type scalar = getInit().getType();
  return success(check.signature("select", getSelect(), {scalar, scalar},
                                 scalarOf(IntegerType::get(getContext(), 1))) &&
                 check.combiner("scatter", getScatter(), getInit()));
}

LogicalResult SortOp::infer(const Checker &check, Adaptor op,
                            SmallVectorImpl<Type> &results) {
  Sizes shape;
  if (!check.sameShape("inputs", op.getInputs(), shape) ||
      !check.dimension("dimension", op.getDimension(), shape.size()))
    return failure();
  return giveEach(op.getInputs(), shape, results);
}

LogicalResult SortOp::verifyRegions() {
  SmallVector<Type> arguments;
  for (Value input : getInputs())
    arguments.append(2, scalarOf(elementOf(input)));
  return success(
      Checker(*this).signature("comparator", getComparator(), arguments,
                               scalarOf(IntegerType::get(getContext(), 1))));
}

LogicalResult TopKOp::infer(const Checker &check, Adaptor op,
                            SmallVectorImpl<Type> &results) {
  RankedTensorType type = typeOf(op.getOperand());
  Sizes shape(type.getShape());
  if (!check.minimumRank("operand", op.getOperand(), 1) ||
      !check.that(fitsIn(op.getK(), shape.back()),
                  "k must be from 0 to the last size of shape ", List{shape},
                  ", but is ", op.getK()) ||
      !check.that(shape.back() <= std::numeric_limits<int32_t>::max(),
                  "the last size of shape ", List{shape},
                  " does not fit the 'i32' of the indices"))
    return failure();
  shape.back() = op.getK();
  results.push_back(type.clone(shape));
  results.push_back(type.clone(shape, IntegerType::get(type.getContext(), 32)));
  return success();
}

#define GET_OP_CLASSES
#include "TensorOpt/Dialect/ReductionOps.cpp.inc"

void ToptDialect::registerReductionOps() {
  addOperations<
#define GET_OP_LIST
#include "TensorOpt/Dialect/ReductionOps.cpp.inc"
      >();
}
