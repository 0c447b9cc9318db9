//===- Shape.h - The types of arguments and results -----------------------===//

#ifndef TENSOROPT_EXECUTION_SHAPE_H
#define TENSOROPT_EXECUTION_SHAPE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace tensor_opt {

enum class ElementKind : uint8_t { Bool, Signed, Unsigned, Float, Complex };

/// One of the rows of `all()`, which are compared by address.
struct ElementType {
  static llvm::ArrayRef<ElementType> all();
  /// Null if there is none of that name.
  static const ElementType *named(llvm::StringRef name);

  bool isInexact() const {
    return kind == ElementKind::Float || kind == ElementKind::Complex;
  }
  bool isBFloat16() const { return name == "bf16"; }
  /// The bytes of a real number: half of a complex one.
  size_t getPartBytes() const {
    return kind == ElementKind::Complex ? bytes / 2 : bytes;
  }

  /// As MLIR writes it.
  llvm::StringLiteral name;
  llvm::StringLiteral numpyName;
  ElementKind kind;
  size_t bytes;
};

struct Shape {
  /// A size that each call chooses.
  static constexpr int64_t kDynamic = -1;

  bool isStatic() const;
  /// Whether `other` is this shape, with any size in place of each `?`.
  bool accepts(const Shape &other) const;

  /// None if it would not fit in 63 bits. The shape is static.
  std::optional<size_t> getByteCount() const;
  /// For a shape whose byte count fits.
  size_t getElementCount() const;

  /// Such as "2x?xf32".
  std::string str() const;

  bool operator==(const Shape &) const = default;

  const ElementType *element = nullptr;
  llvm::SmallVector<int64_t, 6> sizes;
};

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_SHAPE_H
