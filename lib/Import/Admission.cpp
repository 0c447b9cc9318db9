//===- Admission.cpp - What a program to be run may hold ------------------===//

#include "Import/Admission.h"
#include "Import/Importer.h"

#include "Dialect/Kernel/LapackCall.h"
#include "Dialect/Topt/Checker.h"
#include "Import/OpNames.h"
#include "Import/Source.h"
#include "Import/Torch/TmTensor.h"
#include "Import/UpstreamSizes.h"
#include "Support/Types.h"
#include "TensorOpt/Dialect/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::topt;

static bool cannotBeRun(Operation *op) {
  if (isa<ModuleOp>(op))
    return op->getParentOp() != nullptr;
  StringRef dialect = op->getName().getDialectNamespace();
  return dialect != "topt" && dialect != tm_tensor::kDialect &&
         !isForeignDialect(dialect) && !isUpstream(op) &&
         !isa<func::FuncOp, func::CallOp, func::ReturnOp>(op);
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

static bool describesLapackCall(CustomCallOp call) {
  ArrayRef<int64_t> given = call.getParameters();
  SmallVector<Type> types(call.getOperandTypes());
  llvm::append_range(types, call.getResultTypes());
  if (given.size() < 2 || call.getInputs().empty())
    return false;
  ArrayRef<int64_t> first = cast<ShapedType>(types.front()).getShape();
  return llvm::any_of(llvm::seq(first.size() + 1), [&](size_t batchRank) {
    auto isBatchOfMatrices = [&](Type type) {
      auto tensor = cast<ShapedType>(type);
      return getLapackElement(tensor.getElementType()) &&
             tensor.getShape().size() <= batchRank + 2 &&
             tensor.getShape().take_front(batchRank) ==
                 first.take_front(batchRank);
    };
    return llvm::all_of(types, isBatchOfMatrices) &&
           given == ArrayRef(getLapackParameters(
                        LapackRoutine(given[0]), given[1], batchRank,
                        call.getOperandTypes(), call.getResultTypes())) &&
           suitsRoutine(given, call.getNumOperands());
  });
}

/// The parameters of both are those of Runtime/Library/Checks.h.
static bool describesCheck(CustomCallOp call) {
  constexpr size_t kBytes = 4, kParts = 5, kRank = 6;
  ArrayRef<int64_t> given = call.getParameters();
  if (given.size() < 2 || given.back() != 0 || call.getInputs().empty() ||
      !llvm::all_equal(call.getOperandTypes()) || call.getNumResults() != 0)
    return false;
  auto type = cast<ShapedType>(call.getOperandTypes().front());
  Type part = type.getElementType();
  if (call.getCallee() == "topt_assert")
    return given[0] == call.getNumOperands() - 1 && type.getRank() == 0 &&
           part.isInteger(64);
  bool isComplex = isa<ComplexType>(part);
  part = getRealPart(part);
  return call.getNumOperands() == 2 &&
         given.size() > kRank + 1 + type.getRank() &&
         given[kBytes] == (part.getIntOrFloatBitWidth() + 7) / 8 &&
         given[kParts] == (isComplex ? 2 : 1) &&
         given[kRank] == type.getRank() &&
         given.slice(kRank + 1, type.getRank()) == type.getShape();
}

/// An imported program calls the runtime, which believes what the parameters
/// say of the buffers. Its text may have been edited since.
static LogicalResult admitCustomCall(CustomCallOp call) {
  StringRef callee = call.getCallee();
  if (!callee.starts_with("topt_"))
    return success();
  bool fits = false;
  if (callee == kLapackCallee)
    fits = describesLapackCall(call);
  if (callee == "topt_expect" || callee == "topt_assert")
    fits = describesCheck(call);
  if (callee == "topt_next_seed")
    fits = call.getNumOperands() == 0 && call.getNumResults() == 1 &&
           call.getType(0) == RankedTensorType::get(
                                  {2}, Builder(call).getIntegerType(64, false));
  // The parameters cannot describe sizes that each call chooses.
  if (countUnknownSizes(call.getOperandTypes()) + call.getSizes().size() > 0)
    fits = false;
  if (fits)
    return success();
  return emitError(call.getLoc(),
                   "the types and parameters of this call do not fit '")
         << callee
         << "'; only the importer can write a name that starts with topt_, so "
            "import the original program again";
}

LogicalResult topt::admitProgram(ModuleOp module) {
  SymbolTable symbols(module);
  int64_t count = 0;
  auto admit = [&](Operation *op) -> WalkResult {
    if (++count > maxOpCount)
      return emitError(op->getLoc(), "the program has more than ")
             << maxOpCount << " ops; write repeated work as a loop";
    if (cannotBeRun(op))
      return emitError(op->getLoc(), "'")
             << op->getName()
             << "' cannot be run; give the program in StableHLO, topt, TOSA or "
                "linalg on tensors";
    if (op->getParentOp() == module && op->getNumResults() != 0)
      return emitError(op->getLoc(), "'")
             << op->getName() << "' stands outside any function";
    if (auto call = dyn_cast<func::CallOp>(op))
      if (auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
          callee && callee.isExternal())
        return emitError(op->getLoc(), "@")
               << call.getCallee() << " is called, but has no body";
    if (auto call = dyn_cast<CustomCallOp>(op))
      return admitCustomCall(call);
    auto function = dyn_cast<func::FuncOp>(op);
    return function ? admitFunction(function) : success();
  };
  return failure(module.walk<WalkOrder::PreOrder>(admit).wasInterrupted());
}

void topt::dropDiscardableAttributes(ModuleOp module) {
  auto none = DictionaryAttr::get(module.getContext());
  module.walk([&](Operation *op) {
    // One that waits for open sizes has no other kind.
    if (!isForeign(op))
      op->setDiscardableAttrs(none);
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      function.removeArgAttrsAttr();
      function.removeResAttrsAttr();
    }
  });
}
