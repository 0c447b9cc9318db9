//===- Passes.td - From products and stages to NVVM --------*- tablegen -*-===//

#ifndef TENSOROPT_TARGET_GPU_PASSES_TD
#define TENSOROPT_TARGET_GPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def WidenFloat8Factors : Pass<"topt-gpu-widen-float8-factors", "::mlir::ModuleOp"> {
  let summary = "Internal: multiplies 8-bit floats as `bf16`";
  let description = [{
    That holds them exactly, and has tensor cores. Those for 8-bit floats keep
    too few bits of a sum.
  }];
}

def Offload : Pass<"topt-gpu-offload", "::mlir::ModuleOp"> {
  let summary = "Internal: leaves to cuBLAS, cuFFT and cuSOLVER what they do best";
  let description = [{
    Large products, Fourier transforms and factorisations of known sizes become
    library calls on the device, with ops around them for the libraries'
    conventions.
  }];
  let dependentDialects = ["::mlir::topt::kernel::KernelDialect"];
}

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
    "::mlir::nvgpu::NVGPUDialect", "::mlir::NVVM::NVVMDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

def ExportGpuHost : Pass<"topt-gpu-export-host", "::mlir::ModuleOp"> {
  let summary = "Internal: gives the host's side the convention of `topt-gpu-pipeline`";
  let description = [{
    The arena and the constants become further arguments, which lie on the
    device. Copies become `gpu.memcpy`s. A read or a library call gets copies of
    its buffers on the host.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
    "::mlir::gpu::GPUDialect", "::mlir::memref::MemRefDialect"];
}

def LowerGpuHost : Pass<"topt-gpu-lower-host", "::mlir::ModuleOp"> {
  let summary = "Internal: turns launches and transfers into calls of the runtime";
  let description = [{
    The arena and the constants become further arguments, which lie on the
    device. Any other library call gets copies of its buffers on the host.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
    "::mlir::topt::kernel::KernelDialect"];
}

def LowerGpuMath : Pass<"topt-gpu-lower-math", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Internal: turns math functions into calls of libdevice";
  let description = [{
    Those with an exact instruction stay, so most programs need no libdevice.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect"];
}

def ConvertToNVVM
    : Pass<"topt-gpu-convert-to-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Internal: converts kernels to the LLVM and NVVM dialects";
  let description = [{
    Each kernel has its own width of index. Atomics are relaxed, and keep
    subnormals.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect",
    "::mlir::ub::UBDialect"];
}

#endif // TENSOROPT_TARGET_GPU_PASSES_TD
