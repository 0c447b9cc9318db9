//===- Keys.cpp - Comparators that only compare integer keys --------------===//

#include "Conversion/Sort/Keys.h"

#include "Math/Real.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {

Scalar toSortKey(Scalar value, Type type) {
  Emitter &e = value.emitter();
  unsigned width = type.getIntOrFloatBitWidth();
  if (width == 1)
    return e.emit<arith::ExtUIOp>(e.getI8Type(), value);
  if (type.isUnsignedInteger())
    return value ^ llvm::minIntN(width);
  return isa<IntegerType>(type) ? value : scalar::totalOrderKey(value);
}

/// A plain comparison of floats is no order at all once there is a NaN.
static bool comparesKeys(CompareOp op) {
  Type type = getElementTypeOrSelf(op.getLhs());
  return isa<IntegerType>(type) || (isa<FloatType>(type) && op.getTotalOrder());
}

/// Whether `second` is to the second element what `first` is to the first.
bool KeyedComparator::areMirrored(Value first, Value second) {
  if (first.getParentRegion() != comparator)
    return first == second;
  if (auto argument = dyn_cast<BlockArgument>(first)) {
    unsigned position = argument.getArgNumber();
    return position % 2 == 0 && second == comparator->getArgument(position + 1);
  }
  if (auto known = mirrored.find({first, second}); known != mirrored.end())
    return known->second;
  Operation *lhs = first.getDefiningOp(), *rhs = second.getDefiningOp();
  bool result =
      rhs && lhs->getNumRegions() == 0 && lhs->getNumResults() == 1 &&
      lhs->getName() == rhs->getName() && first.getType() == second.getType() &&
      lhs->getAttrDictionary() == rhs->getAttrDictionary() &&
      llvm::equal(lhs->getOperands(), rhs->getOperands(),
                  [&](Value a, Value b) { return areMirrored(a, b); });
  mirrored[{first, second}] = result;
  return result;
}

/// Matches `key(first) < key(second)`, however it is turned.
std::optional<KeyedComparator::Key> KeyedComparator::matchKey(Value test) {
  auto op = test.getDefiningOp<CompareOp>();
  if (!op || !comparesKeys(op) ||
      !llvm::is_contained({Comparison::LT, Comparison::GT}, op.getDirection()))
    return std::nullopt;
  bool isGreater = op.getDirection() == Comparison::GT;
  if (areMirrored(op.getLhs(), op.getRhs()))
    return Key{op.getLhs(), op.getRhs(), isGreater};
  if (areMirrored(op.getRhs(), op.getLhs()))
    return Key{op.getRhs(), op.getLhs(), !isGreater};
  return std::nullopt;
}

static bool isTie(Value test, const KeyedComparator::Key &key) {
  auto op = test.getDefiningOp<CompareOp>();
  return op && comparesKeys(op) && op.getDirection() == Comparison::EQ &&
         ((op.getLhs() == key.first && op.getRhs() == key.second) ||
          (op.getLhs() == key.second && op.getRhs() == key.first));
}

/// Matches `less`, or `less | (tie & rest)`.
bool KeyedComparator::matchOrder(Value before) {
  if (std::optional<Key> key = matchKey(before)) {
    keys.push_back(*key);
    return true;
  }
  auto either = before.getDefiningOp<OrOp>();
  if (!either)
    return false;
  for (unsigned less : {0, 1}) {
    std::optional<Key> key = matchKey(either->getOperand(less));
    auto both = either->getOperand(1 - less).getDefiningOp<AndOp>();
    for (unsigned tie : {0, 1})
      if (key && both && isTie(both->getOperand(tie), *key)) {
        keys.push_back(*key);
        return matchOrder(both->getOperand(1 - tie));
      }
  }
  return false;
}

std::optional<KeyedComparator> KeyedComparator::match(Region &comparator) {
  KeyedComparator keyed(comparator);
  if (!keyed.matchOrder(comparator.front().getTerminator()->getOperand(0)))
    return std::nullopt;
  return keyed;
}

Scalars KeyedComparator::emitKeys(Lowering &l, const Scalars &element) const {
  Scalars arguments;
  for (Scalar scalar : element)
    arguments.append(2, scalar);
  Values wanted =
      llvm::map_to_vector(keys, [](const Key &key) { return key.first; });
  Scalars results = l.call(*comparator, arguments, wanted);
  for (auto [result, key] : llvm::zip_equal(results, keys)) {
    result = toSortKey(result, getElementTypeOrSelf(key.first));
    if (key.descends)
      result = ~result;
  }
  return results;
}

} // namespace mlir::topt
