//===- Indices.cpp - What is known of integers and of memory accesses -----===//

#include "Target/CPU/Vectorize/Indices.h"

#include "Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <numeric>

namespace mlir::topt::vectorize {

/// Bounds the searches through expressions, whose parts may be shared.
static constexpr int kMaxVisits = 128;

scf::ForOp getLoopCountedBy(Value value) {
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  return loop && loop.getInductionVar() == value ? loop : nullptr;
}

LinearForm LinearForm::of(Value index) {
  LinearForm form;
  form.add(index, 1);
  return form;
}

void LinearForm::add(Value value, int64_t factor) {
  // Unsigned, since indices wrap.
  SmallVector<std::pair<Value, uint64_t>> pending{{value, factor}};
  for (int visits = 0; !pending.empty(); ++visits) {
    auto [next, scale] = pending.pop_back_val();
    Operation *op = visits < kMaxVisits ? next.getDefiningOp() : nullptr;
    auto getFactor = [&](unsigned position) -> std::optional<int64_t> {
      if (!isa_and_present<arith::MulIOp>(op))
        return std::nullopt;
      return getConstantIntValue(op->getOperand(position));
    };
    if (std::optional<int64_t> number = getConstantIntValue(next)) {
      constant += scale * *number;
    } else if (isa_and_present<arith::AddIOp, arith::SubIOp>(op)) {
      pending.push_back(
          {op->getOperand(1), isa<arith::AddIOp>(op) ? scale : -scale});
      pending.push_back({op->getOperand(0), scale});
    } else if (std::optional<int64_t> right = getFactor(1)) {
      pending.push_back({op->getOperand(0), scale * *right});
    } else if (std::optional<int64_t> left = getFactor(0)) {
      pending.push_back({op->getOperand(1), scale * *left});
    } else if ((terms[next] += scale) == 0) {
      terms.erase(next);
    }
  }
}

std::optional<int64_t>
LinearForm::getOffsetFrom(const LinearForm &other) const {
  auto isShared = [&](const auto &term) {
    return other.terms.lookup(term.first) == term.second;
  };
  if (terms.size() != other.terms.size() || !llvm::all_of(terms, isShared))
    return std::nullopt;
  return constant - other.constant;
}

std::optional<int64_t> getDistance(Value begin, Value end) {
  return LinearForm::of(end).getOffsetFrom(LinearForm::of(begin));
}

/// The largest divisor of `factor` that is known to divide `value`.
static int64_t getCommonFactor(Value value, int64_t factor, int &visits) {
  if (std::optional<int64_t> number = getConstantIntValue(value))
    return std::gcd(*number % factor, factor);
  if (++visits > kMaxVisits)
    return 1;
  auto ofBoth = [&](Value first, Value second) {
    return getCommonFactor(second, getCommonFactor(first, factor, visits),
                           visits);
  };
  if (scf::ForOp loop = getLoopCountedBy(value))
    return ofBoth(loop.getLowerBound(), loop.getStep());
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::AddIOp, arith::SubIOp, arith::MinSIOp,
                      arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp,
                      arith::SelectOp>(op))
    return ofBoth(op->getOperands().drop_back().back(),
                  op->getOperands().back());
  if (!isa_and_present<arith::MulIOp>(op))
    return 1;
  int64_t ofFirst = getCommonFactor(op->getOperand(0), factor, visits);
  return ofFirst * getCommonFactor(op->getOperand(1), factor / ofFirst, visits);
}

bool isMultipleOf(Value index, int64_t factor) {
  int visits = 0;
  return getCommonFactor(index, factor, visits) == factor;
}

ConstantIntRanges Ranges::get(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  ConstantIntRanges range = infer(value);
  known.insert_or_assign(value, range);
  return range;
}

ConstantIntRanges Ranges::inferCarry(BlockArgument carry,
                                     const ConstantIntRanges &whole) {
  auto loop = cast<scf::ForOp>(carry.getOwner()->getParentOp());
  // Whatever is computed from the carry has to assume the worst of it.
  known.try_emplace(carry, whole);
  ConstantIntRanges range = get(loop.getTiedLoopInit(carry)->get());
  SetVector<Value> choices;
  choices.insert(loop.getTiedLoopYieldedValue(carry)->get());
  for (size_t i = 0; i < choices.size(); ++i) {
    if (auto select = choices[i].getDefiningOp<arith::SelectOp>())
      choices.insert_range(select->getOperands().drop_front());
    else if (choices[i] != carry)
      range = range.rangeUnion(get(choices[i]));
  }
  return range;
}

ConstantIntRanges Ranges::infer(Value value) {
  ConstantIntRanges range = ConstantIntRanges::maxRange(
      ConstantIntRanges::getStorageBitwidth(value.getType()));
  auto counting = [&](const APInt &first, const APInt &end) {
    return first.slt(end) ? ConstantIntRanges::fromSigned(first, end - 1)
                          : range;
  };
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    if (auto lanes = dyn_cast<kernel::LanesOp>(owner))
      return counting(get(lanes.getBegin()).smin(), get(lanes.getEnd()).smax());
    scf::ForOp loop = getLoopCountedBy(value);
    if (loop && !loop.getUnsignedCmp())
      return counting(get(loop.getLowerBound()).smin(),
                      get(loop.getUpperBound()).smax());
    if (!loop && isa<scf::ForOp>(owner))
      return inferCarry(argument, range);
    auto tasks = dyn_cast<scf::ForallOp>(owner);
    if (tasks && tasks.getRank() == 1 && tasks.isNormalized())
      return counting(APInt(64, 0),
                      tasks.getDynamicUpperBound().empty()
                          ? APInt(64, tasks.getStaticUpperBound()[0])
                          : get(tasks.getDynamicUpperBound()[0]).smax());
    return range;
  }

  Operation *op = value.getDefiningOp();

  if (auto size = dyn_cast<kernel::SizeOp>(op)) {
    auto [low, high] = size.getValue().getRange();
    return ConstantIntRanges::fromSigned(APInt(64, low, /*isSigned=*/true),
                                         APInt(64, high, /*isSigned=*/true));
  }
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    unsigned position = cast<OpResult>(value).getResultNumber();
    return get(branch.thenYield().getOperand(position))
        .rangeUnion(get(branch.elseYield().getOperand(position)));
  }
  auto inference = dyn_cast<InferIntRangeInterface>(op);
  if (!inference || !isa<arith::ArithDialect>(op->getDialect()) ||
      !llvm::all_of(op->getOperandTypes(),
                    [](Type type) { return type.isIntOrIndex(); }))
    return range;
  auto operands = llvm::map_to_vector<3>(
      op->getOperands(), [&](Value operand) { return get(operand); });
  inference.inferResultRanges(
      operands, [&](Value result, const ConstantIntRanges &inferred) {
        if (result == value)
          range = inferred;
      });
  return range;
}

std::optional<Access> Access::of(Operation *op) {
  auto load = dyn_cast<memref::LoadOp>(op);
  if (load && load.getIndices().size() == 1)
    return Access{op, load.getMemRef(), load.getIndices()[0], Value()};
  auto store = dyn_cast<memref::StoreOp>(op);
  if (store && store.getIndices().size() == 1)
    return Access{op, store.getMemRef(), store.getIndices()[0],
                  store.getValue()};
  return std::nullopt;
}

SmallVector<Access> getAccesses(Operation *op) {
  SmallVector<Access> accesses;
  op->walk([&](Operation *nested) {
    if (std::optional<Access> access = Access::of(nested))
      accesses.push_back(*access);
  });
  return accesses;
}

namespace {
/// Where a buffer comes from. Any other origin may be a name for any buffer.
enum class Origin : uint8_t { Distinct, Argument, Unknown };
} // namespace

static Origin getOrigin(Value buffer) {
  auto argument = dyn_cast<BlockArgument>(buffer);
  if (!argument)
    // Globals are constant, so it does not matter if one has two names.
    return isa<memref::AllocaOp, memref::GetGlobalOp>(buffer.getDefiningOp())
               ? Origin::Distinct
               : Origin::Unknown;
  auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  if (!function || !argument.getOwner()->isEntryBlock())
    return Origin::Unknown;
  return function.getArgAttr(argument.getArgNumber(),
                             LLVM::LLVMDialect::getNoAliasAttrName())
             ? Origin::Distinct
             : Origin::Argument;
}

bool mayAlias(Value buffer, Value other) {
  Origin first = getOrigin(buffer), second = getOrigin(other);
  return buffer == other || first == Origin::Unknown ||
         second == Origin::Unknown ||
         (first == Origin::Argument && second == Origin::Argument);
}

} // namespace mlir::topt::vectorize
