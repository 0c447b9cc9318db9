//===- ExportHost.cpp - The host's side, for another compiler -------------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Target/GPU/Passes.h"
#include "Target/GPU/Schedule/Arena.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::topt {

#define GEN_PASS_DEF_EXPORTGPUHOST
#include "Target/GPU/Passes.h.inc"

static void emitGpuCopy(Emitter &e, Value from, Value to) {
  if (cast<MemRefType>(from.getType()).getNumElements() > 0)
    gpu::MemcpyOp::create(e, /*asyncToken=*/Type(), ValueRange(), to, from);
}

/// The host reads only cells, which hold one scalar.
static void readBack(memref::LoadOp load, func::FuncOp function) {
  // At the entry, so that a loop does not grow the stack.
  Emitter e(load.getLoc(), &function.front().front());
  Value copy = memref::AllocaOp::create(e, load.getMemRefType());
  e.setInsertionPoint(load);
  emitGpuCopy(e, load.getMemRef(), copy);
  load.getMemrefMutable().assign(copy);
}

static void callOnCopies(kernel::LibraryCallOp call) {
  Emitter before(call.getLoc(), call);
  Emitter after(call.getLoc(), call->getNextNode());
  size_t inputs = call.getNumOperands() - call.getOutputCount();
  for (OpOperand &buffer : call->getOpOperands()) {
    Value copy = memref::AllocOp::create(
        before, cast<MemRefType>(buffer.get().getType()));
    if (buffer.getOperandNumber() < inputs)
      emitGpuCopy(before, buffer.get(), copy);
    else
      emitGpuCopy(after, copy, buffer.get());
    memref::DeallocOp::create(after, copy);
    buffer.set(copy);
  }
}

namespace {
struct ExportGpuHost : impl::ExportGpuHostBase<ExportGpuHost> {
  void runOnOperation() override {
    simt::passDeviceMemory(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      SmallVector<Operation *> ops;
      function.walk([&](Operation *op) { ops.push_back(op); });
      for (Operation *op : ops) {
        if (auto load = dyn_cast<memref::LoadOp>(op)) {
          readBack(load, function);
        } else if (auto call = dyn_cast<kernel::LibraryCallOp>(op)) {
          callOnCopies(call);
        } else if (auto copy = dyn_cast<memref::CopyOp>(op)) {
          Emitter e(op->getLoc(), op);
          emitGpuCopy(e, copy.getSource(), copy.getTarget());
          op->erase();
        }
      }
    }
  }
};
} // namespace

} // namespace mlir::topt
