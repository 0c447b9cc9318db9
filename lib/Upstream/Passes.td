//===- Passes.td - Programs in upstream's dialects ---------*- tablegen -*-===//

#ifndef TENSOROPT_UPSTREAM_PASSES_TD
#define TENSOROPT_UPSTREAM_PASSES_TD

include "mlir/Pass/PassBase.td"

def PrepareUpstream : Pass<"topt-prepare-upstream", "::mlir::ModuleOp"> {
  let summary = "Internal: brings TOSA, linalg and other upstream ops near to topt";
  let description = [{
    Inlines calls, lowers TOSA to linalg, and computes every size that follows
    from static arguments. Parallel loops become `scf.for`, and assertions become
    calls of the runtime. A module without upstream's ops stays as it is.

    With `raise`, an op that `topt` can express becomes `topt`, so that it gets
    the same rewrites and schedules as StableHLO does.

    ```mlir
    %y = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
    ```

    becomes

    ```mlir
    %ab = topt.dot_general %a, %b contracting = [1] x [0] : (!a, !b) -> !c
    %y = topt.add %c, %ab : !c
    ```
  }];
  let options = [
    Option<"raise", "raise", "bool", "true",
           "Whether to replace what can be with topt ops">
  ];
}

def LowerOpenShapes : Pass<"topt-lower-open-shapes", "::mlir::func::FuncOp"> {
  let summary = "Internal: replaces the shape dialect's ops on known ranks";
  let description = [{
    Each size becomes `index` arithmetic on `tensor.dim`, and each constraint a
    `topt_kernel.require`. torch-mlir's StableHLO has such ops around every
    elementwise op on open sizes.

    ```mlir
    %shape = shape.shape_of %x : tensor<?xf32> -> tensor<1xindex>
    ```

    becomes

    ```mlir
    %size = tensor.dim %x, %c0 : tensor<?xf32>
    %shape = tensor.from_elements %size : tensor<1xindex>
    ```
  }];
}

#endif // TENSOROPT_UPSTREAM_PASSES_TD
