//===- MixedSize.h - A size that is a number or a value -------------------===//

#ifndef TENSOROPT_SUPPORT_MIXEDSIZE_H
#define TENSOROPT_SUPPORT_MIXEDSIZE_H

#include "Support/Emitter.h"

#include "mlir/IR/Matchers.h"

#include <ranges>

namespace mlir::topt {

/// A number if it is known when compiling, and otherwise a value of the class
/// `Open`. With it, static sizes are the special case that emits no op.
template <typename Open>
class SizeOr {
public:
  SizeOr() = default;
  SizeOr(std::integral auto number) : number(static_cast<int64_t>(number)) {
    assert(ShapedType::isStatic(this->number) && "a '?' is no number");
  }
  explicit SizeOr(Open value) {
    if (APInt bits; matchPattern(Value(value), m_ConstantInt(&bits)))
      number = bits.getSExtValue();
    else
      open = value;
  }

  bool isKnown() const { return !open; }
  int64_t getKnown() const {
    assert(isKnown() && "the size is open");
    return number;
  }
  int64_t getKnownOr(int64_t otherwise) const {
    return open ? otherwise : number;
  }
  /// Null if the size is known.
  Open getOpen() const { return open; }

  // These hold only where that is plain when compiling.
  bool operator==(const SizeOr &other) const {
    return open == other.open && number == other.number;
  }
  bool isAtMost(int64_t most) const { return !open && number <= most; }

  operator Term() const
    requires std::same_as<Open, Scalar>
  {
    return open ? Term(open) : Term(number);
  }

private:
  int64_t number = 0;
  Open open;
};

/// A list of those, which any list of numbers converts to.
template <typename Open>
class ShapeOr : public SmallVector<SizeOr<Open>, 4> {
  using Size = SizeOr<Open>;
  using Base = SmallVector<Size, 4>;

public:
  ShapeOr() = default;
  ShapeOr(std::initializer_list<Size> sizes) : Base(sizes) {}
  ShapeOr(Size size) : Base({size}) {}
  ShapeOr(std::integral auto size) : ShapeOr(Size(size)) {}
  template <std::ranges::range Range>
    requires std::convertible_to<std::ranges::range_value_t<Range>, Size>
  ShapeOr(const Range &sizes) {
    for (auto size : sizes)
      this->push_back(size);
  }

  bool isKnown() const {
    return llvm::all_of(*this, std::mem_fn(&Size::isKnown));
  }
  /// With a `?` for each size that is open.
  SmallVector<int64_t> getStatic() const {
    return llvm::map_to_vector(
        *this, [](Size size) { return size.getKnownOr(ShapedType::kDynamic); });
  }
  SmallVector<Value> getOpen() const {
    SmallVector<Value> values;
    for (Size size : *this)
      if (!size.isKnown())
        values.push_back(size.getOpen());
    return values;
  }
  RankedTensorType getType(Type element) const {
    return RankedTensorType::get(getStatic(), element);
  }
};

/// Where open, an `index`.
using MixedSize = SizeOr<Scalar>;
using MixedShape = ShapeOr<Scalar>;

/// What `compute` gives for two numbers, or else for two terms.
template <typename Fn>
MixedSize combineSizes(MixedSize lhs, MixedSize rhs, Fn compute) {
  if (lhs.isKnown() && rhs.isKnown())
    return compute(lhs.getKnown(), rhs.getKnown());
  return MixedSize(compute(Term(lhs), Term(rhs)));
}
inline MixedSize operator+(MixedSize lhs,
                           std::convertible_to<MixedSize> auto rhs) {
  return combineSizes(lhs, rhs, [](auto x, auto y) { return x + y; });
}
inline MixedSize operator-(MixedSize lhs,
                           std::convertible_to<MixedSize> auto rhs) {
  return combineSizes(lhs, rhs, [](auto x, auto y) { return x - y; });
}
inline MixedSize operator*(MixedSize lhs,
                           std::convertible_to<MixedSize> auto rhs) {
  return combineSizes(lhs, rhs, [](auto x, auto y) { return x * y; });
}

} // namespace mlir::topt

#endif // TENSOROPT_SUPPORT_MIXEDSIZE_H
