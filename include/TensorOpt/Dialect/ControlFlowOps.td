//===- ControlFlowOps.td - Loops, branches and calls -------*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_CONTROLFLOWOPS_TD
#define TENSOROPT_DIALECT_CONTROLFLOWOPS_TD

include "TensorOpt/Dialect/Base.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"

def Topt_WhileOp : Topt_Op<"while", [
    RecursiveMemoryEffects, SingleBlock, Topt_Inferred]> {
  let summary = "Runs `body` for as long as `cond` yields true";
  let description = [{
    Both regions take the carries, which start as `inits` and keep their types,
    and the size of each `?`. `cond` yields a boolean scalar, and `body` the next
    carries. The results are the last carries.

    ```mlir
    %last = topt.while (%zero) : (tensor<i32>) -> tensor<i32> cond(%i: tensor<i32>) {
      %more = topt.compare lt %i, %ten : (tensor<i32>, tensor<i32>) -> tensor<i1>
      topt.yield %more : tensor<i1>
    } body(%i: tensor<i32>) {
      %next = topt.add %i, %one : tensor<i32>
      topt.yield %next : tensor<i32>
    }
    ```
  }];
  let arguments = (ins Variadic<Topt_Tensor>:$inits);
  let results = (outs Variadic<Topt_Tensor>:$results);
  let regions = (region SizedRegion<1>:$cond, SizedRegion<1>:$body);
  let assemblyFormat = "` ` `(` $inits `)`" # signature #
      " `cond` `` custom<Body>($cond) `body` `` custom<Body>($body)";
  let hasRegionVerifier = 1;
}

def Topt_CaseOp : Topt_Op<"case", [
    RecursiveMemoryEffects, RecursivelySpeculatable, SingleBlock,
    DeclareOpInterfaceMethods<RegionBranchOpInterface, ["areTypesCompatible"]>]> {
  let summary = "Runs the one branch that `index` names";
  let description = [{
    `index` is an `i32` scalar; out of range, it names the last branch. There is
    at least one branch. None takes arguments, and each yields the results.

    ```mlir
    %z = topt.case %index : (tensor<i32>) -> tensor<4xf32> {
      topt.yield %x : tensor<4xf32>
    }, {
      topt.yield %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins Topt_IntTensor:$index);
  let results = (outs Variadic<Topt_Tensor>:$results);
  let regions = (region VariadicRegion<SizedRegion<1>>:$branches);
  let assemblyFormat = "$index" # signature # " $branches";
  let hasRegionVerifier = 1;
}

def Topt_YieldOp : Topt_Op<"yield", [Pure, ReturnLike, Terminator]> {
  let summary = "Ends a region of a `topt` op, and gives its values";
  let description = [{
    ```mlir
    topt.yield %x, %i : tensor<4xf32>, tensor<i32>
    ```
  }];
  let arguments = (ins Variadic<Topt_Tensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let hasVerifier = 1;
}

def Topt_CustomCallOp : Topt_Op<"custom_call", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Calls a `ToptLibraryFunction` by its symbol";
  let description = [{
    The callee, whose name is not empty, gets the buffers of the inputs, then
    those of the results, and `parameters`. Unless it `has_side_effect`, equal
    calls may be merged and unused ones dropped.

    If the results have `?`s, the last inputs are their sizes, as for
    `dynamic_broadcast`. The callee gets those too.

    ```mlir
    %y = topt.custom_call "my_filter"(%x) [1024] : (tensor<1024xf32>) -> tensor<1024xf32>
    ```
  }];
  let arguments = (ins StrAttr:$callee, Variadic<Topt_Tensor>:$inputs,
                       DenseI64ArrayAttr:$parameters, UnitAttr:$has_side_effect);
  let results = (outs Variadic<Topt_Tensor>:$results);
  let assemblyFormat = [{
    $callee `(` $inputs `)` $parameters (`has_side_effect` $has_side_effect^)?
  }] # signature;
  let extraClassDeclaration = [{
    /// The last inputs: one for each `?` of the results.
    ::mlir::OperandRange getSizes();
  }];
  let hasVerifier = 1;
}

def Topt_OptimizationBarrierOp : Topt_Op<"optimization_barrier", [
    Pure, Topt_Inferred]> {
  let summary = "Gives its inputs, and hides them from rewrites";
  let description = [{
    ```mlir
    %y = topt.optimization_barrier %x : (tensor<4xf32>) -> tensor<4xf32>
    ```
  }];
  let arguments = (ins Variadic<Topt_Tensor>:$inputs);
  let results = (outs Variadic<Topt_Tensor>:$results);
  let assemblyFormat = "$inputs" # signature;
}

#endif // TENSOROPT_DIALECT_CONTROLFLOWOPS_TD
