//===- Checker.h - Checks that verifiers and inference share --------------===//

#ifndef TENSOROPT_DIALECT_TOPT_CHECKER_H
#define TENSOROPT_DIALECT_TOPT_CHECKER_H

#include "Dialect/Topt/Shapes.h"

#include "mlir/IR/Operation.h"

namespace mlir::topt {

constexpr int64_t MaxRank = 64;
/// Bounds sizes, element counts and paddings, so that sums of a few, and counts
/// of bytes, fit 64 bits.
constexpr int64_t MaxSize = int64_t(1) << 48;

inline bool sizesAgree(int64_t lhs, int64_t rhs) {
  return lhs == rhs || ShapedType::isDynamic(lhs) || ShapedType::isDynamic(rhs);
}
/// Whether `0 <= part <= whole`, as far as `whole` is known.
inline bool fitsIn(int64_t part, int64_t whole) {
  return part >= 0 && (part <= whole || ShapedType::isDynamic(whole));
}
inline bool mayFitIn(int64_t part, int64_t whole) {
  return ShapedType::isDynamic(part) || fitsIn(part, whole);
}
/// Of two sizes that agree, the one that says more.
inline int64_t mergeSizes(int64_t lhs, int64_t rhs) {
  return ShapedType::isDynamic(lhs) ? rhs : lhs;
}
/// Fills the unknown sizes of `shape` from `other`; false if the two disagree.
bool mergeShape(MutableArrayRef<int64_t> shape, ArrayRef<int64_t> other);
/// Whether the product of the known sizes other than 0 is at most MaxSize.
bool isBounded(ArrayRef<int64_t> shape);

bool haveCompatibleShapes(TypeRange lhs, TypeRange rhs);
/// Whether the types are equal but for unknown sizes.
bool areCompatible(TypeRange lhs, TypeRange rhs);

/// Prints a shape or a list of numbers in a diagnostic, as `[2, ?]`.
struct List {
  ArrayRef<int64_t> values;
};
/// Prints types in a diagnostic, between parentheses.
struct Types {
  TypeRange types;
};
Diagnostic &operator<<(Diagnostic &diagnostic, List list);
Diagnostic &operator<<(Diagnostic &diagnostic, Types list);

/// One dimension of a tensor that is dilated and padded, and of a window that
/// slides over it.
struct WindowAxis {
  int64_t size, baseDilation, low, high;
  int64_t window, windowDilation, stride;
};

/// Checks an op that may not exist yet. Each check returns whether it passed,
/// and otherwise reports why, naming what it was given as `name`.
class Checker {
public:
  /// Reports nothing without a location.
  Checker(std::optional<Location> location, StringRef opName)
      : location(location), opName(opName) {}
  explicit Checker(Operation *op)
      : Checker(op->getLoc(), op->getName().getStringRef()) {}

  template <typename... Parts>
  LogicalResult fail(const Parts &...message) const {
    return emitOptionalError(location, "'", opName, "' op ", message...);
  }
  template <typename... Parts>
  bool that(bool condition, const Parts &...message) const {
    return condition || succeeded(fail(message...));
  }

  bool scalar(StringRef name, Value value) const;
  bool minimumRank(StringRef name, Value value, int64_t rank) const;
  /// `value` is `[..., n, n]`.
  bool square(StringRef name, Value value) const;
  bool sameElement(StringRef names, ValueRange values) const;
  /// There is a value, and all have one shape, which is put in `shape`.
  bool sameShape(StringRef names, ValueRange values, Sizes &shape) const;

  /// `given` has an `i64` scalar for each `?` of `results`.
  bool sizesFor(ValueRange given, TypeRange results) const;

  /// The same for one result, which has a `?`. A static one is left to the op's
  /// static twin, so that each rewrite has one form to match.
  bool openResult(Value result, ValueRange given) const;
  bool i64Scalars(StringRef name, ValueRange values) const;
  /// `indices` has an integer scalar for each dimension of `operand`.
  bool startIndices(Value operand, ValueRange indices) const;
  bool broadcast(Value operand, Value result, ArrayRef<int64_t> list) const;
  /// The states before and after a generator of random bits.
  bool generatorState(Value state, Value next) const;

  bool count(StringRef name, size_t actual, int64_t expected) const;
  /// `list` has `length` entries, each from `minimum` to MaxSize.
  bool entries(StringRef name, ArrayRef<int64_t> list, int64_t length,
               int64_t minimum = -MaxSize) const;
  bool dimension(StringRef name, int64_t dimension, int64_t rank) const;
  /// The entries of both lists are distinct dimensions below `rank`.
  bool dimensions(StringRef name, ArrayRef<int64_t> list, int64_t rank,
                  ArrayRef<int64_t> more = {}) const;
  bool increasing(StringRef name, ArrayRef<int64_t> list) const;
  bool permutation(StringRef name, ArrayRef<int64_t> list, int64_t rank) const;
  /// The two lists of valid dimensions pair up, with equal sizes.
  bool paired(StringRef name, Value lhs, ArrayRef<int64_t> lhsDimensions,
              Value rhs, ArrayRef<int64_t> rhsDimensions) const;

  /// Sets `size` to what it is with neighbours `dilation` apart.
  bool dilate(int64_t &size, int64_t dilation) const;
  /// Sets `positions` to the number of places where the window fits.
  bool slide(WindowAxis axis, int64_t &positions) const;

  /// `region` takes `arguments` and yields `results`.
  bool signature(const Twine &name, Region &region, TypeRange arguments,
                 TypeRange results) const;
  /// `region` takes a scalar of each input, twice over, and yields one of each.
  bool combiner(StringRef name, Region &region, ValueRange inputs) const;

private:
  std::optional<Location> location;
  StringRef opName;
};

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_TOPT_CHECKER_H
