//===- ScheduleKernels.cpp - Kernels become functions of loops on buffers -===//

#include "Dialect/Marks.h"
#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Buffers/Storage.h"
#include "Kernels/Rebuilder.h"
#include "Target/CPU/Passes.h"
#include "Target/CPU/Schedule/Schedules.h"
#include "Target/CPU/Schedule/Tiling.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUSCHEDULEKERNELS
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

/// The operands that, in some call, are a result and also something else.
static llvm::BitVector findAliased(ArrayRef<func::CallOp> calls,
                                   unsigned operands, unsigned results) {
  llvm::BitVector aliased(operands);
  for (func::CallOp call : calls)
    for (unsigned result : llvm::seq(operands - results, operands))
      for (unsigned other : llvm::seq(result))
        if (call.getOperand(other) == call.getOperand(result))
          aliased.set(other).set(result);
  return aliased;
}

static LogicalResult schedule(KernelOp kernel,
                              ArrayRef<kernel::LaunchOp> launches,
                              const CpuModel &target) {
  Block &body = kernel.front();
  unsigned arguments = kernel.getNumArguments();
  unsigned results = kernel.getNumResults();
  // An init, or an input that is always overwritten, is its result's buffer.
  llvm::BitVector isDropped(arguments + results);
  SmallVector<std::pair<Value, Value>> inPlace;
  for (auto [result, returned] : llvm::enumerate(kernel.getReturned())) {
    for (BlockArgument argument : body.getArguments()) {
      auto isResult = [&](kernel::LaunchOp launch) {
        return launch.getOperand(argument.getArgNumber()) ==
               launch.getOperand(arguments + result);
      };
      if (!launches.empty() && llvm::all_of(launches, isResult)) {
        isDropped.set(argument.getArgNumber());
        inPlace.emplace_back(argument, returned);
      }
    }
  }

  SmallVector<Value> values(body.getArguments());
  llvm::append_range(values, kernel.getReturned());
  DenseMap<Value, Value> buffers;
  for (auto [number, value] : llvm::enumerate(values)) {
    if (isDropped[number])
      continue;
    Type type = value.getType();
    if (isa<TensorType>(type))
      buffers[value] = body.addArgument(getBufferType(type), value.getLoc());
    else
      value.replaceAllUsesWith(body.addArgument(type, value.getLoc()));
  }
  for (auto [argument, result] : inPlace)
    buffers[argument] = buffers.lookup(result);
  if (failed(cpu::emitKernel(kernel, buffers, target)))
    return failure();
  OpBuilder builder(body.getTerminator());
  func::ReturnOp::create(builder, body.getTerminator()->getLoc());
  body.back().erase();
  eraseDeadCode(body);
  poolSizes(body);
  body.eraseArguments(0, arguments);
  builder.setInsertionPoint(kernel);
  auto function = func::FuncOp::create(
      builder, kernel.getLoc(), kernel.getName(),
      builder.getFunctionType(body.getArgumentTypes(), {}));
  function.setPrivate();
  function.getBody().takeBody(kernel.getBody());
  kernel.erase();

  SmallVector<func::CallOp> calls;
  for (kernel::LaunchOp launch : launches) {
    launch->eraseOperands(isDropped);
    builder.setInsertionPoint(launch);
    calls.push_back(func::CallOp::create(builder, launch.getLoc(), function,
                                         launch.getInputs()));
    launch.erase();
  }
  llvm::BitVector aliased = findAliased(calls, body.getNumArguments(), results);
  for (BlockArgument argument : body.getArguments())
    if (isa<MemRefType>(argument.getType()) &&
        !aliased[argument.getArgNumber()])
      function.setArgAttr(argument.getArgNumber(),
                          LLVM::LLVMDialect::getNoAliasAttrName(),
                          builder.getUnitAttr());

  // Last, since a cast would hide that two operands are one buffer.
  for (func::CallOp call : calls) {
    builder.setInsertionPoint(call);
    for (auto [operand, type] :
         llvm::zip_equal(call->getOpOperands(), function.getArgumentTypes()))
      if (operand.get().getType() != type)
        operand.set(memref::CastOp::create(builder, call.getLoc(), type,
                                           operand.get()));
  }
  return success();
}

static void declareThreadCount(ModuleOp module) {
  if (llvm::none_of(module.getOps<KernelOp>(), [](KernelOp kernel) {
        kernel::ScheduleAttr tiles = kernel.getScheduleAttr();
        return tiles && !tiles.getHalvings().empty();
      }))
    return;
  auto b = OpBuilder::atBlockBegin(module.getBody());
  auto function = func::FuncOp::create(b, module.getLoc(), cpu::kThreadCount,
                                       b.getFunctionType({}, b.getI64Type()));
  function.setPrivate();
  marks::takesContext.set(function);
}

namespace {
struct ScheduleKernels : topt::impl::CpuScheduleKernelsBase<ScheduleKernels> {
  using Base::Base;

  void runOnOperation() override {
    CpuModel target = CpuModel::of(vectors);
    target.hasByteDot = hasByteDot;
    target.hasBF16Dot = hasBF16Dot;
    target.hasMatrixUnit = hasMatrixUnit;
    declareThreadCount(getOperation());
    cpu::Launches launches = cpu::findLaunches(getOperation());
    for (KernelOp kernel : llvm::to_vector(getOperation().getOps<KernelOp>()))
      if (failed(schedule(kernel, launches[kernel.getNameAttr()], target)))
        return signalPassFailure();
  }
};
} // namespace
