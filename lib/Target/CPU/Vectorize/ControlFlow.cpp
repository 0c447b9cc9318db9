//===- ControlFlow.cpp - The blocks, branches and loops of a step ---------===//

#include "Target/CPU/Vectorize/Step.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::topt::vectorize {

/// A branch with fewer vector ops than this costs less than testing its mask.
static constexpr int64_t kOpsWorthSkipping = 12;

void Step::emitBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    e.setLoc(op.getLoc());
    emit(&op);
  }
}

void Step::emit(Operation *op) {
  auto isVarying = [&](Value value) { return analysis.isVarying(value); };
  if (op->getNumResults() == 1 && scalars.contains(op->getResult(0)))
    return;
  if (std::optional<Access> access = Access::of(op))
    return access->isStore() ? emitStore(*access) : emitLoad(*access);
  if (auto alloca = dyn_cast<memref::AllocaOp>(op))
    return emitAlloca(alloca);
  if (auto branch = dyn_cast<scf::IfOp>(op);
      branch && isVarying(branch.getCondition()))
    return emitPredicated(branch);
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && emitTransposed(loop))
    return;
  if (op->getNumRegions() != 0)
    return emitUniformControl(op);
  if (llvm::any_of(op->getResults(), isVarying))
    return emitElementwise(op);
  if (auto prefetch = dyn_cast<memref::PrefetchOp>(op))
    return emitPrefetch(prefetch);
  e.clone(*op, scalars);
}

Scalars Step::pack(ValueRange sources, ValueRange targets) {
  Scalars packed;
  for (auto [source, target] : llvm::zip_equal(sources, targets)) {
    if (analysis.isVarying(target))
      packed.append(getVectors(source, getLaneType(target)));
    else
      packed.push_back(getScalar(source));
  }
  return packed;
}

SmallVector<Type> Step::getPackedTypes(ValueRange targets) {
  SmallVector<Type> types;
  for (Value target : targets) {
    if (analysis.isVarying(target))
      types.append(layout.parts, getVectorType(getLaneType(target)));
    else
      types.push_back(target.getType());
  }
  return types;
}

void Step::unpack(ValueRange packed, ValueRange targets) {
  for (Value target : targets) {
    bool isVarying = analysis.isVarying(target);
    if (isVarying)
      vectors[target] = e.wrapAll(packed.take_front(layout.parts));
    else
      scalars.map(target, packed.front());
    packed = packed.drop_front(isVarying ? layout.parts : 1);
  }
}

/// Copies an scf op or terminator, with vectors for what is varying.
void Step::emitUniformControl(Operation *op) {
  OperationState state(op->getLoc(), op->getName());
  ValueRange targets = getFlowTargets(op);
  for (Value control : op->getOperands().drop_back(targets.size()))
    state.addOperands(getScalar(control));
  state.addOperands(
      toValues(pack(op->getOperands().take_back(targets.size()), targets)));
  state.addTypes(getPackedTypes(op->getResults()));
  state.addAttributes(op->getAttrs());
  for (Region &region : op->getRegions()) {
    Region *copy = state.addRegion();
    if (region.empty())
      continue;
    OpBuilder::InsertionGuard guard(e);
    SmallVector<Type> types = getPackedTypes(region.getArguments());
    SmallVector<Location> locations(types.size(), op->getLoc());
    unpack(e.createBlock(copy, {}, types, locations)->getArguments(),
           region.getArguments());
    emitBlock(region.front());
    emitUniformControl(region.front().getTerminator());
  }
  unpack(e.OpBuilder::create(state)->getResults(), op->getResults());
}

/// Whether `block` is unsafe or too costly to run when no lane takes it.
bool Step::needsActiveLane(Block &block) {
  int64_t cost = 0;
  auto visit = [&](Operation *op) {
    std::optional<Access> access = Access::of(op);
    bool isVector =
        op->getNumResults() != 0 && analysis.isVarying(op->getResult(0));
    if (access && access->isStore())
      cost += kOpsWorthSkipping;
    else if (access && isVector)
      cost += analysis.getStride(access->index) == 1 ? 1 : layout.partLanes;
    else if (isa<scf::ForOp, scf::WhileOp>(op))
      cost += kOpsWorthSkipping;
    else if (isVector)
      cost +=
          isa<arith::ArithDialect>(op->getDialect()) ? 1 : kOpsWorthSkipping;
    else if (!access && op->getNumRegions() == 0 && !isSpeculatable(op))
      cost += kOpsWorthSkipping;
  };
  block.walk(visit);
  return cost >= kOpsWorthSkipping;
}

/// Runs `block` in the lanes where `condition` holds.
Scalars Step::emitBranch(Block &block, const Parts &condition) {
  // Unlike `and`, a select ignores the poison of idle lanes.
  Parts taking = forEachPart(
      [&](int64_t part) { return selectActive(part, condition[part], 0); });
  bool isGuarded = needsActiveLane(block);
  llvm::SaveAndRestore savedPredicate(predicate, taking);
  llvm::SaveAndRestore savedIdle(mayBeIdle, !isGuarded);

  ValueRange results = block.getParentOp()->getResults();
  auto run = [&] {
    emitBlock(block);
    return pack(block.getTerminator()->getOperands(), results);
  };
  if (!isGuarded)
    return run();
  Scalar inAnyPart = taking.front();
  for (Scalar part : llvm::drop_begin(taking))
    inAnyPart = inAnyPart | part;
  return e.chooseAll(e.any(inAnyPart), run, [&] {
    return llvm::map_to_vector<4>(getPackedTypes(results), [&](Type type) {
      return e.constant(type, 0);
    });
  });
}

void Step::emitPredicated(scf::IfOp op) {
  Parts condition = getVectors(op.getCondition());
  Scalars results = emitBranch(*op.thenBlock(), condition);
  if (!op.elseBlock())
    return;
  Scalars others =
      emitBranch(*op.elseBlock(),
                 forEachPart([&](int64_t part) { return ~condition[part]; }));
  for (auto [i, result] : llvm::enumerate(results))
    result = select(condition[i % layout.parts], result, others[i]);
  unpack(toValues(results), op.getResults());
}

} // namespace mlir::topt::vectorize
