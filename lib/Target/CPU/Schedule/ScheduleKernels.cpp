//===- ScheduleKernels.cpp - Kernels become functions of loops on buffers -===//

#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Buffers/Storage.h"
#include "Kernels/Rebuilder.h"
#include "Target/CPU/Schedule/KernelSchedule.h"
#include "Target/CPU/Schedule/Passes.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::topt {
#define GEN_PASS_DEF_SCHEDULEKERNELS
#include "Target/CPU/Costs.h"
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

namespace {
/// How often a kernel runs in a call.
struct Runs {
  double least = 0, most = 0;
};
} // namespace

static Runs countRuns(ArrayRef<kernel::LaunchOp> launches) {
  // As good as endless, for a loop whose length is not known.
  constexpr double kEndless = 1e9;
  Runs total;
  for (kernel::LaunchOp launch : launches) {
    Runs runs{1, 1};
    for (Operation *op = launch->getParentOp(); !isa<func::FuncOp>(op);
         op = op->getParentOp()) {
      if (auto loop = dyn_cast<scf::ForOp>(op);
          loop && loop.getStaticTripCount())
        runs = {runs.least * estimateTripCount(op),
                runs.most * estimateTripCount(op)};
      else if (isa<LoopLikeOpInterface>(op))
        runs.most *= kEndless;
      else
        runs.least = 0;
    }
    total = {total.least + runs.least, total.most + runs.most};
  }
  total.most = std::max(total.most, 1.0);
  return total;
}

using Launches = DenseMap<StringAttr, SmallVector<kernel::LaunchOp>>;

/// For all the runs of a stage together. The smallest stages take too little of
/// a call to repay the time that faster code takes to compile.
static cpu::MinorWork findMinorWork(ArrayRef<func::FuncOp> kernels,
                                    Launches &launches) {
  constexpr double kScalarShare = 0.002, kOneRegisterShare = 0.02;
  SmallVector<double> works;
  double certain = 0;
  for (func::FuncOp function : kernels) {
    Runs runs = countRuns(launches[function.getNameAttr()]);
    for (Operation *op : Kernel(function).getStages()) {
      StageInfo stage(op);
      works.push_back(runs.most * cpu::getWork(stage));
      // The work of a sort, say, may be far less than it seems.
      certain += stage.hasLoops() ? 0 : runs.least * cpu::getWork(stage);
    }
  }
  llvm::sort(works);
  auto findLimit = [&](double allowance) {
    for (double work : works) {
      allowance -= work;
      // A little less, so that rounding does not decide for this stage itself.
      if (allowance < 0)
        return 0.99 * work;
    }
    return 0.0;
  };
  return {findLimit(kScalarShare * certain),
          findLimit(kOneRegisterShare * certain)};
}

static void schedule(Kernel kernel, ArrayRef<kernel::LaunchOp> launches,
                     const CpuModel &target, bool optimize,
                     cpu::MinorWork minor) {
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
  double runs = countRuns(launches).most;
  cpu::emitKernel(kernel, buffers, target, optimize,
                  {minor.forScalars / runs, minor.forOneRegister / runs});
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
    CpuModel target{.vectorBits = vectorBits,
                    .vectorRegisters = vectorRegisters,
                    .hasMaskedAccess = hasMaskedAccess};
    Launches launches;
    getOperation().walk([&](kernel::LaunchOp launch) {
      launches[launch.getKernelAttr().getAttr()].push_back(launch);
    });
    auto kernels = llvm::filter_to_vector(getOperation().getOps<func::FuncOp>(),
                                          Kernel::isKernel);
    cpu::MinorWork minor = findMinorWork(kernels, launches);
    for (func::FuncOp function : kernels)
      schedule(Kernel(function), launches[function.getNameAttr()], target,
               optimize, minor);
  }
};
} // namespace
