//===- DataMovement.cpp - Ops that make or rearrange tensors --------------===//

#include "Conversion/Elementwise.h"
#include "Conversion/Sizes.h"
#include "Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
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

template <typename Iota>
static Scalar iotaElement(Lowering &l, Iota op, const Scalars &indices) {
  Scalar i = indices[op.getDimension()];
  Type element = op.getType().getElementType();
  if (isa<IntegerType>(element))
    return l.fromIndex(i, element);
  // Vector units convert 32-bit integers much faster than wider ones.
  int64_t length = shapeOf(op)[op.getDimension()];
  bool isShort = ShapedType::isStatic(length) && llvm::isInt<32>(length);
  Type integer = l.getIntegerType(isShort ? 32 : 64);
  return emitConvert(l.fromIndex(i, integer), integer, element);
}

static Scalar first(const Scalars &elements) { return elements.front(); }

/// For a broadcast of which only the sizes at run time say whether it repeats a
/// dimension.
static Value broadcastByIndex(Lowering &l, Operation *op,
                              const Lowering::Input &input,
                              const MixedShape &shape) {
  Scalars keeps;
  for (auto [d, loop, size] :
       llvm::enumerate(input.loops, l.sizes(input.tensor))) {
    bool isRepeated = loop == Lowering::Input::broadcast;
    keeps.push_back(isRepeated || l.keepsSize(op, d, loop)
                        ? l.constant(l.getI1Type(), !isRepeated)
                        : eq(l.index(size), shape[loop]));
    if (!isRepeated)
      l.require(keeps.back() | eq(l.index(size), 1),
                "cannot broadcast the size {0} to {1}", {size, shape[loop]});
  }
  auto read = [&](const Scalars &indices) {
    Scalars source;
    for (auto [loop, kept] : llvm::zip_equal(input.loops, keeps))
      source.push_back(loop == Lowering::Input::broadcast
                           ? l.index(0)
                           : select(kept, indices[loop], 0));
    return l.at(input.tensor, source);
  };
  return l.map(op->getResult(0).getType(), read, shape);
}

template <typename Broadcast>
static Values lowerBroadcast(Lowering &l, Broadcast op) {
  Value operand = op.getOperand();
  MixedShape shape = l.resultSizes(op);
  Lowering::Input input{operand, llvm::to_vector(op.getDimensions())};
  bool mayRepeat = false;
  for (auto [d, loop, size] : llvm::enumerate(input.loops, shapeOf(operand))) {
    if (size == 1 && shapeOf(op)[loop] != 1)
      loop = Lowering::Input::broadcast;
    else if (ShapedType::isDynamic(size) && !l.keepsSize(op, d, loop))
      mayRepeat = true;
  }
  if (mayRepeat)
    return {broadcastByIndex(l, op, input, shape)};

  SplatElementsAttr splat;
  if (matchPattern(l.get(operand), m_Constant(&splat))) {
    if (op.getType().hasStaticShape())
      return {l.constantTensor(
          splat.resizeSplat(cast<ShapedType>(toSignless(op.getType()))))};
    if (splat.size() == 1)
      return {l.fill(op.getType(), l.getSplat(operand), shape)};
  }
  return {l.map(op.getType(), input, first, shape)};
}

static Scalar broadcastElement(Lowering &l, BroadcastOp op,
                               const Scalars &indices) {
  Scalars source = pick(indices, op.getDimensions());
  for (auto [i, size] : llvm::zip_equal(source, shapeOf(op.getOperand())))
    if (size == 1)
      i = l.index(0);
  return l.at(op.getOperand(), source);
}

template <typename Reshape>
static Values lowerReshape(Lowering &l, Reshape op) {
  MixedShape from = l.sizes(op.getOperand()), to = l.resultSizes(op);
  int64_t shared = std::min(std::ssize(from), std::ssize(to)), leading = 0,
          trailing = 0;
  while (leading < shared && l.keepsSize(op, leading, leading))
    ++leading;
  while (leading + trailing < shared &&
         l.keepsSize(op, std::ssize(from) - 1 - trailing,
                     std::ssize(to) - 1 - trailing))
    ++trailing;
  if (hasOpenShapes(op)) {
    auto countMiddle = [&](ArrayRef<MixedSize> shape) {
      return countElements(shape.drop_front(leading).drop_back(trailing));
    };
    MixedSize given = countMiddle(from), wanted = countMiddle(to);
    // Then only a tensor without elements fits, and a regrouping of it would
    // not verify.
    bool middlesDiffer = given.isKnown() && wanted.isKnown() && given != wanted;
    l.requireEqual(middlesDiffer ? countElements(from) : given,
                   middlesDiffer ? countElements(to) : wanted,
                   "cannot make {1} elements of {0}");
    if (middlesDiffer)
      return {l.empty(op.getType(), to)};
  }
  return {l.reshape(op.getOperand(), to, leading, trailing)};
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

static Scalar readPadded(Lowering &l, Operation *pad, const Scalars &indices,
                         ArrayRef<Padding> paddings) {
  return l.atPadded(pad->getOperand(0), indices, paddings,
                    [&] { return l.atAll(pad->getOperand(1)); })[0];
}

static Scalar padElement(Lowering &l, PadOp op, const Scalars &indices) {
  SmallVector<Padding> paddings;
  for (auto [low, high, interior] :
       llvm::zip_equal(op.getLow(), op.getHigh(), op.getInterior()))
    paddings.push_back({low, high, interior});
  return readPadded(l, op, indices, paddings);
}

static Scalar dynamicPadElement(Lowering &l, DynamicPadOp op,
                                const Scalars &indices) {
  SmallVector<Padding> paddings;
  for (auto [low, high, interior] :
       llvm::zip_equal(op.getLow(), op.getHigh(), op.getInterior())) {
    paddings.push_back(
        {l.sizeFrom(low), l.sizeFrom(high), l.sizeFrom(interior)});
    // That has been refused, but must not divide by 0 here.
    if (paddings.back().interior.isAtMost(0))
      paddings.back().interior = 0;
  }
  return readPadded(l, op, indices, paddings);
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
  return l.fromIndex(l.index(l.size(op.getOperand(), op.getDimension())),
                     l.getI64Type());
}

static Values lowerDimensionSize(Lowering &l, DimensionSizeOp op) {
  return {l.holdSizeArithmetic(
      l.index(l.size(op.getOperand(), op.getDimension())), op.getType())};
}

static Values lowerShapeAssertion(Lowering &l, ShapeAssertionOp op) {
  Scalar condition = l.findSizeArithmetic(op.getCondition());
  if (!condition)
    condition = l.at(op.getCondition());
  Values shown = llvm::map_to_vector(op.getValues(), [&](Value value) -> Value {
    return l.index(l.sizeFrom(value));
  });
  if (!matchPattern(Value(condition), m_One()))
    kernel::RequireOp::create(l, condition, op.getMessage(), shown);
  return {};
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
  for (int64_t i : llvm::seq(widthOf(to) / widthOf(elementOf(op.getOperand()))))
    pieces.push_back(l.at(op.getOperand(),
                          insertAt(indices, std::ssize(indices), l.index(i))));
  return widenBits(l, pieces, to);
}

void addDataMovementLowerings(LoweringTable &table) {
  table.add(lowerBroadcast<BroadcastOp>, broadcastElement);
  table.add(lowerBroadcast<DynamicBroadcastOp>);
  table.add(lowerConstant, constantElement);
  table.add(lowerDimensionSize, dimensionSizeElement);
  table.add(lowerReshape<DynamicReshapeOp>);
  table.add(lowerReshape<ReshapeOp>, reshapeElement);
  table.add(lowerShapeAssertion);
  table.add(lowerTranspose, transposeElement);
  table.addMap(bitcastElement);
  table.addMap(concatenateElement);
  table.addMap(dynamicPadElement);
  table.addMap(iotaElement<DynamicIotaOp>);
  table.addMap(iotaElement<IotaOp>);
  table.addMap(padElement);
  table.addMap(reverseElement);
  table.addMap(sliceElement);
}

} // namespace mlir::topt
