//===- InPlace.cpp - Which arguments a kernel may overwrite ---------------===//

#include "Kernels/Buffers/InPlace.h"

#include "Kernels/Analysis/StageInfo.h"

using namespace mlir;
using namespace mlir::topt;

std::optional<unsigned> topt::getInitOf(KernelOp kernel, unsigned result) {
  auto returned = cast<OpResult>(kernel.getReturned()[result]);
  if (auto procedure = dyn_cast<kernel::ProcedureOp>(returned.getOwner()))
    if (auto init = dyn_cast<BlockArgument>(
            procedure.getInits()[returned.getResultNumber()]))
      return init.getArgNumber();
  return std::nullopt;
}

std::optional<unsigned> topt::getOverwritingResult(KernelOp kernel) {
  for (unsigned result : llvm::reverse(llvm::seq(kernel.getNumResults())))
    if (auto stage =
            kernel.getReturned()[result].getDefiningOp<kernel::StageOp>();
        stage && !stage.isReduction() && stage.getNumResults() == 1)
      return result;
  return std::nullopt;
}

SmallVector<unsigned> topt::getOverwritableArguments(KernelOp kernel) {
  std::optional<unsigned> result = getOverwritingResult(kernel);
  if (!result)
    return {};
  auto map = kernel.getReturned()[*result].getDefiningOp<kernel::StageOp>();
  auto written = cast<ShapedType>(map.getResult(0).getType());

  llvm::BitVector isSafe;
  for (Type type : kernel.getArgumentTypes()) {
    auto tensor = dyn_cast<ShapedType>(type);
    isSafe.push_back(tensor &&
                     tensor.getElementType() == written.getElementType() &&
                     countElements(tensor) == countElements(written));
  }
  for (Operation *stage : kernel.getStages()) {
    StageInfo info(stage);
    auto isDoneInTime = [&](const Access &access) {
      if (stage == map)
        return info.isInPlace(access);
      // An earlier stage is done with the part that its tile writes.
      return stage->isBeforeInBlock(map) &&
             info.countSharedLoops(access, map.getShape()) >=
                 kernel.getSharedLoops();
    };
    for (const Access &access : info.getAccesses())
      if (auto argument = dyn_cast<BlockArgument>(access.source);
          argument && !isDoneInTime(access))
        isSafe.reset(argument.getArgNumber());
  }
  return llvm::to_vector(isSafe.set_bits());
}
