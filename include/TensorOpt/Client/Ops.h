//===- Ops.h - Every op as a free function ----------------------*- C++ -*-===//
//
// Names and arguments follow XLA's client library. The reference page of the
// `topt` dialect says what each op means. There are no tuples: an op with
// several results returns them all, as many after an error as without.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_CLIENT_PUBLIC_OPS_H
#define TENSOROPT_CLIENT_PUBLIC_OPS_H

#include "TensorOpt/Client/Builder.h"

#include <array>
#include <variant>

namespace tensor_opt::client {

using Ops = std::vector<Op>;

//===----------------------------------------------------------------------===//
// Parameters and constants
//===----------------------------------------------------------------------===//

Op parameter(Builder *builder, int64_t number, const Shape &shape);
Op constant(Builder *builder, const Literal &value);
template <typename T>
Op constant(Builder *builder, const NestedList<T> &list) {
  return builder->constant(Literal::of(list));
}

/// Scalars.
Op zero(Builder *builder, ElementType type);
Op one(Builder *builder, ElementType type);
/// `value`, converted to the element type of `prototype`.
Op scalarLike(Op prototype, double value);

/// 0 to `size` - 1.
Op iota(Builder *builder, ElementType type, int64_t size);
Op iota(Builder *builder, const Shape &shape, int64_t dimension);

enum class RngAlgorithm : uint8_t { ThreeFry, Philox };
/// The next state, and the bits.
std::array<Op, 2> rngBitGenerator(RngAlgorithm algorithm, Op state,
                                  const Shape &shape);

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

// They repeat an operand that is a scalar, or along a dimension of size 1.
// `broadcastDimensions` says for each dimension of the operand of lower rank
// which one of the other's it matches.

#define TOPT_UNARY_OP(function, name) Op function(Op operand);
#define TOPT_BINARY_OP(function, name)                                         \
  Op function(Op lhs, Op rhs, const Dims &broadcastDimensions = {});
#include "TensorOpt/Client/ElementwiseOps.def"

inline Op operator-(Op x) { return neg(x); }
inline Op operator~(Op x) { return bitwiseNot(x); }
inline Op operator+(Op x, Op y) { return add(x, y); }
inline Op operator-(Op x, Op y) { return sub(x, y); }
inline Op operator*(Op x, Op y) { return mul(x, y); }
inline Op operator/(Op x, Op y) { return div(x, y); }
inline Op operator%(Op x, Op y) { return rem(x, y); }
inline Op operator&(Op x, Op y) { return bitwiseAnd(x, y); }
inline Op operator|(Op x, Op y) { return bitwiseOr(x, y); }
inline Op operator^(Op x, Op y) { return bitwiseXor(x, y); }
inline Op operator<<(Op x, Op y) { return shiftLeft(x, y); }
/// Arithmetic if `x` is signed, and logical otherwise.
Op operator>>(Op x, Op y);

enum class Comparison : uint8_t { EQ, NE, LT, LE, GT, GE };
Op compare(Op lhs, Op rhs, Comparison direction,
           const Dims &broadcastDimensions = {}, bool totalOrder = false);
Op eq(Op lhs, Op rhs, const Dims &broadcastDimensions = {});
Op ne(Op lhs, Op rhs, const Dims &broadcastDimensions = {});
Op lt(Op lhs, Op rhs, const Dims &broadcastDimensions = {});
Op le(Op lhs, Op rhs, const Dims &broadcastDimensions = {});
Op gt(Op lhs, Op rhs, const Dims &broadcastDimensions = {});
Op ge(Op lhs, Op rhs, const Dims &broadcastDimensions = {});

Op select(Op predicate, Op onTrue, Op onFalse);
Op clamp(Op min, Op operand, Op max);
/// `lhs * rhs + addend`, rounded once.
Op fma(Op lhs, Op rhs, Op addend);
Op convertElementType(Op operand, ElementType type);
Op bitcastConvertType(Op operand, ElementType type);
Op reducePrecision(Op operand, int64_t exponentBits, int64_t mantissaBits);

//===----------------------------------------------------------------------===//
// Moving data
//===----------------------------------------------------------------------===//

/// Repeats `operand` along new leading dimensions of these sizes.
Op broadcast(Op operand, const Dims &leadingSizes);
/// A size of `Shape::kDynamic` is that of the operand's dimension there.
Op broadcastInDim(Op operand, const Dims &sizes, const Dims &dimensions);
/// One size may be `Shape::kDynamic`, for whatever the others leave.
Op reshape(Op operand, const Dims &sizes);
Op transpose(Op operand, const Dims &permutation);
Op reverse(Op operand, const Dims &dimensions);
Op concatInDim(Builder *builder, const Ops &operands, int64_t dimension);
/// An empty `interior` means zeros.
Op pad(Op operand, Op value, const Dims &low, const Dims &high,
       const Dims &interior = {});

/// Empty `strides` mean ones. A limit of `Shape::kDynamic` is the end of a
/// dynamic dimension; then every dynamic one needs it, and strides are ones.
Op slice(Op operand, const Dims &start, const Dims &limit,
         const Dims &strides = {});
/// Slices the last dimensions, and keeps the others whole.
Op sliceInMinorDims(Op operand, const Dims &start, const Dims &limit);
Op dynamicSlice(Op operand, const Ops &start, const Dims &sizes);
Op dynamicUpdateSlice(Op operand, Op update, const Ops &start);

/// An S64 scalar.
Op getDimensionSize(Op operand, int64_t dimension);
/// A number, or an S64 scalar made of constants and `getDimensionSize` alone.
using Size = std::variant<int64_t, Op>;
Op dynamicBroadcastInDim(Op operand, const std::vector<Size> &sizes,
                         const Dims &dimensions);
Op dynamicReshape(Op operand, const std::vector<Size> &sizes);
Op dynamicIota(Builder *builder, ElementType type,
               const std::vector<Size> &sizes, int64_t dimension);
std::array<Op, 2> dynamicRngBitGenerator(RngAlgorithm algorithm, Op state,
                                         ElementType type,
                                         const std::vector<Size> &sizes);
/// An empty `interior` means zeros.
Op dynamicPad(Op operand, Op value, const std::vector<Size> &low,
              const std::vector<Size> &high,
              const std::vector<Size> &interior = {});
/// As `dynamicSlice`, where at least one size is an `Op`. Empty `strides` mean
/// ones.
Op sizedSlice(Op operand, const Ops &start, const std::vector<Size> &sizes,
              const Dims &strides = {});
/// Refuses the sizes for which the scalar `condition` is false. `{0}` in
/// `message` is the first of `values`, and so on.
void shapeAssertion(Op condition, const std::string &message,
                    const Ops &values = {});

struct GatherDimensions {
  Dims offsetDims = {};
  Dims collapsedSliceDims = {};
  Dims startIndexMap = {};
  int64_t indexVectorDim = 0;
  Dims operandBatchingDims = {};
  Dims startIndicesBatchingDims = {};
};
Op gather(Op operand, Op startIndices, const GatherDimensions &dimensions,
          const Dims &sliceSizes, bool indicesAreSorted = false);
/// `sizes` are those of the result, and at least one is an `Op`.
Op dynamicGather(Op operand, Op startIndices,
                 const GatherDimensions &dimensions,
                 const std::vector<Size> &sizes);

struct ScatterDimensions {
  Dims updateWindowDims = {};
  Dims insertedWindowDims = {};
  Dims scatterDimsToOperandDims = {};
  int64_t indexVectorDim = 0;
  Dims inputBatchingDims = {};
  Dims scatterIndicesBatchingDims = {};
};
Op scatter(Op input, Op indices, Op updates, const Computation &combiner,
           const ScatterDimensions &dimensions, bool indicesAreSorted = false,
           bool uniqueIndices = false);
Ops scatter(Builder *builder, const Ops &inputs, Op indices, const Ops &updates,
            const Computation &combiner, const ScatterDimensions &dimensions,
            bool indicesAreSorted = false, bool uniqueIndices = false);

//===----------------------------------------------------------------------===//
// Reductions, scans and sorts
//===----------------------------------------------------------------------===//

/// Each list has an entry for each dimension that the window slides along. An
/// empty one means ones, or for padding zeros.
struct Window {
  Dims strides = {};
  Dims paddingLow = {};
  Dims paddingHigh = {};
  Dims baseDilations = {};
  Dims windowDilations = {};
};

Op reduce(Op input, Op init, const Computation &combiner,
          const Dims &dimensions);
Ops reduce(Builder *builder, const Ops &inputs, const Ops &inits,
           const Computation &combiner, const Dims &dimensions);

Op reduceWindow(Op input, Op init, const Computation &combiner,
                const Dims &windowSizes, const Window &window = {});
Ops reduceWindow(Builder *builder, const Ops &inputs, const Ops &inits,
                 const Computation &combiner, const Dims &windowSizes,
                 const Window &window = {});

Op scan(Op input, Op init, const Computation &combiner, int64_t dimension,
        bool reverse = false);
Ops scan(Builder *builder, const Ops &inputs, const Ops &inits,
         const Computation &combiner, int64_t dimension, bool reverse = false);

/// The window has no dilations.
Op selectAndScatter(Op operand, const Computation &select,
                    const Dims &windowSizes, const Window &window, Op source,
                    Op init, const Computation &scatter);

/// A `dimension` of -1 is the last.
Ops sort(const Ops &inputs, const Computation &comparator,
         int64_t dimension = -1, bool isStable = false);
/// The values, and their indices.
std::array<Op, 2> topK(Op operand, int64_t k);

//===----------------------------------------------------------------------===//
// Linear algebra
//===----------------------------------------------------------------------===//

/// Of vectors and matrices: contracts the last dimension of `lhs` with the
/// first of `rhs`.
Op dot(Op lhs, Op rhs);

struct DotDimensions {
  Dims lhsContracting = {};
  Dims rhsContracting = {};
  Dims lhsBatch = {};
  Dims rhsBatch = {};
};
Op dotGeneral(Op lhs, Op rhs, const DotDimensions &dimensions,
              std::optional<ElementType> resultType = {});

struct ConvolutionOptions {
  Window window = {};
  /// Which dimensions are the batch (for the kernel, the output feature), the
  /// feature, then the spatial ones. An empty list means that very order.
  Dims inputDimensions = {};
  Dims kernelDimensions = {};
  Dims outputDimensions = {};
  std::vector<bool> windowReversal = {};
  int64_t featureGroupCount = 1;
  int64_t batchGroupCount = 1;
  std::optional<ElementType> resultType = {};
};
Op convolution(Op input, Op kernel, const ConvolutionOptions &options = {});

enum class FftKind : uint8_t { FFT, IFFT, RFFT, IRFFT };
Op fft(Op operand, FftKind kind, const Dims &lengths);

/// A negative bound keeps that whole side.
Op matrixBandPart(Op input, Op numLower, Op numUpper);
Op matrixBandPart(Op input, int64_t numLower, int64_t numUpper);
Op diag(Op input, int64_t batchDims = 0, int64_t offset = 0);
Op diagPart(Op input, int64_t batchDims = 0, int64_t offset = 0);

/// Diagonals are `[..., n]`, and `rhs` is `[..., n, k]`. Gives x and info.
std::array<Op, 2> tridiagonalSolve(Op lower, Op main, Op upper, Op rhs,
                                   bool pivoting = true);
/// Without pivoting. Diagonals are `[..., 1, n]`, and `rhs` is `[..., k, n]`.
Op thomasSolve(Op lower, Op main, Op upper, Op rhs);

/// The factor, and info.
std::array<Op, 2> cholesky(Op a, bool lower);
/// The factors, the pivots, and info.
std::array<Op, 3> lu(Op a);

enum class Transposition : uint8_t { None, Transpose, Adjoint };
Op triangularSolve(Op a, Op b, bool leftSide, bool lower, bool unitDiagonal,
                   Transposition transposeA);

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

Ops call(Builder *builder, const Computation &computation, const Ops &operands);

/// Both computations take the carries; `body` gives the next ones.
Ops whileLoop(const Computation &condition, const Computation &body,
              const Ops &inits);

/// Runs one branch on `operands`: for an S32 `selector` the one that it names,
/// or else the last; for a PRED the first if true, and the second if false.
Ops conditional(Op selector, const std::vector<Computation> &branches,
                const Ops &operands);

/// Calls a `ToptLibraryFunction` that `CompileOptions::customCalls` names. The
/// last operands are the dynamic sizes of the results, if there are any.
Ops customCall(Builder *builder, const std::string &callee, const Ops &operands,
               const std::vector<Shape> &resultShapes,
               const Dims &parameters = {}, bool hasSideEffect = false);

Ops optimizationBarrier(const Ops &operands);

} // namespace tensor_opt::client

#endif // TENSOROPT_CLIENT_PUBLIC_OPS_H
