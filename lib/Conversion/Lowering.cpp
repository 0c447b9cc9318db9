//===- Lowering.cpp - Reads of tensors, and arithmetic on indices ---------===//

#include "Conversion/Lowering.h"

#include "Math/Complex.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::topt {

Type toSignless(Type type) {
  if (auto tensor = dyn_cast<TensorType>(type)) {
    Type element = toSignless(tensor.getElementType());
    return element == tensor.getElementType() ? type : tensor.clone(element);
  }
  auto integer = dyn_cast<IntegerType>(type);
  if (!integer || integer.isSignless())
    return type;
  return IntegerType::get(type.getContext(), integer.getWidth());
}

// The rewriter is not told of new ops: they are legal, and it would only spend
// time on finding that out.
Lowering::Lowering(Operation *op, const LoweringTable &table, SizeFacts &facts,
                   ConversionPatternRewriter &rewriter)
    : Emitter(op->getLoc(), op), table(table), facts(facts),
      opName(op->getName()), home(op->getBlock()), rewriter(rewriter) {}

InFlightDiagnostic Lowering::fail(Operation *op) {
  failed = true;
  return mlir::emitError(op->getLoc()) << "'" << op->getName() << "' op ";
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

Value Lowering::get(Value tensor) {
  if (toSignless(tensor.getType()) == tensor.getType())
    return tensor;
  return rewriter.getRemappedValue(tensor);
}

Values Lowering::getAll(ValueRange tensors) {
  return llvm::map_to_vector(tensors, [&](Value value) { return get(value); });
}

Scalar emitConstantElement(Emitter &e, Attribute element) {
  if (auto parts = dyn_cast<ArrayAttr>(element))
    return scalar::join(
        {emitConstantElement(e, parts[0]), emitConstantElement(e, parts[1])});
  if (auto integer = dyn_cast<IntegerAttr>(element))
    element =
        e.getIntegerAttr(toSignless(integer.getType()), integer.getValue());
  return e.wrap(arith::ConstantOp::create(e, cast<TypedAttr>(element)));
}

Value Lowering::constantTensor(ElementsAttr elements) {
  auto type = cast<ShapedType>(toSignless(elements.getType()));
  DenseElementsAttr dense;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(elements)) {
    ArrayRef<char> bytes = resource.getData();
    dense =
        type.getElementType().isInteger(1)
            ? DenseElementsAttr::get(type, ArrayRef(SmallVector<bool>(bytes)))
            : DenseElementsAttr::getFromRawBuffer(type, bytes);
  } else {
    dense = cast<DenseElementsAttr>(elements).bitcast(type.getElementType());
  }
  InsertionGuard guard(*this);
  setInsertionPointToStart(home);
  return arith::ConstantOp::create(*this, dense);
}

Scalar Lowering::getSplat(Value tensor) {
  SplatElementsAttr elements;
  if (matchPattern(tensor, m_Constant(&elements)) ||
      (!unrolled.contains(tensor) &&
       matchPattern(get(tensor), m_Constant(&elements))))
    return emitConstantElement(*this, elements.getSplatValue<Attribute>());
  if (typeOf(tensor).hasStaticShape())
    return {};
  auto filled = get(tensor).getDefiningOp<linalg::FillOp>();
  if (Attribute element;
      filled && matchPattern(filled.getInputs()[0], m_Constant(&element)))
    return emitConstantElement(*this, element);
  return {};
}

Scalar Lowering::at(Value tensor, ArrayRef<Scalar> indices) {
  // Such a read is in code that never runs.
  if (llvm::is_contained(shapeOf(tensor), 0))
    return zeroOf(tensor);
  if (Scalar splat = getSplat(tensor))
    return splat;
  auto found = unrolled.find(tensor);
  if (found == unrolled.end())
    return read(get(tensor), indices);
  if (!found->second.empty())
    return choosePosition(found->second, linearize(indices, shapeOf(tensor)));
  Operation *producer = tensor.getDefiningOp();
  return table.lookup(producer)->element(*this, producer, Scalars(indices));
}

Scalars Lowering::atAll(ValueRange tensors, ArrayRef<Scalar> indices) {
  return llvm::map_to_vector<4>(
      tensors, [&](Value tensor) { return at(tensor, indices); });
}

Scalars Lowering::atPadded(ValueRange tensors, ArrayRef<Scalar> positions,
                           ArrayRef<Padding> paddings,
                           function_ref<Scalars()> outside) {
  Scalars indices, conditions;
  for (int64_t dimension : llvm::seq(std::ssize(paddings))) {
    auto [low, high, interior] = paddings[dimension];
    Scalar i = positions[dimension] - low;
    if (!low.isAtMost(0))
      conditions.push_back(i >= 0);
    // Open amounts may be so large that a product of them would wrap around.
    bool isOpen = !MixedShape{low, high, interior}.isKnown();
    if (!isOpen && !high.isAtMost(0))
      conditions.push_back(i < size(tensors[0], dimension) * (interior + 1) -
                                   interior);
    if (interior != 0) {
      conditions.push_back(eq(mod(i, interior + 1), 0));
      i = floorDiv(i, interior + 1);
    }
    if (isOpen)
      conditions.push_back(i < size(tensors[0], dimension));
    indices.push_back(i);
  }
  return chooseAll(
      all(conditions), [&] { return atAll(tensors, indices); }, outside);
}

Scalar Lowering::atOrZero(ArrayRef<Scalar> conditions, Value tensor,
                          ArrayRef<Scalar> indices) {
  return choose(
      all(conditions), [&] { return at(tensor, indices); },
      [&] { return zeroOf(tensor); });
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

Scalar Lowering::floorDiv(Scalar index, MixedSize divisor) {
  if (!divisor.isKnown())
    return index / maximum(divisor, 1);
  return emit<affine::AffineApplyOp>(
      AffineMap::get(1, 0, getAffineDimExpr(0).floorDiv(divisor.getKnown())),
      index);
}

Scalar Lowering::mod(Scalar index, MixedSize divisor) {
  if (!divisor.isKnown())
    return index % maximum(divisor, 1);
  return emit<affine::AffineApplyOp>(
      AffineMap::get(1, 0, getAffineDimExpr(0) % divisor.getKnown()), index);
}

Scalar Lowering::linearize(ArrayRef<Scalar> indices, const MixedShape &shape) {
  Scalar position = index(0);
  for (auto [i, extent] : llvm::zip_equal(indices, shape))
    if (extent != 1)
      position = i + position * extent;
  return position;
}

Scalars Lowering::delinearize(Scalar position, const MixedShape &shape) {
  Scalars indices(shape.size());
  for (size_t dimension : llvm::reverse(llvm::seq(shape.size()))) {
    indices[dimension] = dimension ? mod(position, shape[dimension]) : position;
    if (dimension)
      position = floorDiv(position, shape[dimension]);
  }
  return indices;
}

Scalar Lowering::clampToIndex(Scalar value, Type type, MixedSize limit) {
  if (!limit.isKnown())
    return minimum(clampToIndex(value, type, INT64_MAX), limit);
  if (limit == 0)
    return index(0);
  unsigned width = type.getIntOrFloatBitWidth();
  bool isUnsigned = type.isUnsignedInteger() || width == 1;
  if (!isUnsigned)
    value = maximum(value, 0);
  if (static_cast<uint64_t>(limit.getKnown()) <
      llvm::maxUIntN(width - !isUnsigned))
    value = emit<arith::MinUIOp>(value, constant(value.getType(), limit));
  return emit<arith::IndexCastUIOp>(getIndexType(), value);
}

Scalar Lowering::toIndex(Scalar value) {
  return emit<arith::IndexCastOp>(getIndexType(), value);
}

Scalar Lowering::fromIndex(Scalar index, Type type) {
  return emit<arith::IndexCastOp>(toSignless(type), index);
}

Scalar Lowering::all(ArrayRef<Scalar> conditions) {
  Scalar result = constant(getI1Type(), 1);
  for (Scalar condition : conditions)
    result = result & condition;
  return result;
}

Scalars Lowering::foldNest(const MixedShape &shape, const Scalars &initial,
                           CombineFn body) {
  if (shape.empty())
    return body({}, initial);
  return foldAll(0, shape[0], initial, [&](Scalar i, const Scalars &outer) {
    return foldNest(ArrayRef<MixedSize>(shape).drop_front(), outer,
                    [&](const Scalars &rest, const Scalars &carried) {
                      return body(insertAt(rest, 0, i), carried);
                    });
  });
}

void Lowering::loopNest(const MixedShape &shape,
                        function_ref<void(const Scalars &)> body) {
  foldNest(shape, {}, [&](const Scalars &point, const Scalars &) {
    body(point);
    return Scalars();
  });
}

Scalar Lowering::choosePosition(ArrayRef<Scalar> choices, Scalar position) {
  std::optional<int64_t> known = getConstantIntValue(Value(position));
  if (known && static_cast<uint64_t>(*known) < choices.size())
    return choices[*known];
  Scalar chosen = choices.front();
  for (size_t i : llvm::seq<size_t>(1, choices.size()))
    chosen = select(eq(position, i), choices[i], chosen);
  return chosen;
}

} // namespace mlir::topt
