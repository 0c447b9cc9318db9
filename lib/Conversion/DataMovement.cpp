//===- DataMovement.cpp - Ops that make or rearrange tensors --------------===//

#include "Conversion/Elementwise.h"
#include "Conversion/Lowering.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

namespace mlir::topt {

static Values lowerConstant(Lowering &l, ConstantOp op) {
  return {l.constantTensor(op.getValue())};
}

static Scalar constantElement(Lowering &l, ConstantOp op,
                              const Scalars &indices) {
  return l.read(l.constantTensor(op.getValue()), indices);
}

static Scalar iotaElement(Lowering &l, IotaOp op, const Scalars &indices) {
  Scalar i = indices[op.getDimension()];
  Type element = op.getType().getElementType();
  if (isa<IntegerType>(element))
    return l.fromIndex(i, element);
  // Vector units convert 32-bit integers much faster than wider ones.
  bool isShort = llvm::isInt<32>(op.getType().getDimSize(op.getDimension()));
  Type integer = l.getIntegerType(isShort ? 32 : 64);
  return emitConvert(l.fromIndex(i, integer), integer, element);
}

static Scalar first(const Scalars &elements) { return elements.front(); }

static Values lowerBroadcast(Lowering &l, BroadcastOp op) {
  SplatElementsAttr splat;
  if (matchPattern(l.get(op.getOperand()), m_Constant(&splat)))
    return {l.constantTensor(
        splat.resizeSplat(cast<ShapedType>(toSignless(op.getType()))))};
  Lowering::Input input{op.getOperand(), llvm::to_vector(op.getDimensions())};
  for (auto [loop, size] : llvm::zip_equal(input.loops, shapeOf(input.tensor)))
    if (size != op.getType().getDimSize(loop))
      loop = Lowering::Input::broadcast;
  return {l.map(op.getType(), input, first)};
}

static Scalar broadcastElement(Lowering &l, BroadcastOp op,
                               const Scalars &indices) {
  Scalars source = pick(indices, op.getDimensions());
  for (auto [i, size] : llvm::zip_equal(source, shapeOf(op.getOperand())))
    if (size == 1)
      i = l.index(0);
  return l.at(op.getOperand(), source);
}

static Values lowerReshape(Lowering &l, ReshapeOp op) {
  return {l.reshape(op.getOperand(), op.getType().getShape())};
}

static Scalar reshapeElement(Lowering &l, ReshapeOp op,
                             const Scalars &indices) {
  Scalar position = l.linearize(indices, op.getType().getShape());
  return l.at(op.getOperand(),
              l.delinearize(position, shapeOf(op.getOperand())));
}

static Values lowerTranspose(Lowering &l, TransposeOp op) {
  Lowering::Input input{op.getOperand(),
                        invertPermutationVector(op.getPermutation())};
  return {l.map(op.getType(), input, first)};
}

static Scalar transposeElement(Lowering &l, TransposeOp op,
                               const Scalars &indices) {
  return l.at(op.getOperand(),
              pick(indices, invertPermutationVector(op.getPermutation())));
}

static Scalar reverseElement(Lowering &l, ReverseOp op,
                             const Scalars &indices) {
  Scalars source = indices;
  for (int64_t dimension : op.getDimensions())
    source[dimension] =
        l.size(op.getOperand(), dimension) - 1 - indices[dimension];
  return l.at(op.getOperand(), source);
}

static Scalar sliceElement(Lowering &l, SliceOp op, const Scalars &indices) {
  Scalars source;
  for (auto [i, start, stride] :
       llvm::zip_equal(indices, op.getStart(), op.getStride()))
    source.push_back(i * stride + start);
  return l.at(op.getOperand(), source);
}

static Scalar padElement(Lowering &l, PadOp op, const Scalars &indices) {
  SmallVector<Padding> paddings;
  for (auto [low, high, interior] :
       llvm::zip_equal(op.getLow(), op.getHigh(), op.getInterior()))
    paddings.push_back({low, high, interior});
  return l.atPadded(op.getOperand(), indices, paddings,
                    [&] { return l.atAll(op.getPaddingValue()); })[0];
}

namespace {
/// An input of a concatenation, and where it starts in the result.
struct Piece {
  Value tensor;
  Scalar start;
};
} // namespace

/// A binary search, so that an element of many pieces takes few tests.
static Scalar readPiece(Lowering &l, ArrayRef<Piece> pieces, int64_t dimension,
                        Scalars indices) {
  if (pieces.size() == 1) {
    indices[dimension] = indices[dimension] - pieces[0].start;
    return l.at(pieces[0].tensor, indices);
  }
  size_t half = pieces.size() / 2;
  return l.choose(
      indices[dimension] < pieces[half].start,
      [&] { return readPiece(l, pieces.take_front(half), dimension, indices); },
      [&] {
        return readPiece(l, pieces.drop_front(half), dimension, indices);
      });
}

static Scalar concatenateElement(Lowering &l, ConcatenateOp op,
                                 const Scalars &indices) {
  int64_t dimension = op.getDimension();
  SmallVector<Piece> pieces;
  Scalar start = l.index(0);
  for (Value input : op.getInputs()) {
    if (shapeOf(input)[dimension] != 0)
      pieces.push_back({input, start});
    start = start + l.size(input, dimension);
  }
  if (pieces.empty())
    return l.at(op.getInputs()[0], indices);
  return readPiece(l, pieces, dimension, indices);
}

//===----------------------------------------------------------------------===//
// Sizes that are values
//===----------------------------------------------------------------------===//

static Scalar dimensionSizeElement(Lowering &l, DimensionSizeOp op,
                                   const Scalars &) {
  return l.fromIndex(l.size(op.getOperand(), op.getDimension()),
                     l.getI64Type());
}

static Values lowerDimensionSize(Lowering &l, DimensionSizeOp op) {
  return {tensor::FromElementsOp::create(
      l, op.getType(), ValueRange(dimensionSizeElement(l, op, {})))};
}

static Scalar dynamicBroadcastElement(Lowering &l, DynamicBroadcastOp op,
                                      const Scalars &indices) {
  Scalars source = pick(indices, op.getDimensions());
  for (auto [dimension, i] : llvm::enumerate(source))
    i = select(eq(l.size(op.getOperand(), dimension), 1), l.index(0), i);
  return l.at(op.getOperand(), source);
}

static Scalar dynamicReshapeElement(Lowering &l, DynamicReshapeOp op,
                                    const Scalars &indices) {
  Scalar position = l.index(0);
  for (auto [dimension, i] : llvm::enumerate(indices))
    position = position * l.resultSize(op, dimension) + i;
  Scalars source(shapeOf(op.getOperand()).size());
  for (size_t dimension : llvm::reverse(llvm::seq(source.size()))) {
    Scalar size = maximum(l.size(op.getOperand(), dimension), 1);
    source[dimension] = position % size;
    position = position / size;
  }
  return l.at(op.getOperand(), source);
}

//===----------------------------------------------------------------------===//
// Bitcasts between widths
//===----------------------------------------------------------------------===//

/// The integer whose bits are those of `parts`, the first lowest.
static Scalar joinBits(Lowering &l, ArrayRef<Scalar> parts) {
  unsigned width = widthOf(parts[0].getType());
  Type whole = l.getIntegerType(width * parts.size());
  Scalar joined = l.constant(whole, 0);
  for (auto [i, part] : llvm::enumerate(parts)) {
    Scalar bits = l.emit<arith::BitcastOp>(l.getIntegerType(width), part);
    joined = joined | l.emit<arith::ExtUIOp>(whole, bits) << i * width;
  }
  return joined;
}

/// The piece of type `type` at `position` in the bits of `whole`.
static Scalar takeBits(Lowering &l, Scalar whole, Type type, Scalar position) {
  Type integer = l.getIntegerType(widthOf(whole.getType()));
  Scalar shifted = l.emit<arith::BitcastOp>(integer, whole) >>
                   l.fromIndex(position, integer) * widthOf(type);
  return l.emit<arith::BitcastOp>(
      type, l.emit<arith::TruncIOp>(l.getIntegerType(widthOf(type)), shifted));
}

static Scalars getParts(Lowering &l, Scalar value) {
  return {l.emit<complex::ReOp>(value), l.emit<complex::ImOp>(value)};
}

static Scalar narrowBits(Lowering &l, Scalar whole, Type to, Scalar position) {
  auto complexType = dyn_cast<ComplexType>(to);
  if (!complexType)
    return takeBits(l, whole, to, position);
  Scalar half = l.choosePosition(getParts(l, whole), position);
  Type part = complexType.getElementType();
  return l.emit<complex::CreateOp>(to, takeBits(l, half, part, l.index(0)),
                                   takeBits(l, half, part, l.index(1)));
}

static Scalar widenBits(Lowering &l, ArrayRef<Scalar> pieces, Type to) {
  auto complexType = dyn_cast<ComplexType>(to);
  if (!complexType)
    return l.emit<arith::BitcastOp>(to, joinBits(l, pieces));
  Type part = complexType.getElementType();
  return l.emit<complex::CreateOp>(to,
                                   widenBits(l, getParts(l, pieces[0]), part),
                                   widenBits(l, getParts(l, pieces[1]), part));
}

static Scalar bitcastElement(Lowering &l, BitcastOp op,
                             const Scalars &indices) {
  Type to = toSignless(op.getType().getElementType());
  ArrayRef<int64_t> shape = shapeOf(op.getOperand());
  if (shape.size() < indices.size())
    return narrowBits(l, l.at(op.getOperand(), ArrayRef(indices).drop_back()),
                      to, indices.back());
  Scalars pieces;
  for (int64_t i : llvm::seq(shape.back()))
    pieces.push_back(l.at(op.getOperand(),
                          insertAt(indices, std::ssize(indices), l.index(i))));
  return widenBits(l, pieces, to);
}

void addDataMovementLowerings(LoweringTable &table) {
  table.add(lowerBroadcast, broadcastElement);
  table.add(lowerConstant, constantElement);
  table.add(lowerDimensionSize, dimensionSizeElement, Shapes::Dynamic);
  table.add(lowerReshape, reshapeElement);
  table.add(lowerTranspose, transposeElement, Shapes::Dynamic);
  table.addMap(bitcastElement);
  table.addMap(concatenateElement, Shapes::Dynamic);
  table.addMap(dynamicBroadcastElement, Shapes::Dynamic);
  table.addMap(dynamicReshapeElement, Shapes::Dynamic);
  table.addMap(iotaElement);
  table.addMap(padElement, Shapes::Dynamic);
  table.addMap(reverseElement, Shapes::Dynamic);
  table.addMap(sliceElement, Shapes::Dynamic);
}

} // namespace mlir::topt
