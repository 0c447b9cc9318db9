//===- LaneAnalysis.cpp - How each value changes from lane to lane --------===//

#include "Target/CPU/Vectorize/LaneAnalysis.h"
#include "Dialect/Kernel/Extents.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::topt::vectorize {

/// Keeps the arithmetic on strides far from overflow.
static constexpr int64_t kMaxStride = int64_t(1) << 30;

ValueRange getFlowTargets(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return loop.getRegionIterArgs();
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return loop.getBeforeArguments();
  Operation *parent = op->getParentOp();
  if (isa<scf::ConditionOp>(op))
    return cast<scf::WhileOp>(parent).getAfterArguments();
  if (!isa<scf::YieldOp>(op))
    return {};
  return isa<scf::ForOp, scf::WhileOp>(parent)
             ? getFlowTargets(parent)
             : ValueRange(parent->getResults());
}

LaneAnalysis::LaneAnalysis(kernel::LanesOp lanes, Ranges &ranges,
                           int64_t shortestRun)
    : lanes(lanes), ranges(ranges), shortestRun(shortestRun) {
  strides[lanes.getIndex()] = 1;
  predictable.insert(lanes.getIndex());
  // A loop's carries start as regular as its inits, and only get less so.
  do {
    changed = false;
    visit(*lanes.getBody());
  } while (changed);
}

bool LaneAnalysis::isPrivate(Value buffer) const {
  auto alloca = buffer.getDefiningOp<memref::AllocaOp>();
  return alloca && lanes->isAncestor(alloca);
}

bool LaneAnalysis::neverWraps(Value value) const {
  if (value.getType().isIndex() || isUniform(value))
    return true;
  ConstantIntRanges range = ranges.get(value);
  return (range.smax() - range.smin()).isNonNegative();
}

void LaneAnalysis::flow(Operation *op) {
  ValueRange targets = getFlowTargets(op);
  for (auto [source, target] :
       llvm::zip_equal(op->getOperands().take_back(targets.size()), targets)) {
    Stride incoming = getStride(source);
    Stride &stride = strides.try_emplace(target, incoming).first->second;
    if (stride && stride != incoming) {
      stride = std::nullopt;
      changed = true;
    }
  }
}

void LaneAnalysis::visit(Block &block) {
  for (Operation &op : block) {
    flow(&op);
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        visit(nested);

    if (isa<scf::ForOp, scf::WhileOp>(op)) {
      ValueRange sources =
          getFlowTargets(op.getRegion(0).front().getTerminator());
      for (auto [source, result] : llvm::zip_equal(sources, op.getResults()))
        strides[result] = getStride(source);
    } else if (op.getNumRegions() == 0 && op.getNumResults() != 0) {
      Stride stride = infer(&op);
      for (Value result : op.getResults())
        strides[result] = stride;
    } else if (isa<scf::IfOp>(op) && !isUniform(op.getOperand(0))) {
      for (Value result : op.getResults())
        strides[result] = std::nullopt;
    }
  }
}

Stride LaneAnalysis::infer(Operation *op) {
  if (auto load = dyn_cast<memref::LoadOp>(op);
      load && isPrivate(load.getMemRef()))
    return std::nullopt;
  if (llvm::any_of(op->getOperands(), [&](Value v) { return isVarying(v); }))
    return std::nullopt;

  bool isPredictable =
      isPure(op) && llvm::all_of(op->getOperands(), [&](Value operand) {
        return predictable.contains(operand) ||
               !lanes.getRegion().isAncestor(operand.getParentRegion());
      });
  Stride stride = 0;
  if (!llvm::all_of(op->getOperands(), [&](Value v) { return isUniform(v); }))
    stride = inferLinear(op);
  if (!stride && isPredictable && shortestRun) {
    stride = inferWithinRun(op);
    if (stride)
      limiters.insert(op);
  }
  if (!stride || std::abs(*stride) > kMaxStride)
    return std::nullopt;
  if (isPredictable)
    predictable.insert_range(op->getResults());
  return stride;
}

/// No operand is varying, and one at least is linear.
Stride LaneAnalysis::inferLinear(Operation *op) const {
  auto stride = [&](unsigned i) { return *getStride(op->getOperand(i)); };
  auto getFactor = [&](unsigned i) -> Stride {
    std::optional<int64_t> factor = getConstantIntValue(op->getOperand(i));
    return factor && *factor <= kMaxStride && *factor >= -kMaxStride
               ? factor
               : std::nullopt;
  };
  Value result = op->getResult(0);
  if (!result.getType().isIntOrIndex())
    return std::nullopt;
  if (isa<arith::CmpIOp>(op) && ranges.get(result).getConstantValue())
    return 0;
  unsigned bits = ConstantIntRanges::getStorageBitwidth(result.getType());
  if (bits < 32 || bits > 64)
    return std::nullopt;

  if (isa<arith::AddIOp>(op))
    return stride(0) + stride(1);
  if (isa<arith::SubIOp>(op))
    return stride(0) - stride(1);
  if (isa<arith::MulIOp>(op))
    for (unsigned i : {0, 1})
      if (Stride factor = getFactor(i))
        return stride(1 - i) * *factor;
  if (isa<arith::ShLIOp>(op))
    if (Stride shift = getFactor(1); shift && *shift >= 0 && *shift < 31)
      return stride(0) * (int64_t(1) << *shift);
  if (isa<arith::SelectOp>(op) && stride(1) == stride(2))
    return stride(1);

  Value source = op->getOperand(0);
  bool isSignedCast =
      isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op);
  if (isSignedCast || isa<arith::IndexCastUIOp, arith::ExtUIOp>(op)) {
    bool widens =
        ConstantIntRanges::getStorageBitwidth(source.getType()) < bits;
    if (!widens ||
        (neverWraps(source) && (isSignedCast || ranges.isNonNegative(source))))
      return stride(0);
  }

  // A clamp that never takes effect.
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op))
    for (unsigned low : {0, 1})
      if (ranges.get(op->getOperand(low))
              .smax()
              .sle(ranges.get(op->getOperand(1 - low)).smin()))
        return stride(isa<arith::MinSIOp>(op) ? low : 1 - low);
  return std::nullopt;
}

Stride LaneAnalysis::inferWithinRun(Operation *op) const {
  if (op->getNumOperands() != 2 ||
      !llvm::all_of(op->getOperands(), [&](Value v) { return neverWraps(v); }))
    return std::nullopt;
  int64_t left = *getStride(op->getOperand(0));
  int64_t right = *getStride(op->getOperand(1));
  if (isa<arith::CmpIOp>(op))
    return 0;
  // Runs are where the linear operand wins.
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op) && (left == 0 || right == 0))
    return left + right;

  bool isQuotient =
      isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp>(op);
  std::optional<int64_t> divisor = getConstantIntValue(op->getOperand(1));
  if ((isQuotient || isa<arith::RemSIOp, arith::RemUIOp>(op)) && divisor &&
      *divisor / std::abs(left) >= shortestRun)
    return isQuotient ? 0 : left;
  return std::nullopt;
}

bool LaneAnalysis::canVectorize(Operation *op) const {
  auto isUniformValue = [&](Value value) { return isUniform(value); };
  auto hasVectorForm = [](Type type) { return type.isIntOrIndexOrFloat(); };
  if (std::optional<Access> access = Access::of(op))
    return !hasUnboundSize(access->getType()) &&
           hasVectorForm(access->getType().getElementType());
  if (llvm::any_of(op->getOperands(), [&](Value v) { return isPrivate(v); }))
    return false;
  for (Value result : op->getResults())
    if (!isUniform(result) && !hasVectorForm(result.getType()))
      return false;

  if (auto alloca = dyn_cast<memref::AllocaOp>(op))
    return !hasUnboundSize(alloca.getType()) && alloca.getType().getRank() == 1;
  if (isa<kernel::YieldOp>(op))
    return llvm::all_of(op->getOperandTypes(), hasVectorForm);
  if (isa<scf::IfOp, memref::PrefetchOp>(op))
    return true;
  if (isa<scf::ForOp, scf::WhileOp, scf::IndexSwitchOp, scf::ConditionOp,
          scf::YieldOp>(op)) {
    ValueRange targets = getFlowTargets(op);
    return llvm::all_of(op->getOperands().drop_back(targets.size()),
                        isUniformValue) &&
           llvm::all_of(targets, [&](Value target) {
             return isUniform(target) || hasVectorForm(target.getType());
           });
  }
  if (op->getNumRegions() != 0 || !isMemoryEffectFree(op))
    return false;
  return llvm::all_of(op->getOperands(), isUniformValue) ||
         (OpTrait::hasElementwiseMappableTraits(op) &&
          llvm::all_of(op->getOperandTypes(), hasVectorForm));
}

bool LaneAnalysis::canVectorize() const {
  auto check = [&](Operation *op) {
    return WalkResult(success(canVectorize(op)));
  };
  return !lanes->getRegion(0).walk(check).wasInterrupted();
}

int64_t LaneAnalysis::countIrregularOps() const {
  int64_t count = 0;
  lanes->walk([&](Operation *op) {
    if (std::optional<Access> access = Access::of(op))
      count += isVarying(access->index);
    else if (isa<scf::IfOp>(op))
      count += isVarying(op->getOperand(0));
  });
  return count;
}

} // namespace mlir::topt::vectorize
