//===- Ranges.cpp - What integers and loop counters can be ----------------===//

#include "Transforms/Analysis/Ranges.h"

#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/Shapes.h"

namespace mlir::topt {

using Bound = __int128;

WideInterval getRange(Type element) {
  Bound count = Bound(1) << element.getIntOrFloatBitWidth();
  return hasSign(element) ? WideInterval{-count / 2, count / 2 - 1}
                          : WideInterval{0, count - 1};
}

static Bound toBound(const APInt &value, Type element) {
  return hasSign(element) ? Bound(value.getSExtValue()) : value.getZExtValue();
}

static std::optional<Bound> toBound(Attribute element) {
  auto integer = dyn_cast_if_present<IntegerAttr>(element);
  if (!integer)
    return std::nullopt;
  return toBound(integer.getValue(), integer.getType());
}

//===----------------------------------------------------------------------===//
// Loop counters
//===----------------------------------------------------------------------===//

Attribute getCarryStep(WhileOp loop, unsigned carry) {
  Block &body = loop.getBody().front();
  auto next = body.back().getOperand(carry).getDefiningOp<AddOp>();
  if (!next || next.getLhs() != body.getArgument(carry))
    return nullptr;
  return getSplatElement(next.getRhs());
}

static Value getCondition(WhileOp loop) {
  return loop.getCond().front().back().getOperand(0);
}

std::optional<int64_t> getTripCount(WhileOp loop) {
  if (getSplatInteger(getCondition(loop)) == 0)
    return 0;
  auto test = getCondition(loop).getDefiningOp<CompareOp>();
  auto counter = test ? dyn_cast<BlockArgument>(test.getLhs()) : nullptr;
  if (!counter || counter.getParentRegion() != &loop.getCond())
    return std::nullopt;
  unsigned carry = counter.getArgNumber();
  std::optional start = toBound(getSplatElement(loop.getInits()[carry])),
                step = toBound(getCarryStep(loop, carry)),
                end = toBound(getSplatElement(test.getRhs()));
  if (!start || !step || !end || *step == 0)
    return std::nullopt;

  bool rises = *step > 0;
  Bound distance = rises ? *end - *start : *start - *end;
  Bound stride = rises ? *step : -*step;
  Comparison direction = test.getDirection();
  bool landsOnEnd = distance >= 0 && distance % stride == 0;
  if (direction == (rises ? Comparison::LE : Comparison::GE))
    ++distance;
  else if (direction != (rises ? Comparison::LT : Comparison::GT) &&
           !(direction == Comparison::NE && landsOnEnd))
    return std::nullopt;

  Bound trips = distance <= 0 ? 0 : (distance + stride - 1) / stride;
  bool wraps = !WideInterval::between(*start, *start + trips * *step)
                    .isWithin(getRange(elementOf(counter)));
  if (wraps || trips > INT64_MAX)
    return std::nullopt;
  return trips;
}

//===----------------------------------------------------------------------===//
// Ranges
//===----------------------------------------------------------------------===//

namespace {
/// One query. Its helpers give the range of the exact result, which need
/// not fit the type.
class RangeSearch {
public:
  WideInterval find(Value value) {
    WideInterval all = getRange(elementOf(value));
    if (--budget < 0)
      return all;
    std::optional<WideInterval> exact =
        isa<OpResult>(value) ? findResult(cast<OpResult>(value))
                             : findCounter(cast<BlockArgument>(value));
    return exact && exact->isWithin(all) ? *exact : all;
  }

private:
  std::optional<WideInterval> findResult(OpResult result);
  std::optional<WideInterval> findBinary(Operation *op);
  std::optional<WideInterval> findCounter(BlockArgument argument);
  /// What `counter` is below whenever `condition` holds.
  Value findLimit(Value condition, Value counter);
  WideInterval findHull(ValueRange values);

  int budget = 32;
};
} // namespace

WideInterval RangeSearch::findHull(ValueRange values) {
  WideInterval all = find(values[0]);
  for (Value value : values.drop_front()) {
    if (budget < 0)
      return getRange(elementOf(value));
    all = all.hull(find(value));
  }
  return all;
}

static std::optional<WideInterval> scanConstant(DenseElementsAttr constant) {
  int64_t count = constant.isSplat() ? 1 : constant.size();
  if (constant.empty() || count > MaxFoldedElements)
    return std::nullopt;
  auto at = [&](int64_t i) {
    Bound value =
        toBound(constant.getValues<APInt>()[i], constant.getElementType());
    return WideInterval{value, value};
  };
  WideInterval all = at(0);
  for (int64_t i : llvm::seq<int64_t>(1, count))
    all = all.hull(at(i));
  return all;
}

static std::optional<WideInterval> indicesBelow(int64_t size) {
  return size > 0 ? std::optional(WideInterval{0, size - 1}) : std::nullopt;
}

std::optional<WideInterval> RangeSearch::findResult(OpResult result) {
  Operation *op = result.getOwner();
  if (DenseElementsAttr constant = getDenseConstant(result))
    return scanConstant(constant);
  if (auto iota = dyn_cast<IotaOp>(op))
    return indicesBelow(shapeOf(iota)[iota.getDimension()]);
  if (auto top = dyn_cast<TopKOp>(op); top && result == top.getIndices())
    return indicesBelow(shapeOf(top.getOperand()).back());
  if (auto lu = dyn_cast<LuOp>(op); lu && result == lu.getPivots())
    return indicesBelow(shapeOf(lu.getA()).end()[-2]);
  // The `info` of a factorisation.
  if (isa<LuOp, CholeskyOp, TridiagonalSolveOp>(op))
    return WideInterval{0, INT32_MAX};

  if (isa<DimensionSizeOp>(op))
    return WideInterval{0, INT64_MAX};

  if (isa<BroadcastOp, DynamicBroadcastOp, DynamicGatherOp, DynamicReshapeOp,
          DynamicSliceOp, GatherOp, ReshapeOp, ReverseOp, SizedSliceOp, SliceOp,
          TransposeOp>(op) ||
      (isa<ConvertOp>(op) && isa<IntegerType>(elementOf(op->getOperand(0)))))
    return find(op->getOperand(0));
  if (isa<SortOp>(op))
    return find(op->getOperand(result.getResultNumber()));
  if (isa<ConcatenateOp, PadOp>(op))
    return findHull(op->getOperands());
  if (isa<SelectOp>(op))
    return findHull(op->getOperands().drop_front());
  if (auto clamp = dyn_cast<ClampOp>(op)) {
    WideInterval low = find(clamp.getMin()), high = find(clamp.getMax());
    return WideInterval{std::min(low.low, high.low), high.high};
  }
  if (isa<AddOp, SubOp, MulOp, DivOp, RemOp, MaxOp, MinOp, AndOp,
          ShiftRightLogicalOp>(op))
    return findBinary(op);
  return std::nullopt;
}

std::optional<WideInterval> RangeSearch::findBinary(Operation *op) {
  // The right operand first: it is often a constant, which must not find the
  // budget spent.
  WideInterval y = find(op->getOperand(1)), x = find(op->getOperand(0));
  if (isa<AddOp, SubOp>(op))
    return isa<AddOp>(op) ? x + y : x - y;
  if (isa<MaxOp, MinOp>(op))
    return isa<MaxOp>(op) ? x.max(y) : x.min(y);
  if (isa<MulOp>(op) && std::max(x.high, y.high) <= INT64_MAX)
    return WideInterval::between(x.low * y.low, x.low * y.high)
        .hull(WideInterval::between(x.high * y.low, x.high * y.high));
  if (isa<AndOp>(op) && y.low >= 0)
    return WideInterval{0, y.high};
  if (isa<RemOp>(op) && y.low > 0)
    return WideInterval{x.low < 0 ? 1 - y.high : 0, y.high - 1};
  if (isa<DivOp>(op) && x.low >= 0 && y.low > 0)
    return WideInterval{x.low / y.high, x.high / y.low};
  if (isa<ShiftRightLogicalOp>(op) && x.low >= 0 && y.isWithin({0, 64}))
    return WideInterval{x.low >> y.high, x.high >> y.low};
  return std::nullopt;
}

Value RangeSearch::findLimit(Value condition, Value counter) {
  if (auto both = condition.getDefiningOp<AndOp>(); both && --budget > 0) {
    Value limit = findLimit(both.getLhs(), counter);
    return limit ? limit : findLimit(both.getRhs(), counter);
  }
  auto test = condition.getDefiningOp<CompareOp>();
  if (test && test.getDirection() == Comparison::LT && test.getLhs() == counter)
    return test.getRhs();
  return nullptr;
}

std::optional<WideInterval> RangeSearch::findCounter(BlockArgument argument) {
  auto loop = dyn_cast_if_present<WhileOp>(argument.getOwner()->getParentOp());
  if (!loop || argument.getParentRegion() != &loop.getBody())
    return std::nullopt;
  unsigned carry = argument.getArgNumber();
  std::optional<Bound> step = toBound(getCarryStep(loop, carry));
  if (!step)
    return std::nullopt;
  WideInterval start = find(loop.getInits()[carry]);
  if (std::optional<int64_t> trips = getTripCount(loop); trips > 0) {
    Bound travel = *step * (*trips - 1);
    return start.hull({start.low + travel, start.high + travel});
  }
  // A counter that is below something cannot wrap around by adding 1.
  Value limit =
      findLimit(getCondition(loop), loop.getCond().getArgument(carry));
  if (*step != 1 || !limit)
    return std::nullopt;
  return WideInterval{start.low, std::max(start.low, find(limit).high - 1)};
}

WideInterval getRange(Value value) { return RangeSearch().find(value); }

} // namespace mlir::topt
