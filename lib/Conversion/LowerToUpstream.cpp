//===- LowerToUpstream.cpp - Kernel ops for other compilers ---------------===//

#include "Conversion/Passes.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Marks.h"
#include "Support/Emitter.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::topt {

#define GEN_PASS_DEF_LOWERTOUPSTREAM
#include "Conversion/Passes.h.inc"

static MemRefType getBufferType(Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  return MemRefType::get(type.getShape(), type.getElementType());
}

/// A buffer for each result of `op`, whose uses then read that buffer.
static SmallVector<Value> allocateResults(Emitter &e, Operation *op) {
  SmallVector<Value> buffers;
  for (Value result : op->getResults()) {
    buffers.push_back(memref::AllocOp::create(e, getBufferType(result)));
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointAfter(op);
    result.replaceAllUsesWith(bufferization::ToTensorOp::create(
        e, result.getType(), buffers.back(), /*restrict=*/true,
        /*writable=*/true));
  }
  return buffers;
}

/// Scratch memory may be as large as a tensor, so it cannot stay on the stack.
static void moveScratchToHeap(kernel::ProcedureOp op) {
  op.walk([](memref::AllocaOp scratch) {
    IRRewriter(scratch).replaceOpWithNewOp<memref::AllocOp>(scratch,
                                                            scratch.getType());
  });
}

static void lowerProcedure(kernel::ProcedureOp op) {
  Emitter e(op.getLoc(), op);
  SmallVector<Value> buffers = allocateResults(e, op);
  for (auto [init, buffer] : llvm::zip_equal(op.getInits(), buffers))
    if (!init.getDefiningOp<tensor::EmptyOp>())
      bufferization::MaterializeInDestinationOp::create(e, init, buffer)
          .setWritable(true);
  moveScratchToHeap(op);

  SmallVector<Value> arguments;
  if (size_t rank = op.getDomain().size()) {
    SmallVector<Value> begins(rank, e.index(0)), steps(rank, e.index(1)), ends;
    for (int64_t extent : op.getDomain())
      ends.push_back(e.index(extent));
    auto loop = scf::ParallelOp::create(e, begins, ends, steps);
    arguments = loop.getInductionVars();
    e.setInsertionPointToStart(loop.getBody());
  }
  arguments.append(buffers);
  IRRewriter(e).inlineBlockBefore(op.getBody(), e.getInsertionBlock(),
                                  e.getInsertionPoint(), arguments);
  op.erase();
}

static Value getAddress(Emitter &e, Value buffer) {
  Value address = memref::ExtractAlignedPointerAsIndexOp::create(e, buffer);
  return LLVM::IntToPtrOp::create(
      e, e.getType<LLVM::LLVMPointerType>(),
      arith::IndexCastOp::create(e, e.getI64Type(), address).getResult());
}

/// The address of an array on the stack that holds `values`.
static Value spill(Emitter &e, Type type, ArrayRef<Value> values) {
  Value array = e.scratch({std::ssize(values)}, type);
  for (auto [i, value] : llvm::enumerate(values))
    e.write(array, {e.index(i)}, e.wrap(value));
  return getAddress(e, array);
}

static LogicalResult lowerLibraryCall(kernel::LibraryCallOp op,
                                      SymbolTable &symbols) {
  Emitter e(op.getLoc(), op);
  Type pointer = e.getType<LLVM::LLVMPointerType>();
  FunctionType type = e.getFunctionType({pointer, pointer, pointer}, {});
  Operation *existing = symbols.lookup(op.getCallee());
  auto callee = dyn_cast_if_present<func::FuncOp>(existing);
  if (existing && (!callee || callee.getFunctionType() != type))
    return op.emitError("the library function '")
           << op.getCallee() << "' has the name of another symbol";
  if (!callee) {
    callee = func::FuncOp::create(op.getLoc(), op.getCallee(), type);
    callee.setPrivate();
    symbols.insert(callee);
  }

  SmallVector<Value> buffers;
  for (Value input : op.getInputs()) {
    // Buffers that were planned are dense.
    if (isa<MemRefType>(input.getType())) {
      buffers.push_back(input);
      continue;
    }
    // A view would not do: the callee takes dense buffers, by address.
    buffers.push_back(memref::AllocOp::create(e, getBufferType(input)));
    bufferization::MaterializeInDestinationOp::create(e, input, buffers.back())
        .setWritable(true);
  }
  buffers.append(allocateResults(e, op));

  // The scope keeps a call in a loop from growing the stack.
  auto scope = memref::AllocaScopeOp::create(e, TypeRange());
  e.createBlock(&scope.getBodyRegion());
  SmallVector<Value> addresses, parameters;
  for (Value buffer : buffers)
    addresses.push_back(
        memref::ExtractAlignedPointerAsIndexOp::create(e, buffer));
  for (int64_t parameter : op.getParameters())
    parameters.push_back(e.constant(e.getI64Type(), parameter));
  Value noContext = LLVM::ZeroOp::create(e, pointer);
  func::CallOp::create(e, callee,
                       ValueRange{noContext,
                                  spill(e, e.getIndexType(), addresses),
                                  spill(e, e.getI64Type(), parameters)});
  memref::AllocaScopeReturnOp::create(e, ValueRange());
  op.erase();
  return success();
}

namespace {
class LowerToUpstreamPass
    : public impl::LowerToUpstreamBase<LowerToUpstreamPass> {
  void runOnOperation() override {
    SymbolTableCollection tables;
    getOperation().walk([&](Operation *op) {
      marks::interruptible.take(op);
      if (isa<kernel::NeededIfOp>(op))
        return op->erase();
      if (auto procedure = dyn_cast<kernel::ProcedureOp>(op))
        return lowerProcedure(procedure);
      auto call = dyn_cast<kernel::LibraryCallOp>(op);
      if (call &&
          failed(lowerLibraryCall(
              call, tables.getSymbolTable(op->getParentOfType<ModuleOp>()))))
        signalPassFailure();
    });
  }
};
} // namespace

} // namespace mlir::topt
