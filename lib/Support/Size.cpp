//===- Size.cpp - Arithmetic on sizes -------------------------------------===//

#include "Support/Size.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <numeric>

namespace mlir::topt {

using Kind = Size::Symbol::Kind;

// The normal form

/// Each symbol comes after those that it is made of.
static std::strong_ordering compareSymbols(const Size::SymbolRef &lhs,
                                           const Size::SymbolRef &rhs) {
  if (lhs == rhs)
    return std::strong_ordering::equal;
  auto key = [](const Size::Symbol &symbol) {
    return std::tuple(symbol.kind != Kind::Given, symbol.number, symbol.kind,
                      symbol.estimate, symbol.range.low);
  };
  if (auto order = key(*lhs) <=> key(*rhs); order != 0)
    return order;
  auto order = Size::compare(lhs->lhs, rhs->lhs);
  return order != 0 ? order : Size::compare(lhs->rhs, rhs->rhs);
}

static bool isBefore(const Size::SymbolRef &lhs, const Size::SymbolRef &rhs) {
  return compareSymbols(lhs, rhs) < 0;
}

/// Multiplying keeps this order, so a long division ends.
static std::strong_ordering comparePowers(const Size::Monomial &lhs,
                                          const Size::Monomial &rhs) {
  return std::lexicographical_compare_three_way(
      lhs.symbols.rbegin(), lhs.symbols.rend(), rhs.symbols.rbegin(),
      rhs.symbols.rend(), compareSymbols);
}

std::strong_ordering Size::compare(const Size &lhs, const Size &rhs) {
  if (lhs.constant != rhs.constant || lhs.monomials == rhs.monomials)
    return lhs.constant <=> rhs.constant;
  ArrayRef<Monomial> left = lhs.getMonomials(), right = rhs.getMonomials();
  return std::lexicographical_compare_three_way(
      left.begin(), left.end(), right.begin(), right.end(),
      [](const Monomial &x, const Monomial &y) {
        auto order = x.coefficient <=> y.coefficient;
        return order != 0 ? order : comparePowers(x, y);
      });
}

llvm::hash_code hash_value(const Size &size) {
  return llvm::hash_combine(size.constant, size.getEstimate(),
                            size.getMonomials().size());
}

Size::Size(std::vector<Monomial> unsorted, int64_t constant)
    : constant(constant) {
  llvm::sort(unsorted, [](const Monomial &lhs, const Monomial &rhs) {
    return comparePowers(lhs, rhs) < 0;
  });
  std::vector<Monomial> sorted;
  for (Monomial &next : unsorted) {
    if (next.symbols.empty())
      this->constant = (Size(this->constant) + next.coefficient).constant;
    else if (sorted.empty() || comparePowers(sorted.back(), next) != 0)
      sorted.push_back(std::move(next));
    else
      sorted.back().coefficient =
          (Size(sorted.back().coefficient) + next.coefficient).constant;
  }
  llvm::erase_if(sorted, [](const Monomial &m) { return m.coefficient == 0; });
  if (!sorted.empty())
    monomials = std::make_shared<std::vector<Monomial>>(std::move(sorted));
}

Size::Size(SymbolRef symbol) : Size({{{std::move(symbol)}, 1}}, 0) {}

Size Size::given(unsigned number, int64_t estimate, int64_t least) {
  return Size(
      std::make_shared<Symbol>(Symbol{Kind::Given,
                                      number,
                                      0,
                                      0,
                                      std::clamp(estimate, least, kMostGiven),
                                      {least, kMostGiven}}));
}

// Polynomials

Size Size::add(const Size &lhs, const Size &rhs) {
  int64_t constant = (Size(lhs.constant) + rhs.constant).constant;
  if (!lhs.isOpen() || !rhs.isOpen()) {
    Size sum = lhs.isOpen() ? lhs : rhs;
    sum.constant = constant;
    return sum;
  }
  std::vector<Monomial> all = *lhs.monomials;
  llvm::append_range(all, *rhs.monomials);
  return {std::move(all), constant};
}

Size Size::multiply(const Size &lhs, const Size &rhs) {
  if (lhs == 1 || rhs == 1)
    return lhs == 1 ? rhs : lhs;
  auto getAll = [](const Size &size) {
    std::vector<Monomial> all = size.getMonomials();
    all.push_back({{}, size.constant});
    return all;
  };
  std::vector<Monomial> products, right = getAll(rhs);
  for (const Monomial &x : getAll(lhs)) {
    for (const Monomial &y : right) {
      Monomial &product = products.emplace_back();
      product.coefficient = (Size(x.coefficient) * y.coefficient).constant;
      std::ranges::merge(x.symbols, y.symbols,
                         std::back_inserter(product.symbols), isBefore);
    }
  }
  return {std::move(products), 0};
}

std::optional<Size> Size::multiplyAdd(const Size &lhs, const Size &rhs,
                                      const Size &addend) {
  auto weigh = [](const Size &size) {
    double sum = std::abs(double(size.constant));
    for (const Monomial &monomial : size.getMonomials())
      sum += std::abs(double(monomial.coefficient));
    return sum;
  };
  if (weigh(lhs) * weigh(rhs) + weigh(addend) >= double(Interval::kFar) / 2)
    return std::nullopt;
  return lhs * rhs + addend;
}

int64_t Size::getContent() const {
  int64_t content = constant;
  for (const Monomial &monomial : getMonomials())
    content = std::gcd(content, monomial.coefficient);
  return content;
}

std::pair<Size, Size> Size::divide(const Size &divisor) const {
  Monomial greatest = divisor.isOpen() ? divisor.monomials->back()
                                       : Monomial{{}, divisor.constant};
  auto holdsIt = [&](const Monomial &monomial) {
    return std::ranges::includes(monomial.symbols, greatest.symbols,
                                 isBefore) &&
           (greatest.coefficient == -1 ||
            monomial.coefficient % greatest.coefficient == 0);
  };
  Size quotient, rest = *this;
  while (true) {
    auto descending = llvm::reverse(rest.getMonomials());
    auto found = llvm::find_if(descending, holdsIt);
    if (found == descending.end())
      return {quotient, rest};
    Monomial step{{},
                  int64_t(__int128{found->coefficient} / greatest.coefficient)};
    std::ranges::set_difference(found->symbols, greatest.symbols,
                                std::back_inserter(step.symbols), isBefore);
    Size part({std::move(step)}, 0);
    quotient += part;
    rest = rest - part * divisor;
  }
}

std::optional<Size> Size::divideExactly(const Size &divisor) const {
  if (!divisor.isOpen() &&
      (divisor.constant <= 0 || constant % divisor.constant != 0))
    return std::nullopt;
  if (!isOpen() && !divisor.isOpen())
    return constant / divisor.constant;
  auto [quotient, rest] = divide(divisor);
  if (!divisor.isOpen() && !rest.isOpen())
    return quotient + constant / divisor.constant;
  return rest == 0 ? std::optional(quotient) : std::nullopt;
}

std::tuple<Size, Size::SymbolRef, Size> Size::takeGreatest() const {
  SymbolRef symbol = monomials->back().symbols.back();
  auto [factor, rest] = divide(Size(symbol));
  return {factor, symbol, rest};
}

// The other functions

static Size derive(Kind kind, const Size &lhs, const Size &rhs,
                   int64_t estimate, Interval range) {
  unsigned depth = 0;
  for (const Size *operand : {&lhs, &rhs})
    if (operand->isOpen())
      if (const Size::Symbol &greatest =
              *operand->getMonomials().back().symbols.back();
          greatest.kind != Kind::Given)
        depth = std::max(depth, greatest.number + 1);
  return Size(std::make_shared<Size::Symbol>(
      Size::Symbol{kind, depth, lhs, rhs, estimate, range}));
}

Size Size::min(const Size &lhs, const Size &rhs) {
  if (lhs.isAtMost(rhs))
    return lhs;
  if (rhs.isAtMost(lhs))
    return rhs;
  auto [first, second] = std::minmax(lhs, rhs, Less());
  return derive(Kind::Minimum, first, second,
                std::min(lhs.getEstimate(), rhs.getEstimate()),
                lhs.getRange().min(rhs.getRange()));
}

Size Size::max(const Size &lhs, const Size &rhs) {
  if (lhs.isAtLeast(rhs))
    return lhs;
  if (rhs.isAtLeast(lhs))
    return rhs;
  auto [first, second] = std::minmax(lhs, rhs, Less());
  return derive(Kind::Maximum, first, second,
                std::max(lhs.getEstimate(), rhs.getEstimate()),
                lhs.getRange().max(rhs.getRange()));
}

/// A divisor that is not positive counts as 1, as it does at the call.
static Size deriveQuotient(const Size &dividend, const Size &divisor) {
  Interval x = dividend.getRange(), by = divisor.getRange().max({1, 1});
  Interval range;
  if (x.low > -Interval::kFar)
    range.low = llvm::divideFloorSigned(x.low, x.low < 0 ? by.low : by.high);
  if (x.high < Interval::kFar)
    range.high = llvm::divideFloorSigned(x.high, x.high < 0 ? by.high : by.low);
  if (range.low == range.high)
    return range.low;
  return derive(
      Kind::Quotient, dividend, divisor,
      llvm::divideFloorSigned(dividend.getEstimate(),
                              std::max<int64_t>(divisor.getEstimate(), 1)),
      range);
}

Size Size::floorDiv(const Size &divisor) const {
  if (!divisor.isOpen()) {
    int64_t number = std::max<int64_t>(divisor.constant, 1);
    auto [quotient, rest] = divide(number);
    quotient += llvm::divideFloorSigned(constant, number);
    rest.constant = llvm::mod(constant, number);
    return rest.isOpen() ? quotient + deriveQuotient(rest, number) : quotient;
  }
  auto [quotient, rest] = divide(divisor);
  if (rest == 0)
    return quotient;
  for (const Size &tried : {quotient, quotient - 1, Size(0)})
    if (Size left = *this - tried * divisor;
        left.isAtLeast(0) && left.isAtMost(divisor - 1))
      return tried;
  return deriveQuotient(*this, divisor);
}

Size Size::substitute(function_ref<Size(const Symbol &)> replace) const {
  Size sum = constant;
  for (const Monomial &monomial : getMonomials()) {
    Size product = monomial.coefficient;
    for (const SymbolRef &symbol : monomial.symbols) {
      Size lhs = symbol->lhs.substitute(replace);
      Size rhs = symbol->rhs.substitute(replace);
      product *= symbol->kind == Kind::Given      ? replace(*symbol)
                 : symbol->kind == Kind::Quotient ? lhs.floorDiv(rhs)
                 : symbol->kind == Kind::Minimum  ? min(lhs, rhs)
                                                  : max(lhs, rhs);
    }
    sum += product;
  }
  return sum;
}

void Size::print(raw_ostream &os,
                 function_ref<void(const Symbol &)> printGiven) const {
  auto printSymbol = [&](const SymbolRef &symbol) {
    if (symbol->kind == Kind::Given)
      return printGiven(*symbol);
    os << (symbol->kind == Kind::Quotient  ? "div("
           : symbol->kind == Kind::Minimum ? "min("
                                           : "max(");
    symbol->lhs.print(os, printGiven);
    symbol->rhs.print(os << ", ", printGiven);
    os << ')';
  };
  bool isFirst = true;
  auto printSign = [&](int64_t number) {
    if (std::exchange(isFirst, false))
      os << (number < 0 ? "-" : "");
    else
      os << (number < 0 ? " - " : " + ");
    return llvm::AbsoluteValue(number);
  };
  for (const Monomial &monomial : llvm::reverse(getMonomials())) {
    if (uint64_t factor = printSign(monomial.coefficient); factor != 1)
      os << factor << " * ";
    llvm::interleave(monomial.symbols, os, printSymbol, " * ");
  }
  if (constant != 0 || isFirst)
    os << printSign(constant);
}

// Lists

Size multiplyAll(ArrayRef<Size> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Size(1),
                         std::multiplies());
}

Extents getStrides(ArrayRef<Size> extents) {
  Extents strides(extents.size(), Size(1));
  for (size_t next = extents.size(); next-- > 1;)
    strides[next - 1] = strides[next] * extents[next];
  return strides;
}

SmallVector<int64_t> getUsual(ArrayRef<Size> sizes) {
  return llvm::map_to_vector(sizes, std::mem_fn(&Size::getUsual));
}

} // namespace mlir::topt
