//===- LinearAlgebraOps.td - Products, bands and solves ----*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_LINEARALGEBRAOPS_TD
#define TENSOROPT_DIALECT_LINEARALGEBRAOPS_TD

include "TensorOpt/Dialect/Base.td"

def Topt_DotGeneralOp : Topt_Op<"dot_general", [
    Pure, Topt_Inferred, Topt_FreeElementType]> {
  let summary = "Batched product of two tensors";
  let description = [{
    Batching and contracting dimensions pair up, with equal sizes, and none is
    named twice. The result has the batching dimensions, then the others of
    `lhs`, then the others of `rhs`. The operands are converted to the result's
    element type, which is that of `lhs` unless given. It is complex if either
    operand is.

    ```mlir
    %c = topt.dot_general %a, %b batching = [0] x [0] contracting = [2] x [1]
        : (tensor<8x2x3xf32>, tensor<8x3x4xf32>) -> tensor<8x2x4xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$lhs, Topt_Tensor:$rhs,
                       Topt_OptionalList:$lhs_batching_dimensions,
                       Topt_OptionalList:$rhs_batching_dimensions,
                       DenseI64ArrayAttr:$lhs_contracting_dimensions,
                       DenseI64ArrayAttr:$rhs_contracting_dimensions);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs
    (`batching` `=` $lhs_batching_dimensions^ `x` $rhs_batching_dimensions)?
    `contracting` `=` $lhs_contracting_dimensions `x` $rhs_contracting_dimensions
  }] # signature;
  let hasVerifier = 1;
}

def Topt_ConvolutionOp : Topt_Op<"convolution", [
    Pure, Topt_Inferred, Topt_FreeElementType]> {
  let summary = "Products of a kernel, `rhs`, with each window of `lhs`";
  let description = [{
    Three permutations say what each dimension is. `input_dimensions` and
    `output_dimensions` name the batch, the feature, then the spatial
    dimensions. `kernel_dimensions` names the output feature, the input feature,
    then the spatial ones. The other lists have an entry for each spatial
    dimension; strides and dilations are positive, and padding may be negative.

    `feature_group_count` divides the input's features, giving the kernel's input
    features. `batch_group_count` divides the batch. Both divide the output
    features, and at most one is above 1. Element types are as for `dot_general`.

    ```mlir
    %y = topt.convolution %x, %w input = [0, 2, 1] kernel = [2, 1, 0] output = [0, 2, 1]
        strides = [1] low = [1] high = [1] lhs_dilation = [1] rhs_dilation = [1]
        reversal = [false] : (tensor<8x32x4xf32>, tensor<3x4x16xf32>) -> tensor<8x32x16xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$lhs, Topt_Tensor:$rhs,
                       DenseI64ArrayAttr:$input_dimensions,
                       DenseI64ArrayAttr:$kernel_dimensions,
                       DenseI64ArrayAttr:$output_dimensions,
                       DenseI64ArrayAttr:$window_strides,
                       DenseI64ArrayAttr:$padding_low,
                       DenseI64ArrayAttr:$padding_high,
                       DenseI64ArrayAttr:$lhs_dilation,
                       DenseI64ArrayAttr:$rhs_dilation,
                       DenseBoolArrayAttr:$window_reversal,
                       DefaultValuedAttr<Topt_IntAttr, "1">:$feature_group_count,
                       DefaultValuedAttr<Topt_IntAttr, "1">:$batch_group_count);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `input` `=` $input_dimensions `kernel` `=` $kernel_dimensions
    `output` `=` $output_dimensions `strides` `=` $window_strides
    `low` `=` $padding_low `high` `=` $padding_high
    `lhs_dilation` `=` $lhs_dilation `rhs_dilation` `=` $rhs_dilation
    `reversal` `=` $window_reversal
    (`feature_groups` `=` $feature_group_count^)?
    (`batch_groups` `=` $batch_group_count^)?
  }] # signature;
  let hasVerifier = 1;
}

def Topt_FftOp : Topt_Op<"fft", [Pure, Topt_Inferred]> {
  let summary = "Discrete Fourier transform over the last dimensions";
  let description = [{
    `lengths` has the 1 to 3 last sizes of the signal. `fft` and `ifft` keep a
    complex type. `rfft` takes `f32` or `f64` and keeps `n / 2 + 1` frequencies of
    the last dimension, or none of none; `irfft` is its inverse. Inverses divide by
    the number of points.

    ```mlir
    %y = topt.fft rfft %x lengths = [8] : (tensor<4x8xf32>) -> tensor<4x5xcomplex<f32>>
    ```
  }];
  let arguments = (ins Topt_FftKind:$kind, Topt_InexactTensor:$operand,
                       DenseI64ArrayAttr:$lengths);
  let results = (outs Topt_InexactTensor:$result);
  let assemblyFormat = "$kind $operand `lengths` `=` $lengths" # signature;
}

def Topt_BandPartOp : Topt_Op<"band_part", [Pure, Topt_Inferred]> {
  let summary = "Zeroes each matrix outside a band";
  let description = [{
    The input is `[..., m, n]`. Element `(i, j)` is kept when `i - j <= num_lower`
    and `j - i <= num_upper`, and is zero otherwise, even if it was NaN. A negative
    bound keeps that whole side. The bounds are `i32` or `i64` scalars.

    ```mlir
    %lower = topt.band_part %a, %minus_one, %zero
        : (tensor<4x4xf32>, tensor<i32>, tensor<i32>) -> tensor<4x4xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$input, Topt_IntTensor:$num_lower,
                       Topt_IntTensor:$num_upper);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = "$input `,` $num_lower `,` $num_upper" # signature;
  let hasFolder = 1;
}

class Topt_DiagonalOp<string mnemonic> : Topt_Op<mnemonic, [Pure, Topt_Inferred]> {
  let arguments = (ins Topt_Tensor:$input,
                       DefaultValuedAttr<Topt_IntAttr, "0">:$batch_dims,
                       DefaultValuedAttr<Topt_IntAttr, "0">:$offset);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = [{
    $input (`batch_dims` `=` $batch_dims^)? (`offset` `=` $offset^)?
  }] # signature;
  let hasFolder = 1;
}

def Topt_DiagOp : Topt_DiagonalOp<"diag"> {
  let summary = "A tensor with the input on its diagonal, and zeros elsewhere";
  let description = [{
    After `batch_dims` leading dimensions, a shape S of rank 1 or more becomes
    S+S, with `out[i..., i...] = in[i...]`. When S is `[n]`, `offset` may name a
    diagonal above the main one, or below if negative; the matrices then have
    `n + abs(offset)` rows and columns.

    ```mlir
    %m = topt.diag %v batch_dims = 1 offset = -1 : (tensor<8x3xf32>) -> tensor<8x4x4xf32>
    ```
  }];
}

def Topt_DiagPartOp : Topt_DiagonalOp<"diag_part"> {
  let summary = "The diagonal of a tensor; the inverse of `diag`";
  let description = [{
    After `batch_dims` leading dimensions, a shape S+S, with S of rank 1 or more,
    becomes S. When S is `[n]`, `offset` may name another diagonal, which has
    `max(n - abs(offset), 0)` elements. Nothing else is read.

    ```mlir
    %v = topt.diag_part %m : (tensor<4x4xf32>) -> tensor<4xf32>
    ```
  }];
}

def Topt_TridiagonalSolveOp : Topt_Op<"tridiagonal_solve", [Pure, Topt_Inferred]> {
  let summary = "Solves tridiagonal systems";
  let description = [{
    The diagonals are `[..., n]` and `rhs` and `x` are `[..., n, k]`, all of one
    element type of 32 bits or more. The first element of `lower` and the last of
    `upper` are never read. Rows are exchanged as LAPACK's `gtsv` does, or with
    `no_pivoting` not at all.

    `info` is `[...]` of `i32`: 0, or the row, counted from 1, of the first zero
    pivot. `x` is then NaN in that system alone.

    ```mlir
    %x, %info = topt.tridiagonal_solve %lower, %main, %upper, %b
        : (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8x2xf32>)
        -> (tensor<8x2xf32>, tensor<i32>)
    ```
  }];
  let arguments = (ins Topt_InexactTensor:$lower, Topt_InexactTensor:$main,
                       Topt_InexactTensor:$upper, Topt_InexactTensor:$rhs,
                       UnitAttr:$no_pivoting);
  let results = (outs Topt_InexactTensor:$x, Topt_IntTensor:$info);
  let assemblyFormat = [{
    $lower `,` $main `,` $upper `,` $rhs (`no_pivoting` $no_pivoting^)?
  }] # signature;
  let hasFolder = 1;
}

def Topt_CholeskyOp : Topt_Op<"cholesky", [Pure, Topt_Inferred]> {
  let summary = "Cholesky factors of Hermitian positive definite matrices";
  let description = [{
    `a` is `[..., n, n]`. Only its upper triangle is read, or with `lower` its
    lower one; `factor` fills that triangle and is zero in the other.

    `info` is `[...]` of `i32`: 0, or the order of the first leading minor that
    is not positive. That factor's triangle is then NaN.

    ```mlir
    %l, %info = topt.cholesky %a lower : (tensor<4x4xf32>) -> (tensor<4x4xf32>, tensor<i32>)
    ```
  }];
  let arguments = (ins Topt_InexactTensor:$a, UnitAttr:$lower);
  let results = (outs Topt_InexactTensor:$factor, Topt_IntTensor:$info);
  let assemblyFormat = "$a (`lower` $lower^)?" # signature;
}

def Topt_LuOp : Topt_Op<"lu", [Pure, Topt_Inferred]> {
  let summary = "LU factors with partial pivoting, as LAPACK's `getrf`";
  let description = [{
    `a` is `[..., m, n]`. `lu` holds U, and below the diagonal L, whose own
    diagonal is 1. `pivots` is `[..., min(m, n)]` of `i32`: step `i` exchanged
    rows `i` and `pivots[i]`, counted from 0. `info` is `[...]` of `i32`: 0, or the
    position, counted from 1, of the first zero on the diagonal of U.

    ```mlir
    %lu, %pivots, %info = topt.lu %a
        : (tensor<4x4xf32>) -> (tensor<4x4xf32>, tensor<4xi32>, tensor<i32>)
    ```
  }];
  let arguments = (ins Topt_InexactTensor:$a);
  let results = (outs Topt_InexactTensor:$lu, Topt_IntTensor:$pivots,
                      Topt_IntTensor:$info);
  let assemblyFormat = "$a" # signature;
}

def Topt_TriangularSolveOp : Topt_Op<"triangular_solve", [Pure, Topt_Inferred]> {
  let summary = "Solves triangular systems";
  let description = [{
    Gives `x` with `op(a) x = b` if `left_side`, and `x op(a) = b` otherwise,
    where `op` is `transpose_a`. `a` is `[..., n, n]`, and `b` has its batch
    dimensions and element type. Only the upper triangle of `a` is read, or with
    `lower` the lower one. With `unit_diagonal` its diagonal counts as 1.

    ```mlir
    %x = topt.triangular_solve %a, %b left_side lower transpose_a = none
        : (tensor<4x4xf32>, tensor<4x2xf32>) -> tensor<4x2xf32>
    ```
  }];
  let arguments = (ins Topt_InexactTensor:$a, Topt_InexactTensor:$b,
                       UnitAttr:$left_side, UnitAttr:$lower,
                       UnitAttr:$unit_diagonal, Topt_Transposition:$transpose_a);
  let results = (outs Topt_InexactTensor:$result);
  let assemblyFormat = [{
    $a `,` $b (`left_side` $left_side^)? (`lower` $lower^)?
    (`unit_diagonal` $unit_diagonal^)? `transpose_a` `=` $transpose_a
  }] # signature;
}

#endif // TENSOROPT_DIALECT_LINEARALGEBRAOPS_TD
