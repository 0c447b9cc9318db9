//===- Shape.cpp - The types of arguments and results ---------------------===//

#include "Execution/Shape.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace tensor_opt;

llvm::ArrayRef<ElementType> ElementType::all() {
  using enum ElementKind;
  static constexpr ElementType types[] = {
      {"i1", "bool", Bool, 1},
      {"i8", "int8", Signed, 1},
      {"i16", "int16", Signed, 2},
      {"i32", "int32", Signed, 4},
      {"i64", "int64", Signed, 8},
      {"ui8", "uint8", Unsigned, 1},
      {"ui16", "uint16", Unsigned, 2},
      {"ui32", "uint32", Unsigned, 4},
      {"ui64", "uint64", Unsigned, 8},
      {"f16", "float16", Float, 2},
      {"bf16", "bfloat16", Float, 2},
      {"f32", "float32", Float, 4},
      {"f64", "float64", Float, 8},
      {"complex<f32>", "complex64", Complex, 8},
      {"complex<f64>", "complex128", Complex, 16},
  };
  return types;
}

const ElementType *ElementType::named(llvm::StringRef name) {
  if (name.starts_with("si"))
    name = name.drop_front();
  for (const ElementType &type : all())
    if (type.name == name)
      return &type;
  return nullptr;
}

bool Shape::isStatic() const { return !llvm::is_contained(sizes, kDynamic); }

bool Shape::accepts(const Shape &other) const {
  return element == other.element &&
         std::ranges::equal(sizes, other.sizes, [](int64_t ours, int64_t size) {
           return ours == kDynamic || ours == size;
         });
}

std::optional<size_t> Shape::getByteCount() const {
  if (llvm::is_contained(sizes, 0))
    return 0;
  auto bytes = int64_t(element->bytes);
  for (int64_t size : sizes)
    if (llvm::MulOverflow(bytes, size, bytes))
      return std::nullopt;
  return bytes;
}

size_t Shape::getElementCount() const {
  size_t count = 1;
  for (int64_t size : sizes)
    count *= size;
  return count;
}

std::string Shape::str() const {
  std::string text;
  for (int64_t size : sizes)
    text += (size == kDynamic ? "?" : std::to_string(size)) + "x";
  return text + element->name.str();
}
