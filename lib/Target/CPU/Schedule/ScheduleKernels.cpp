//===- ScheduleKernels.cpp - Kernels become functions of loops on buffers -===//

#include "Kernels/Rebuilder.h"
#include "Kernels/StageInfo.h"
#include "Kernels/Storage.h"
#include "Target/CPU/Schedule/KernelSchedule.h"
#include "Target/CPU/Schedule/Passes.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::topt {
#define GEN_PASS_DEF_SCHEDULEKERNELS
#include "Target/CPU/Schedule/Passes.h.inc"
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

/// How often a kernel is likely to run in a call. At least once.
static double estimateRuns(ArrayRef<kernel::LaunchOp> launches) {
  double total = 0;
  for (kernel::LaunchOp launch : launches) {
    double runs = 1;
    for (Operation *op = launch->getParentOp(); op; op = op->getParentOp())
      runs *= estimateTripCount(op);
    total += runs;
  }
  return std::max(total, 1.0);
}

/// The stages with less work than this, of all `works`, together take too
/// little of a call to repay the time that faster code takes to compile.
static double findMinorWork(SmallVector<double> works) {
  constexpr double kMinorShare = 0.02;
  llvm::sort(works);
  double allowance = kMinorShare * llvm::sum_of(works);
  for (double work : works) {
    allowance -= work;
    if (allowance < 0)
      return work;
  }
  return 0;
}

static void schedule(Kernel kernel, ArrayRef<kernel::LaunchOp> launches,
                     const CpuTarget &target, bool optimize, double minorWork) {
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
  cpu::emitKernel(kernel, buffers, target, optimize,
                  minorWork / estimateRuns(launches));
  body.getTerminator()->setOperands({});
  eraseDeadCode(body);
  body.eraseArguments(0, arguments);
  kernel.setType(
      FunctionType::get(kernel.getContext(), body.getArgumentTypes(), {}));
  kernel.removeSharedLoops();

  SmallVector<func::CallOp> calls;
  for (kernel::LaunchOp launch : launches) {
    launch->eraseOperands(isDropped);
    OpBuilder builder(launch);
    calls.push_back(func::CallOp::create(builder, launch.getLoc(), kernel,
                                         launch.getInputs()));
    launch.erase();
  }
  llvm::BitVector aliased = findAliased(calls, body.getNumArguments(), results);
  for (BlockArgument argument : body.getArguments())
    if (isa<MemRefType>(argument.getType()) &&
        !aliased[argument.getArgNumber()])
      kernel.setArgAttr(argument.getArgNumber(),
                        LLVM::LLVMDialect::getNoAliasAttrName(),
                        UnitAttr::get(kernel.getContext()));
}

namespace {
struct ScheduleKernels : topt::impl::ScheduleKernelsBase<ScheduleKernels> {
  using Base::Base;

  void runOnOperation() override {
    CpuTarget target{.vectorBits = vectorBits,
                     .vectorRegisters = vectorRegisters,
                     .hasMaskedAccess = hasMaskedAccess};
    DenseMap<StringAttr, SmallVector<kernel::LaunchOp>> launches;
    getOperation().walk([&](kernel::LaunchOp launch) {
      launches[launch.getKernelAttr().getAttr()].push_back(launch);
    });
    auto kernels = llvm::filter_to_vector(getOperation().getOps<func::FuncOp>(),
                                          Kernel::isKernel);
    SmallVector<double> works;
    for (func::FuncOp function : kernels) {
      double runs = estimateRuns(launches[function.getNameAttr()]);
      for (Operation *stage : Kernel(function).getStages())
        works.push_back(runs * StageInfo(stage).getWork());
    }
    // A little less, so that rounding does not decide for the stage itself.
    double minorWork = 0.99 * findMinorWork(std::move(works));
    for (func::FuncOp function : kernels)
      schedule(Kernel(function), launches[function.getNameAttr()], target,
               optimize, minorWork);
  }
};
} // namespace
