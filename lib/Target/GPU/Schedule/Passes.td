//===- Passes.td - The schedules of kernels on a GPU -------*- tablegen -*-===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_PASSES_TD
#define TENSOROPT_TARGET_GPU_SCHEDULE_PASSES_TD

include "mlir/Pass/PassBase.td"

def SplitReductions : Pass<"topt-gpu-split-reductions", "::mlir::func::FuncOp"> {
  let summary = "Internal: cuts reductions that cannot fill a GPU into pieces";
  let description = [{
    A reduction with many terms and few results becomes two stages. The first
    reduces each piece of the terms, and the second combines the pieces.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def FormGpuSequences : Pass<"topt-gpu-form-sequences", "::mlir::ModuleOp"> {
  let summary = "Internal: moves scalar code and small steps to the device";
  let description = [{
    Scalar code, small launches and copies, and the loops and branches that hold
    nothing else, are outlined into `topt_kernel.sequence`s, which one block runs.
    Scalars pass between kernels in the device's memory. The host reads back
    only the conditions and bounds of the control flow that it keeps.
  }];
  let options = [
    Option<"optimize", "optimize", "bool", "true",
           "Without it, a sequence holds only scalar code">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::complex::ComplexDialect",
    "::mlir::memref::MemRefDialect", "::mlir::topt::kernel::KernelDialect"];
}

def ChooseGpuSchedules : Pass<"topt-gpu-choose-schedules", "::mlir::ModuleOp"> {
  let summary = "Internal: writes a `gpu_schedule` on each kernel that has none";
  let description = [{
    The kernels of a sequence share its block. So a kernel is copied if its
    launches have blocks of several kinds.
  }];
  let options = [
    Option<"optimize", "optimize", "bool", "true",
           "Without it, a thread computes one element">
  ];
}

def ScheduleGpuKernels : Pass<"topt-gpu-schedule", "::mlir::ModuleOp"> {
  let summary = "Internal: maps each kernel onto blocks and threads";
  let description = [{
    Each kernel and each sequence becomes a `gpu.func`, as the `gpu_schedule`s
    say. One that does not suit its kernel is an error. Launches become
    `gpu.launch_func`s, and the arena grows by the scratch that they need. Every
    buffer must be aligned to 16 bytes.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::complex::ComplexDialect",
    "::mlir::gpu::GPUDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_PASSES_TD
