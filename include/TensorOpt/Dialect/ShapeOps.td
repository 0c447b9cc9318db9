//===- ShapeOps.td - Ops that make or rearrange tensors ----*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_SHAPEOPS_TD
#define TENSOROPT_DIALECT_SHAPEOPS_TD

include "TensorOpt/Dialect/Base.td"

def Topt_ConstantOp : Topt_Op<"constant", [
    Pure, ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let summary = "A tensor known at compile time";
  let description = [{
    The value is `dense`, or a `dense_resource` whose blob holds the elements in
    row-major order, a boolean as one byte.

    ```mlir
    %c = topt.constant dense<[1.0, 2.0]> : tensor<2xf32>
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Topt_Static<Topt_Tensor>:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Topt_IotaOp : Topt_Op<"iota", [Pure]> {
  let summary = "Each element is its own index along `dimension`";
  let description = [{
    ```mlir
    %columns = topt.iota dimension = 1 : tensor<2x3xi32>
    ```
  }];
  let arguments = (ins Topt_IntAttr:$dimension);
  let results = (outs Topt_Static<Topt_NumberTensor>:$result);
  let assemblyFormat = "`dimension` `=` $dimension attr-dict `:` type($result)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Topt_RngBitGeneratorOp : Topt_Op<"rng_bit_generator", [Pure]> {
  let summary = "Random bits, the same as XLA's, and the next state";
  let description = [{
    The state is a vector of 2 or 3 `ui64`, and `next_state` has its type.

    ```mlir
    %next, %bits = topt.rng_bit_generator philox %state
        : (tensor<2xui64>) -> (tensor<2xui64>, tensor<100xui32>)
    ```
  }];
  let arguments = (ins Topt_RngAlgorithm:$algorithm, Topt_IntTensor:$state);
  let results = (outs Topt_IntTensor:$next_state,
                      Topt_Static<Topt_RealTensor>:$output);
  let assemblyFormat = "$algorithm $state" # signature;
  let hasVerifier = 1;
}

def Topt_BroadcastOp : Topt_Op<"broadcast", [Pure]> {
  let summary = "Repeats a tensor along new dimensions, and those of size 1";
  let description = [{
    Dimension `d` of the operand becomes dimension `dimensions[d]` of the result,
    and has its size or size 1. The entries are distinct, in any order.

    ```mlir
    %rows = topt.broadcast %x dimensions = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, DenseI64ArrayAttr:$dimensions);
  let results = (outs Topt_Static<Topt_Tensor>:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$operand, "::llvm::ArrayRef<int64_t>":$shape,
                   "::llvm::ArrayRef<int64_t>":$dimensions)>
  ];
  let assemblyFormat = "$operand `dimensions` `=` $dimensions" # signature;
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Topt_ReshapeOp : Topt_Op<"reshape", [Pure]> {
  let summary = "The same elements, in row-major order, in another shape";
  let description = [{
    The element type and the number of elements stay.

    ```mlir
    %y = topt.reshape %x : (tensor<6xf32>) -> tensor<2x3xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand);
  let results = (outs Topt_Static<Topt_Tensor>:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$operand, "::llvm::ArrayRef<int64_t>":$shape)>
  ];
  let assemblyFormat = "$operand" # signature;
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Topt_TransposeOp : Topt_Op<"transpose", [Pure, Topt_Inferred]> {
  let summary = "Reorders dimensions";
  let description = [{
    Dimension `d` of the result is dimension `permutation[d]` of the operand.

    ```mlir
    %y = topt.transpose %x permutation = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, DenseI64ArrayAttr:$permutation);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = "$operand `permutation` `=` $permutation" # signature;
  let hasFolder = 1;
}

def Topt_ReverseOp : Topt_Op<"reverse", [Pure, Topt_Inferred]> {
  let summary = "Reverses the order of elements along some dimensions";
  let description = [{
    The dimensions are distinct.

    ```mlir
    %y = topt.reverse %x dimensions = [0] : (tensor<4xf32>) -> tensor<4xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, DenseI64ArrayAttr:$dimensions);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = "$operand `dimensions` `=` $dimensions" # signature;
  let hasFolder = 1;
}

def Topt_ConcatenateOp : Topt_Op<"concatenate", [Pure, Topt_Inferred]> {
  let summary = "Joins tensors along a dimension";
  let description = [{
    There is at least one input. All have one element type, and differ in size
    only along `dimension`.

    ```mlir
    %z = topt.concatenate %x, %y dimension = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
    ```
  }];
  let arguments = (ins Variadic<Topt_Tensor>:$inputs, Topt_IntAttr:$dimension);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = "$inputs `dimension` `=` $dimension" # signature;
  let hasFolder = 1;
}

def Topt_PadOp : Topt_Op<"pad", [Pure, Topt_Inferred]> {
  let summary = "Puts a value around and between the elements";
  let description = [{
    `padding_value` is a scalar of the operand's element type. Along each
    dimension, `interior` copies of it, 0 or more, go between neighbours; then
    `low` go before and `high` after. A negative `low` or `high` removes
    elements instead, but no size may become negative.

    ```mlir
    %y = topt.pad %x, %zero low = [1] high = [-1] interior = [1]
        : (tensor<3xf32>, tensor<f32>) -> tensor<5xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, Topt_Tensor:$padding_value,
                       DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high,
                       DenseI64ArrayAttr:$interior);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = [{
    $operand `,` $padding_value `low` `=` $low `high` `=` $high
    `interior` `=` $interior
  }] # signature;
  let hasFolder = 1;
}

def Topt_SliceOp : Topt_Op<"slice", [Pure, Topt_Inferred]> {
  let summary = "A strided box of a tensor";
  let description = [{
    Along each dimension, `0 <= start <= limit <= size` and `stride >= 1`. The
    text has `start:limit`, then `:stride` unless that is 1.

    ```mlir
    %y = topt.slice %x [0:2, 1:8:3] : (tensor<4x8xf32>) -> tensor<2x3xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, DenseI64ArrayAttr:$start,
                       DenseI64ArrayAttr:$limit, DenseI64ArrayAttr:$stride);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat =
      "$operand custom<Ranges>($start, $limit, $stride)" # signature;
  let hasFolder = 1;
}

#endif // TENSOROPT_DIALECT_SHAPEOPS_TD
