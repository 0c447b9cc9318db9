//===- TimedSteps.cpp - Keeps a profile's marks out of sequences ----------===//

#include "Target/GPU/Schedule/TimedSteps.h"

#include "Dialect/Kernel/KernelOps.h"
#include "Runtime/Gpu/Call.h"
#include "Runtime/Profile.h"

namespace mlir::topt::simt {

/// The first and the last step that an op runs.
static constexpr StringLiteral kSteps = "topt.steps";

static void setSteps(Operation *op, int64_t first, int64_t last) {
  op->setDiscardableAttr(kSteps,
                         Builder(op).getDenseI64ArrayAttr({first, last}));
}

static DenseI64ArrayAttr takeSteps(Operation *op) {
  return cast_if_present<DenseI64ArrayAttr>(op->removeDiscardableAttr(kSteps));
}

void hideMarks(func::FuncOp function) {
  function.walk([](kernel::LibraryCallOp mark) {
    if (mark.getCallee() != tensor_opt::runtime::kMarkStep)
      return;
    if (ArrayRef<int64_t> given = mark.getParameters(); given[1] == 0)
      setSteps(mark->getNextNode(), given[0], given[0]);
    mark.erase();
  });
}

void mergeMarks(Operation *sequence, Operation *launch) {
  SmallVector<int64_t> numbers;
  sequence->walk([&](Operation *op) {
    if (DenseI64ArrayAttr steps = takeSteps(op))
      numbers.push_back(steps[0]);
  });
  if (!numbers.empty())
    setSteps(launch, *llvm::min_element(numbers), *llvm::max_element(numbers));
}

void showMarks(func::FuncOp function) {
  function.walk([](Operation *op) {
    DenseI64ArrayAttr steps = takeSteps(op);
    if (!steps)
      return;
    OpBuilder b(op);
    for (int64_t hasEnded : {0, 1}) {
      kernel::LibraryCallOp::create(
          b, op->getLoc(), TypeRange(),
          tensor_opt::runtime::gpu_calls::kMarkGpuStep, ValueRange(),
          ArrayRef({steps[0], hasEnded, steps[1] - steps[0] + 1}),
          /*has_side_effect=*/true);
      b.setInsertionPointAfter(op);
    }
  });
}

} // namespace mlir::topt::simt
