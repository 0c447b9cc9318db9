//===- Kernel.cpp - A function that holds one kernel ----------------------===//

#include "Kernels/Kernel.h"

#include "Kernels/StageInfo.h"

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

SmallVector<unsigned> Kernel::getOverwritableArguments() {
  SmallVector<Operation *> stages = getStages();
  auto last = dyn_cast<kernel::StageOp>(stages.back());
  if (!last || last.isReduction() || last.getNumResults() != 1 ||
      getReturned().back() != last.getResult(0))
    return {};
  auto written = cast<ShapedType>(last.getResult(0).getType());

  llvm::BitVector isSafe;
  for (Type type : getArgumentTypes()) {
    auto tensor = dyn_cast<ShapedType>(type);
    isSafe.push_back(tensor &&
                     tensor.getElementType() == written.getElementType() &&
                     tensor.getNumElements() == written.getNumElements());
  }
  for (Operation *stage : stages) {
    StageInfo info(stage);
    for (const Access &access : info.getAccesses()) {
      auto argument = dyn_cast<BlockArgument>(access.source);
      // An earlier stage is done with the part that its tile writes.
      if (argument &&
          !(stage == last ? info.isInPlace(access)
                          : info.countSharedLoops(access, last.getShape()) >=
                                getSharedLoops()))
        isSafe.reset(argument.getArgNumber());
    }
  }
  return llvm::to_vector(isSafe.set_bits());
}
