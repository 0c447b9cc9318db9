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

def ChooseSchedules : Pass<"topt-cpu-choose-schedules", "::mlir::ModuleOp"> {
  let summary = "Internal: decides the tiles, tasks and lanes of each kernel";
  let description = [{
    Writes a `#topt_kernel.schedule` on each kernel that has none, and changes
    nothing else. It follows from shapes and the machine model, never from the
    number of threads.
  }];
  let options = [
    Option<"vectorBits", "vector-bits", "int64_t", "256",
           "The width of a vector register">,
    Option<"vectorRegisters", "vector-registers", "int64_t", "16",
           "How many vector registers there are">
  ];
}

def ScheduleKernels : Pass<"topt-cpu-schedule", "::mlir::ModuleOp"> {
  let summary = "Internal: emits each kernel as its schedule says";
  let description = [{
    The tiles are dealt out as the tasks of an `scf.forall`. Each stage computes
    its part of a tile by the loops of its kind: a map, a reduction or a product.
    A kernel with no schedule becomes scalar loops on one thread. Kernels become
    functions, and launches calls.
  }];
  let options = [
    Option<"vectorBits", "vector-bits", "int64_t", "256",
           "The width of a vector register">,
    Option<"vectorRegisters", "vector-registers", "int64_t", "16",
           "How many vector registers there are">,
    Option<"hasMaskedAccess", "masked-access", "bool", "true",
           "Whether masked loads are instructions">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::complex::ComplexDialect",
    "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_PASSES_TD
