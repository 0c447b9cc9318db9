//===- Arithmetic.cpp - The values of a step, and elementwise ops on them -===//

#include "Target/CPU/Vectorize/Step.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::topt::vectorize {

static bool isWide(Type type) { return type.isIndex() || type.isInteger(64); }

Step::Step(VectorEmitter &e, const LaneAnalysis &analysis, Layout layout,
           Scalar first, Scalar active, const IRMapping &known)
    : e(e), analysis(analysis), layout(layout), active(active), scalars(known) {
  scalars.map(analysis.lanes->getRegion(0).getArgument(0), Value(first));
  int64_t lanes = layout.partLanes;
  tailMasks.assign(layout.parts, {lanes});
  if (!active)
    return;
  Scalar inLast = active - (layout.getWidth() - lanes);
  Mask &last = tailMasks.back();
  if (std::optional<int64_t> count = getConstantIntValue(Value(inLast))) {
    last.count = *count;
    return;
  }
  Type i32 = e.getI32Type();
  last.bits =
      e.ramp(getVectorType(i32), 0, 1) < e.splat(e.resize(inLast, i32), lanes);
  last.isFull = eq(inLast, lanes);
}

Mask Step::getMask(int64_t part) {
  if (predicate.empty())
    return tailMasks[part];
  return {layout.partLanes, predicate[part]};
}

Scalar Step::selectActive(int64_t part, Scalar value, Term idle) {
  Mask mask = getMask(part);
  if (!mask.bits && mask.count == layout.partLanes)
    return value;
  return select(e.getBits(mask, layout.partLanes), value, idle);
}

Parts Step::forEachPart(function_ref<Scalar(int64_t)> body) {
  return llvm::map_to_vector<4>(llvm::seq(layout.parts), body);
}

Type Step::getLaneType(Value value) {
  if (!isWide(value.getType()))
    return value.getType();
  if (auto loop = value.getDefiningOp<scf::ForOp>())
    value = loop.getTiedLoopRegionIterArg(cast<OpResult>(value));
  return e.getIntegerType(analysis.ranges.fitsIn32Bits(value) ? 32 : 64);
}

Parts Step::getRamps(Scalar first, int64_t stride) {
  Scalar splat = e.splat(first, layout.partLanes);
  return forEachPart([&](int64_t part) {
    if (stride == 0)
      return splat;
    return splat + e.ramp(getVectorType(first.getType()),
                          part * layout.partLanes * stride, stride);
  });
}

Parts Step::getVectors(Value value, Type type) {
  if (Stride stride = analysis.getStride(value))
    return getRamps(e.resize(getScalar(value), type), *stride);
  Parts parts = vectors.at(value);
  for (Scalar &part : parts)
    part = e.resize(part, type);
  return parts;
}

/// Compares indices of any size in 32-bit lanes, by their distance.
bool Step::emitIndexComparison(arith::CmpIOp op) {
  constexpr int64_t far = int64_t(1) << 30;
  using enum arith::CmpIPredicate;
  Stride left = analysis.getStride(op.getLhs());
  Stride right = analysis.getStride(op.getRhs());
  if (!left || !right || !op.getLhs().getType().isIndex() ||
      !llvm::is_contained({eq, ne, slt, sle, sgt, sge}, op.getPredicate()) ||
      std::abs(*left - *right) * layout.getWidth() >= far)
    return false;

  // The uniform side, if there is one, may be too large to subtract.
  Scalar lhs = getScalar(op.getLhs()), rhs = getScalar(op.getRhs());
  auto near = [&](Scalar value, Scalar anchor) {
    return maximum(minimum(value, anchor + far), anchor - far);
  };
  Scalar distance = *left ? near(rhs, lhs) - lhs : rhs - near(lhs, rhs);
  Type i32 = e.getI32Type();
  Parts gains = getRamps(e.constant(i32, 0), *left - *right);
  Scalar limit = e.splat(e.resize(distance, i32), layout.partLanes);
  vectors[op] = forEachPart([&](int64_t part) {
    return e.emit<arith::CmpIOp>(op.getPredicate(), gains[part], limit);
  });
  return true;
}

bool Step::canWorkIn32Bits(Operation *op) {
  using namespace arith;
  auto fits = [&](Value value) {
    return !isWide(value.getType()) || analysis.ranges.fitsIn32Bits(value);
  };
  if (!llvm::all_of(op->getResults(), fits))
    return false;
  // The low bits of these depend only on the low bits of their operands.
  if (isa<AddIOp, SubIOp, MulIOp, AndIOp, OrIOp, XOrIOp, SelectOp>(op))
    return true;
  if (!llvm::all_of(op->getOperands(), fits))
    return false;
  if (isa<CmpIOp, MinSIOp, MaxSIOp, MinUIOp, MaxUIOp, SIToFPOp>(op))
    return true;
  if (!isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp, FloorDivSIOp>(op))
    return false;
  return analysis.ranges.isNonNegative(op->getOperand(1)) &&
         (!isa<DivUIOp, RemUIOp>(op) ||
          analysis.ranges.isNonNegative(op->getOperand(0)));
}

void Step::emitElementwise(Operation *op) {
  using namespace arith;
  Value source = op->getOperand(0), result = op->getResult(0);
  bool isUnsignedCast = isa<IndexCastUIOp, ExtUIOp>(op);
  if (isUnsignedCast || isa<IndexCastOp, ExtSIOp, TruncIOp>(op)) {
    Parts parts = getVectors(source);
    for (Scalar &part : parts)
      part = e.resize(part, getLaneType(result),
                      !isUnsignedCast || isWide(source.getType()));
    vectors[result] = parts;
    return;
  }

  bool isNarrow = canWorkIn32Bits(op);
  if (auto comparison = dyn_cast<CmpIOp>(op);
      comparison && !isNarrow && emitIndexComparison(comparison))
    return;
  auto getWorkingType = [&](Value value) {
    return isWide(value.getType()) ? e.getIntegerType(isNarrow ? 32 : 64)
                                   : value.getType();
  };
  auto operands = llvm::map_to_vector<3>(op->getOperands(), [&](Value value) {
    return getVectors(value, getWorkingType(value));
  });

  SmallVector<Parts, 1> results(op->getNumResults());
  for (int64_t part : llvm::seq(layout.parts)) {
    auto inPart = llvm::map_to_vector<3>(
        operands, [&](const Parts &parts) -> Value { return parts[part]; });
    // Only divisions trap, and an idle lane may hold any divisor.
    if (inPart.size() == 2 && !isSpeculatable(op))
      inPart[1] = selectActive(part, e.wrap(inPart[1]), 1);

    Operation *wide = e.clone(*op);
    wide->setOperands(inPart);
    if (auto flagged = dyn_cast<ArithIntegerOverflowFlagsInterface>(wide))
      wide->setAttr(
          flagged.getIntegerOverflowAttrName(),
          e.getAttr<IntegerOverflowFlagsAttr>(IntegerOverflowFlags::none));
    for (auto [scalar, vector, parts] :
         llvm::zip_equal(op->getResults(), wide->getResults(), results)) {
      vector.setType(getVectorType(getWorkingType(scalar)));
      parts.push_back(e.resize(vector, getLaneType(scalar)));
    }
  }
  for (auto [scalar, parts] : llvm::zip_equal(op->getResults(), results))
    vectors[scalar] = parts;
}

} // namespace mlir::topt::vectorize
