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
    that has no body or several blocks stay. So do those that pass more than
    tensors, without `any-types`.
  }];
  let options = [
    Option<"maxGrowth", "max-growth", "int64_t", "2000000",
           "The most ops that a function may have beyond those of the whole input">,
    Option<"anyTypes", "any-types", "bool", "false",
           "Whether to inline a host's calls too, which pass other types">
  ];
}

def ImportOpenSizesPass : Pass<"topt-import-open-sizes", "::mlir::ModuleOp"> {
  let summary = "Internal: imports the ops that wait for sizes, and leaves those open";
  let description = [{
    Inlines every call, and replaces each op that `topt-specialize-shapes` would
    have imported. The lists in which StableHLO keeps sizes become `i64` scalars.
    The bound of an argument's size becomes an assertion, and a window that
    reaches from the start of a dimension a `scan`. An op that cannot do without
    its sizes is an error. A module in which nothing waits stays as it is.

    ```mlir
    %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
    %shape = topt.reshape %n : (tensor<i32>) -> tensor<1xi32>
    %i = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
    ```

    becomes, after an assertion that the size fits an `i32`,

    ```mlir
    %n = topt.dimension_size %x dimension = 0 : (tensor<?xf32>) -> tensor<i64>
    %i = topt.dynamic_iota sizes(%n) dimension = 0 : (tensor<i64>) -> tensor<?xi32>
    ```
  }];
  let options = [
    Option<"simplify", "simplify", "bool", "false",
           "Whether to run topt-simplify-open-shapes afterwards">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
                           "::mlir::topt::ToptDialect"];
}

def SimplifyOpenShapesPass : Pass<"topt-simplify-open-shapes", "::mlir::func::FuncOp"> {
  let summary = "Internal: rewrites that need to know which open sizes are equal";
  let description = [{
    | Before | After |
    | --- | --- |
    | A broadcast, reshape or slice to the shape that its operand has | The operand |
    | A broadcast or transpose of a broadcast or transpose, or a reshape of a reshape | One op |
    | `gather` of one window | `sized_slice` or `dynamic_slice` |
    | `gather` whose indices count up by a constant, and are sure to be in range | `sized_slice` |
  }];
  let dependentDialects = ["::mlir::topt::ToptDialect"];
}

def FormScansPass : Pass<"topt-form-scans", "::mlir::func::FuncOp"> {
  let summary = "Internal: turns cumulative window reductions into scans";
  let description = [{
    JAX prints `cumsum` and its relatives as a `reduce_window`, which takes
    quadratic time. This pass therefore runs at `-O0` too. As in XLA, the init
    is then combined once, and not again for each element of padding.

    ```mlir
    topt.reduce_window %x inits(%zero) window = [8] ... low = [7] high = [0]
    // becomes
    topt.scan %x inits(%zero) dimension = 0
    ```
  }];
}

def SimplifyPass : Pass<"topt-simplify", "::mlir::func::FuncOp"> {
  let summary = "Internal: rewrites that save work and keep the result";
  let description = [{
    Applies the folds and canonical forms of the dialect, merges equal ops, and
    makes the rewrites below. NaN, infinities and signed zeros survive all of
    them, so `x + 0.0`, `x * 0.0` and `log(exp(x))` stay. No fold computes more
    than 256 elements, unless all are the same.

    | Before | After |
    | --- | --- |
    | A carry that never changes, equals another or is never needed | Gone |
    | `i < 0`, `min`, `max` or `clamp`, where iotas and loop counters settle it | A constant, or an operand |
    | `pow` with exponent -2, -1, 0 to 4, ±0.5 or ±1.5 | Products, a quotient and a root, within 3.5 ULP |
    | A long `reduce_window`, or one along several dimensions | Short ones, whose results neighbours share |
    | `gather` of one window | `dynamic_slice` |
    | `gather` with evenly spaced indices | `slice` or `diag_part` |
    | `scatter` of one window that cannot lie partly outside | `dynamic_update_slice`, guarded if it can lie wholly outside |
    | `select(info == 0, x, NaN)` after `tridiagonal_solve` | `x` |
  }];
  let dependentDialects = ["::mlir::topt::ToptDialect"];
}

def NarrowUpdatesPass : Pass<"topt-narrow-updates", "::mlir::func::FuncOp"> {
  let summary = "Internal: turns passes over a whole tensor into updates of its windows";
  let description = [{
    An update is a `dynamic_update_slice` or a `scatter`. The sizes must be
    known, and the windows at most a quarter of a tensor of 64 elements or more.

    | Before | After |
    | --- | --- |
    | `select(broadcast(p), a, b)`, where `a` and `b` are one tensor after updates | Updates that write only where `p` chooses them |
    | In a loop, the same with a scalar `p`, and any reads between the updates | A branch |
    | In a loop, `select(iota == i, y, x)` | An update of `x` at `i` |
    | In a loop, `x + y` or `x - y`, where `y` is zeros after updates, pads, scalings, sums, branches or loops | Updates of `x + 0` |
    | `x + 0`, where `x` can hold no -0 | `x` |
    | `x + 0`, where a carry that holds no -0 stays so | A branch, taken until the carry holds none |
  }];
  let dependentDialects = ["::mlir::topt::ToptDialect"];
}

def OrderUpdatesPass : Pass<"topt-order-updates", "::mlir::func::FuncOp"> {
  let summary = "Internal: lets an update be the last op that needs its operand";
  let description = [{
    The ops that read a tensor move before the update, loop or branch that
    would overwrite it. Of two updates of one tensor, one whose result is only
    read comes first and is then undone. This applies within loops, and
    throughout a function that has donated arguments.
  }];
  let dependentDialects = ["::mlir::topt::ToptDialect"];
}

def HoistInvariantsPass : Pass<"topt-hoist-invariants", "::mlir::func::FuncOp"> {
  let summary = "Internal: moves work that a loop would repeat in front of it";
  let description = [{
    Moves each op that has no side effect, holds no loop and depends on no
    carry. `topt-sink-cheap-ops` brings back those that cost less than a load.
  }];
}

def UnrollLoopsPass : Pass<"topt-unroll-loops", "::mlir::func::FuncOp"> {
  let summary = "Internal: unrolls short loops of elementwise ops";
  let description = [{
    Such a loop passes over its carries once for each iteration; unrolled, it is
    one kernel. The rounds of the Threefry generator are an example. The body
    may also broadcast, and read from tables of up to 16 elements. A loop that
    runs once or never goes whatever its body holds.
  }];
  let options = [
    Option<"maxTrips", "max-trips", "int64_t", "16", "The most iterations">,
    Option<"maxOps", "max-ops", "int64_t", "512",
           "The most ops in all copies of the body together">
  ];
}

def LayOutImagesPass : Pass<"topt-lay-out-images", "::mlir::func::FuncOp"> {
  let summary = "Internal: puts the features last between convolutions";
  let description = [{
    Elementwise ops, windows, pads, slices and concatenations follow, so that a
    network is transposed only at its ends. The padding of a dense convolution
    with features last becomes a `pad` of its own.
  }];
}

def MarkContractionsPass : Pass<"topt-mark-contractions", "::mlir::func::FuncOp"> {
  let summary = "Internal: marks the products that a sum may take unrounded";
  let description = [{
    Such a product is an f32 or f64 `mul` that has one reader: an `add`, a
    `reduce`, or a `sub` that takes it from something other than a product. A
    sum of two products and nothing else takes neither. The pass runs before
    anything is copied, while the count of readers is the program's own.

    ```mlir
    %p = topt.mul %a, %b {topt.contractible = 0} : tensor<8xf32>
    %s = topt.add %p, %c : tensor<8xf32>
    ```
  }];
}

def UnmarkCopiesPass : Pass<"topt-unmark-copies", "::mlir::func::FuncOp"> {
  let summary = "Internal: lets no product fuse that has been copied";
  let description = [{
    A rewrite may part one copy from its sum and not another. So products that
    share the mark of `topt-mark-contractions` lose it, and all are rounded.
  }];
}

def MarkComparedSumsPass : Pass<"topt-mark-compared-sums", "::mlir::func::FuncOp"> {
  let summary = "Internal: marks the sums that are set against each other";
  let description = [{
    Two float sums of one size are marked `topt.compared` if a `sub` or a
    `compare` has one on each side, as in `0.5 * sum(a * a) - 0.5 * sum(b * b)`.
    Nothing is then fused into either, so equal terms give equal sums.
  }];
}

def SinkCheapOpsPass : Pass<"topt-sink-cheap-ops", "::mlir::func::FuncOp"> {
  let summary = "Internal: copies generated tensors into the regions that use them";
  let description = [{
    Fusion does not cross the edge of a region. So each region gets its own
    splat constants, iotas and broadcasts, and the masks made from them, which
    then never reach memory. Canonicalization would move constants out again,
    so this pass comes last.
  }];
}

#endif // TENSOROPT_TRANSFORMS_PASSES_TD
