//===- Shape.cpp - What the library knows of the public Shape -------------===//

#include "Execution/Shape.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tensor_opt;

llvm::ArrayRef<ElementInfo> ElementInfo::all() {
  using enum ElementKind;
  using enum ElementType;
  using llvm::APFloat;
  static const ElementInfo types[] = {
      {PRED, "i1", "bool", Bool, 1},
      {S8, "i8", "int8", Signed, 1},
      {S16, "i16", "int16", Signed, 2},
      {S32, "i32", "int32", Signed, 4},
      {S64, "i64", "int64", Signed, 8},
      {U8, "ui8", "uint8", Unsigned, 1},
      {U16, "ui16", "uint16", Unsigned, 2},
      {U32, "ui32", "uint32", Unsigned, 4},
      {U64, "ui64", "uint64", Unsigned, 8},
      {F16, "f16", "float16", Float, 2, &APFloat::IEEEhalf()},
      {BF16, "bf16", "bfloat16", Float, 2, &APFloat::BFloat()},
      {F32, "f32", "float32", Float, 4, &APFloat::IEEEsingle()},
      {F64, "f64", "float64", Float, 8, &APFloat::IEEEdouble()},
      {C64, "complex<f32>", "complex64", Complex, 8, &APFloat::IEEEsingle()},
      {C128, "complex<f64>", "complex128", Complex, 16, &APFloat::IEEEdouble()},
      {S2, "i2", "int2", Signed, 1, nullptr, 2},
      {S4, "i4", "int4", Signed, 1, nullptr, 4},
      {U2, "ui2", "uint2", Unsigned, 1, nullptr, 2},
      {U4, "ui4", "uint4", Unsigned, 1, nullptr, 4},
      {F4E2M1FN, "f4E2M1FN", "float4_e2m1fn", Float, 1,
       &APFloat::Float4E2M1FN(), 4},
      {F6E2M3FN, "f6E2M3FN", "float6_e2m3fn", Float, 1,
       &APFloat::Float6E2M3FN(), 6},
      {F6E3M2FN, "f6E3M2FN", "float6_e3m2fn", Float, 1,
       &APFloat::Float6E3M2FN(), 6},
      {F8E3M4, "f8E3M4", "float8_e3m4", Float, 1, &APFloat::Float8E3M4()},
      {F8E4M3, "f8E4M3", "float8_e4m3", Float, 1, &APFloat::Float8E4M3()},
      {F8E4M3B11FNUZ, "f8E4M3B11FNUZ", "float8_e4m3b11fnuz", Float, 1,
       &APFloat::Float8E4M3B11FNUZ()},
      {F8E4M3FN, "f8E4M3FN", "float8_e4m3fn", Float, 1,
       &APFloat::Float8E4M3FN()},
      {F8E4M3FNUZ, "f8E4M3FNUZ", "float8_e4m3fnuz", Float, 1,
       &APFloat::Float8E4M3FNUZ()},
      {F8E5M2, "f8E5M2", "float8_e5m2", Float, 1, &APFloat::Float8E5M2()},
      {F8E5M2FNUZ, "f8E5M2FNUZ", "float8_e5m2fnuz", Float, 1,
       &APFloat::Float8E5M2FNUZ()},
      {F8E8M0FNU, "f8E8M0FNU", "float8_e8m0fnu", Float, 1,
       &APFloat::Float8E8M0FNU()},
  };
  return types;
}

std::optional<ElementType> tensor_opt::parseElementType(llvm::StringRef name) {
  if (name.starts_with("si"))
    name = name.drop_front();
  for (const ElementInfo &info : ElementInfo::all())
    if (info.name == name)
      return info.type;
  return std::nullopt;
}

std::optional<Shape> tensor_opt::toShape(mlir::Type type) {
  auto tensor = llvm::dyn_cast<mlir::RankedTensorType>(type);
  if (!tensor)
    return std::nullopt;
  std::optional<ElementType> element =
      parseElementType(llvm::formatv("{0}", tensor.getElementType()).str());
  if (!element)
    return std::nullopt;
  Shape shape{*element, tensor.getShape()};
  llvm::replace(shape.sizes, mlir::ShapedType::kDynamic, Shape::kDynamic);
  return shape;
}

bool tensor_opt::isStatic(const Shape &shape) {
  return !llvm::is_contained(shape.sizes, Shape::kDynamic);
}

bool tensor_opt::accepts(const Shape &declared, const Shape &given) {
  auto fits = [](int64_t ours, int64_t size) {
    return ours == Shape::kDynamic || ours == size;
  };
  return declared.elementType == given.elementType &&
         std::ranges::equal(declared.sizes, given.sizes, fits);
}

void tensor_opt::appendGivenSizes(const Shape &declared,
                                  llvm::ArrayRef<int64_t> sizes,
                                  GivenSizes &given) {
  for (auto [ours, size] : llvm::zip_equal(declared.sizes, sizes))
    if (ours == Shape::kDynamic)
      given.push_back(size);
}

std::optional<size_t> tensor_opt::countBytes(const Shape &shape) {
  if (llvm::is_contained(shape.sizes, 0))
    return 0;
  auto bytes = int64_t(infoOf(shape).bytes);
  for (int64_t size : shape.sizes)
    if (llvm::MulOverflow(bytes, size, bytes))
      return std::nullopt;
  return bytes;
}

size_t tensor_opt::countElements(const Shape &shape) {
  size_t count = 1;
  for (int64_t size : shape.sizes)
    count *= size;
  return count;
}

std::string Shape::str() const {
  if (!isElementType(elementType))
    return "invalid";
  std::string text;
  for (int64_t size : sizes)
    text += (size == kDynamic ? "?" : std::to_string(size)) + "x";
  return text + infoOf(elementType).name.str();
}
