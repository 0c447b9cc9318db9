//===- Kernel.cpp - A function that holds one kernel ----------------------===//

#include "Kernels/Kernel.h"

#include "Kernels/Analysis/StageInfo.h"

using namespace mlir;
using namespace mlir::topt;

constexpr StringLiteral kSharedLoops = "topt.shared_loops";

bool Kernel::isKernel(func::FuncOp function) {
  return function->hasAttrOfType<IntegerAttr>(kSharedLoops);
}

size_t Kernel::getSharedLoops() {
  return getOperation()->getAttrOfType<IntegerAttr>(kSharedLoops).getInt();
}

void Kernel::setSharedLoops(size_t count) {
  getOperation()->setAttr(
      kSharedLoops,
      Builder(getContext()).getI64IntegerAttr(static_cast<int64_t>(count)));
}

void Kernel::removeSharedLoops() { getOperation()->removeAttr(kSharedLoops); }

SmallVector<Operation *> Kernel::getStages() {
  SmallVector<Operation *> stages;
  for (Operation &op : front())
    if (isa<kernel::StageOp, kernel::ProcedureOp>(op))
      stages.push_back(&op);
  return stages;
}

std::optional<unsigned> Kernel::getInitOf(unsigned result) {
  auto returned = cast<OpResult>(getReturned()[result]);
  if (auto procedure = dyn_cast<kernel::ProcedureOp>(returned.getOwner()))
    if (auto init = dyn_cast<BlockArgument>(
            procedure.getInits()[returned.getResultNumber()]))
      return init.getArgNumber();
  return std::nullopt;
}

std::optional<unsigned> Kernel::getOverwritingResult() {
  for (unsigned result : llvm::reverse(llvm::seq(getNumResults())))
    if (auto stage = getReturned()[result].getDefiningOp<kernel::StageOp>();
        stage && !stage.isReduction() && stage.getNumResults() == 1)
      return result;
  return std::nullopt;
}

SmallVector<unsigned> Kernel::getOverwritableArguments() {
  std::optional<unsigned> result = getOverwritingResult();
  if (!result)
    return {};
  auto map = getReturned()[*result].getDefiningOp<kernel::StageOp>();
  auto written = cast<ShapedType>(map.getResult(0).getType());

  llvm::BitVector isSafe;
  for (Type type : getArgumentTypes()) {
    auto tensor = dyn_cast<ShapedType>(type);
    isSafe.push_back(tensor &&
                     tensor.getElementType() == written.getElementType() &&
                     tensor.getNumElements() == written.getNumElements());
  }
  for (Operation *stage : getStages()) {
    StageInfo info(stage);
    auto isDoneInTime = [&](const Access &access) {
      if (stage == map)
        return info.isInPlace(access);
      // An earlier stage is done with the part that its tile writes.
      return stage->isBeforeInBlock(map) &&
             info.countSharedLoops(access, map.getShape()) >= getSharedLoops();
    };
    for (const Access &access : info.getAccesses())
      if (auto argument = dyn_cast<BlockArgument>(access.source);
          argument && !isDoneInTime(access))
        isSafe.reset(argument.getArgNumber());
  }
  return llvm::to_vector(isSafe.set_bits());
}
