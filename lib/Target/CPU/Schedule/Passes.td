//===- Passes.td - The schedules of kernels on a CPU -------*- tablegen -*-===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_PASSES_TD
#define TENSOROPT_TARGET_CPU_SCHEDULE_PASSES_TD

include "mlir/Pass/PassBase.td"

def PackWeights : Pass<"topt-cpu-pack-weights", "::mlir::func::FuncOp"> {
  let summary = "Internal: packs a product's unchanging operand once";
  let description = [{
    A product packs its column operand into panels on every run. A constant is
    packed at compile time instead, and an operand that a loop does not change
    is packed before that loop.
  }];
  let options = [
    Option<"vectorBits", "vector-bits", "int64_t", "256",
           "The width of a vector register">,
    Option<"vectorRegisters", "vector-registers", "int64_t", "16",
           "How many vector registers there are">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def ScheduleKernels : Pass<"topt-cpu-schedule", "::mlir::ModuleOp"> {
  let summary = "Internal: tiles each kernel into tasks, loops and lanes";
  let description = [{
    The loops that a kernel's stages share are cut into tiles, and the tiles
    are dealt out as the tasks of an `scf.forall`. Each stage then computes its
    part of a tile by the schedule of its kind: a map, a reduction or a product.
    Launches become calls.
  }];
  let options = [
    Option<"optimize", "optimize", "bool", "true",
           "Without it, scalar loops on one thread">,
    Option<"vectorBits", "vector-bits", "int64_t", "256",
           "The width of a vector register">,
    Option<"vectorRegisters", "vector-registers", "int64_t", "16",
           "How many vector registers there are">,
    Option<"hasMaskedAccess", "masked-access", "bool", "true",
           "Whether masked loads are instructions">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::complex::ComplexDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_PASSES_TD
