//===- AffineRange.cpp - The values that an affine expression takes -------===//

#include "Kernels/Analysis/AffineRange.h"

namespace mlir::topt {

static Interval between(__int128 first, __int128 second) {
  auto [low, high] = std::minmax(first, second);
  if (low <= -Interval::kFar / 2 || high >= Interval::kFar / 2)
    return {};
  return {static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

std::optional<Interval> getRange(AffineExpr expr, size_t dimensions,
                                 ArrayRef<Interval> operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return between(constant.getValue(), constant.getValue());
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
    return isBounded ? between(x->low + y->low, x->high + y->high) : Interval();
  auto constant = dyn_cast<AffineConstantExpr>(binary.getRHS());
  if (!constant || (kind != AffineExprKind::Mul && constant.getValue() <= 0))
    return std::nullopt;
  if (!isBounded)
    return Interval();

  int64_t n = constant.getValue();
  if (kind == AffineExprKind::Mul)
    return between(__int128{x->low} * n, __int128{x->high} * n);
  if (kind == AffineExprKind::CeilDiv)
    return between(llvm::divideCeilSigned(x->low, n),
                   llvm::divideCeilSigned(x->high, n));
  int64_t first = llvm::divideFloorSigned(x->low, n);
  int64_t last = llvm::divideFloorSigned(x->high, n);
  if (kind == AffineExprKind::FloorDiv)
    return between(first, last);
  return first == last ? between(x->low - first * n, x->high - first * n)
                       : Interval::below(n);
}

} // namespace mlir::topt
