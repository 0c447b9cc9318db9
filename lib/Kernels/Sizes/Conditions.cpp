//===- Conditions.cpp - What the sizes of a call must satisfy -------------===//

#include "Kernels/Sizes/Conditions.h"

#include "llvm/ADT/STLExtras.h"

namespace mlir::topt {

using Symbol = Size::Symbol;

static Size toSize(const Symbol &given) {
  return Size::given(given.number, given.estimate, given.range.low);
}

/// The given size that `monomial` is a multiple of, or null.
static const Symbol *getLoneGiven(const Size::Monomial &monomial) {
  return monomial.symbols.size() == 1 &&
                 monomial.symbols[0]->kind == Symbol::Kind::Given
             ? monomial.symbols[0].get()
             : nullptr;
}

static bool dependsOn(const Size &size, const Symbol &given) {
  bool found = false;
  size.substitute([&](const Symbol &other) {
    found |= other.number == given.number;
    return toSize(other);
  });
  return found;
}

namespace {
/// A symbol, and what is to take its place.
struct Solution {
  unsigned number;
  Size size;
};
} // namespace

/// For `zero` = 0. The last argument that can be is put in terms of the others.
static std::optional<Solution> solveEquation(const Size &zero) {
  for (const Size::Monomial &monomial : llvm::reverse(zero.getMonomials())) {
    const Symbol *given = getLoneGiven(monomial);
    if (!given)
      continue;
    Size rest = toSize(*given) * monomial.coefficient - zero;
    std::optional<Size> size =
        (monomial.coefficient < 0 ? -rest : rest)
            .divideExactly(std::abs(monomial.coefficient));
    if (size && !dependsOn(*size, *given) && !size->isAtMost(-1))
      return Solution{given->number, *size};
    // JAX says so that a size is a multiple.
    for (const Size::Monomial &other : rest.getMonomials())
      if (int64_t factor = std::abs(other.coefficient);
          factor > 1 && size == toSize(*given).floorDiv(factor) * factor)
        return Solution{
            given->number,
            Size::given(given->number, given->estimate,
                        llvm::divideCeilSigned(given->range.low, factor)) *
                factor};
  }
  return std::nullopt;
}

/// For `slack` >= 0, if that is a lower bound of one symbol.
static std::optional<Solution> solveBound(const Size &slack) {
  ArrayRef<Size::Monomial> monomials = slack.getMonomials();
  const Symbol *given =
      monomials.size() == 1 ? getLoneGiven(monomials[0]) : nullptr;
  if (!given || monomials[0].coefficient < 0)
    return std::nullopt;
  int64_t least =
      -llvm::divideFloorSigned(slack.getOffset(), monomials[0].coefficient);
  if (least <= given->range.low || least >= Size::kMostGiven)
    return std::nullopt;
  return Solution{given->number,
                  Size::given(given->number, given->estimate, least)};
}

void unify(ArrayRef<Condition> conditions, MutableArrayRef<GivenSize> given) {
  // What is solved late may make an earlier condition simple enough.
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Condition &condition : conditions) {
      Size slack = condition.slack.substitute(
          [&](const Symbol &symbol) { return given[symbol.number].size; });
      std::optional<Solution> solution =
          condition.isEquation ? solveEquation(slack) : solveBound(slack);
      if (!solution)
        continue;
      for (GivenSize &entry : given)
        entry.size = entry.size.substitute([&](const Symbol &symbol) {
          return symbol.number == solution->number ? solution->size
                                                   : toSize(symbol);
        });
      given[solution->number].reason = &condition;
      changed = true;
    }
  }
}

void setEstimates(MutableArrayRef<GivenSize> given,
                  ArrayRef<int64_t> estimates) {
  SmallVector<GivenSize> before(given);
  for (GivenSize &entry : given)
    entry.size = entry.size.substitute([&](const Symbol &symbol) {
      int64_t factor = before[symbol.number].size.getContent();
      return Size::given(symbol.number, estimates[symbol.number] / factor,
                         symbol.range.low);
    });
}

} // namespace mlir::topt
