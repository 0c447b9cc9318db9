//===- ExportHost.cpp - The host's side, for another compiler -------------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Target/CPU/LLVM/SizeTable.h"
#include "Target/GPU/Passes.h"
#include "Target/GPU/Schedule/Arena.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::topt {

#define GEN_PASS_DEF_EXPORTGPUHOST
#include "Target/GPU/Passes.h.inc"

static void emitGpuCopy(Emitter &e, Value from, Value to) {
  if (countElements(from.getType()) != 0)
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
    auto type = cast<MemRefType>(buffer.get().getType());
    Value copy = memref::AllocOp::create(
        before, type, emitOpenSizes(before, call.getLoc(), type));
    if (buffer.getOperandNumber() < inputs)
      emitGpuCopy(before, buffer.get(), copy);
    else
      emitGpuCopy(after, copy, buffer.get());
    memref::DeallocOp::create(after, copy);
    buffer.set(copy);
  }
}

/// Makes the table of a `ToptSizes` the last argument, and reads each open size
/// there.
static void takeSizeTable(func::FuncOp function, SymbolTable &symbols) {
  SizeTable table(kernel::OpenSizesAttr::of(function));
  Emitter e(function.getLoc(), function.getContext());
  unsigned position = function.getNumArguments();
  (void)function.insertArgument(
      position, MemRefType::get(ShapedType::kDynamic, e.getI64Type()), {},
      e.getLoc());
  for (kernel::SizeOp size : poolSizes(function.front())) {
    e.setInsertionPoint(size);
    Scalar entry = e.read(function.getArgument(position),
                          e.index(table.add(size.getValue())));
    size.replaceAllUsesWith(
        Value(e.emit<arith::IndexCastOp>(size.getType(), entry)));
    size.erase();
  }
  table.finish(function, symbols);
}

/// With the sizes as values, the types need not have them.
static void forgetExtents(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) -> Type {
    return hasOpenSize(type)
               ? MemRefType::get(type.getShape(), type.getElementType())
               : type;
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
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
    SymbolTable symbols(getOperation());
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (kernel::OpenSizesAttr::of(function))
        takeSizeTable(function, symbols);
    forgetExtents(getOperation());
  }
};
} // namespace

} // namespace mlir::topt
