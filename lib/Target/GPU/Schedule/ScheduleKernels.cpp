//===- ScheduleKernels.cpp - Kernels become gpu functions -----------------===//

#include "Dialect/Marks.h"
#include "Kernels/Buffers/Storage.h"
#include "Support/DeadCode.h"
#include "Support/Remarks.h"
#include "Target/GPU/Passes.h"
#include "Target/GPU/Schedule/Arena.h"
#include "Target/GPU/Schedule/Roofline.h"
#include "Target/GPU/Schedule/Schedules.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::topt {
#define GEN_PASS_DEF_SCHEDULEGPUKERNELS
#include "Target/GPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::simt;
using kernel::LaunchOp;

namespace {
struct DeviceFunction {
  gpu::GPUFuncOp function;
  Size blocks;
  int64_t threads;
  /// The operands of a launch that it has no use for.
  llvm::BitVector unused;
  /// Its next arguments, which each launch takes from the arena.
  SmallVector<MemRefType> scratch;
  /// Those after that.
  Extents sizes;
};
} // namespace

/// Each becomes an argument, and so do the bytes of each open buffer, against
/// which the simulator checks accesses.
static void passOpenSizes(DeviceFunction &device) {
  Block &body = device.function.front();
  auto pass = [&](const Size &size) {
    size_t position = llvm::find(device.sizes, size) - device.sizes.begin();
    if (position == device.sizes.size()) {
      device.sizes.push_back(size);
      body.addArgument(IndexType::get(device.function.getContext()),
                       device.function.getLoc());
    }
    return body.getArguments().take_back(device.sizes.size())[position];
  };
  for (kernel::SizeOp size : poolSizes(body)) {
    if (!size.use_empty())
      size.replaceAllUsesWith(pass(size.getValue()));
    size.erase();
  }
  Builder b(device.function);
  SmallVector<Attribute> limits;
  for (BlockArgument buffer : llvm::to_vector(body.getArguments()))
    if (hasOpenSize(buffer.getType()))
      limits.push_back(b.getStrArrayAttr(
          {getBytesAttrName(buffer.getArgNumber()),
           std::to_string(pass(countBytes(buffer.getType())).getArgNumber())}));
  if (!limits.empty())
    device.function->setAttr("passthrough", b.getArrayAttr(limits));
}

/// Turns the allocations at the top of the body into arguments and shared
/// memory.
static void declareMemory(DeviceFunction &device) {
  gpu::GPUFuncOp function = device.function;
  Block &body = function.front();
  Builder builder(function);
  for (BlockArgument argument : body.getArguments())
    device.unused.push_back(argument.use_empty());
  body.eraseArguments(device.unused);
  for (auto scratch :
       llvm::make_early_inc_range(body.getOps<memref::AllocOp>())) {
    device.scratch.push_back(scratch.getType());
    scratch.replaceAllUsesWith(
        body.addArgument(scratch.getType(), scratch.getLoc()));
    scratch.erase();
  }
  passOpenSizes(device);
  function.setFunctionType(
      builder.getFunctionType(body.getArgumentTypes(), {}));

  for (auto shared :
       llvm::make_early_inc_range(body.getOps<memref::AllocaOp>())) {
    if (!isSharedMemory(shared))
      continue;
    shared.replaceAllUsesWith(
        function.addWorkgroupAttribution(shared.getType(), shared.getLoc()));
    function.setWorkgroupAttributionAttr(
        function.getNumWorkgroupAttributions() - 1,
        LLVM::LLVMDialect::getAlignAttrName(),
        builder.getI64IntegerAttr(kWidestAccess));
    shared.erase();
  }
}

/// Only a buffer that nothing writes is marked: LLVM may move the accesses of
/// one that is past a barrier.
static void markReadOnly(gpu::GPUFuncOp function,
                         ArrayRef<gpu::LaunchFuncOp> launches) {
  for (unsigned number : llvm::seq(function.getFunctionType().getNumInputs())) {
    Value argument = function.getArgument(number);
    auto passesOnce = [&](gpu::LaunchFuncOp launch) {
      return llvm::count(launch.getKernelOperands(),
                         launch.getKernelOperand(number)) == 1;
    };
    if (isa<MemRefType>(argument.getType()) &&
        llvm::all_of(argument.getUsers(),
                     llvm::IsaPred<memref::LoadOp, vector::LoadOp,
                                   nvgpu::DeviceAsyncCopyOp>) &&
        llvm::all_of(launches, passesOnce))
      function.setArgAttr(number, LLVM::LLVMDialect::getNoAliasAttrName(),
                          UnitAttr::get(function.getContext()));
  }
}

static DeviceFunction schedule(LaunchOp launch, Operation *source,
                               const SymbolTable &symbols,
                               SymbolTable &deviceSymbols) {
  OpBuilder builder(launch.getContext());
  auto function = gpu::GPUFuncOp::create(
      builder, source->getLoc(), launch.getKernel(),
      builder.getFunctionType(launch->getOperandTypes(), {}));
  deviceSymbols.insert(function);
  builder.setInsertionPointToEnd(&function.front());
  auto end = gpu::ReturnOp::create(builder, source->getLoc());

  auto kernel = dyn_cast<KernelOp>(source);
  Launch shape = kernel ? emitKernel(kernel, end)
                        : emitSequence(cast<SequenceOp>(source), symbols, end);
  if (kernel)
    explainKernel(source, "blocks: {0}; threads in each: {1}",
                  shape.blocks.getEstimate(), shape.threads);
  DeviceFunction device{function, shape.blocks, shape.threads};
  declareMemory(device);
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                    builder.getUnitAttr());
  function.setKnownBlockSize(
      ArrayRef<int32_t>{static_cast<int32_t>(shape.threads), 1, 1});
  if (shape.hasNarrowIndices)
    marks::narrowIndices.set(function);
  return device;
}

static gpu::LaunchFuncOp
emitLaunch(LaunchOp launch, const DeviceFunction &device, Arena &arena) {
  launch->eraseOperands(device.unused);
  SmallVector<Value> operands = launch.getInputs();
  // Launches run one after another, so they all have the same scratch.
  arena.recycle();
  for (MemRefType type : device.scratch)
    operands.push_back(arena.allocate(type));
  Emitter e(launch.getLoc(), launch);
  for (const Size &size : device.sizes)
    operands.push_back(emitSize(e, e.getLoc(), size));
  Value one = e.index(1);
  gpu::KernelDim3 grid{emitSize(e, e.getLoc(), device.blocks), one, one};
  gpu::KernelDim3 block{e.index(device.threads), one, one};
  return gpu::LaunchFuncOp::create(e, device.function, grid, block,
                                   /*dynamicSharedMemorySize=*/Value(),
                                   operands);
}

static LogicalResult checkLaunches(Operation *host, const SymbolTable &symbols,
                                   DenseSet<KernelOp> &checked) {
  int64_t shared = isa<SequenceOp>(host) ? countThreads(host, symbols) : 0;
  auto check = [&](LaunchOp launch) -> WalkResult {
    if (launch.getNumResults() != 0)
      return launch.emitOpError("needs buffers, which topt-plan-buffers gives");
    auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
    if (kernel && checked.insert(kernel).second &&
        failed(checkSchedule(kernel)))
      return failure();
    if (shared && kernel.getGpuScheduleAttr().getThreads() != shared)
      return launch.emitOpError("needs a schedule for the ")
             << shared << " threads of its sequence";
    return success();
  };
  return failure(host->walk(check).wasInterrupted());
}

namespace {
struct ScheduleGpuKernels
    : topt::impl::ScheduleGpuKernelsBase<ScheduleGpuKernels> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    DenseSet<KernelOp> checked;
    for (Operation &host : *module.getBody())
      if (failed(checkLaunches(&host, symbols, checked)))
        return signalPassFailure();
    OpBuilder builder(&getContext());
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    builder.getUnitAttr());
    auto kernels =
        gpu::GPUModuleOp::create(builder, module.getLoc(), "kernels");
    symbols.insert(kernels);
    SymbolTable deviceSymbols(kernels);

    // A scalar may come by value in one launch, and in a cell in another.
    DenseMap<std::pair<Attribute, Type>, DeviceFunction> scheduled;
    DenseMap<gpu::GPUFuncOp, SmallVector<gpu::LaunchFuncOp>> launches;
    for (func::FuncOp host : module.getOps<func::FuncOp>()) {
      if (host.isExternal())
        continue;
      if (wantsRemarks(&getContext()))
        explainRoofline(host, symbols);
      Arena arena(host);
      host.walk([&](LaunchOp launch) {
        auto [entry, isNew] = scheduled.try_emplace(
            {launch.getKernelAttr(),
             builder.getTupleType(launch->getOperandTypes())});
        DeviceFunction &device = entry->second;
        Operation *source = symbols.lookup(launch.getKernel());
        if (isNew)
          device = schedule(launch, source, symbols, deviceSymbols);
        gpu::LaunchFuncOp emitted = emitLaunch(launch, device, arena);
        if (emitted.getNumKernelOperands() > kMostParameters) {
          launch.emitError("this op needs ")
              << emitted.getNumKernelOperands()
              << " buffers in one kernel, but a GPU takes " << kMostParameters;
          signalPassFailure();
        }
        // The buffers of a sequence's steps may overlap in the arena.
        if (isa<KernelOp>(source))
          launches[device.function].push_back(emitted);
        launch.erase();
      });
      eraseDeadCode(host.front());
    }
    for (auto &[function, its] : launches)
      markReadOnly(function, its);
    for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
      if (isa<KernelOp, SequenceOp>(op))
        op.erase();
  }
};
} // namespace
