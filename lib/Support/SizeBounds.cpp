//===- SizeBounds.cpp - How small and how large a size can be -------------===//

#include "Support/Size.h"

namespace mlir::topt {

using Kind = Size::Symbol::Kind;

/// What is cut off here counts as endless from then on.
static int64_t saturate(__int128 number) {
  return int64_t(std::clamp<__int128>(number, -Interval::kFar, Interval::kFar));
}

int64_t Size::getEstimate() const {
  __int128 sum = constant;
  for (const Monomial &monomial : getMonomials()) {
    int64_t product = monomial.coefficient;
    for (const SymbolRef &symbol : monomial.symbols)
      product = saturate(__int128{product} * symbol->estimate);
    sum += product;
  }
  return isOpen() ? saturate(sum) : constant;
}

Interval Size::getRange() const {
  WideInterval sum{constant, constant};
  constexpr __int128 kEndless = __int128{1} << 100;
  for (const Monomial &monomial : getMonomials()) {
    Interval product{monomial.coefficient, monomial.coefficient};
    for (const SymbolRef &symbol : monomial.symbols) {
      auto scale = [&](int64_t by) {
        return Interval::between(saturate(__int128{product.low} * by),
                                 saturate(__int128{product.high} * by));
      };
      product = scale(symbol->range.low).hull(scale(symbol->range.high));
    }
    sum.low += product.low == -Interval::kFar ? -kEndless : product.low;
    sum.high += product.high == Interval::kFar ? kEndless : product.high;
  }
  return {saturate(sum.low), saturate(sum.high)};
}

bool Size::isAtLeast(const Size &other) const {
  if (!isOpen() && !other.isOpen())
    return constant >= other.constant;
  // Each minimum or maximum doubles the cases.
  int fuel = 200;
  std::optional<Size> difference = multiplyAdd(other, -1, *this);
  return difference && difference->isNonNegative(fuel);
}

/// Replaces one symbol after another by the bound that makes this the least.
bool Size::isNonNegative(int &fuel) const {
  if (getRange().low >= 0)
    return true;
  if (getEstimate() < 0 || --fuel < 0)
    return false;
  auto [factor, symbol, rest] = takeGreatest();
  auto holdsAt = [&](const Size &value) {
    std::optional<Size> replaced = multiplyAdd(factor, value, rest);
    return replaced && replaced->isNonNegative(fuel);
  };
  bool grows = factor.isNonNegative(fuel);
  bool isMonotonic = grows || (-factor).isNonNegative(fuel);

  if (symbol->kind == Kind::Minimum || symbol->kind == Kind::Maximum)
    return isMonotonic && grows == (symbol->kind == Kind::Maximum)
               ? holdsAt(symbol->lhs) || holdsAt(symbol->rhs)
               : holdsAt(symbol->lhs) && holdsAt(symbol->rhs);
  if (!isMonotonic)
    return false;
  if (holdsAt(grows ? symbol->range.low : symbol->range.high))
    return true;
  // The quotient times its divisor is within one divisor of the dividend.
  const Size &divisor = symbol->rhs;
  if (symbol->kind != Kind::Quotient || !(divisor - 1).isNonNegative(fuel))
    return false;
  std::optional<Size> scaled = multiplyAdd(rest, divisor, divisor - 1);
  if (scaled)
    scaled = multiplyAdd(
        factor, grows ? symbol->lhs - divisor + 1 : symbol->lhs, *scaled);
  return scaled && scaled->isNonNegative(fuel);
}

} // namespace mlir::topt
