//===- Admission.cpp - What a program to be run may hold ------------------===//

#include "Compiler/Admission.h"

#include "Dialect/Checker.h"
#include "Import/Source.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::topt;

static bool belongsToLaterPhase(Operation *op) {
  static constexpr StringRef dialects[] = {
      "affine", "arith",  "bufferization", "cf",   "complex",     "gpu",
      "index",  "linalg", "llvm",          "math", "memref",      "nvgpu",
      "nvvm",   "scf",    "tensor",        "ub",   "topt_kernel", "vector"};
  // Some exporters print their constants so.
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return !isa<DenseElementsAttr>(constant.getValue());
  return llvm::is_contained(dialects, op->getName().getDialectNamespace());
}

static LogicalResult admitFunction(func::FuncOp function) {
  if (!function.isExternal() && !function.getBody().hasOneBlock())
    return emitError(function.getLoc(), "@")
           << function.getName() << " must have one block";
  for (Type type : function.getArgumentTypes())
    if (auto tensor = dyn_cast<RankedTensorType>(type);
        tensor && tensor.getRank() > MaxRank)
      return emitError(function.getLoc(), "@")
             << function.getName() << " takes a tensor of rank "
             << tensor.getRank() << ", but the most is " << MaxRank;
  return success();
}

LogicalResult topt::admitProgram(ModuleOp module) {
  int64_t count = 0;
  auto admit = [&](Operation *op) -> WalkResult {
    if (++count > maxOpCount)
      return emitError(op->getLoc(), "the program has more than ")
             << maxOpCount << " ops; write repeated work as a loop";
    if (belongsToLaterPhase(op))
      return emitError(op->getLoc(), "'")
             << op->getName()
             << "' cannot be run; give the program in StableHLO or topt";
    auto function = dyn_cast<func::FuncOp>(op);
    return function ? admitFunction(function) : success();
  };
  return failure(module.walk<WalkOrder::PreOrder>(admit).wasInterrupted());
}
