//===- Kernel.cpp - topt_kernel.kernel ------------------------------------===//

#include "Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionImplementation.h"

namespace mlir::topt::kernel {

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  auto makeType = [](Builder &builder, ArrayRef<Type> inputs,
                     ArrayRef<Type> results,
                     function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(inputs, results);
  };
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false,
      getFunctionTypeAttrName(state.name), makeType,
      getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name));
}

void KernelOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

SmallVector<Operation *> KernelOp::getStages() {
  return llvm::filter_to_vector(llvm::make_pointer_range(front()),
                                llvm::IsaPred<StageOp, ProcedureOp>);
}

static ArrayRef<int64_t> getParallelLoops(Operation *op) {
  auto stage = dyn_cast<StageOp>(op);
  return stage ? stage.getShape() : cast<ProcedureOp>(op).getDomain();
}

ArrayRef<int64_t> KernelOp::getCutLoops(bool splitsTerms) {
  Operation *first = getStages().front();
  return splitsTerms ? cast<StageOp>(first).getReduced()
                     : getParallelLoops(first).take_front(getSharedLoops());
}

LogicalResult KernelOp::verifyRegions() {
  SmallVector<Operation *> stages = getStages();
  if (stages.empty() ||
      (stages.size() > 1 && llvm::any_of(stages, llvm::IsaPred<ProcedureOp>)))
    return emitOpError("must hold stages, or one procedure");
  for (Operation *stage : stages)
    if (ArrayRef<int64_t> loops = getParallelLoops(stage);
        loops.size() < getSharedLoops() ||
        loops.take_front(getSharedLoops()) != getCutLoops(false))
      return stage->emitOpError("must share the first ")
             << getSharedLoops() << " loops of its kernel, but has [" << loops
             << "]";
  for (Operation &op : front().without_terminator())
    if (!isa<StageOp, ProcedureOp, tensor::EmptyOp>(op) &&
        (op.getNumResults() != 1 || op.getNumRegions() != 0 ||
         !isMemoryEffectFree(&op) ||
         llvm::any_of(op.getOperandTypes(), llvm::IsaPred<ShapedType>) ||
         isa<ShapedType>(op.getResult(0).getType())))
      return op.emitOpError("must make one scalar of scalars, to stand beside "
                            "the stages of a kernel");
  if (!isa<YieldOp>(front().back()) ||
      !llvm::equal(getReturned().getTypes(), getResultTypes()) ||
      !llvm::all_of(getReturned(), [&](Value result) {
        return llvm::is_contained(stages, result.getDefiningOp());
      }))
    return emitOpError("must yield results of its stages, of the types (")
           << getResultTypes() << ")";
  return getScheduleAttr() ? getScheduleAttr().verifyOn(*this) : success();
}

} // namespace mlir::topt::kernel
