//===- Size.h - A size that may be known only at the call -----------------===//
//
// A `?` of a program's arguments is a symbol with an estimate, and every other
// size is a function of those. Schedules choose by the estimate and emit loops
// on the size itself, so static code is the case with no symbols.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_SUPPORT_SIZE_H
#define TENSOROPT_SUPPORT_SIZE_H

#include "Support/Interval.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallVector.h"

#include <memory>
#include <vector>

namespace mlir::topt {

/// A polynomial in symbols, in a normal form. Usually it is just a constant.
class Size {
public:
  struct Symbol;
  using SymbolRef = std::shared_ptr<const Symbol>;
  struct Monomial {
    /// Ascending, and repeated for a power.
    SmallVector<SymbolRef, 2> symbols;
    int64_t coefficient;
  };

  /// The most that a caller may give for one `?`.
  static constexpr int64_t kMostGiven = INT32_MAX;

  Size(int64_t constant = 0) : constant(constant) {}
  explicit Size(SymbolRef symbol);
  /// Stands for the `?` of the arguments with this `number`.
  static Size given(unsigned number, int64_t estimate, int64_t least = 1);

  bool isOpen() const { return monomials != nullptr; }
  std::optional<int64_t> getConstant() const {
    return isOpen() ? std::nullopt : std::optional(constant);
  }
  /// For a size that cannot be open.
  int64_t getKnown() const {
    assert(!isOpen());
    return constant;
  }
  /// Its value if each given size is as estimated.
  int64_t getEstimate() const;
  /// The estimate, but never the 0 or 1 that would seem to need no loop.
  int64_t getUsual() const {
    return isOpen() ? std::max<int64_t>(getEstimate(), 2) : constant;
  }
  Interval getRange() const;
  /// Whether that can be proved for all given sizes.
  bool isAtLeast(const Size &other) const;
  bool isAtMost(const Size &other) const { return other.isAtLeast(*this); }

  /// All but the constant one, ascending.
  ArrayRef<Monomial> getMonomials() const {
    return isOpen() ? ArrayRef(*monomials) : ArrayRef<Monomial>();
  }
  int64_t getOffset() const { return constant; }
  /// The largest number that divides all its coefficients.
  int64_t getContent() const;

  // Coefficients may come from data, so they wrap as the program's would.
  friend Size operator+(const Size &lhs, const Size &rhs) {
    return lhs.isOpen() || rhs.isOpen()
               ? add(lhs, rhs)
               : Size(int64_t(uint64_t(lhs.constant) + rhs.constant));
  }
  friend Size operator*(const Size &lhs, const Size &rhs) {
    return lhs.isOpen() || rhs.isOpen()
               ? multiply(lhs, rhs)
               : Size(int64_t(uint64_t(lhs.constant) * rhs.constant));
  }
  Size operator-() const { return *this * -1; }
  friend Size operator-(const Size &lhs, const Size &rhs) { return lhs + -rhs; }
  Size &operator+=(const Size &rhs) { return *this = *this + rhs; }
  Size &operator*=(const Size &rhs) { return *this = *this * rhs; }
  /// `lhs * rhs + addend`, unless a coefficient might wrap.
  static std::optional<Size> multiplyAdd(const Size &lhs, const Size &rhs,
                                         const Size &addend);

  static Size min(const Size &lhs, const Size &rhs);
  static Size max(const Size &lhs, const Size &rhs);
  // Each divisor must be positive wherever the result is used.
  Size floorDiv(const Size &divisor) const;
  Size ceilDiv(const Size &divisor) const {
    return (*this - 1).floorDiv(divisor) + 1;
  }
  Size alignTo(const Size &granule) const { return ceilDiv(granule) * granule; }
  /// The polynomial that gives this one when multiplied by `divisor`.
  std::optional<Size> divideExactly(const Size &divisor) const;

  /// With each given size replaced by what `replace` says for its number.
  Size substitute(function_ref<Size(const Symbol &)> replace) const;
  void print(raw_ostream &os,
             function_ref<void(const Symbol &)> printGiven) const;

  /// Whether they have the same form. Others may still have the same value.
  friend bool operator==(const Size &lhs, const Size &rhs) {
    return lhs.constant == rhs.constant &&
           (lhs.monomials == rhs.monomials || compare(lhs, rhs) == 0);
  }
  /// An order of forms, for containers. For values, see `isAtLeast`.
  static std::strong_ordering compare(const Size &lhs, const Size &rhs);
  struct Less {
    bool operator()(const Size &lhs, const Size &rhs) const {
      return compare(lhs, rhs) < 0;
    }
  };
  friend llvm::hash_code hash_value(const Size &size);

private:
  Size(std::vector<Monomial> unsorted, int64_t constant);
  static Size add(const Size &lhs, const Size &rhs);
  static Size multiply(const Size &lhs, const Size &rhs);
  /// A quotient, and a rest of which no term holds the divisor's greatest.
  std::pair<Size, Size> divide(const Size &divisor) const;
  /// The same as `factor * symbol + rest`, for its greatest symbol.
  std::tuple<Size, SymbolRef, Size> takeGreatest() const;
  bool isNonNegative(int &fuel) const;

  int64_t constant;
  std::shared_ptr<const std::vector<Monomial>> monomials;
};

/// A given size, or what no polynomial can say of others.
struct Size::Symbol {
  enum class Kind : uint8_t { Given, Quotient, Minimum, Maximum };

  Kind kind;
  /// Of a given size. For the others, how deeply they are nested.
  unsigned number;
  Size lhs, rhs;
  int64_t estimate;
  Interval range;
};

/// One for each dimension or loop.
using Extents = SmallVector<Size, 4>;

Size multiplyAll(ArrayRef<Size> sizes);
/// Of the row-major positions in `extents`.
Extents getStrides(ArrayRef<Size> extents);
SmallVector<int64_t> getUsual(ArrayRef<Size> sizes);
inline bool isOpen(ArrayRef<Size> sizes) {
  return llvm::any_of(sizes, std::mem_fn(&Size::isOpen));
}
inline Extents toExtents(ArrayRef<int64_t> known) {
  return {known.begin(), known.end()};
}

} // namespace mlir::topt

#endif // TENSOROPT_SUPPORT_SIZE_H
