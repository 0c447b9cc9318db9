//===- Shape.h - What the library knows of the public Shape ---------------===//

#ifndef TENSOROPT_EXECUTION_SHAPE_H
#define TENSOROPT_EXECUTION_SHAPE_H

#include "TensorOpt/Client/Shape.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace llvm {
struct fltSemantics;
} // namespace llvm

namespace mlir {
class Type;
} // namespace mlir

namespace tensor_opt {

using client::Dims;
using client::ElementType;
using client::Shape;

enum class ElementKind : uint8_t { Bool, Signed, Unsigned, Float, Complex };

struct ElementInfo {
  /// In the order of `ElementType`.
  static llvm::ArrayRef<ElementInfo> all();

  bool isInexact() const {
    return kind == ElementKind::Float || kind == ElementKind::Complex;
  }
  bool isBFloat16() const { return type == client::BF16; }
  /// Whether it is a float of at most 8 bits, or an integer of fewer.
  bool isNarrow() const { return type >= client::S2; }
  bool isSubByte() const { return bits < 8; }
  /// Whether numpy has it only from the package ml_dtypes.
  bool needsMlDtypes() const { return isBFloat16() || isNarrow(); }
  /// The bytes of a real number: half of a complex one.
  size_t getPartBytes() const {
    return kind == ElementKind::Complex ? bytes / 2 : bytes;
  }

  ElementType type;
  /// As MLIR writes it.
  llvm::StringLiteral name;
  llvm::StringLiteral numpyName;
  ElementKind kind;
  size_t bytes;
  /// Of a float, or of each part of a complex number.
  const llvm::fltSemantics *semantics = nullptr;
  /// How many of the low bits hold the value.
  size_t bits = 8 * bytes;
};

/// Whether a number that a user gave is one of the enumeration.
inline bool isElementType(unsigned number) {
  return number < ElementInfo::all().size();
}
inline const ElementInfo &infoOf(ElementType type) {
  return ElementInfo::all()[type];
}
inline const ElementInfo &infoOf(const Shape &shape) {
  return infoOf(shape.elementType);
}

/// `name` is as MLIR writes it.
std::optional<ElementType> parseElementType(llvm::StringRef name);

/// None unless `type` is a ranked tensor of one of our element types.
std::optional<Shape> toShape(mlir::Type type);

bool isStatic(const Shape &shape);
/// Whether `given` is `declared`, with any size in place of each `?`.
bool accepts(const Shape &declared, const Shape &given);

/// What the arguments of a call have for each `?`, in order.
using GivenSizes = llvm::SmallVector<int64_t, 8>;

/// Appends those of one argument, which `declared` accepts.
void appendGivenSizes(const Shape &declared, llvm::ArrayRef<int64_t> sizes,
                      GivenSizes &given);

/// None if it would not fit in 63 bits. The shape is static.
std::optional<size_t> countBytes(const Shape &shape);
/// For a shape whose bytes can be counted.
size_t countElements(const Shape &shape);

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_SHAPE_H
