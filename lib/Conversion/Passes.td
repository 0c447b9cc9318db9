//===- Passes.td - From topt to upstream dialects ----------*- tablegen -*-===//

#ifndef TENSOROPT_CONVERSION_PASSES_TD
#define TENSOROPT_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertToLinalg : Pass<"topt-convert-to-linalg", "::mlir::ModuleOp"> {
  let summary = "Internal: lower topt ops to linalg on tensors";
  let description = [{
    Elementwise ops and moves of data become parallel `linalg.generic`s,
    reductions and products become reducing ones, and sequential algorithms
    become `topt_kernel.procedure`s. Unsigned integers become signless, in
    function signatures too. Ops of other dialects are left alone.

    | Op | Becomes |
    | --- | --- |
    | `reduce`, `reduce_window`, `dot_general`, `convolution` | A reduction. `f16` and `bf16` accumulate in `f32`. |
    | `scatter` | An instance for each point of the dimensions along which updates cannot meet. Those that meet are combined in order. |
    | `scan` | An instance for each row, or above 8192 elements for each block of a row. |
    | `sort`, `top_k` | An instance for each row; always stable. A comparator that compares integer or total-order keys gets a radix sort, or counting for short rows. Any other gets a merge sort. |
    | `while` | `scf.for` if it counts up by 1 to a fixed limit, and otherwise `scf.while`. |

    Every op takes `?` sizes. A size is `index` arithmetic on `tensor.dim`, unless
    it comes from data. What a lowering assumes of sizes, and its indexing maps
    do not say, is a `topt_kernel.require`.

    | With an open size | Becomes |
    | --- | --- |
    | `reshape` | `tensor.collapse_shape` and `expand_shape`. Sizes at both ends that are sure to stay are groups of their own. |
    | `broadcast` | An indexing map, or where a `?` may be 1 and repeated, a select on the index |
    | `scan` along it | An instance for each row, which loops over blocks |
    | `sort` along it | Counting or a radix sort, chosen when it runs |
    | A factorisation or triangular solve of that order | A call of LAPACK |

    ```mlir
    %y = topt.reverse %x dimensions = [0] : (tensor<8xf32>) -> tensor<8xf32>
    ```

    becomes

    ```mlir
    %y = linalg.generic {indexing_maps = [#identity], iterator_types = ["parallel"]}
        outs(%empty : tensor<8xf32>) {
    ^bb0(%out: f32):
      %i = linalg.index 0 : index
      %j = arith.subi %c7, %i : index
      %element = tensor.extract %x[%j] : tensor<8xf32>
      linalg.yield %element : f32
    } -> tensor<8xf32>
    ```
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::complex::ComplexDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect",
    "::mlir::topt::kernel::KernelDialect"
  ];
}

def ApplyBands : Pass<"topt-apply-bands", "::mlir::ModuleOp"> {
  let summary = "Internal: put bands into the bodies of maps and reductions";
  let description = [{
    Each `topt_structure.needed` becomes `topt_kernel.needed_if`s in the generic
    that makes its input. Each `topt_structure.terms` becomes those and a select
    in the reductions that read it.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::tensor::TensorDialect",
                           "::mlir::topt::kernel::KernelDialect"];
}

def LowerToUpstream : Pass<"topt-lower-to-upstream", "::mlir::ModuleOp"> {
  let summary = "Internal: replace topt_kernel ops with upstream ones";
  let description = [{
    A procedure becomes an `scf.parallel` that writes fresh buffers. A library
    call becomes a call of a declared `ToptLibraryFunction`, with a null context.
    A requirement becomes a `cf.assert`. An `expand_shape` into several `?`s, which
    upstream cannot lower, becomes a `linalg.generic`.
    No buffer is freed: run `buffer-deallocation-pipeline` after bufferising.

    ```mlir
    %y = topt_kernel.procedure [8] inits(%empty : tensor<8x100xf32>) { ... }
    ```

    becomes

    ```mlir
    %buffer = memref.alloc() : memref<8x100xf32>
    scf.parallel (%row) = (%c0) to (%c8) step (%c1) { ... }
    %y = bufferization.to_tensor %buffer restrict writable
        : memref<8x100xf32> to tensor<8x100xf32>
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::func::FuncDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

#endif // TENSOROPT_CONVERSION_PASSES_TD
