//===- LowerHost.cpp - The host's side of a GPU program -------------------===//
//
// Whatever touches the device becomes a library call of Runtime/Gpu/Call.h.
// What is left is a CPU function that passes the device's addresses along, and
// reads and writes only its own allocas.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Kernels/Buffers/Storage.h"
#include "Runtime/Gpu/Call.h"
#include "Target/GPU/Passes.h"
#include "Target/GPU/Schedule/Arena.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {
#define GEN_PASS_DEF_LOWERGPUHOST
#include "Target/GPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
namespace calls = tensor_opt::runtime::gpu_calls;

namespace {

class HostLowering {
public:
  explicit HostLowering(ModuleOp module)
      : e(module.getLoc(), module.getContext()) {
    for (auto kernels : module.getOps<gpu::GPUModuleOp>())
      for (auto kernel : kernels.getOps<gpu::GPUFuncOp>())
        positions.try_emplace(kernel.getName(), positions.size());
  }

  LogicalResult run(func::FuncOp function);

private:
  LogicalResult lower(gpu::LaunchFuncOp launch);
  void lower(memref::LoadOp load);
  void lower(kernel::LibraryCallOp call);

  void emitCall(StringRef name, ValueRange buffers, ArrayRef<Size> parameters);
  void emitTransfer(StringRef name, Value from, Value to) {
    Size bytes = countBytes(to.getType());
    auto transfer = [&] { emitCall(name, {from, to}, bytes); };
    if (bytes.isAtLeast(1))
      transfer();
    else if (bytes != 0)
      e.when(emitIndex(bytes) > 0, transfer);
  }
  Scalar emitIndex(const Size &size) {
    return e.wrap(emitSize(e, e.getLoc(), size));
  }
  Value allocateOnHost(Type type) {
    return emitScratch(e, cast<MemRefType>(type));
  }
  Value storeOnHost(Value scalar);

  Emitter e;
  llvm::StringMap<int64_t> positions;
};

} // namespace

void HostLowering::emitCall(StringRef name, ValueRange buffers,
                            ArrayRef<Size> parameters) {
  if (!isOpen(parameters))
    return (void)kernel::LibraryCallOp::create(e, TypeRange(), name, buffers,
                                               getUsual(parameters));
  SmallVector<Value> inputs(buffers);
  inputs.push_back(e.scratch(std::ssize(parameters), e.getI64Type()));
  for (auto [position, size] : llvm::enumerate(parameters))
    e.write(inputs.back(), e.index(position),
            e.emit<arith::IndexCastOp>(e.getI64Type(), emitIndex(size)));
  kernel::LibraryCallOp::create(e, TypeRange(), name, inputs,
                                ArrayRef<int64_t>())
      .setParametersInInput(true);
}

/// A kernel with narrow indices reads the low half of an index.
Value HostLowering::storeOnHost(Value scalar) {
  Value cell = allocateOnHost(simt::getCellType(scalar.getType()));
  simt::storeCell(cell, e.wrap(scalar));
  return cell;
}

LogicalResult HostLowering::lower(gpu::LaunchFuncOp launch) {
  auto getLength = [](gpu::KernelDim3 sizes) {
    return isOneInteger(sizes.y) && isOneInteger(sizes.z) ? getSize(sizes.x)
                                                          : std::nullopt;
  };
  std::optional<Size> blocks = getLength(launch.getGridSizeOperandValues());
  std::optional<Size> threads = getLength(launch.getBlockSizeOperandValues());
  if (!blocks || !threads)
    return launch.emitOpError("must have constant sizes, along x alone");

  SmallVector<Value> buffers;
  Extents parameters{positions.at(launch.getKernelName()), *blocks, *threads,
                     launch.getNumKernelOperands()};
  for (Value operand : launch.getKernelOperands()) {
    bool isScalar = !isa<MemRefType>(operand.getType());
    buffers.push_back(isScalar ? storeOnHost(operand) : operand);
    parameters.push_back(isScalar ? countBytes(buffers.back().getType()) : 0);
    if (!parameters.back().isAtMost(sizeof(uint64_t)))
      return launch.emitOpError("must have scalars of at most 64 bits");
  }
  emitCall(calls::kLaunch, buffers, parameters);
  return success();
}

void HostLowering::lower(memref::LoadOp load) {
  Value cell = allocateOnHost(MemRefType::get(1, load.getType()));
  emitCall(calls::kRead,
           {load.getMemRef(), cell, storeOnHost(load.getIndices().front())},
           countBytes(cell.getType()));
  load.replaceAllUsesWith(Value(e.read(cell, e.index(0))));
}

/// The region bounds the life of the copies, so that all calls share their
/// memory.
void HostLowering::lower(kernel::LibraryCallOp call) {
  auto scope = scf::ExecuteRegionOp::create(e, TypeRange());
  e.createBlock(&scope.getRegion());
  size_t inputs = call.getNumOperands() - call.getOutputCount();
  SmallVector<Value> staged;
  for (Value buffer : call.getInputs()) {
    staged.push_back(allocateOnHost(buffer.getType()));
    if (staged.size() <= inputs)
      emitTransfer(calls::kDownload, buffer, staged.back());
  }
  e.clone(*call)->setOperands(staged);
  for (size_t i : llvm::seq(inputs, staged.size()))
    emitTransfer(calls::kUpload, staged[i], call.getOperand(i));
  scf::YieldOp::create(e);
}

LogicalResult HostLowering::run(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    auto call = dyn_cast<kernel::LibraryCallOp>(op);
    if (isa<gpu::LaunchFuncOp>(op) ||
        (call && !calls::isOnDevice(call.getCallee()) &&
         call.getCallee() != calls::kMarkGpuStep) ||
        (isa<memref::MemRefDialect>(op->getDialect()) &&
         !isa<memref::ViewOp>(op)))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    e.setLoc(op->getLoc());
    e.setInsertionPoint(op);
    LogicalResult result =
        TypeSwitch<Operation *, LogicalResult>(op)
            .Case([&](gpu::LaunchFuncOp launch) { return lower(launch); })
            .Case<memref::LoadOp, kernel::LibraryCallOp>([&](auto op) {
              this->lower(op);
              return success();
            })
            .Case([&](memref::CopyOp copy) {
              emitTransfer(calls::kCopy, copy.getSource(), copy.getTarget());
              return success();
            })
            .Default([](Operation *op) {
              return op->emitOpError("cannot run on the host of a GPU");
            });
    if (failed(result))
      return failure();
    op->erase();
  }
  e.setInsertionPoint(function.front().getTerminator());
  kernel::LibraryCallOp::create(e, TypeRange(), calls::kFinish, ValueRange(),
                                ArrayRef<int64_t>(), /*has_side_effect=*/true);
  return success();
}

namespace {

struct LowerGpuHost : topt::impl::LowerGpuHostBase<LowerGpuHost> {
  void runOnOperation() final {
    ModuleOp module = getOperation();
    simt::passDeviceMemory(module);
    HostLowering lowering(module);
    for (auto function : module.getOps<func::FuncOp>())
      if (!function.isExternal() && failed(lowering.run(function)))
        return signalPassFailure();
    module->removeAttr(gpu::GPUDialect::getContainerModuleAttrName());
  }
};

} // namespace
