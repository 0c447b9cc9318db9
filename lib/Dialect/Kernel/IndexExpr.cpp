//===- IndexExpr.cpp - Index arithmetic that knows its ranges -------------===//

#include "Dialect/Kernel/IndexExpr.h"
#include "Dialect/Kernel/Extents.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::topt {

IndexExpr operator+(const IndexExpr &lhs, const IndexExpr &rhs) {
  IndexExpr sum(lhs.offset + rhs.offset);
  ArrayRef<IndexExpr::Term> left = lhs.terms, right = rhs.terms;
  while (!left.empty() || !right.empty()) {
    if (left.empty() || (!right.empty() && right[0].atom < left[0].atom))
      std::swap(left, right);
    IndexExpr::Term term = left.consume_front();
    if (!right.empty() && right[0].atom == term.atom)
      term.factor += right.consume_front().factor;
    if (term.factor != 0)
      sum.terms.push_back(std::move(term));
  }
  return sum;
}

IndexExpr operator*(IndexExpr expr, const Size &factor) {
  if (factor == 0)
    return 0;
  expr.offset *= factor;
  for (IndexExpr::Term &term : expr.terms)
    term.factor *= factor;
  return expr;
}

IndexExpr linearize(ArrayRef<IndexExpr> point, ArrayRef<Size> shape) {
  IndexExpr position;
  for (auto [index, extent] : llvm::zip_equal(point, shape))
    position = extent == 1 ? position : position * extent + index;
  return position;
}

static Interval narrow(WideInterval range) {
  auto [low, high] = range;
  if (low <= -Interval::kFar / 2 || high >= Interval::kFar / 2)
    return {};
  return {static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

// Upstream's `inferAffineExpr` is wrong about some remainders: it has `i mod 3`
// below 2 for an `i` from 1 to 3.
std::optional<Interval> getRange(AffineExpr expr, size_t dimensions,
                                 ArrayRef<Interval> operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return narrow({constant.getValue(), constant.getValue()});
  if (auto dimension = dyn_cast<AffineDimExpr>(expr))
    return operands[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[dimensions + symbol.getPosition()];

  auto binary = cast<AffineBinaryOpExpr>(expr);
  std::optional<Interval> x = getRange(binary.getLHS(), dimensions, operands);
  std::optional<Interval> y = getRange(binary.getRHS(), dimensions, operands);
  if (!x || !y)
    return std::nullopt;
  bool isBounded = x->isBounded() && y->isBounded();
  AffineExprKind kind = expr.getKind();
  if (kind == AffineExprKind::Add)
    return isBounded ? narrow({x->low + y->low, x->high + y->high})
                     : Interval();
  auto constant = dyn_cast<AffineConstantExpr>(binary.getRHS());
  if (!constant || (kind != AffineExprKind::Mul && constant.getValue() <= 0))
    return std::nullopt;
  if (!isBounded)
    return Interval();

  int64_t n = constant.getValue();
  if (kind == AffineExprKind::Mul)
    return narrow(
        WideInterval::between(__int128{x->low} * n, __int128{x->high} * n));
  if (kind == AffineExprKind::CeilDiv)
    return Interval{llvm::divideCeilSigned(x->low, n),
                    llvm::divideCeilSigned(x->high, n)};
  int64_t first = llvm::divideFloorSigned(x->low, n);
  int64_t last = llvm::divideFloorSigned(x->high, n);
  if (kind == AffineExprKind::FloorDiv)
    return Interval{first, last};
  return first == last ? *x - Interval{first * n, first * n}
                       : Interval::below(n);
}

/// Sees through the clamps that keep run-time indices in their buffers.
static Interval guessRange(Value value, int depth = 4) {
  if (auto type = dyn_cast<IntegerType>(value.getType());
      type && type.getWidth() > 64)
    return {};
  Operation *op = value.getDefiningOp();
  if (std::optional<int64_t> known = getConstantIntValue(value))
    return narrow({*known, *known});
  if (depth == 0 ||
      !isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp, arith::MinUIOp,
                       arith::MinSIOp, arith::MaxSIOp>(op))
    return {};
  Interval first = guessRange(op->getOperand(0), depth - 1);
  if (op->getNumOperands() == 1)
    return first.low >= 0 && value.getType().isIndex() ? first : Interval();
  Interval second = guessRange(op->getOperand(1), depth - 1);
  if (isa<arith::MinUIOp>(op))
    return second.low >= 0 ? Interval{0, second.high} : Interval();
  return isa<arith::MinSIOp>(op) ? first.min(second) : first.max(second);
}

IndexExpr IndexAlgebra::add(Atom atom) {
  atom.range = {atom.bounds.low.getRange().low,
                atom.bounds.high.getRange().high};
  atoms.push_back(std::move(atom));
  return IndexExpr({static_cast<unsigned>(atoms.size() - 1), 1});
}

IndexExpr IndexAlgebra::of(Value value) {
  auto found = variables.find(value);
  return found != variables.end() ? found->second
                                  : declare(value, guessRange(value));
}

IndexExpr IndexAlgebra::declare(Value value, const Bounds &bounds) {
  if (std::optional<Size> size = getSize(value))
    return *size;
  return variables[value] = bounds.low == bounds.high
                                ? IndexExpr(bounds.low)
                                : add({.value = value, .bounds = bounds});
}

bool IndexAlgebra::follow(Operation *op) {
  auto expr = interpret(op, [&](Value value) { return of(value); });
  if (expr)
    variables[op->getResult(0)] = *expr;
  return expr.has_value();
}

SmallVector<unsigned> IndexAlgebra::findParts(const IndexExpr &expr) const {
  llvm::SmallSetVector<unsigned, 8> parts;
  auto include = [&](const IndexExpr &sum) {
    for (IndexExpr::Term term : sum.getTerms())
      parts.insert(term.atom);
  };
  include(expr);
  for (size_t i = 0; i < parts.size(); ++i)
    include(atoms[parts[i]].dividend);
  return {parts.begin(), parts.end()};
}

bool IndexAlgebra::isOpen(const IndexExpr &expr) const {
  return expr.getOffset().isOpen() ||
         llvm::any_of(expr.getTerms(), [&](const IndexExpr::Term &term) {
           const Bounds &bounds = atoms[term.atom].bounds;
           return term.factor.isOpen() || bounds.low.isOpen() ||
                  bounds.high.isOpen();
         });
}

std::optional<Size> IndexAlgebra::getLeast(const IndexExpr &expr) const {
  std::optional<Size> least = expr.getOffset();
  for (const auto &[atom, factor] : expr.getTerms()) {
    bool grows = factor.isAtLeast(0);
    if (!least || (!grows && !factor.isAtMost(0)))
      return std::nullopt;
    const Bounds &bounds = atoms[atom].bounds;
    least = Size::multiplyAdd(factor, grows ? bounds.low : bounds.high, *least);
  }
  return least;
}

bool IndexAlgebra::reaches(const IndexExpr &expr, const Size &least) const {
  std::optional<Size> found = getLeast(expr);
  return found && found->isAtLeast(least);
}

Bounds IndexAlgebra::getBounds(const IndexExpr &expr) const {
  if (!isOpen(expr))
    return getRange(expr);
  return {getLeast(expr).value_or(-Interval::kFar),
          -getLeast(expr * -1).value_or(-Interval::kFar)};
}

Interval IndexAlgebra::getRange(const IndexExpr &expr) const {
  if (isOpen(expr)) {
    Bounds bounds = getBounds(expr);
    return narrow({bounds.low.getRange().low, bounds.high.getRange().high});
  }
  __int128 low = expr.getOffset().getKnown(), high = low;
  for (const IndexExpr::Term &term : expr.getTerms()) {
    Interval range = atoms[term.atom].range;
    if (!range.isBounded())
      return {};
    __int128 factor = term.factor.getKnown();
    low += factor * (factor > 0 ? range.low : range.high);
    high += factor * (factor > 0 ? range.high : range.low);
  }
  return narrow({low, high});
}

bool IndexAlgebra::isBelow(const IndexExpr &expr, const Size &size) const {
  Bounds bounds = getBounds(expr);
  return bounds.low.isAtLeast(0) && bounds.high.isAtMost(size - 1);
}

/// `expr` as whole * divisor + rest, where no term of the rest is a multiple.
static std::pair<IndexExpr, IndexExpr> splitMultiples(const IndexExpr &expr,
                                                      const Size &divisor) {
  // What is rounded off an open offset is better left in the rest.
  Size quotient = expr.getOffset().floorDiv(divisor),
       ofOffset = quotient.getOffset();
  for (const Size::Monomial &part : quotient.getMonomials())
    if (part.symbols.back()->kind != Size::Symbol::Kind::Quotient)
      ofOffset += multiplyAll(llvm::to_vector_of<Size>(part.symbols)) *
                  part.coefficient;
  IndexExpr whole = ofOffset;
  for (const auto &[atom, factor] : expr.getTerms())
    if (std::optional<Size> multiple = factor.divideExactly(divisor))
      whole += IndexExpr({atom, *multiple});
  return {whole, expr - whole * divisor};
}

/// A positive size that divides both, and is as large as can be seen.
static Size getCommonFactor(const Size &factor, const Size &divisor) {
  if (factor.isOpen() && factor.isAtLeast(1) && divisor.divideExactly(factor))
    return factor;
  return std::gcd(factor.getContent(), divisor.getContent());
}

IndexExpr IndexAlgebra::getQuotientAtom(const IndexExpr &dividend,
                                        const Size &divisor) {
  auto [entry, isNew] = quotients.try_emplace({dividend, divisor});
  if (isNew) {
    Bounds bounds = getBounds(dividend);
    if (bounds.low.isAtLeast(0) && bounds.high != Interval::kFar)
      bounds = {divisor.isOpen() ? 0 : bounds.low.floorDiv(divisor),
                bounds.high.floorDiv(divisor)};
    else
      bounds = {};
    entry->second = add({Value(), dividend, divisor, bounds});
  }
  return entry->second;
}

IndexExpr IndexAlgebra::floorDiv(const IndexExpr &dividend,
                                 const Size &divisor) {
  // An empty shape has no positions to take apart.
  if (divisor.getConstant().value_or(2) <= 1)
    return dividend;
  if (std::optional<Size> size = dividend.getSize())
    return size->floorDiv(divisor);
  auto [whole, rest] = splitMultiples(dividend, divisor);

  if (divisor.isOpen()) {
    for (int64_t quotient : {0, -1, 1})
      if (isBelow(rest - divisor * quotient, divisor))
        return whole + quotient;
  } else if (Interval range = getRange(rest); range.isBounded()) {
    // A dividend that is never negative divides faster.
    int64_t least = llvm::divideFloorSigned(range.low, divisor.getKnown());
    if (least == llvm::divideFloorSigned(range.high, divisor.getKnown()))
      return whole + least;
    if (least < 0) {
      whole += least;
      rest += divisor * -least;
    }
  }

  // (g * a + b) / (g * n) is a / n when b lies in [0, g).
  for (const IndexExpr::Term &term : rest.getTerms()) {
    Size common = getCommonFactor(term.factor, divisor);
    if (common == 1)
      continue;
    if (auto [coarse, fine] = splitMultiples(rest, common);
        isBelow(fine, common))
      return whole + floorDiv(coarse, *divisor.divideExactly(common));
  }

  // (a / m) / n is a / (m * n).
  if (rest.getTerms().size() == 1 && rest.getTerms()[0].factor == 1) {
    Atom inner = atoms[rest.getTerms()[0].atom];
    if (!inner.value)
      return whole + floorDiv(inner.dividend + rest.getOffset() * inner.divisor,
                              inner.divisor * divisor);
  }
  return whole + getQuotientAtom(rest, divisor);
}

Point IndexAlgebra::delinearize(const IndexExpr &position,
                                ArrayRef<Size> shape) {
  Point point(shape.size());
  IndexExpr rest = position;
  // The first index needs no remainder, since the position is in range.
  size_t first =
      llvm::find_if(shape, [](const Size &size) { return size != 1; }) -
      shape.begin();
  for (size_t dimension : llvm::reverse(llvm::seq(first, shape.size()))) {
    IndexExpr outer = dimension == first ? 0 : floorDiv(rest, shape[dimension]);
    point[dimension] = rest - outer * shape[dimension];
    rest = outer;
  }
  return point;
}

std::optional<IndexExpr> IndexAlgebra::interpret(AffineExpr expr,
                                                 unsigned dimensions,
                                                 ArrayRef<IndexExpr> operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dimension = dyn_cast<AffineDimExpr>(expr))
    return operands[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[dimensions + symbol.getPosition()];

  auto binary = cast<AffineBinaryOpExpr>(expr);
  auto lhs = interpret(binary.getLHS(), dimensions, operands);
  auto rhs = interpret(binary.getRHS(), dimensions, operands);
  if (!lhs || !rhs)
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Add)
    return *lhs + *rhs;
  if (expr.getKind() == AffineExprKind::Mul && !rhs->getSize())
    std::swap(lhs, rhs);
  std::optional<Size> size = rhs->getSize();
  if (!size)
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Mul)
    return *lhs * *size;
  if (expr.getKind() == AffineExprKind::Mod)
    return mod(*lhs, *size);
  bool roundsUp = expr.getKind() == AffineExprKind::CeilDiv;
  return floorDiv(*lhs + (roundsUp ? *size - 1 : 0), *size);
}

std::optional<IndexExpr>
IndexAlgebra::interpret(Operation *op, function_ref<IndexExpr(Value)> operand) {
  if (op->getNumResults() != 1 || !op->getResult(0).getType().isIndex())
    return std::nullopt;
  if (std::optional<Size> size = getSize(op->getResult(0)))
    return *size;
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return interpret(apply.getMap().getResult(0), apply.getMap().getNumDims(),
                     llvm::map_to_vector(op->getOperands(), operand));
  if (op->getNumOperands() != 2 || !isa<arith::ArithDialect>(op->getDialect()))
    return std::nullopt;

  IndexExpr lhs = operand(op->getOperand(0)), rhs = operand(op->getOperand(1));
  if (isa<arith::AddIOp>(op))
    return lhs + rhs;
  if (isa<arith::SubIOp>(op))
    return lhs - rhs;
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op)) {
    bool isMinimum = isa<arith::MinSIOp>(op);
    if (decide(arith::CmpIPredicate::sle, lhs, rhs).value_or(false))
      return isMinimum ? lhs : rhs;
    if (decide(arith::CmpIPredicate::sge, lhs, rhs).value_or(false))
      return isMinimum ? rhs : lhs;
  }
  if (isa<arith::MulIOp>(op) && lhs.getSize())
    std::swap(lhs, rhs);
  std::optional<Size> size = rhs.getSize();
  if (size && isa<arith::MulIOp>(op))
    return lhs * *size;
  // An open divisor that turns out to be 0 is in code that does not run.
  if (!size || !size->isAtLeast(size->isOpen() ? 0 : 1))
    return std::nullopt;
  if (isa<arith::FloorDivSIOp>(op))
    return floorDiv(lhs, *size);
  if (!getBounds(lhs).low.isAtLeast(0))
    return std::nullopt;
  if (isa<arith::DivUIOp, arith::DivSIOp>(op))
    return floorDiv(lhs, *size);
  if (isa<arith::RemUIOp, arith::RemSIOp>(op))
    return mod(lhs, *size);
  return std::nullopt;
}

std::optional<bool> IndexAlgebra::decide(arith::CmpIPredicate predicate,
                                         const IndexExpr &lhs,
                                         const IndexExpr &rhs) const {
  using enum arith::CmpIPredicate;
  bool isUnsigned = llvm::is_contained({ult, ule, ugt, uge}, predicate);
  auto holds = [&](int sign) {
    return arith::applyCmpPredicate(predicate, APInt(8, 1 + sign), APInt(8, 1));
  };
  if (isOpen(lhs) || isOpen(rhs)) {
    // A value without bounds may have wrapped.
    for (const IndexExpr *side : {&lhs, &rhs})
      if (!getLeast(*side) || !getLeast(*side * -1) ||
          (isUnsigned && !reaches(*side, 0)))
        return std::nullopt;
    auto getLeastSign = [&](const IndexExpr &x) -> int64_t {
      return reaches(x, 1) ? 1 : reaches(x, 0) ? 0 : -1;
    };
    return Interval{getLeastSign(lhs - rhs), -getLeastSign(rhs - lhs)}.decide(
        holds);
  }
  Interval left = getRange(lhs), right = getRange(rhs);
  if (!left.isBounded() || !right.isBounded() || (isUnsigned && right.low < 0))
    return std::nullopt;
  Interval difference = getRange(lhs - rhs);
  // Taken as unsigned, a negative number is the greater.
  if (isUnsigned && left.low < 0)
    difference = {left.high < 0 ? 1 : difference.low, 1};
  return difference.decide(holds);
}

} // namespace mlir::topt
