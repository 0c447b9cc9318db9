//===- Passes.td - From foreign dialects to topt -----------*- tablegen -*-===//

#ifndef TENSOROPT_IMPORT_PASSES_TD
#define TENSOROPT_IMPORT_PASSES_TD

include "mlir/Pass/PassBase.td"

def ImportOps : Pass<"topt-import-ops", "::mlir::ModuleOp"> {
  let summary = "Internal: replace StableHLO, CHLO and TensorFlow ops with topt";
  let description = [{
    Tuples become their elements. Tokens, sharding and JAX's platform index are
    dropped. An op that needs sizes which only a call can give waits for
    `topt-specialize-shapes`. Ops of other dialects are left alone.

    ```mlir
    %y = stablehlo.clamp %low, %x, %x : (tensor<f32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    ```

    becomes

    ```mlir
    %lows = topt.broadcast %low dimensions = [] : (tensor<f32>) -> tensor<4xf32>
    %y = topt.clamp %lows, %x, %x : tensor<4xf32>
    ```
  }];
  let options = [
    Option<"platformIndex", "platform-index", "int64_t", "-1",
           "Which platform of a JAX export to take; by default the first that "
           "calls LAPACK, or else the first">
  ];
  let dependentDialects = ["::mlir::func::FuncDialect", "::mlir::topt::ToptDialect"];
}

def SpecializeShapes : Pass<"topt-specialize-shapes", "::mlir::ModuleOp"> {
  let summary = "Internal: make a function static for given argument types";
  let description = [{
    Sizes, and the integers computed from them, become constants. Shape
    assertions are checked, and the ops that waited for sizes are imported. Other
    functions with unknown sizes are erased. With `argument-types=tensor<3xf32>`,

    ```mlir
    %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
    %shape = topt.reshape %n : (tensor<i32>) -> tensor<1xi32>
    %i = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
    ```

    becomes

    ```mlir
    %i = topt.iota dimension = 0 : tensor<3xi32>
    ```
  }];
  let options = [
    Option<"functionName", "function", "std::string", [{"main"}],
           "The function to specialise">,
    ListOption<"typeNames", "argument-types", "std::string",
               "A static type for each of its arguments">
  ];
  let dependentDialects = ["::mlir::func::FuncDialect", "::mlir::topt::ToptDialect"];
}

def LowerNarrowTypes : Pass<"topt-lower-narrow-types", "::mlir::ModuleOp"> {
  let summary = "Internal: store integers and floats of few bits as bytes";
  let description = [{
    Tensors of 2-bit and 4-bit integers, and of floats of at most 8 bits, become
    tensors of `ui8` with those bits at the low end. An op that computes decodes
    its operands to a byte or to `f32`, and encodes its results.

    ```mlir
    %y = topt.convert %x : (tensor<4xui4>) -> tensor<4xf32>
    ```

    becomes

    ```mlir
    %mask = topt.constant dense<15> : tensor<4xui8>
    %low = topt.and %x, %mask : tensor<4xui8>
    %y = topt.convert %low : (tensor<4xui8>) -> tensor<4xf32>
    ```
  }];
  let dependentDialects = ["::mlir::topt::ToptDialect"];
}

#endif // TENSOROPT_IMPORT_PASSES_TD
