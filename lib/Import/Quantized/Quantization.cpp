//===- Quantization.cpp - What the integers of a quantised tensor mean ----===//

#include "Import/Quantized/Quantization.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;
using namespace mlir::topt;

std::optional<Quantization> Quantization::of(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto element = dyn_cast_if_present<quant::QuantizedType>(
      tensor ? tensor.getElementType() : Type());
  if (!element || !isa<IntegerType>(element.getStorageType()) ||
      !isa_and_present<FloatType>(element.getExpressedType()))
    return std::nullopt;
  Quantization found{
      IntegerType::get(type.getContext(), element.getStorageTypeIntegralWidth(),
                       element.isSigned() ? IntegerType::Signless
                                          : IntegerType::Unsigned),
      cast<FloatType>(element.getExpressedType()), element.getStorageTypeMin(),
      element.getStorageTypeMax()};
  if (auto whole = dyn_cast<quant::UniformQuantizedType>(element)) {
    found.scales = {whole.getScale()};
    found.zeroPoints = {whole.getZeroPoint()};
    return found;
  }
  auto sliced = dyn_cast<quant::UniformQuantizedPerAxisType>(element);
  if (!sliced)
    return std::nullopt;
  llvm::append_range(found.scales, sliced.getScales());
  llvm::append_range(found.zeroPoints, sliced.getZeroPoints());
  found.axis = sliced.getQuantizedDimension();
  return found;
}

bool Quantization::fits(RankedTensorType type) const {
  return !axis || (*axis < type.getRank() &&
                   type.getDimSize(*axis) == std::ssize(scales));
}

int64_t Quantization::getReach() const {
  auto [low, high] = std::ranges::minmax(zeroPoints);
  // An argument may hold any bits, whatever range its type declares.
  int64_t count = int64_t{1} << storage.getWidth();
  int64_t first = storage.isUnsigned() ? 0 : -count / 2;
  return std::max(first + count - 1 - low, high - first);
}

template <typename Number>
static Value spread(TensorBuilder &t, ArrayRef<Number> numbers,
                    std::optional<int64_t> axis, Type element, Value like) {
  SmallVector<Attribute> elements;
  for (Number number : numbers)
    elements.push_back(
        isa<FloatType>(element)
            ? Attribute(t.b.getFloatAttr(element, double(number)))
            : t.b.getIntegerAttr(element, int64_t(number)));
  if (!axis)
    return t.splat(element, t.sizesOf(like), elements[0]);
  auto type = RankedTensorType::get(std::ssize(numbers), element);
  Value vector = ConstantOp::create(t.b, t.loc, type,
                                    DenseElementsAttr::get(type, elements));
  return t.broadcast(vector, t.sizesOf(like), *axis);
}

static bool areZero(ArrayRef<int64_t> numbers) {
  return llvm::count(numbers, 0) == std::ssize(numbers);
}

Value Quantization::center(TensorBuilder &t, Value stored, Type element) const {
  if (areZero(zeroPoints))
    return t.convert(stored, element);
  Type exact = t.b.getIntegerType(getReach() <= INT16_MAX ? 16 : 64);
  return t.convert(
      t.apply<SubOp>(t.convert(stored, exact),
                     spread<int64_t>(t, zeroPoints, axis, exact, stored)),
      element);
}

Value Quantization::spreadScales(TensorBuilder &t, Value like) const {
  return spread<double>(t, scales, axis, elementOf(like), like);
}

Value Quantization::dequantize(TensorBuilder &t, Value stored) const {
  Value steps = center(t, stored, expressed);
  return t.apply<MulOp>(steps, spreadScales(t, steps));
}

Value Quantization::quantize(TensorBuilder &t, Value real) const {
  Value steps = t.convert(real, expressed);
  steps = t.apply<DivOp>(steps, spreadScales(t, steps));
  if (!areZero(zeroPoints))
    steps = t.apply<AddOp>(
        steps, spread<int64_t>(t, zeroPoints, axis, expressed, steps));
  // The ends of the range must not be rounded.
  if (expressed.getIntOrFloatBitWidth() < 32)
    steps = t.convert(steps, t.b.getF32Type());
  Value low = t.splatLike(steps, double(least));
  Value high = t.splatLike(steps, double(most));
  return t.convert(t.apply<RoundEvenOp>(t.apply<ClampOp>(low, steps, high)),
                   storage);
}
