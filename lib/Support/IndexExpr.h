//===- IndexExpr.h - Index arithmetic that knows its ranges ---------------===//
//
// AffineExpr cannot tell that (64 * i + j) floordiv 64 is i, since it does not
// know that j is below 64. Fusing through reshapes depends on just that.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_SUPPORT_INDEXEXPR_H
#define TENSOROPT_SUPPORT_INDEXEXPR_H

#include "Support/Interval.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <map>

namespace mlir::topt {

/// A constant plus multiples of the atoms of one IndexAlgebra.
class IndexExpr {
public:
  struct Term {
    unsigned atom;
    int64_t factor;
    auto operator<=>(const Term &) const = default;
  };

  IndexExpr(int64_t constant = 0) : constant(constant) {}
  explicit IndexExpr(Term term) : terms{term} {}

  /// In the order in which their atoms were made, so outer loops come first.
  ArrayRef<Term> getTerms() const { return terms; }
  int64_t getOffset() const { return constant; }
  std::optional<int64_t> getConstant() const {
    return terms.empty() ? std::optional(constant) : std::nullopt;
  }

  friend IndexExpr operator+(const IndexExpr &lhs, const IndexExpr &rhs);
  friend IndexExpr operator*(IndexExpr expr, int64_t factor);
  friend IndexExpr operator-(const IndexExpr &lhs, const IndexExpr &rhs) {
    return lhs + rhs * -1;
  }
  IndexExpr &operator+=(const IndexExpr &rhs) { return *this = *this + rhs; }
  bool operator==(const IndexExpr &) const = default;
  bool operator<(const IndexExpr &rhs) const {
    return constant != rhs.constant ? constant < rhs.constant
                                    : terms < rhs.terms;
  }

private:
  SmallVector<Term, 3> terms;
  int64_t constant = 0;
};

/// One index for each dimension or loop.
using Point = SmallVector<IndexExpr, 4>;

/// The row-major position of `point` in `shape`.
IndexExpr linearize(ArrayRef<IndexExpr> point, ArrayRef<int64_t> shape);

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
    int64_t divisor = 1;
    Interval range;
  };

  const Atom &getAtom(unsigned atom) const { return atoms[atom]; }

  /// The atoms of `expr`, of their dividends and so on, each once. A chain of
  /// reshapes and transposes reaches one by exponentially many ways.
  SmallVector<unsigned> findParts(const IndexExpr &expr) const;

  /// A value that is not looked into, except for its range.
  IndexExpr of(Value value);
  /// The same for a value not yet seen, whose range the caller knows.
  IndexExpr declare(Value value, Interval range);

  /// What `op` computes from its operands, if that is quasi-affine.
  std::optional<IndexExpr> interpret(Operation *op,
                                     function_ref<IndexExpr(Value)> operand);

  /// Lets `of` see through the result of `op`. False unless it is quasi-affine.
  bool follow(Operation *op);

  IndexExpr floorDiv(const IndexExpr &dividend, int64_t divisor);
  IndexExpr mod(const IndexExpr &dividend, int64_t divisor) {
    return dividend - floorDiv(dividend, divisor) * divisor;
  }
  Point delinearize(const IndexExpr &position, ArrayRef<int64_t> shape);

  Interval getRange(const IndexExpr &expr) const;
  /// The outcome of a comparison, if the ranges settle it.
  std::optional<bool> decide(arith::CmpIPredicate predicate,
                             const IndexExpr &lhs, const IndexExpr &rhs) const;

private:
  IndexExpr add(Atom atom);
  IndexExpr getQuotientAtom(const IndexExpr &dividend, int64_t divisor);
  std::optional<IndexExpr> interpret(AffineExpr expr, unsigned dimensions,
                                     ArrayRef<IndexExpr> operands);

  std::vector<Atom> atoms;
  DenseMap<Value, IndexExpr> variables;
  std::map<std::pair<IndexExpr, int64_t>, IndexExpr> quotients;
};

} // namespace mlir::topt

#endif // TENSOROPT_SUPPORT_INDEXEXPR_H
