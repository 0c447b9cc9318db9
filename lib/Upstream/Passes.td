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

#endif // TENSOROPT_UPSTREAM_PASSES_TD
