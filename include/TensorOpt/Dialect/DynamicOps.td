//===- DynamicOps.td - Ops whose sizes are values ----------*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_DYNAMICOPS_TD
#define TENSOROPT_DIALECT_DYNAMICOPS_TD

include "TensorOpt/Dialect/Base.td"

def Topt_DimensionSizeOp : Topt_Op<"dimension_size", [Pure, Topt_Inferred]> {
  let summary = "The size of one dimension, as an `i64` scalar";
  let description = [{
    ```mlir
    %rows = topt.dimension_size %x dimension = 0 : (tensor<?x3xf32>) -> tensor<i64>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, Topt_IntAttr:$dimension);
  let results = (outs Topt_IntTensor:$result);
  let assemblyFormat = "$operand `dimension` `=` $dimension" # signature;
  let hasFolder = 1;
}

def Topt_ShapeAssertionOp : Topt_Op<"shape_assertion", [
    MemoryEffects<[MemWrite]>]> {
  let summary = "Refuses the sizes for which `condition` is false";
  let description = [{
    `condition` is a boolean scalar, and `values` are `i64` scalars. In
    `message`, `{0}` stands for the first of them, and so on. To be compiled,
    all must follow from constants and `dimension_size` alone.

    ```mlir
    topt.shape_assertion %is_even, "cannot pair {0} rows"(%rows) : tensor<i1>, tensor<i64>
    ```
  }];
  let arguments = (ins Topt_BoolTensor:$condition, StrAttr:$message,
                       Variadic<Topt_IntTensor>:$values);
  let assemblyFormat =
      "$condition `,` $message (`(` $values^ `)`)? attr-dict `:` type(operands)";
  let hasVerifier = 1;
}

def Topt_DynamicIotaOp : Topt_Op<"dynamic_iota", [Pure]> {
  let summary = "As `iota`, in a shape that has a `?`";
  let description = [{
    `sizes` is as for `dynamic_broadcast`.

    ```mlir
    %i = topt.dynamic_iota sizes(%rows) dimension = 0 : (tensor<i64>) -> tensor<?x3xi32>
    ```
  }];
  let arguments = (ins Variadic<Topt_IntTensor>:$sizes, Topt_IntAttr:$dimension);
  let results = (outs Topt_NumberTensor:$result);
  let assemblyFormat = "`sizes` `(` $sizes `)` `dimension` `=` $dimension" # signature;
  let hasVerifier = 1;
}

def Topt_DynamicRngBitGeneratorOp : Topt_Op<"dynamic_rng_bit_generator", [Pure]> {
  let summary = "As `rng_bit_generator`, for bits whose shape has a `?`";
  let description = [{
    `sizes` has an `i64` scalar for each `?` of `output`. The state has no `?`.

    ```mlir
    %next, %bits = topt.dynamic_rng_bit_generator philox %state sizes(%rows)
        : (tensor<2xui64>, tensor<i64>) -> (tensor<2xui64>, tensor<?x4xui32>)
    ```
  }];
  let arguments = (ins Topt_RngAlgorithm:$algorithm,
                       Topt_Static<Topt_IntTensor>:$state,
                       Variadic<Topt_IntTensor>:$sizes);
  let results = (outs Topt_Static<Topt_IntTensor>:$next_state,
                      Topt_RealTensor:$output);
  let assemblyFormat = "$algorithm $state `sizes` `(` $sizes `)`" # signature;
  let hasVerifier = 1;
}

def Topt_DynamicBroadcastOp : Topt_Op<"dynamic_broadcast", [Pure]> {
  let summary = "As `broadcast`, to a shape that has a `?`";
  let description = [{
    `sizes` has an `i64` scalar for each `?` of the result, in order. To be
    compiled, they must follow from constants and `dimension_size` alone.

    ```mlir
    %y = topt.dynamic_broadcast %x sizes(%rows) dimensions = [1]
        : (tensor<3xf32>, tensor<i64>) -> tensor<?x3xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, Variadic<Topt_IntTensor>:$sizes,
                       DenseI64ArrayAttr:$dimensions);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat =
      "$operand `sizes` `(` $sizes `)` `dimensions` `=` $dimensions" # signature;
  let hasVerifier = 1;
}

def Topt_DynamicReshapeOp : Topt_Op<"dynamic_reshape", [Pure]> {
  let summary = "As `reshape`, to a shape that has a `?`";
  let description = [{
    `sizes` is as for `dynamic_broadcast`.

    ```mlir
    %y = topt.dynamic_reshape %x sizes(%rows)
        : (tensor<?x6xf32>, tensor<i64>) -> tensor<?x2x3xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, Variadic<Topt_IntTensor>:$sizes);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = "$operand `sizes` `(` $sizes `)`" # signature;
  let hasVerifier = 1;
}

def Topt_DynamicPadOp : Topt_Op<"dynamic_pad", [Pure, SameVariadicOperandSize]> {
  let summary = "As `pad`, by amounts that are values";
  let description = [{
    `low`, `high` and `interior` each have an `i64` scalar for each dimension.
    To be compiled, they must follow from constants and `dimension_size` alone.

    ```mlir
    %y = topt.dynamic_pad %x, %zero low(%none) high(%rows) interior(%none)
        : (tensor<?xf32>, tensor<f32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, Topt_Tensor:$padding_value,
                       Variadic<Topt_IntTensor>:$low,
                       Variadic<Topt_IntTensor>:$high,
                       Variadic<Topt_IntTensor>:$interior);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = [{
    $operand `,` $padding_value `low` `(` $low `)` `high` `(` $high `)`
    `interior` `(` $interior `)`
  }] # signature;
  let hasVerifier = 1;
}

def Topt_SizedSliceOp : Topt_Op<"sized_slice", [Pure, AttrSizedOperandSegments]> {
  let summary = "As `dynamic_slice`, with strides, for a box whose shape has a `?`";
  let description = [{
    `sizes` is as for `dynamic_broadcast`. Element `i` along a dimension is the
    operand's `start + i * stride`, where the stride is positive. The box must
    fit in the operand, and each start is clamped so that it does.

    ```mlir
    %tail = topt.sized_slice %x[%one] sizes(%rest) strides = [1]
        : (tensor<?xf32>, tensor<i64>, tensor<i64>) -> tensor<?xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand,
                       Variadic<Topt_IntTensor>:$start_indices,
                       Variadic<Topt_IntTensor>:$sizes,
                       DenseI64ArrayAttr:$strides);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = [{
    $operand `[` $start_indices `]` `sizes` `(` $sizes `)` `strides` `=` $strides
  }] # signature;
  let hasVerifier = 1;
}

def Topt_DynamicGatherOp : Topt_Op<"dynamic_gather", [Pure]> {
  let summary = "As `gather`, for boxes whose shape has a `?`";
  let description = [{
    `sizes` is as for `dynamic_broadcast`. A box has the sizes of the result's
    `offset_dims`, and size 1 along the dimensions that it loses.

    ```mlir
    %rows = topt.dynamic_gather %table[%ids] sizes(%width) offset_dims = [1]
        collapsed_slice_dims = [0] start_index_map = [0] index_vector_dim = 1
        : (tensor<100x?xf32>, tensor<5x1xi32>, tensor<i64>) -> tensor<5x?xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, Topt_IntTensor:$start_indices,
                       Variadic<Topt_IntTensor>:$sizes,
                       Topt_OptionalList:$offset_dims,
                       Topt_OptionalList:$collapsed_slice_dims,
                       Topt_OptionalList:$operand_batching_dims,
                       Topt_OptionalList:$start_indices_batching_dims,
                       DenseI64ArrayAttr:$start_index_map,
                       Topt_IntAttr:$index_vector_dim);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = [{
    $operand `[` $start_indices `]` `sizes` `(` $sizes `)`
    (`offset_dims` `=` $offset_dims^)?
    (`collapsed_slice_dims` `=` $collapsed_slice_dims^)?
    (`batching_dims` `=` $operand_batching_dims^ `x` $start_indices_batching_dims)?
    `start_index_map` `=` $start_index_map `index_vector_dim` `=` $index_vector_dim
  }] # signature;
  let hasVerifier = 1;
}

#endif // TENSOROPT_DIALECT_DYNAMICOPS_TD
