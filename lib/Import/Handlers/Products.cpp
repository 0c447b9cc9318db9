//===- Products.cpp - Convolutions, ragged products and solves ------------===//

#include "Import/Handlers/Builtins.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::topt;

static LogicalResult importDotGeneral(ForeignOp &op) {
  if (!op.require(op.operands.size() <= 2 ||
                      countUnknownSizes(op.op->getOperandTypes()) == 0,
                  "needs known sizes for operands in blocks; specialise the "
                  "shapes first") ||
      !expandScaledOperands(op) || !op.hasArity(2, 1))
    return failure();
  op.unpack("dot_dimension_numbers");
  for (StringRef name :
       {"lhs_batching_dimensions", "rhs_batching_dimensions",
        "lhs_contracting_dimensions", "rhs_contracting_dimensions"})
    op.set(name, op.list(name, 0, 0));
  return op.replace(createProduct(op, DotGeneralOp::getOperationName()));
}

/// Reads `[b, 0, 1, f]`. Gives where `first` and `second` stand, then the
/// numbers; a label that is missing stands at -1.
static Integers consumeLayout(StringRef &text, StringRef first,
                              StringRef second) {
  auto [inside, rest] = text.split('[').second.split(']');
  text = rest;
  SmallVector<StringRef> labels;
  inside.split(labels, ',');
  Integers places(std::max<size_t>(labels.size(), 2), -1);
  for (auto [place, padded] : llvm::enumerate(labels)) {
    StringRef label = padded.trim();
    size_t spatial = 0;
    if (label == first || label == second)
      places[label == second] = place;
    else if (!label.getAsInteger(10, spatial) && spatial < places.size() - 2)
      places[spatial + 2] = place;
  }
  return places;
}

static ConvolutionLayouts readLayouts(ForeignOp &op) {
  Attribute numbers = op.find("dimension_numbers");
  std::string storage = numbers ? getText(numbers) : "";
  if (StringRef text = storage; text.contains("->"))
    return {consumeLayout(text, "b", "f"), consumeLayout(text, "o", "i"),
            consumeLayout(text, "b", "f")};
  op.unpack("dimension_numbers");
  auto read = [&](const std::string &side, const char *first,
                  const char *second) {
    Integers places = {op.integer(side + first + "_dimension", 0),
                       op.integer(side + second + "_dimension", 0)};
    places.append(op.list(side + "spatial_dimensions", 0, 0));
    return places;
  };
  return {read("input_", "batch", "feature"),
          read("kernel_", "output_feature", "input_feature"),
          read("output_", "batch", "feature")};
}

ConvolutionLayouts topt::setConvolutionLayouts(ForeignOp &op) {
  ConvolutionLayouts layouts = readLayouts(op);
  op.set("input_dimensions", layouts.input);
  op.set("kernel_dimensions", layouts.kernel);
  op.set("output_dimensions", layouts.output);
  return layouts;
}

static LogicalResult importConvolution(ForeignOp &op) {
  if (!op.hasArity(2, 1))
    return failure();
  size_t spatial = std::max<int64_t>(rankOf(op.operands[0]) - 2, 0);
  setConvolutionLayouts(op);
  setPadding(op, spatial);
  for (StringRef name : {"window_strides", "lhs_dilation", "rhs_dilation"})
    op.set(name, op.list(name, spatial, 1));
  SmallVector<bool> reversal;
  llvm::append_range(reversal, op.list("window_reversal", spatial, 0));
  op.set("window_reversal", op.b.getDenseBoolArrayAttr(reversal));
  for (StringRef name : {"feature_group_count", "batch_group_count"})
    op.setInteger(name, op.integer(name, 1));
  return op.replace(createProduct(op, ConvolutionOp::getOperationName()));
}

/// Gives `lhs` a last dimension of groups. Each group keeps its own stretch of
/// the dimension `ragged`, and is zero elsewhere. `sizes` is a vector, or has
/// one for each position along the dimensions `outer` of `lhs`.
static Value spreadOverGroups(ForeignOp &op, Value lhs, Value sizes,
                              int64_t ragged, Integers outer) {
  int64_t rank = rankOf(lhs);
  GraphShape shape = op.sizesOf(lhs);
  shape.push_back(op.sizeOf(sizes, rankOf(sizes) - 1));
  if (rankOf(sizes) == 1)
    outer.clear();
  outer.push_back(rank);

  sizes = op.convert(sizes, op.b.getI64Type());
  Value ends = op.cumulativeSum(sizes, rankOf(sizes) - 1);
  Value starts = op.apply<SubOp>(ends, sizes);
  Value position = op.iota(op.b.getI64Type(), shape, ragged);
  Value inside = op.apply<AndOp>(
      op.compare(Comparison::GE, position, op.broadcast(starts, shape, outer)),
      op.compare(Comparison::LT, position, op.broadcast(ends, shape, outer)));
  Value copies = op.broadcast(lhs, shape, sequence(0, rank));
  return op.select(inside, copies, op.splatLike(copies, 0));
}

static LogicalResult importRaggedDot(ForeignOp &op) {
  op.unpack("ragged_dot_dimension_numbers");
  Integers batch = op.list("lhs_batching_dimensions", 0, 0);
  Integers contracting = op.list("lhs_contracting_dimensions", 0, 0);
  Integers rhsContracting = op.list("rhs_contracting_dimensions", 0, 0);
  Integers rhsGroups = op.list("rhs_group_dimensions", 0, 0);
  op.set("rhs_batching_dimensions", op.list("rhs_batching_dimensions", 0, 0));
  Integers raggedList = op.list("lhs_ragged_dimensions");
  if (!op.hasArity(3, 1) ||
      !op.require(raggedList.size() == 1, "needs one ragged dimension") ||
      !op.hasDimension(op.operands[0], raggedList[0]) ||
      !op.hasDimension(op.operands[2], 0))
    return failure();
  Value sizes = op.operands.pop_back_val(), &lhs = op.operands[0];
  int64_t ragged = raggedList[0], rank = rankOf(lhs);
  auto isFree = [&](int64_t dimension) {
    return !llvm::is_contained(batch, dimension) &&
           !llvm::is_contained(contracting, dimension);
  };

  Integers outer = batch;
  if (isFree(ragged)) {
    // Each group of rows has its own right-hand side.
    llvm::append_range(outer,
                       llvm::make_filter_range(llvm::seq(ragged), isFree));
    lhs = spreadOverGroups(op, lhs, sizes, ragged, outer);
    contracting.push_back(rank);
    rhsContracting.append(rhsGroups);
  } else if (!llvm::is_contained(batch, ragged)) {
    // Each group of terms has its own result.
    outer.append(contracting.begin(), llvm::find(contracting, ragged));
    lhs = spreadOverGroups(op, lhs, sizes, ragged, outer);
  } else if (rankOf(sizes) > 1) {
    // Groups of batches change nothing, but must still fit.
    outer.erase(llvm::find(outer, ragged), outer.end());
    auto fits = [&](int64_t dimension, int64_t size) {
      return op.hasDimension(lhs, dimension) && shapeOf(lhs)[dimension] == size;
    };
    op.require(llvm::equal(outer, shapeOf(sizes).drop_back(), fits),
               "needs group sizes for each batch before the ragged one");
  }
  op.set("lhs_batching_dimensions", batch);
  op.set("lhs_contracting_dimensions", contracting);
  op.set("rhs_contracting_dimensions", rhsContracting);
  if (!llvm::is_contained(contracting, ragged))
    return op.replace(createProduct(op, DotGeneralOp::getOperationName()));

  // The groups are the last free dimension of `lhs`, but lead in the result.
  auto result = dyn_cast<RankedTensorType>(op.types[0]);
  int64_t groups = rank - std::ssize(contracting);
  if (!op.require(result && groups >= 0 && groups < result.getRank(),
                  "needs a result with a dimension of groups"))
    return failure();
  Integers shape(result.getShape()), order = sequence(0, result.getRank());
  std::rotate(shape.begin(), shape.begin() + 1, shape.begin() + groups + 1);
  std::rotate(order.begin(), order.begin() + groups,
              order.begin() + groups + 1);
  op.types = {result.clone(shape)};
  Value product = createProduct(op, DotGeneralOp::getOperationName());
  return op.replace(op.transpose(product, order));
}

static LogicalResult importCholesky(ForeignOp &op) {
  if (!op.hasArity(1, 1) || !op.hasDimension(op.operands[0], 1))
    return failure();
  op.types.push_back(RankedTensorType::get(shapeOf(op.operands[0]).drop_back(2),
                                           op.b.getI32Type()));
  op.setFlag("lower", op.flag("lower"));
  return op.replace(op.create(CholeskyOp::getOperationName())->getResult(0));
}

static LogicalResult importTriangularSolve(ForeignOp &op) {
  for (StringRef name : {"left_side", "lower", "unit_diagonal"})
    op.setFlag(name, op.flag(name));
  unsigned transposition =
      op.choice("transpose_a", {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"});
  op.set("transpose_a",
         TranspositionAttr::get(op.b.getContext(),
                                static_cast<Transposition>(transposition)));
  return op.become<TriangularSolveOp>();
}

static LogicalResult importFft(ForeignOp &op) {
  unsigned kind = op.choice("fft_type", {"FFT", "IFFT", "RFFT", "IRFFT"});
  op.set("kind",
         FftKindAttr::get(op.b.getContext(), static_cast<FftKind>(kind)));
  op.set("lengths", op.list("fft_length"));
  return op.become<FftOp>();
}

void Builtins::addProducts() {
  ops["stablehlo.convolution"] = {Needs::Ranks, importConvolution};
  ops["stablehlo.dot_general"] = {Needs::Ranks, importDotGeneral};
  ops["stablehlo.cholesky"] = {Needs::Ranks, importCholesky};
  ops["stablehlo.triangular_solve"] = {Needs::Ranks, importTriangularSolve};
  ops["stablehlo.fft"] = {Needs::Ranks, importFft};
  ops["chlo.ragged_dot"] = takingOpenSizes(importRaggedDot);
}
