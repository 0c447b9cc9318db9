//===- ReductionOps.td - Reductions, scans and sorts -------*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_REDUCTIONOPS_TD
#define TENSOROPT_DIALECT_REDUCTIONOPS_TD

include "TensorOpt/Dialect/Base.td"

// An op whose regions are functions of scalars.
class Topt_CombiningOp<string mnemonic, list<Trait> traits = []>
    : Topt_Op<mnemonic, [RecursiveMemoryEffects, RecursivelySpeculatable,
                         SingleBlock, Topt_Inferred] # traits> {
  let hasRegionVerifier = 1;
}

class Topt_ReductionOp<string mnemonic, dag attributes, string format>
    : Topt_CombiningOp<mnemonic, [SameVariadicOperandSize]> {
  let arguments = !con((ins Variadic<Topt_Tensor>:$inputs,
                            Variadic<Topt_Tensor>:$inits), attributes);
  let results = (outs Variadic<Topt_Tensor>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let assemblyFormat = "$inputs `inits` `(` $inits `)` " # format #
      signature # " `combiner` `` custom<Body>($combiner)";
}

def Topt_ReduceOp : Topt_ReductionOp<"reduce",
    (ins DenseI64ArrayAttr:$dimensions), "`dimensions` `=` $dimensions"> {
  let summary = "Combines the elements along some dimensions";
  let description = [{
    The inputs have one shape, and each has an init, a scalar of its element
    type. The combiner takes an accumulator for each input, then an element of
    each, and yields the new accumulators. The dimensions are distinct.

    ```mlir
    %sums = topt.reduce %x inits(%zero) dimensions = [1]
        : (tensor<4x8xf32>, tensor<f32>) -> tensor<4xf32>
        combiner(%a: tensor<f32>, %b: tensor<f32>) {
      %sum = topt.add %a, %b : tensor<f32>
      topt.yield %sum : tensor<f32>
    }
    ```
  }];
}

def Topt_ReduceWindowOp : Topt_ReductionOp<"reduce_window",
    (ins DenseI64ArrayAttr:$window_dimensions, DenseI64ArrayAttr:$window_strides,
         DenseI64ArrayAttr:$base_dilations, DenseI64ArrayAttr:$window_dilations,
         DenseI64ArrayAttr:$padding_low, DenseI64ArrayAttr:$padding_high), [{
      `window` `=` $window_dimensions `strides` `=` $window_strides
      `base_dilations` `=` $base_dilations `window_dilations` `=` $window_dilations
      `low` `=` $padding_low `high` `=` $padding_high
    }]> {
  let summary = "Combines the elements of each position of a sliding window";
  let description = [{
    Inputs, inits and combiner are as for `reduce`. Each input is first dilated
    and padded with its init. Window sizes, strides and dilations are positive;
    padding may be negative.

    ```mlir
    %pooled = topt.reduce_window %x inits(%lowest) window = [2] strides = [2]
        base_dilations = [1] window_dilations = [1] low = [0] high = [0]
        : (tensor<8xf32>, tensor<f32>) -> tensor<4xf32>
        combiner(%a: tensor<f32>, %b: tensor<f32>) {
      %max = topt.max %a, %b : tensor<f32>
      topt.yield %max : tensor<f32>
    }
    ```
  }];
}

def Topt_ScanOp : Topt_ReductionOp<"scan",
    (ins Topt_IntAttr:$dimension, UnitAttr:$reverse),
    "`dimension` `=` $dimension (`reverse` $reverse^)?"> {
  let summary = "Inclusive cumulative reduction along a dimension";
  let description = [{
    Inputs, inits and combiner are as for `reduce`. Element `i` of a result
    combines the init with elements 0 to `i`; with `reverse`, with those from the
    last down to `i`.

    ```mlir
    %sums = topt.scan %x inits(%zero) dimension = 0
        : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
        combiner(%a: tensor<f32>, %b: tensor<f32>) {
      %sum = topt.add %a, %b : tensor<f32>
      topt.yield %sum : tensor<f32>
    }
    ```
  }];
}

def Topt_SelectAndScatterOp : Topt_CombiningOp<"select_and_scatter"> {
  let summary = "Sends each element of `source` to the one its window selects";
  let description = [{
    `source` has one element for each position of the window on the padded
    operand. `select` takes the choice so far and the next element of a window,
    and yields whether to keep the choice; padding is never chosen. The result
    has the operand's type and starts as `init`, a scalar. `scatter` combines
    each element of `source` into the place chosen. All three operands have one
    element type.

    ```mlir
    %dx = topt.select_and_scatter %x, %dy init(%zero) window = [2] strides = [2]
        low = [0] high = [0] : (tensor<8xf32>, tensor<4xf32>, tensor<f32>) -> tensor<8xf32>
        select(%a: tensor<f32>, %b: tensor<f32>) {
      %keep = topt.compare ge %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
      topt.yield %keep : tensor<i1>
    } scatter(%a: tensor<f32>, %b: tensor<f32>) {
      %sum = topt.add %a, %b : tensor<f32>
      topt.yield %sum : tensor<f32>
    }
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, Topt_Tensor:$source,
                       Topt_Tensor:$init, DenseI64ArrayAttr:$window_dimensions,
                       DenseI64ArrayAttr:$window_strides,
                       DenseI64ArrayAttr:$padding_low,
                       DenseI64ArrayAttr:$padding_high);
  let results = (outs Topt_Tensor:$result);
  let regions = (region SizedRegion<1>:$select, SizedRegion<1>:$scatter);
  let assemblyFormat = [{
    $operand `,` $source `init` `(` $init `)`
    `window` `=` $window_dimensions `strides` `=` $window_strides
    `low` `=` $padding_low `high` `=` $padding_high
  }] # signature # [{
    `select` `` custom<Body>($select) `scatter` `` custom<Body>($scatter)
  }];
}

def Topt_SortOp : Topt_CombiningOp<"sort"> {
  let summary = "Sorts tensors together along a dimension";
  let description = [{
    The inputs have one shape. The comparator takes two scalars of the first
    input, then two of the second and so on, and yields whether the first of each
    pair goes before the second. With `stable`, ties keep their order.

    ```mlir
    %sorted = topt.sort %x dimension = 0 stable : (tensor<8xi32>) -> tensor<8xi32>
        comparator(%a: tensor<i32>, %b: tensor<i32>) {
      %less = topt.compare lt %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
      topt.yield %less : tensor<i1>
    }
    ```
  }];
  let arguments = (ins Variadic<Topt_Tensor>:$inputs, Topt_IntAttr:$dimension,
                       UnitAttr:$is_stable);
  let results = (outs Variadic<Topt_Tensor>:$results);
  let regions = (region SizedRegion<1>:$comparator);
  let assemblyFormat = "$inputs `dimension` `=` $dimension (`stable` $is_stable^)?" #
      signature # " `comparator` `` custom<Body>($comparator)";
}

def Topt_TopKOp : Topt_Op<"top_k", [Pure, Topt_Inferred]> {
  let summary = "The `k` largest elements along the last dimension, and their indices";
  let description = [{
    The largest comes first, and of equal ones the lower index. Floats are in
    the total order of `compare`. `k` is between 0 and the last size, which fits
    the `i32` of the indices.

    ```mlir
    %values, %indices = topt.top_k %x k = 2
        : (tensor<4x8xf32>) -> (tensor<4x2xf32>, tensor<4x2xi32>)
    ```
  }];
  let arguments = (ins Topt_OrderedTensor:$operand, Topt_IntAttr:$k);
  let results = (outs Topt_OrderedTensor:$values, Topt_IntTensor:$indices);
  let assemblyFormat = "$operand `k` `=` $k" # signature;
}

#endif // TENSOROPT_DIALECT_REDUCTIONOPS_TD
