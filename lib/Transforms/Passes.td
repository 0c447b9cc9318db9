//===- Passes.td - Passes from topt to topt ----------------*- tablegen -*-===//

#ifndef TENSOROPT_TRANSFORMS_PASSES_TD
#define TENSOROPT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def InlineCallsPass : Pass<"topt-inline", "::mlir::ModuleOp"> {
  let summary = "Internal: replaces every call with the body of its callee";
  let description = [{
    Takes time linear in the size of its output. Private functions that nothing
    refers to any longer are removed. A copied op is located at its own place,
    called from the outermost call.

    Recursion is an error. So is a function that would grow by more than
    `max-growth` ops, or nest regions more than 256 deep. Calls to a function
    that has no body, or several blocks, stay.
  }];
  let options = [
    Option<"maxGrowth", "max-growth", "int64_t", "2000000",
           "The most ops that a function may have beyond those of the whole input">
  ];
}

def FormScansPass : Pass<"topt-form-scans", "::mlir::func::FuncOp"> {
  let summary = "Internal: turns cumulative window reductions into scans";
  let description = [{
    JAX prints `cumsum` and its relatives as a `reduce_window`, which takes
    quadratic time. This pass therefore runs at `-O0` too.

    ```mlir
    topt.reduce_window %x inits(%zero) window = [8] ... low = [7] high = [0]
    // becomes
    topt.scan %x inits(%zero) dimension = 0
    ```
  }];
}

#endif // TENSOROPT_TRANSFORMS_PASSES_TD
