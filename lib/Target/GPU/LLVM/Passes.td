//===- Passes.td - From launches and kernels to LLVM -------*- tablegen -*-===//

#ifndef TENSOROPT_TARGET_GPU_LLVM_PASSES_TD
#define TENSOROPT_TARGET_GPU_LLVM_PASSES_TD

include "mlir/Pass/PassBase.td"

def OffloadProducts : Pass<"topt-gpu-offload-products", "::mlir::ModuleOp"> {
  let summary = "Internal: leaves large plain matrix products to cuBLAS";
  let description = [{
    A `topt.dot_general` of real floats whose operands are batches of whole
    matrices becomes a library call, unless it keeps to a band.
  }];
  let dependentDialects = ["::mlir::topt::kernel::KernelDialect"];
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

#endif // TENSOROPT_TARGET_GPU_LLVM_PASSES_TD
