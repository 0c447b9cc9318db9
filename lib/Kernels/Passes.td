//===- Passes.td - From linalg to kernels on planned buffers -*- tablegen -*-===//

#ifndef TENSOROPT_KERNELS_PASSES_TD
#define TENSOROPT_KERNELS_PASSES_TD

include "mlir/Pass/PassBase.td"

def AdmitUpstream : Pass<"topt-admit-upstream", "::mlir::ModuleOp"> {
  let summary = "Internal: normalises a host's upstream ops, or refuses them";
  let description = [{
    Runs before `topt` is lowered, so it sees only the ops of others. What it
    leaves is on a list of ops and types that every target can compile, and no
    `tensor.extract` or slice leaves its tensor.
  }];
  let options = [
    Option<"externalCalls", "external-calls", "bool", "true",
           "Whether the target can call a function that has no body">
  ];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::complex::ComplexDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::tensor::TensorDialect",
    "::mlir::topt::kernel::KernelDialect"];
}

def FormStages : Pass<"topt-form-stages", "::mlir::func::FuncOp"> {
  let summary = "Internal: turns linalg's maps and reductions into stages";
  let description = [{
    Every read becomes a `tensor.extract` in the body of a `topt_kernel.stage`.
    Its loops are those of the results, in their order, and then the others.
    A `tensor.insert_slice` becomes a procedure that writes in place or, when it
    replaces most of its destination, a map, which can be fused.

    First, each `?` is put in terms of those of the arguments, and what the ops
    assume of them becomes the function's `topt_kernel.open_sizes`. A size that
    depends on data is an error.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect",
    "::mlir::arith::ArithDialect", "::mlir::complex::ComplexDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect", "::mlir::topt::kernel::KernelDialect"];
}

def FixRoundings : Pass<"topt-fix-roundings", "::mlir::func::FuncOp"> {
  let summary = "Internal: settles how each value is rounded, before fusion copies it";
  let description = [{
    A sum and a product that only it reads become one `math.fma`. The product
    is in the same body, or is a map that `topt-mark-contractions` has marked.
    In a procedure or a reduction's combiner, which are never copied, the two
    just get the flag `contract`. A `math.powf` of a constant exponent gets
    `afn`, without which a target may not multiply it out.
  }];
  let options = [
    Option<"hasFma", "fma", "bool", "true",
           "Whether the target multiplies and adds in one instruction">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect"];
}

def UnrollSmallStages : Pass<"topt-unroll-small-stages", "::mlir::func::FuncOp"> {
  let summary = "Internal: unrolls short reductions and tiny tensors";
  let description = [{
    A reduction over a few terms becomes a map, which can be fused. A tensor of
    a few elements becomes scalars, and a loop carries those in registers.
  }];
  let options = [
    Option<"hasFma", "fma", "bool", "true",
           "Whether the target multiplies and adds in one instruction">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::tensor::TensorDialect"];
}

def FuseProducers : Pass<"topt-fuse-producers", "::mlir::func::FuncOp"> {
  let summary = "Internal: computes maps where they are read";
  let description = [{
    A map is emitted in the bodies of its readers unless the work that this
    repeats would cost more than storing it. The reads that are left become
    `topt_kernel.read`s, which look through reshapes.
  }];
  let options = [
    Option<"fuse", "fuse", "bool", "true",
           "Without it, only the reads are rewritten">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::complex::ComplexDialect",
                           "::mlir::topt::kernel::KernelDialect"];
}

def SplitLoops : Pass<"topt-split-loops", "::mlir::func::FuncOp"> {
  let summary = "Internal: splits the loops whose index a stage divides";
  let description = [{
    Fusing through a reshape may leave `i / 64` and `i % 64` in a body. With a
    loop for each, every access has constant strides again.
  }];
}

def OutlineKernels : Pass<"topt-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Internal: groups stages into kernels, each a function";
  let description = [{
    Stages that share their outer loops form one kernel, in which what they
    pass each other needs only the memory of a tile. Equal kernels are one
    function. A target says which stages may share; under this name none do.
  }];
}

def MergeLoops : Pass<"topt-merge-loops", "::mlir::topt::kernel::KernelOp"> {
  let summary = "Internal: joins a loop of open size to the loop around it";
  let description = [{
    A tile cannot be known to hold the whole of an open loop, so a schedule could
    not join the two as it does static ones. A batch of sequences is then one
    loop over rows.
  }];
}

def PlanBuffers : Pass<"topt-plan-buffers", "::mlir::ModuleOp"> {
  let summary = "Internal: gives each tensor between kernels its memory";
  let description = [{
    Results become trailing arguments, constants become globals, and everything
    else gets a place in one arena. Updates and loop carries stay in place
    wherever the old value is no longer needed.
  }];
  let options = [
    Option<"reuse", "reuse", "bool", "true",
           "Let a kernel overwrite its inputs, and spare loops their copies">,
    Option<"borrowResults", "borrow-results", "bool", "false",
           "Keep temporaries in results that are not yet written">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::complex::ComplexDialect",
                           "::mlir::memref::MemRefDialect"];
}

#endif // TENSOROPT_KERNELS_PASSES_TD
