//===- KroneckerProducts.cpp - Products with kron(a, b) -------------------===//

#include "Structure/Rewrites/Rewrites.h"
#include "Support/Remarks.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt::structure {

/// Whether `op` repeats a matrix that lies along `row` and `row + 2`.
static bool repeatsMatrix(BroadcastOp op, int64_t row) {
  if (!op)
    return false;
  Sizes spanned =
      entriesAt(op.getDimensions(), getLongDimensions(op.getOperand()));
  return spanned == Sizes{row, row + 2};
}

/// The matrices whose Kronecker product `x` is, in any shapes, or none.
static SmallVector<Value, 2> matchKronecker(Value x) {
  auto reshape = x.getDefiningOp<ReshapeOp>();
  auto product =
      reshape ? reshape.getOperand().getDefiningOp<MulOp>() : nullptr;
  if (!product || rankOf(x) != 2 || rankOf(product) != 4 ||
      shapeOf(product)[0] * shapeOf(product)[1] != shapeOf(x)[0])
    return {};
  auto outer = product.getLhs().getDefiningOp<BroadcastOp>();
  auto inner = product.getRhs().getDefiningOp<BroadcastOp>();
  if (!repeatsMatrix(outer, 0))
    std::swap(outer, inner);
  if (!repeatsMatrix(outer, 0) || !repeatsMatrix(inner, 1))
    return {};
  return {outer.getOperand(), inner.getOperand()};
}

/// The two, or more if one of those is a Kronecker product too.
static void findMatrices(BandBuilder &b, Value x, SmallVectorImpl<Value> &all) {
  SmallVector<Value, 2> parts = matchKronecker(x);
  if (parts.empty())
    all.push_back(x);
  for (Value part : parts) {
    Sizes shape = entriesAt(shapeOf(part), getLongDimensions(part));
    while (auto reshape = part.getDefiningOp<ReshapeOp>())
      part = reshape.getOperand();
    findMatrices(b, b.make<ReshapeOp>(typeOf(part).clone(shape), part), all);
  }
}

/// Moves the magnitude of each later matrix, as a power of two, into the first.
/// Otherwise a partial result could overflow where the whole product does not.
static void balance(BandBuilder &b, MutableArrayRef<Value> matrices) {
  for (Value &matrix : matrices.drop_front()) {
    Value largest = b.reduceAll(b.make<AbsOp>(matrix), Combine::Max);
    Value exponent = b.make<FloorOp>(b.make<Log2Op>(largest));
    // The logarithm of the largest floats is rounded up.
    exponent = b.make<SubOp>(exponent, b.splat(exponent, 1));
    Value power = b.make<Exp2Op>(exponent);
    Value isUsable = b.isFinite(b.make<Log2Op>(power));
    power = b.make<SelectOp>(isUsable, power, b.splat(power, 1));
    power = b.convert(power, elementOf(matrix));
    matrix = b.make<DivOp>(matrix, b.broadcast(power, shapeOf(matrix)));
    matrices[0] =
        b.make<MulOp>(matrices[0], b.broadcast(power, shapeOf(matrices[0])));
  }
}

Value multiplyKronecker(BandBuilder &b, DotGeneralOp op) {
  constexpr int64_t kLeastElements = 4096;
  Type element = elementOf(op);
  std::array<Factor, 2> factors = Factor::of(op);
  for (auto [side, factor] : llvm::enumerate(factors)) {
    const Factor &other = factors[1 - side];
    // The elements of a narrower one are rounded, which would show.
    if (!factor.batching.empty() || factor.contracting.size() != 1 ||
        countOf(factor.value) < kLeastElements ||
        elementOf(factor.value) != element ||
        elementOf(other.value) != element || element.isInteger(1) ||
        getArithmeticType(element) != element ||
        matchKronecker(factor.value).empty())
      continue;
    SmallVector<Value> matrices;
    findMatrices(b, factor.value, matrices);
    if (isInexact(element))
      balance(b, matrices);
    explain(op.getLoc(),
            "the {0} factor is a Kronecker product of {1} matrices, which are "
            "applied in turn",
            side == 0 ? "left" : "right", matrices.size());

    // Each takes the last digit of the terms, and gives the first of the rows.
    Sizes order = other.getFreeDimensions(), places = factor.getFreePlaces();
    order.append(other.contracting);
    places.append(other.getFreePlaces());
    Value x = b.transpose(other.value, order);
    int64_t along = factor.contracting[0];
    for (Value matrix : llvm::reverse(matrices)) {
      int64_t terms = shapeOf(matrix)[along];
      x = b.multiply(element, {matrix, {}, {along}},
                     {b.reshape(x, {countOf(x) / terms, terms}), {}, {1}});
    }
    return b.transpose(b.reshape(x, entriesAt(shapeOf(op), places)),
                       invertPermutationVector(places));
  }
  return {};
}

} // namespace mlir::topt::structure
