//===- LinearAlgebraOps.cpp - Products, bands and solves ------------------===//

#include "Dialect/Topt/Checker.h"
#include "Dialect/Topt/Syntax.h"
#include "TensorOpt/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::topt;

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// The element type of a product, where none is given.
static Type getProductElement(Value lhs, Value rhs) {
  bool onlyRhsIsComplex =
      isa<ComplexType>(elementOf(rhs)) && !isa<ComplexType>(elementOf(lhs));
  return elementOf(onlyRhsIsComplex ? rhs : lhs);
}

static LogicalResult verifyProductElement(Operation *op) {
  Type operands = getProductElement(op->getOperand(0), op->getOperand(1));
  Type result = elementOf(op->getResult(0));
  return success(Checker(op).that(
      isa<ComplexType>(result) || !isa<ComplexType>(operands),
      "result must be complex, as an operand is, but has elements of ",
      result));
}

LogicalResult DotGeneralOp::infer(const Checker &check, Adaptor op,
                                  SmallVectorImpl<Type> &results) {
  Value lhs = op.getLhs(), rhs = op.getRhs();
  ArrayRef<int64_t> lhsBatch = op.getLhsBatchingDimensions(),
                    rhsBatch = op.getRhsBatchingDimensions(),
                    lhsSummed = op.getLhsContractingDimensions(),
                    rhsSummed = op.getRhsContractingDimensions();
  if (!check.dimensions("lhs", lhsBatch, rankOf(lhs), lhsSummed) ||
      !check.dimensions("rhs", rhsBatch, rankOf(rhs), rhsSummed) ||
      !check.paired("batching", lhs, lhsBatch, rhs, rhsBatch) ||
      !check.paired("contracting", lhs, lhsSummed, rhs, rhsSummed))
    return failure();

  Sizes shape;
  for (auto [left, right] : llvm::zip(lhsBatch, rhsBatch))
    shape.push_back(mergeSizes(shapeOf(lhs)[left], shapeOf(rhs)[right]));
  for (int64_t d : otherDimensions(rankOf(lhs), lhsBatch, lhsSummed))
    shape.push_back(shapeOf(lhs)[d]);
  for (int64_t d : otherDimensions(rankOf(rhs), rhsBatch, rhsSummed))
    shape.push_back(shapeOf(rhs)[d]);
  results.push_back(RankedTensorType::get(shape, getProductElement(lhs, rhs)));
  return success();
}

LogicalResult DotGeneralOp::verify() { return verifyProductElement(*this); }

/// Sets `quotient` to `size / groups`, which must leave no remainder.
static bool divideIntoGroups(const Checker &check, StringRef what, int64_t size,
                             int64_t groups, int64_t &quotient) {
  bool isKnown = ShapedType::isStatic(size);
  quotient = isKnown ? size / groups : size;
  return check.that(!isKnown || size % groups == 0, "cannot divide ", size, " ",
                    what, " into ", groups, " groups");
}

LogicalResult ConvolutionOp::infer(const Checker &check, Adaptor op,
                                   SmallVectorImpl<Type> &results) {
  Value lhs = op.getLhs(), rhs = op.getRhs();
  int64_t rank = rankOf(lhs), spatial = rank - 2;
  int64_t featureGroups = op.getFeatureGroupCount(),
          batchGroups = op.getBatchGroupCount();
  if (!check.minimumRank("lhs", lhs, 2) ||
      !check.that(rankOf(rhs) == rank,
                  "operands must have one rank, but have shapes ",
                  List{shapeOf(lhs)}, " and ", List{shapeOf(rhs)}) ||
      !check.permutation("input", op.getInputDimensions(), rank) ||
      !check.permutation("kernel", op.getKernelDimensions(), rank) ||
      !check.permutation("output", op.getOutputDimensions(), rank) ||
      !check.entries("strides", op.getWindowStrides(), spatial, 1) ||
      !check.entries("low", op.getPaddingLow(), spatial) ||
      !check.entries("high", op.getPaddingHigh(), spatial) ||
      !check.entries("lhs_dilation", op.getLhsDilation(), spatial, 1) ||
      !check.entries("rhs_dilation", op.getRhsDilation(), spatial, 1) ||
      !check.count("reversal", op.getWindowReversal().size(), spatial) ||
      !check.that(std::min(featureGroups, batchGroups) == 1,
                  "group counts must be positive, and one of them 1, but are ",
                  featureGroups, " and ", batchGroups))
    return failure();

  Sizes shape(rank);
  auto input = [&](int i) { return shapeOf(lhs)[op.getInputDimensions()[i]]; };
  auto kernel = [&](int i) {
    return shapeOf(rhs)[op.getKernelDimensions()[i]];
  };
  auto output = [&](int i) -> int64_t & {
    return shape[op.getOutputDimensions()[i]];
  };
  int64_t groupInputs, groupOutputs;
  if (!divideIntoGroups(check, "batch entries", input(0), batchGroups,
                        output(0)) ||
      !divideIntoGroups(check, "input features", input(1), featureGroups,
                        groupInputs) ||
      !divideIntoGroups(check, "output features", kernel(0),
                        featureGroups * batchGroups, groupOutputs) ||
      !check.that(sizesAgree(groupInputs, kernel(1)), "kernel must have ",
                  groupInputs, " input features, but has shape ",
                  List{shapeOf(rhs)}))
    return failure();
  output(1) = kernel(0);
  for (int64_t d : llvm::seq(spatial))
    if (!check.slide({input(d + 2), op.getLhsDilation()[d],
                      op.getPaddingLow()[d], op.getPaddingHigh()[d],
                      kernel(d + 2), op.getRhsDilation()[d],
                      op.getWindowStrides()[d]},
                     output(d + 2)))
      return failure();
  results.push_back(RankedTensorType::get(shape, getProductElement(lhs, rhs)));
  return success();
}

LogicalResult ConvolutionOp::verify() { return verifyProductElement(*this); }

LogicalResult FftOp::infer(const Checker &check, Adaptor op,
                           SmallVectorImpl<Type> &results) {
  ArrayRef<int64_t> lengths = op.getLengths();
  Value operand = op.getOperand();
  Type element = elementOf(operand);
  bool fromReal = op.getKind() == FftKind::RFFT,
       toReal = op.getKind() == FftKind::IRFFT;
  if (!check.that(!lengths.empty() && lengths.size() <= 3,
                  "lengths must have 1 to 3 entries, but is ", List{lengths}) ||
      !check.entries("lengths", lengths, lengths.size(), 0) ||
      !check.minimumRank("operand", operand, lengths.size()) ||
      !check.that(fromReal ? element.isF32() || element.isF64()
                           : isa<ComplexType>(element),
                  stringifyFftKind(op.getKind()), " takes ",
                  StringRef(fromReal ? "'f32' or 'f64'" : "complex values"),
                  ", but got ", element))
    return failure();

  Sizes shape(shapeOf(operand).drop_back(lengths.size()));
  llvm::append_range(shape, lengths);
  int64_t points = lengths.back(), frequencies = points ? points / 2 + 1 : 0;
  shape.back() = toReal ? frequencies : points;
  if (!mergeShape(shape, shapeOf(operand)))
    return check.fail("operand must have shape ", List{shape}, " for lengths ",
                      List{lengths}, ", but has shape ",
                      List{shapeOf(operand)});
  shape.back() = fromReal ? frequencies : points;
  if (fromReal)
    element = ComplexType::get(element);
  else if (toReal)
    element = cast<ComplexType>(element).getElementType();
  results.push_back(RankedTensorType::get(shape, element));
  return success();
}

//===----------------------------------------------------------------------===//
// Bands and diagonals
//===----------------------------------------------------------------------===//

LogicalResult BandPartOp::infer(const Checker &check, Adaptor op,
                                SmallVectorImpl<Type> &results) {
  auto checkBound = [&](StringRef name, Value bound) {
    Type element = elementOf(bound);
    return check.scalar(name, bound) &&
           check.that(element.isSignlessInteger(32) ||
                          element.isSignlessInteger(64),
                      name, " must be 'i32' or 'i64', but is ", element);
  };
  results.push_back(op.getInput().getType());
  return success(check.minimumRank("input", op.getInput(), 2) &&
                 checkBound("num_lower", op.getNumLower()) &&
                 checkBound("num_upper", op.getNumUpper()));
}

/// Checks the attributes of an op whose diagonal takes up `copies` runs of the
/// dimensions of `input` that follow the batch.
static bool checkDiagonal(const Checker &check, Value input, int64_t batchDims,
                          int64_t offset, int64_t copies) {
  if (!check.that(fitsIn(batchDims, MaxRank), "batch_dims must be from 0 to ",
                  MaxRank, ", but is ", batchDims) ||
      !check.minimumRank("input", input, batchDims + copies))
    return false;
  return check.entries("offset", offset, 1) &&
         check.that(offset == 0 || rankOf(input) == batchDims + copies,
                    "takes an offset only for matrices, but has batch_dims = ",
                    batchDims, " and shape ", List{shapeOf(input)});
}

LogicalResult DiagOp::infer(const Checker &check, Adaptor op,
                            SmallVectorImpl<Type> &results) {
  Value input = op.getInput();
  if (!checkDiagonal(check, input, op.getBatchDims(), op.getOffset(), 1))
    return failure();
  Sizes shape(shapeOf(input));
  if (ShapedType::isStatic(shape.back()))
    shape.back() += std::abs(op.getOffset());
  shape.append(Sizes(ArrayRef(shape).drop_front(op.getBatchDims())));
  results.push_back(typeOf(input).clone(shape));
  return success();
}

LogicalResult DiagPartOp::infer(const Checker &check, Adaptor op,
                                SmallVectorImpl<Type> &results) {
  Value input = op.getInput();
  int64_t batchDims = op.getBatchDims();
  if (!checkDiagonal(check, input, batchDims, op.getOffset(), 2))
    return failure();
  int64_t half = (rankOf(input) - batchDims) / 2;
  Sizes shape(shapeOf(input).drop_back(half));
  if (!mergeShape(MutableArrayRef(shape).drop_front(batchDims),
                  shapeOf(input).take_back(half)))
    return check.fail("input must have two equal halves after ", batchDims,
                      " batch dimensions, but has shape ",
                      List{shapeOf(input)});
  if (ShapedType::isStatic(shape.back()))
    shape.back() =
        std::max<int64_t>(shape.back() - std::abs(op.getOffset()), 0);
  results.push_back(typeOf(input).clone(shape));
  return success();
}

//===----------------------------------------------------------------------===//
// Solves and factorisations
//===----------------------------------------------------------------------===//

static Type getI32Tensor(ArrayRef<int64_t> shape, Value like) {
  return RankedTensorType::get(shape, IntegerType::get(like.getContext(), 32));
}

LogicalResult TridiagonalSolveOp::infer(const Checker &check, Adaptor op,
                                        SmallVectorImpl<Type> &results) {
  Value rhs = op.getRhs();
  Type element = elementOf(rhs);
  Sizes shape;
  if (!check.sameElement("operands", op.getOperands()) ||
      !check.that(widthOf(element) >= 32,
                  "needs elements of 32 bits or more, but has ", element) ||
      !check.sameShape("diagonals", op.getOperands().drop_back(), shape) ||
      !check.minimumRank("each diagonal", op.getMain(), 1))
    return failure();
  shape.push_back(ShapedType::kDynamic);
  if (!mergeShape(shape, shapeOf(rhs)))
    return check.fail("rhs must have shape ", List{shape}, ", but has shape ",
                      List{shapeOf(rhs)});
  results.push_back(typeOf(rhs).clone(shape));
  results.push_back(getI32Tensor(ArrayRef(shape).drop_back(2), rhs));
  return success();
}

LogicalResult CholeskyOp::infer(const Checker &check, Adaptor op,
                                SmallVectorImpl<Type> &results) {
  Value a = op.getA();
  if (!check.square("a", a))
    return failure();
  results.push_back(a.getType());
  results.push_back(getI32Tensor(shapeOf(a).drop_back(2), a));
  return success();
}

LogicalResult LuOp::infer(const Checker &check, Adaptor op,
                          SmallVectorImpl<Type> &results) {
  Value a = op.getA();
  if (!check.minimumRank("a", a, 2))
    return failure();
  // An unknown size is below all others, so the minimum is unknown too.
  Sizes pivots(shapeOf(a).drop_back());
  pivots.back() = std::min(pivots.back(), shapeOf(a).back());
  results.push_back(a.getType());
  results.push_back(getI32Tensor(pivots, a));
  results.push_back(getI32Tensor(shapeOf(a).drop_back(2), a));
  return success();
}

LogicalResult TriangularSolveOp::infer(const Checker &check, Adaptor op,
                                       SmallVectorImpl<Type> &results) {
  Value a = op.getA(), b = op.getB();
  if (!check.square("a", a) || !check.sameElement("operands", {a, b}))
    return failure();
  Sizes shape(shapeOf(a));
  shape.end()[op.getLeftSide() ? -1 : -2] = ShapedType::kDynamic;
  if (!mergeShape(shape, shapeOf(b)))
    return check.fail("b must have shape ", List{shape}, ", but has shape ",
                      List{shapeOf(b)});
  results.push_back(typeOf(b).clone(shape));
  return success();
}

#define GET_OP_CLASSES
#include "TensorOpt/Dialect/LinearAlgebraOps.cpp.inc"

void ToptDialect::registerLinearAlgebraOps() {
  addOperations<
#define GET_OP_LIST
#include "TensorOpt/Dialect/LinearAlgebraOps.cpp.inc"
      >();
}
