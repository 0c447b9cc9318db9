//===- LinearAlgebraOps.cpp - Products, bands and solves ------------------===//

#include "Client/Making.h"

namespace tensor_opt::client {

Op dot(Op lhs, Op rhs) {
  // Libraries disagree on what higher ranks mean.
  for (Op operand : {lhs, rhs})
    if (int64_t rank = shapeOf(operand).rank(); rank < 1 || rank > 2)
      return reportError(builderOf({lhs, rhs}),
                         "dot(" + shapeOf(lhs).str() + ", " +
                             shapeOf(rhs).str() +
                             "): takes vectors and matrices; for other ranks, "
                             "use the general product");
  return dotGeneral(lhs, rhs, {{shapeOf(lhs).rank() - 1}, Dims{0}});
}

Op dotGeneral(Op lhs, Op rhs, const DotDimensions &dimensions,
              std::optional<ElementType> resultType) {
  return make(
      {.name = "dot_general",
       .operands = {lhs, rhs},
       .attributes = {{"lhs_batching_dimensions", dimensions.lhsBatch},
                      {"rhs_batching_dimensions", dimensions.rhsBatch},
                      {"lhs_contracting_dimensions", dimensions.lhsContracting},
                      {"rhs_contracting_dimensions",
                       dimensions.rhsContracting}},
       .resultElementType = resultType});
}

Op convolution(Op input, Op kernel, const ConvolutionOptions &options) {
  int64_t rank = shapeOf(input).rank();
  size_t spatial = std::max<int64_t>(rank - 2, 0);
  auto orInOrder = [&](const Dims &list) {
    return list.empty() ? sequence(rank) : list;
  };
  const Window &window = options.window;
  Dims reversal(options.windowReversal.begin(), options.windowReversal.end());
  return make({.name = "convolution",
               .operands = {input, kernel},
               .attributes =
                   {{"input_dimensions", orInOrder(options.inputDimensions)},
                    {"kernel_dimensions", orInOrder(options.kernelDimensions)},
                    {"output_dimensions", orInOrder(options.outputDimensions)},
                    {"window_strides", orAll(window.strides, spatial, 1)},
                    {"padding_low", orAll(window.paddingLow, spatial, 0)},
                    {"padding_high", orAll(window.paddingHigh, spatial, 0)},
                    {"lhs_dilation", orAll(window.baseDilations, spatial, 1)},
                    {"rhs_dilation", orAll(window.windowDilations, spatial, 1)},
                    {"window_reversal", orAll(reversal, spatial, 0)},
                    {"feature_group_count", options.featureGroupCount},
                    {"batch_group_count", options.batchGroupCount}},
               .resultElementType = options.resultType});
}

Op fft(Op operand, FftKind kind, const Dims &lengths) {
  return make({"fft",
               {operand},
               {{"kind", nameOf(kind, {"fft", "ifft", "rfft", "irfft"})},
                {"lengths", lengths}}});
}

Op matrixBandPart(Op input, Op numLower, Op numUpper) {
  return make({"band_part", {input, numLower, numUpper}});
}

Op matrixBandPart(Op input, int64_t numLower, int64_t numUpper) {
  Builder *builder = input.builder();
  if (!builder)
    return input;
  Op lower = constant<int64_t>(builder, numLower);
  return matrixBandPart(input, lower, constant<int64_t>(builder, numUpper));
}

Op diag(Op input, int64_t batchDims, int64_t offset) {
  return make(
      {"diag", {input}, {{"batch_dims", batchDims}, {"offset", offset}}});
}

Op diagPart(Op input, int64_t batchDims, int64_t offset) {
  return make(
      {"diag_part", {input}, {{"batch_dims", batchDims}, {"offset", offset}}});
}

std::array<Op, 2> tridiagonalSolve(Op lower, Op main, Op upper, Op rhs,
                                   bool pivoting) {
  return makeArray<2>({"tridiagonal_solve",
                       {lower, main, upper, rhs},
                       {{"no_pivoting", !pivoting}}});
}

Op thomasSolve(Op lower, Op main, Op upper, Op rhs) {
  Shape diagonal = shapeOf(rhs);
  int64_t rank = diagonal.rank();
  if (rank >= 2)
    diagonal.sizes[rank - 2] = 1;
  if (rank < 2 || shapeOf(lower) != diagonal || shapeOf(main) != diagonal ||
      shapeOf(upper) != diagonal)
    return reportError(builderOf({lower, main, upper, rhs}),
                       "thomasSolve(" + shapeOf(lower).str() + ", " +
                           shapeOf(main).str() + ", " + shapeOf(upper).str() +
                           ", " + shapeOf(rhs).str() +
                           "): the diagonals must be [..., 1, n] and the "
                           "right-hand sides [..., k, n], of one element type");

  std::vector<Size> flat;
  for (int64_t d : llvm::seq(rank))
    if (d != rank - 2)
      flat.push_back(sizeOf(rhs, d));
  for (Op *op : {&lower, &main, &upper})
    *op = dynamicReshape(*op, flat);
  Dims swapped = sequence(rank);
  std::swap(swapped[rank - 2], swapped[rank - 1]);
  auto [x, info] = tridiagonalSolve(lower, main, upper, transpose(rhs, swapped),
                                    /*pivoting=*/false);
  return transpose(x, swapped);
}

std::array<Op, 2> cholesky(Op a, bool lower) {
  return makeArray<2>({"cholesky", {a}, {{"lower", lower}}});
}

std::array<Op, 3> lu(Op a) { return makeArray<3>({"lu", {a}}); }

Op triangularSolve(Op a, Op b, bool leftSide, bool lower, bool unitDiagonal,
                   Transposition transposeA) {
  return make({"triangular_solve",
               {a, b},
               {{"left_side", leftSide},
                {"lower", lower},
                {"unit_diagonal", unitDiagonal},
                {"transpose_a",
                 nameOf(transposeA, {"none", "transpose", "adjoint"})}}});
}

} // namespace tensor_opt::client
