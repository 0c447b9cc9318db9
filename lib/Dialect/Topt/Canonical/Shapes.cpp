//===- Shapes.cpp - Canonical broadcasts, reshapes and transposes ---------===//

#include "Dialect/Topt/Canonical/Rules.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt {

/// reshape(reshape(x)) -> reshape(x), however either is written.
static Value joinReshapes(GraphBuilder &b, Operation *op) {
  Operation *inner = op->getOperand(0).getDefiningOp();
  if (!onlyReshapes(op) || !onlyReshapes(inner))
    return nullptr;
  return b.reshape(inner->getOperand(0), shapeOf(op->getResult(0)));
}

/// A reshape that only adds dimensions of size 1 is a broadcast, which joins
/// other broadcasts and needs no index arithmetic.
static Value addDimensionsByBroadcast(GraphBuilder &b, ReshapeOp op) {
  ArrayRef<int64_t> from = shapeOf(op.getOperand());
  Sizes dimensions;
  for (auto [d, size] : llvm::enumerate(shapeOf(op)))
    if (dimensions.size() < from.size() && from[dimensions.size()] == size)
      dimensions.push_back(d);
  if (dimensions.size() != from.size())
    return nullptr;
  return b.broadcast(op.getOperand(), shapeOf(op), dimensions);
}

/// reshape(broadcast(x)) -> broadcast(reshape(x)), and likewise for an iota,
/// where only dimensions of size 1 come and go.
static Value reshapeBeforeRepeating(GraphBuilder &b, ReshapeOp op) {
  Value repeated = op.getOperand();
  Sizes from = getLongDimensions(repeated), to = getLongDimensions(op);
  if (entriesAt(shapeOf(repeated), from) != entriesAt(shapeOf(op), to))
    return nullptr;
  auto move = [&](int64_t d) { return to[positionIn(from, d)]; };

  if (auto iota = repeated.getDefiningOp<IotaOp>();
      iota && llvm::is_contained(from, iota.getDimension()))
    return b.make<IotaOp>(op.getType(), move(iota.getDimension()));
  auto broadcast = repeated.getDefiningOp<BroadcastOp>();
  if (!broadcast || onlyReshapes(broadcast))
    return nullptr;
  Value x = broadcast.getOperand();
  Sizes kept = getLongDimensions(x);
  return b.broadcast(
      b.reshape(x, entriesAt(shapeOf(x), kept)), shapeOf(op),
      llvm::map_to_vector(entriesAt(broadcast.getDimensions(), kept), move));
}

/// Where a broadcast or a transpose puts each dimension of its operand.
static std::optional<Sizes> getPlacement(Operation *op) {
  if (auto broadcast = dyn_cast_if_present<BroadcastOp>(op))
    return Sizes(broadcast.getDimensions());
  if (auto transpose = dyn_cast_if_present<TransposeOp>(op))
    return invertPermutationVector(transpose.getPermutation());
  return std::nullopt;
}

/// A broadcast or transpose of another, or of an iota, is one op.
static Value joinPlacements(GraphBuilder &b, Operation *op) {
  Value operand = op->getOperand(0), result = op->getResult(0);
  Sizes outer = *getPlacement(op);
  if (auto iota = operand.getDefiningOp<IotaOp>();
      iota && shapeOf(iota)[iota.getDimension()] != 1)
    return b.make<IotaOp>(result.getType(), outer[iota.getDimension()]);
  std::optional<Sizes> inner = getPlacement(operand.getDefiningOp());
  if (!inner)
    return nullptr;
  return b.broadcast(operand.getDefiningOp()->getOperand(0), shapeOf(result),
                     entriesAt(outer, *inner));
}

/// A broadcast that repeats nothing and adds no dimension is a transpose.
static Value permuteByTranspose(GraphBuilder &b, BroadcastOp op) {
  Value x = op.getOperand();
  if (rankOf(x) != rankOf(op) || countOf(x) != countOf(op))
    return nullptr;
  return b.transpose(x, invertPermutationVector(op.getDimensions()));
}

/// Without a limit, a chain of concatenations would take quadratic time to
/// flatten, and so would one long concatenation to compile.
static constexpr size_t MaxInputs = 64;

/// Splices in the inputs of concatenations that feed only this one.
static Value flattenConcatenation(GraphBuilder &b, ConcatenateOp op) {
  SmallVector<Value> inputs;
  for (Value input : op.getInputs()) {
    auto inner = input.getDefiningOp<ConcatenateOp>();
    if (inner && inner.getDimension() == op.getDimension() && input.hasOneUse())
      llvm::append_range(inputs, inner.getInputs());
    else
      inputs.push_back(input);
  }
  if (inputs.size() == op.getInputs().size() || inputs.size() > MaxInputs)
    return nullptr;
  return b.make<ConcatenateOp>(op.getType(), inputs, op.getDimension());
}

/// Makes a very long concatenation a tree of short ones.
static Value nestConcatenation(GraphBuilder &b, ConcatenateOp op) {
  if (op.getInputs().size() <= 2 * MaxInputs || !op.getType().hasStaticShape())
    return nullptr;
  SmallVector<Value> groups;
  for (ValueRange rest = op.getInputs(); !rest.empty();) {
    ValueRange group = rest.take_front(MaxInputs);
    rest = rest.drop_front(group.size());
    groups.push_back(b.make<ConcatenateOp>(group, op.getDimension()));
  }
  return b.make<ConcatenateOp>(op.getType(), groups, op.getDimension());
}

void addShapeForms(Rules &rules) {
  rules.add<ReshapeOp, BroadcastOp, TransposeOp>(joinReshapes);
  rules.add<BroadcastOp, TransposeOp>(joinPlacements);
  rules.add(reshapeBeforeRepeating);
  rules.add(addDimensionsByBroadcast);
  rules.add(permuteByTranspose);
  rules.addOpen(flattenConcatenation);
  rules.add(nestConcatenation);
}

} // namespace mlir::topt
