//===- Passes.td - From kernels to LLVM --------------------*- tablegen -*-===//

#ifndef TENSOROPT_TARGET_CPU_PASSES_TD
#define TENSOROPT_TARGET_CPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def ModelOption : Option<"vectors", "model", "::mlir::topt::VectorSet",
    "VectorSet::Avx2", "The kind of CPU", "::llvm::cl::values(" #
    !interleave(!foreach(kind, ["Sse", "Avx2", "Avx512", "Neon", "Generic"],
      "clEnumValN(VectorSet::" # kind # ", \"" # !tolower(kind) # "\", \"\")"), ", ") # ")">;

class ModelPass<string name, string op = "::mlir::ModuleOp"> : Pass<name, op> {
  let options = [ModelOption];
}

class DotPass<string name, string op = "::mlir::ModuleOp"> : Pass<name, op> {
  let options = [ModelOption,
    Option<"hasByteDot", "byte-dot", "bool", "false",
      "Whether the target sums products of bytes in one instruction">,
    Option<"hasBF16Dot", "bf16-dot", "bool", "false", "The same for bf16">,
    Option<"hasMatrixUnit", "matrix-unit", "bool", "false",
      "Whether it also multiplies whole blocks of both">];
}

def CpuFormDots : DotPass<"topt-cpu-form-dots", "::mlir::func::FuncOp"> {
  let summary = "Internal: makes a narrow product take its terms a word at a time";
  let description = [{
    Neighbouring terms of each operand are put into 32-bit words, which
    `topt_kernel.dot` multiplies. That is a product like any other, with fewer
    terms.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect"];
}

def CpuPackWeights : ModelPass<"topt-cpu-pack-weights", "::mlir::func::FuncOp"> {
  let summary = "Internal: packs a product's unchanging operand once";
  let description = [{
    A product packs its column operand into panels on every run. A constant is
    packed at compile time instead, and an operand that a loop does not change
    is packed before that loop.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def CpuTransposeTerms : Pass<"topt-cpu-transpose-terms", "::mlir::func::FuncOp"> {
  let summary = "Internal: copies a small operand so that a sum's terms lie side by side";
  let description = [{
    A product of very few columns runs along its terms. If its columns lie side by
    side instead, every row would shuffle them anew.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def CpuChooseSchedules : ModelPass<"topt-cpu-choose-schedules"> {
  let summary = "Internal: decides the tiles, tasks, lanes and packing of each kernel";
  let description = [{
    Writes a `#topt_kernel.schedule` on each kernel that has none, completes one
    that has no `stages`, and changes nothing else. It follows from shapes and the
    machine model, never from the number of threads.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"];
}

def CpuBindArguments : ModelPass<"topt-cpu-bind-arguments"> {
  let summary = "Internal: does once what follows from bound arguments alone";
  let description = [{
    In a function with `topt.bound`, products read such operands from panels. The
    kernels that fill those, and all others that read nothing else, move to a
    function of their own. Schedules are chosen by then, and sums of floats keep
    their order, so the results keep their bits. Integers of 4 bits are packed two
    to a byte.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"];
}

def CpuScheduleKernels : DotPass<"topt-cpu-schedule"> {
  let summary = "Internal: emits each kernel as its schedule says";
  let description = [{
    The tiles are dealt out as the tasks of an `scf.forall`. Each stage computes
    its part of a tile by the loops of its kind: a map, a reduction or a product.
    A kernel with no schedule becomes scalar loops on one thread. Kernels become
    functions, and launches calls.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::complex::ComplexDialect",
    "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

def CpuNameEntries : Pass<"topt-cpu-name-entries", "::mlir::ModuleOp"> {
  let summary = "Internal: move public functions out of the C library's namespace";
  let description = [{
    A public `@f` becomes `@topt_entry_f`, so that it may be called `exp` or
    `main`. It runs before anything declares a function of that library.
  }];
}

def CpuExpandComplex : Pass<"topt-cpu-expand-complex", "::mlir::ModuleOp"> {
  let summary = "Internal: turn each complex value into a pair of reals";
  let description = [{
    Through loops and branches too, so that complex code is vectorised like any
    other.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect"];
}

def CpuVectorize : ModelPass<"topt-cpu-vectorize"> {
  let summary = "Internal: run the iterations of topt_kernel.lanes in vectors";
  let description = [{
    Each value of a body is uniform, linear in the lane, or varying, and only a
    varying one becomes a vector. A body that cannot run in vectors becomes a
    scalar loop.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

def CpuLowerNibbles : Pass<"topt-cpu-lower-nibbles", "::mlir::ModuleOp"> {
  let summary = "Internal: turn loads from a view of `i4` into loads of its bytes";
  let description = [{
    Upstream's emulation takes a vector to start at a byte, and unpacks it by
    shuffles. Here each lane shifts a copy of a word, and the start may be odd.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
    "::mlir::vector::VectorDialect"];
}

def CpuLowerMath : Pass<"topt-cpu-lower-math", "::mlir::ModuleOp"> {
  let summary = "Internal: turn math functions into inline code and library calls";
  let description = [{
    Common functions become polynomials in line, and the others call libmvec or
    libm. Conversions to and from 16-bit floats are expanded too.
  }];
  let options = [ModelOption, Option<"hasFma", "fma", "bool", "true",
    "Whether the target multiplies and adds in one instruction">];
  let dependentDialects = ["::mlir::arith::ArithDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

def CpuTidy : Pass<"topt-cpu-tidy", "::mlir::ModuleOp"> {
  let summary = "Internal: remove dead ops and merge equal constants";
  let description = [{
    Emitting the same index or constant many times is simpler than sharing it,
    and this costs less than converting each copy.
  }];
}

def CpuCountTrips : Pass<"topt-cpu-count-trips", "::mlir::ModuleOp"> {
  let summary = "Internal: mark each scf.for with bounds of its trip count";
  let description = [{
    A marked loop is lowered with its test at the end and with branch weights.
    One that always runs gets no test before it.
  }];
}

def CpuOutlineTasks : Pass<"topt-cpu-outline-tasks", "::mlir::ModuleOp"> {
  let summary = "Internal: make the body of each scf.forall a single call";
  let description = [{
    The body becomes a function whose buffers are `noalias` arguments. So
    does that of an `scf.execute_region`, if it and the rest of its function are
    both long; otherwise it takes the place of its op.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def CpuLowerBuffers : Pass<"topt-cpu-lower-buffers", "::mlir::ModuleOp"> {
  let summary = "Internal: replace flat memrefs with bare pointers";
  let description = [{
    Every memref is flat and of known size, so none needs a descriptor.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
    "::mlir::LLVM::LLVMDialect"];
}

def CpuBindRuntime : Pass<"topt-cpu-bind-runtime", "::mlir::ModuleOp"> {
  let summary = "Internal: give entries, tasks and temporaries the runtime's ABI";
  let description = [{
    Builds entries and closures as `Runtime/ABI.h` has them, and places each
    temporary on the stack or in the workspace.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
    "::mlir::LLVM::LLVMDialect"];
}

def CpuConvertToLLVM : ModelPass<"topt-cpu-convert-to-llvm"> {
  let summary = "Internal: convert code on pointers to the LLVM dialect";
  let description = [{
    Applies upstream's patterns, and marks small functions for inlining.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::ub::UBDialect"];
}

#endif // TENSOROPT_TARGET_CPU_PASSES_TD
