//===- IndexExpr.h - Index arithmetic that knows its ranges ---------------===//
//
// AffineExpr cannot tell that (64 * i + j) floordiv 64 is i, since it does not
// know that j is below 64. Fusing through reshapes depends on just that.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_DIALECT_KERNEL_INDEXEXPR_H
#define TENSOROPT_DIALECT_KERNEL_INDEXEXPR_H

#include "Support/Size.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <map>

namespace mlir::topt {

/// A size plus multiples, by sizes, of the atoms of one IndexAlgebra.
class IndexExpr {
public:
  struct Term {
    unsigned atom;
    Size factor;
    bool operator==(const Term &) const = default;
    std::strong_ordering operator<=>(const Term &rhs) const {
      return atom != rhs.atom ? atom <=> rhs.atom
                              : Size::compare(factor, rhs.factor);
    }
  };

  IndexExpr(int64_t constant = 0) : offset(constant) {}
  IndexExpr(Size size) : offset(std::move(size)) {}
  explicit IndexExpr(Term term) : terms{std::move(term)} {}

  /// In the order in which their atoms were made, so outer loops come first.
  ArrayRef<Term> getTerms() const { return terms; }
  const Size &getOffset() const { return offset; }
  std::optional<Size> getSize() const {
    return terms.empty() ? std::optional(offset) : std::nullopt;
  }
  std::optional<int64_t> getConstant() const {
    return terms.empty() ? offset.getConstant() : std::nullopt;
  }

  friend IndexExpr operator+(const IndexExpr &lhs, const IndexExpr &rhs);
  friend IndexExpr operator*(IndexExpr expr, const Size &factor);
  friend IndexExpr operator-(const IndexExpr &lhs, const IndexExpr &rhs) {
    return lhs + rhs * -1;
  }
  IndexExpr &operator+=(const IndexExpr &rhs) { return *this = *this + rhs; }
  bool operator==(const IndexExpr &) const = default;
  bool operator<(const IndexExpr &rhs) const {
    return offset != rhs.offset ? Size::compare(offset, rhs.offset) < 0
                                : terms < rhs.terms;
  }

private:
  SmallVector<Term, 2> terms;
  Size offset;
};

/// One index for each dimension or loop.
using Point = SmallVector<IndexExpr, 4>;

/// The row-major position of `point` in `shape`.
IndexExpr linearize(ArrayRef<IndexExpr> point, ArrayRef<Size> shape);
inline IndexExpr linearize(ArrayRef<IndexExpr> point, ArrayRef<int64_t> shape) {
  return linearize(point, toExtents(shape));
}

/// Inclusive bounds that may be open. As in an interval, a far one is none.
struct Bounds {
  Bounds(Size low, Size high) : low(std::move(low)), high(std::move(high)) {}
  Bounds(Interval range = {}) : low(range.low), high(range.high) {}
  static Bounds below(const Size &size) { return {0, size - 1}; }

  Size low, high;
};

/// `operands` are the ranges of the `dimensions`, then of the symbols. Gives
/// nothing unless each factor is a constant, and each divisor a positive one.
std::optional<Interval> getRange(AffineExpr expr, size_t dimensions,
                                 ArrayRef<Interval> operands);

/// Owns the atoms of expressions. A remainder is written x - n * (x / n), so
/// that taking a position apart and putting it together again cancels.
class IndexAlgebra {
public:
  /// A value of the program or, without one, floor(dividend / divisor).
  struct Atom {
    Value value;
    IndexExpr dividend;
    Size divisor = 1;
    Bounds bounds;
    /// The numbers that those can reach.
    Interval range;
  };

  const Atom &getAtom(unsigned atom) const { return atoms[atom]; }

  /// The atoms of `expr`, of their dividends and so on, each once. A chain of
  /// reshapes and transposes reaches one by exponentially many ways.
  SmallVector<unsigned> findParts(const IndexExpr &expr) const;

  /// A value that is not looked into, except for its range.
  IndexExpr of(Value value);
  /// The same for a value not yet seen, whose bounds the caller knows.
  IndexExpr declare(Value value, const Bounds &bounds);

  /// What `op` computes from its operands, if that is quasi-affine.
  std::optional<IndexExpr> interpret(Operation *op,
                                     function_ref<IndexExpr(Value)> operand);

  /// Lets `of` see through the result of `op`. False unless it is quasi-affine.
  bool follow(Operation *op);

  IndexExpr floorDiv(const IndexExpr &dividend, const Size &divisor);
  IndexExpr mod(const IndexExpr &dividend, const Size &divisor) {
    return dividend - floorDiv(dividend, divisor) * divisor;
  }
  Point delinearize(const IndexExpr &position, ArrayRef<Size> shape);
  Point delinearize(const IndexExpr &position, ArrayRef<int64_t> shape) {
    return delinearize(position, toExtents(shape));
  }

  Interval getRange(const IndexExpr &expr) const;
  Bounds getBounds(const IndexExpr &expr) const;
  /// Whether `expr` is sure to be from 0 to `size` - 1.
  bool isBelow(const IndexExpr &expr, const Size &size) const;
  /// The outcome of a comparison, if the ranges settle it.
  std::optional<bool> decide(arith::CmpIPredicate predicate,
                             const IndexExpr &lhs, const IndexExpr &rhs) const;

private:
  IndexExpr add(Atom atom);
  /// Whether it, or a bound of one of its atoms, has an open size.
  bool isOpen(const IndexExpr &expr) const;
  std::optional<Size> getLeast(const IndexExpr &expr) const;
  /// Whether `expr` is sure to be `least` or more, by its open bounds.
  bool reaches(const IndexExpr &expr, const Size &least) const;
  IndexExpr getQuotientAtom(const IndexExpr &dividend, const Size &divisor);
  std::optional<IndexExpr> interpret(AffineExpr expr, unsigned dimensions,
                                     ArrayRef<IndexExpr> operands);

  std::vector<Atom> atoms;
  DenseMap<Value, IndexExpr> variables;
  std::map<std::pair<IndexExpr, IndexExpr>, IndexExpr> quotients;
};

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_KERNEL_INDEXEXPR_H
