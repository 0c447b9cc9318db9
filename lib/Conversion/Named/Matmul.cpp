//===- Matmul.cpp - dot_general as matmul and its kin ---------------------===//

#include "Conversion/Elementwise.h"
#include "Conversion/Named/Named.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::topt::named {

Value getFactor(Lowering &l, Operation *product, Value operand) {
  Type from = elementOf(operand), to = elementOf(product->getResult(0));
  Type wide = getArithmeticType(to);
  bool onlyExtends =
      widthOf(from) < widthOf(to) &&
      ((isa<FloatType>(from) && isa<FloatType>(to)) ||
       (isa<IntegerType>(from) && isa<IntegerType>(to) && hasSign(from)));
  if (from == to || onlyExtends)
    return l.get(operand);
  return l.mapElements(
      typeOf(operand).clone(wide), operand, [&](const Scalars &read) {
        return emitConvert(emitConvert(read[0], from, to), to, wide);
      });
}

Scalar getZeroSum(Lowering &l, Operation *product) {
  return l.constant(
      toSignless(getArithmeticType(elementOf(product->getResult(0)))), 0);
}

/// Groups neighbouring dimensions by their `counts`, leaving out those of 0.
static SmallVector<ReassociationIndices> groupBy(ArrayRef<int64_t> counts) {
  SmallVector<ReassociationIndices> groups;
  int64_t first = 0;
  for (int64_t count : counts) {
    if (count > 0)
      groups.push_back(llvm::to_vector<2>(llvm::seq(first, first + count)));
    first += count;
  }
  return groups;
}

namespace {

/// A factor that is a matrix or a vector for each point of the batch, once its
/// neighbouring dimensions are merged.
struct Matrix {
  static std::optional<Matrix> of(const Factor &factor) {
    int64_t batch = std::ssize(factor.batching);
    int64_t terms = std::ssize(factor.contracting);
    int64_t free = rankOf(factor.value) - batch - terms;
    int64_t first = factor.contracting.front();
    if (!countsFromZero(factor.batching) ||
        !llvm::equal(factor.contracting, llvm::seq(first, first + terms)) ||
        (first != batch && first != batch + free))
      return std::nullopt;
    return Matrix{factor.value, batch, free, terms, first == batch};
  }

  Value merge(Lowering &l, Operation *op) const {
    Value factor = getFactor(l, op, value);
    auto groups = areTermsFirst ? groupBy({batch, terms, free})
                                : groupBy({batch, free, terms});
    if (std::ssize(groups) == rankOf(value))
      return factor;
    return tensor::CollapseShapeOp::create(l, factor, groups);
  }

  Value value;
  /// Counts of dimensions.
  int64_t batch, free, terms;
  bool areTermsFirst;
};

} // namespace

template <typename Plain, typename Batched>
static Value multiply(Lowering &l, bool isBatched, Value lhs, Value rhs,
                      Value init, ArrayRef<NamedAttribute> attributes = {}) {
  SmallVector<Value> inputs{lhs, rhs};
  if (isBatched)
    return Batched::create(l, init.getType(), inputs, init, attributes)
        .getResult(0);
  return Plain::create(l, init.getType(), inputs, init, attributes)
      .getResult(0);
}

/// A transposed factor is told by its indexing map.
static NamedAttribute getMatmulMaps(Lowering &l, const Matrix &lhs,
                                    const Matrix &rhs) {
  unsigned m = lhs.batch > 0, n = m + 1, k = m + 2;
  auto map = [&](unsigned row, unsigned column) {
    SmallVector<unsigned> loops(m, 0);
    loops.append({row, column});
    return AffineMap::getMultiDimMapWithTargets(k + 1, loops, l.getContext());
  };
  return {"indexing_maps",
          l.getAffineMapArrayAttr({lhs.areTermsFirst ? map(k, m) : map(m, k),
                                   rhs.areTermsFirst ? map(k, n) : map(n, k),
                                   map(m, n)})};
}

static Value multiply(Lowering &l, Operation *op, const Matrix &lhs,
                      const Matrix &rhs, Value init) {
  using namespace linalg;
  bool isBatched = lhs.batch > 0;
  Value left = lhs.merge(l, op), right = rhs.merge(l, op);
  if (lhs.free > 0 && rhs.free > 0)
    return multiply<MatmulOp, BatchMatmulOp>(l, isBatched, left, right, init,
                                             getMatmulMaps(l, lhs, rhs));
  if (lhs.free == 0 && rhs.free == 0)
    return DotOp::create(l, init.getType(), ValueRange{left, right}, init)
        .getResult(0);
  if (lhs.free == 0)
    std::swap(left, right);
  if ((lhs.free > 0 ? lhs : rhs).areTermsFirst)
    return multiply<VecmatOp, BatchVecmatOp>(l, isBatched, right, left, init);
  return multiply<MatvecOp, BatchMatvecOp>(l, isBatched, left, right, init);
}

static Value multiplyMatrices(Lowering &l, DotGeneralOp op, const Matrix &lhs,
                              const Matrix &rhs, const MixedShape &sizes) {
  auto groups = groupBy({lhs.batch, lhs.free, rhs.free});
  MixedShape merged;
  for (const ReassociationIndices &group : groups)
    merged.push_back(countElements(pick(sizes, group)));
  Value sums = multiply(l, op, lhs, rhs, fill(l, merged, getZeroSum(l, op)));
  if (groups.size() == sizes.size())
    return sums;
  return tensor::ExpandShapeOp::create(l, sizes.getType(elementOf(sums)), sums,
                                       groups, toFoldResults(l, sizes));
}

/// For any order of the dimensions, without moving an element.
static Value contract(Lowering &l, DotGeneralOp op, const MixedShape &sizes) {
  unsigned rank = sizes.size();
  unsigned loops = rank + op.getLhsContractingDimensions().size();
  Values inputs;
  SmallVector<AffineMap> maps;
  for (const Factor &factor : Factor::of(op)) {
    auto places = llvm::to_vector_of<unsigned>(factor.places);
    for (auto [i, d] : llvm::enumerate(factor.contracting))
      places[d] = rank + i;
    inputs.push_back(getFactor(l, op, factor.value));
    maps.push_back(
        AffineMap::getMultiDimMapWithTargets(loops, places, l.getContext()));
  }
  maps.push_back(l.getMultiDimIdentityMap(loops).getSliceMap(0, rank));
  Value init = fill(l, sizes, getZeroSum(l, op));
  return linalg::ContractOp::create(l, init.getType(), inputs, init,
                                    l.getAffineMapArrayAttr(maps))
      .getResult(0);
}

Values lower(Lowering &l, DotGeneralOp op) {
  if (op.getLhsContractingDimensions().empty())
    return {};
  MixedShape sizes = l.resultSizes(op);
  auto [first, second] = Factor::of(op);
  std::optional<Matrix> lhs = Matrix::of(first), rhs = Matrix::of(second);
  // Linalg has no name for a batch of inner products.
  bool isNamed = lhs && rhs && (lhs->batch == 0 || lhs->free + rhs->free > 0);
  return {narrow(l, op,
                 isNamed ? multiplyMatrices(l, op, *lhs, *rhs, sizes)
                         : contract(l, op, sizes))};
}

} // namespace mlir::topt::named
