//===- CopyCauses.cpp - Why a copy could not be avoided -------------------===//

#include "Kernels/Buffers/CopyCauses.h"

#include "Dialect/Kernel/KernelOps.h"
#include "Kernels/Analysis/StageInfo.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::topt;

namespace {
struct Cause {
  StringRef words;
  Operation *op;
};
} // namespace

/// The ops that need `tensor`, under any shape.
static SmallVector<Operation *> findNeeders(Value tensor) {
  SmallVector<Operation *> needers;
  SmallVector<Value> shapes{stripReshapes(tensor)};
  while (!shapes.empty())
    for (Operation *user : shapes.pop_back_val().getUsers()) {
      if (isa<kernel::ReshapeOp>(user))
        shapes.push_back(user->getResult(0));
      else
        needers.push_back(user);
    }
  return needers;
}

/// Whether `op` comes after `point`, or after a branch around that.
static bool comesAfter(Operation *op, Operation *point) {
  for (; point->getBlock(); point = point->getParentOp())
    if (Operation *beside = point->getBlock()->findAncestorOpInBlock(*op))
      return point->isBeforeInBlock(beside);
  return false;
}

/// For the copy of `source` that `taker` would otherwise overwrite or pass on.
static std::optional<Cause> findOtherNeed(Value source, Operation *taker) {
  auto loop = taker->getParentOfType<LoopLikeOpInterface>();
  if (loop && loop.isDefinedOutsideOfLoop(stripReshapes(source)))
    return Cause{"the value is from outside the loop, and must last", taker};
  SmallVector<Operation *> needers = findNeeders(source);
  for (Operation *op : needers) {
    if (comesAfter(op, taker))
      return Cause{"the old value is needed later", op};
    if (taker->isProperAncestor(op))
      return Cause{"the loop also reads the value that its carry starts as",
                   op};
  }
  if (llvm::count(needers, taker) < 2)
    return std::nullopt;
  return Cause{isa<kernel::LaunchOp>(taker)
                   ? "the update reads what it overwrites"
                   : "one value becomes two carries or results",
               taker};
}

static Cause findCause(const BufferCopy &copy,
                       const BufferAssignment &assignment) {
  Operation *taker = copy.before;
  if (assignment.getBuffer(copy.from).readOnly)
    return {"an argument or a constant is never written", taker};
  auto findIn = [&](ValueRange values, BufferId buffer) -> Value {
    auto found = llvm::find_if(values, [&](Value value) {
      return isa<TensorType>(value.getType()) &&
             assignment.getBufferOf(value) == buffer;
    });
    return found == values.end() ? nullptr : *found;
  };
  Value source = findIn(taker->getOperands(), copy.from);
  if (std::optional cause =
          source ? findOtherNeed(source, taker) : std::nullopt)
    return *cause;
  if (!taker->hasTrait<OpTrait::IsTerminator>() || isa<func::ReturnOp>(taker))
    return {"the memory is also that of another carry or result", taker};
  if (!isa<LoopLikeOpInterface>(taker->getParentOp()))
    return {"the branches leave their results in different memory", taker};
  if (!source || isa<BlockArgument>(stripReshapes(source)))
    return {"a carry takes the old value of another", taker};

  Operation *last = nullptr;
  if (Value old = findIn(taker->getBlock()->getArguments(), copy.to))
    for (Operation *op : findNeeders(old))
      if (!last || comesAfter(op, last))
        last = op;
  return {"the old value of the carry is needed while the new one is made",
          last ? last : taker};
}

Location topt::locateCause(const BufferCopy &copy,
                           const BufferAssignment &assignment) {
  auto [words, op] = findCause(copy, assignment);
  MLIRContext *context = op->getContext();
  return FusedLoc::get(context, {op->getLoc()},
                       StringAttr::get(context, words));
}

StringRef topt::getCause(Location location) {
  auto cause = dyn_cast<FusedLocWith<StringAttr>>(location);
  return cause ? cause.getMetadata().getValue() : "";
}
