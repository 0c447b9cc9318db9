//===- ControlFlowOps.cpp - Loops, branches and calls ---------------------===//

#include "Dialect/Topt/Checker.h"
#include "Dialect/Topt/Syntax.h"
#include "TensorOpt/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::topt;

LogicalResult WhileOp::infer(const Checker &, Adaptor op,
                             SmallVectorImpl<Type> &results) {
  llvm::append_range(results, op.getInits().getTypes());
  return success();
}

LogicalResult WhileOp::verifyRegions() {
  Checker check(*this);
  TypeRange carries = getOperandTypes();
  return success(check.signature("cond", getCond(), carries,
                                 scalarOf(IntegerType::get(getContext(), 1))) &&
                 check.signature("body", getBody(), carries, carries));
}

LogicalResult CaseOp::verifyRegions() {
  Checker check(*this);
  Type index = elementOf(getIndex());
  if (!check.scalar("index", getIndex()) ||
      !check.that(index.isSignlessInteger(32), "index must be 'i32', but is ",
                  index) ||
      !check.that(!getBranches().empty(), "needs a branch"))
    return failure();
  for (auto [i, branch] : llvm::enumerate(getBranches()))
    if (!check.signature("branch " + Twine(i), branch, {}, getResultTypes()))
      return failure();
  return success();
}

void CaseOp::getSuccessorRegions(RegionBranchPoint point,
                                 SmallVectorImpl<RegionSuccessor> &successors) {
  if (!point.isParent())
    return successors.push_back(RegionSuccessor(*this, getResults()));
  for (Region &branch : getBranches())
    successors.emplace_back(&branch);
}

bool CaseOp::areTypesCompatible(Type lhs, Type rhs) {
  return areCompatible(lhs, rhs);
}

LogicalResult YieldOp::verify() {
  Operation *parent = (*this)->getParentOp();
  return success(Checker(*this).that(parent && parent->getDialect() ==
                                                   (*this)->getDialect(),
                                     "must end a region of a topt op"));
}

OperandRange CustomCallOp::getSizes() {
  return getInputs().take_back(countUnknownSizes(getResultTypes()));
}

LogicalResult CustomCallOp::verify() {
  Checker check(*this);
  return success(check.that(!getCallee().empty(), "callee must have a name") &&
                 check.sizesFor(getSizes(), getResultTypes()));
}

void CustomCallOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getHasSideEffect()) {
    effects.emplace_back(MemoryEffects::Read::get());
    effects.emplace_back(MemoryEffects::Write::get());
  }
}

LogicalResult OptimizationBarrierOp::infer(const Checker &, Adaptor op,
                                           SmallVectorImpl<Type> &results) {
  llvm::append_range(results, op.getInputs().getTypes());
  return success();
}

#define GET_OP_CLASSES
#include "TensorOpt/Dialect/ControlFlowOps.cpp.inc"

void ToptDialect::registerControlFlowOps() {
  addOperations<
#define GET_OP_LIST
#include "TensorOpt/Dialect/ControlFlowOps.cpp.inc"
      >();
}
