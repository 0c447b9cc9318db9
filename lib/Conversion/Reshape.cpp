//===- Reshape.cpp - Reshapes as collapses and expansions -----------------===//

#include "Conversion/Lowering.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::topt {

/// A group for each of the dimensions at the two ends, and one for the rest.
static SmallVector<ReassociationIndices>
groupMiddle(int64_t rank, int64_t leading, int64_t trailing) {
  SmallVector<ReassociationIndices> groups;
  for (int64_t dimension : llvm::seq(rank)) {
    if (dimension <= leading || dimension >= rank - trailing)
      groups.emplace_back();
    groups.back().push_back(dimension);
  }
  return groups;
}

/// Gives null unless one op does it.
static Value regroupStatic(Lowering &l, Value tensor, RankedTensorType to) {
  RankedTensorType from = typeOf(tensor);
  if (from == to)
    return tensor;
  if (to.getNumElements() == 0)
    return l.empty(to);
  auto groups = getReassociationIndicesForReshape(from, to);
  if (!groups)
    return {};
  if (to.getRank() < from.getRank())
    return tensor::CollapseShapeOp::create(l, to, tensor, *groups);
  return tensor::ExpandShapeOp::create(l, to, tensor, *groups);
}

Value Lowering::reshape(Value tensor, const MixedShape &shape, int64_t leading,
                        int64_t trailing) {
  tensor = get(tensor);
  RankedTensorType to = shape.getType(elementOf(tensor));
  // A scalar has no dimension to collapse or to expand.
  auto single = [&](int64_t rank) { return to.clone(Sizes(rank, 1)); };
  if (to.getRank() == 0)
    tensor = castAll(single(rankOf(tensor)), tensor)[0];
  if (rankOf(tensor) == 0)
    return regroupStatic(*this, tensor, single(to.getRank()));
  RankedTensorType from = typeOf(tensor);
  if (from.hasStaticShape() && to.hasStaticShape())
    if (Value regrouped = regroupStatic(*this, tensor, to))
      return regrouped;

  // Ends that agree stay dimensions of their own, which spares divisions.
  MixedShape source = sizes(tensor);
  int64_t shared = std::min(from.getRank(), to.getRank()) - 1;
  leading = std::min(leading, shared);
  while (leading < shared && source[leading] == shape[leading])
    ++leading;
  trailing = std::min(trailing, shared - leading);
  while (leading + trailing < shared &&
         source.rbegin()[trailing] == shape.rbegin()[trailing])
    ++trailing;

  int64_t flatRank = leading + trailing + 1;
  if (from.getRank() > flatRank)
    tensor = tensor::CollapseShapeOp::create(
        *this, tensor, groupMiddle(from.getRank(), leading, trailing));
  // Upstream wants a `?` in the flat type just where the result has one.
  Sizes flat(to.getShape());
  ArrayRef<int64_t> middle =
      to.getShape().drop_front(leading).drop_back(trailing);
  flat.erase(flat.begin() + leading + 1, flat.end() - trailing);
  flat[leading] = ShapedType::isStaticShape(middle)
                      ? ShapedType::getNumElements(middle)
                      : ShapedType::kDynamic;
  if (tensor.getType() != to.clone(flat))
    tensor = tensor::CastOp::create(*this, to.clone(flat), tensor);
  if (to.getRank() == flatRank)
    return tensor;
  return tensor::ExpandShapeOp::create(
      *this, to, tensor, groupMiddle(to.getRank(), leading, trailing),
      getMixedValues(to.getShape(), shape.getOpen(), *this));
}

} // namespace mlir::topt
