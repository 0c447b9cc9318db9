//===- IndexingOps.td - Ops at indices known at run time ---*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_INDEXINGOPS_TD
#define TENSOROPT_DIALECT_INDEXINGOPS_TD

include "TensorOpt/Dialect/Base.td"

def Topt_DynamicSliceOp : Topt_Op<"dynamic_slice", [Pure, Topt_Inferred]> {
  let summary = "A box of a tensor, from a corner known at run time";
  let description = [{
    There is one start index, an integer scalar, for each dimension. Each is
    clamped so that the box lies inside the operand, and `0 <= slice_sizes <= size`.

    ```mlir
    %row = topt.dynamic_slice %x[%i, %zero] sizes = [1, 8]
        : (tensor<4x8xf32>, tensor<i32>, tensor<i32>) -> tensor<1x8xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand,
                       Variadic<Topt_IntTensor>:$start_indices,
                       DenseI64ArrayAttr:$slice_sizes);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat =
      "$operand `[` $start_indices `]` `sizes` `=` $slice_sizes" # signature;
  let hasFolder = 1;
}

def Topt_DynamicUpdateSliceOp : Topt_Op<"dynamic_update_slice", [
    Pure, Topt_Inferred]> {
  let summary = "A tensor with one box replaced";
  let description = [{
    `update` has the operand's rank and element type, and is no larger along any
    dimension. The start indices are as for `dynamic_slice`.

    ```mlir
    %y = topt.dynamic_update_slice %x, %row[%i, %zero]
        : (tensor<4x8xf32>, tensor<1x8xf32>, tensor<i32>, tensor<i32>) -> tensor<4x8xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, Topt_Tensor:$update,
                       Variadic<Topt_IntTensor>:$start_indices);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat =
      "$operand `,` $update `[` $start_indices `]`" # signature;
  let hasFolder = 1;
}

def Topt_GatherOp : Topt_Op<"gather", [Pure, Topt_Inferred]> {
  let summary = "Many boxes of a tensor, each from its own corner";
  let description = [{
    `start_indices` holds index vectors along `index_vector_dim`, or single
    indices if that equals its rank. Entry `i` of a vector is the start along
    dimension `start_index_map[i]` of the operand, clamped so that a box of
    `slice_sizes` fits. Along `operand_batching_dims` the start is the vector's
    own position along `start_indices_batching_dims`, which have the same sizes.
    Elsewhere it is 0.

    Each box loses `collapsed_slice_dims` and `operand_batching_dims`, along
    which its size is 1 unless the result is empty. Its other dimensions become
    `offset_dims` of the result; the rest of the result's are the other
    dimensions of `start_indices`. These three lists are increasing.

    ```mlir
    %rows = topt.gather %table[%ids] offset_dims = [1] collapsed_slice_dims = [0]
        start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8]
        : (tensor<100x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand, Topt_IntTensor:$start_indices,
                       Topt_OptionalList:$offset_dims,
                       Topt_OptionalList:$collapsed_slice_dims,
                       Topt_OptionalList:$operand_batching_dims,
                       Topt_OptionalList:$start_indices_batching_dims,
                       DenseI64ArrayAttr:$start_index_map,
                       Topt_IntAttr:$index_vector_dim,
                       DenseI64ArrayAttr:$slice_sizes,
                       UnitAttr:$indices_are_sorted);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = [{
    $operand `[` $start_indices `]`
    (`offset_dims` `=` $offset_dims^)?
    (`collapsed_slice_dims` `=` $collapsed_slice_dims^)?
    (`batching_dims` `=` $operand_batching_dims^ `x` $start_indices_batching_dims)?
    `start_index_map` `=` $start_index_map
    `index_vector_dim` `=` $index_vector_dim `slice_sizes` `=` $slice_sizes
    (`indices_are_sorted` $indices_are_sorted^)?
  }] # signature;
}

def Topt_ScatterOp : Topt_Op<"scatter", [
    RecursiveMemoryEffects, RecursivelySpeculatable, SameVariadicOperandSize,
    SingleBlock, Topt_Inferred]> {
  let summary = "Combines many windows into tensors, each at its own corner";
  let description = [{
    The inverse of `gather`: `update_window_dims`, `inserted_window_dims`,
    `input_batching_dims`, `scatter_indices_batching_dims` and
    `scatter_dims_to_operand_dims` match its lists, in order. Nothing is clamped:
    an element of an update that falls outside the input is dropped. With
    `whole_windows`, the rest of its window is dropped too, as in XLA.

    The inputs have one shape, and so have the updates, one for each input and of
    its element type. The combiner takes a scalar of each input, then of each
    update, and yields the new elements.

    ```mlir
    %y = topt.scatter %x[%ids], %rows update_window_dims = [1] inserted_window_dims = [0]
        scatter_dims_to_operand_dims = [0] index_vector_dim = 1
        : (tensor<100x8xf32>, tensor<5x1xi32>, tensor<5x8xf32>) -> tensor<100x8xf32>
        combiner(%old: tensor<f32>, %new: tensor<f32>) {
      %sum = topt.add %old, %new : tensor<f32>
      topt.yield %sum : tensor<f32>
    }
    ```
  }];
  let arguments = (ins Variadic<Topt_Tensor>:$inputs,
                       Topt_IntTensor:$scatter_indices,
                       Variadic<Topt_Tensor>:$updates,
                       Topt_OptionalList:$update_window_dims,
                       Topt_OptionalList:$inserted_window_dims,
                       Topt_OptionalList:$input_batching_dims,
                       Topt_OptionalList:$scatter_indices_batching_dims,
                       DenseI64ArrayAttr:$scatter_dims_to_operand_dims,
                       Topt_IntAttr:$index_vector_dim,
                       UnitAttr:$indices_are_sorted, UnitAttr:$unique_indices,
                       UnitAttr:$whole_windows);
  let results = (outs Variadic<Topt_Tensor>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let assemblyFormat = [{
    $inputs `[` $scatter_indices `]` `,` $updates
    (`update_window_dims` `=` $update_window_dims^)?
    (`inserted_window_dims` `=` $inserted_window_dims^)?
    (`batching_dims` `=` $input_batching_dims^ `x` $scatter_indices_batching_dims)?
    `scatter_dims_to_operand_dims` `=` $scatter_dims_to_operand_dims
    `index_vector_dim` `=` $index_vector_dim
    (`indices_are_sorted` $indices_are_sorted^)? (`unique_indices` $unique_indices^)?
    (`whole_windows` $whole_windows^)?
  }] # signature # " `combiner` `` custom<Body>($combiner)";
  let hasRegionVerifier = 1;
  let useCustomPropertiesEncoding = 1;
}

#endif // TENSOROPT_DIALECT_INDEXINGOPS_TD
