// Every form of syntax, through the custom text, the generic text and bytecode.
// RUN: tensor-opt %s | tensor-opt | FileCheck %s
// RUN: tensor-opt %s --mlir-print-op-generic | tensor-opt | FileCheck %s
// RUN: tensor-opt %s --emit-bytecode | tensor-opt | FileCheck %s

// CHECK-LABEL: @elementwise
func.func @elementwise(%a: tensor<4xf32>, %b: tensor<?xf32>, %c: tensor<4xi1>, %d: tensor<4xcomplex<f32>>) {
  // CHECK: topt.add %arg0, %arg0 : tensor<4xf32>
  %0 = topt.add %a, %a : tensor<4xf32>
  // CHECK: topt.add %arg1, %arg0 : (tensor<?xf32>, tensor<4xf32>) -> tensor<4xf32>
  %1 = topt.add %b, %a : (tensor<?xf32>, tensor<4xf32>) -> tensor<4xf32>
  // CHECK: topt.not %arg2 : tensor<4xi1>
  %2 = topt.not %c : tensor<4xi1>
  // CHECK: topt.abs %arg3 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
  %3 = topt.abs %d : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
  // CHECK: topt.complex %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xcomplex<f32>>
  %4 = topt.complex %a, %a : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xcomplex<f32>>
  // CHECK: topt.is_finite %arg0 : (tensor<4xf32>) -> tensor<4xi1>
  %5 = topt.is_finite %a : (tensor<4xf32>) -> tensor<4xi1>
  // CHECK: topt.compare le %arg0, %arg0 total_order : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %6 = topt.compare le %a, %a total_order : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  // CHECK: topt.convert %arg0 : (tensor<4xf32>) -> tensor<4xui8>
  %7 = topt.convert %a : (tensor<4xf32>) -> tensor<4xui8>
  // CHECK: topt.bitcast %arg0 : (tensor<4xf32>) -> tensor<4x2xbf16>
  %8 = topt.bitcast %a : (tensor<4xf32>) -> tensor<4x2xbf16>
  // CHECK: topt.reduce_precision %arg0 exponent_bits = 5 mantissa_bits = 10 : tensor<4xf32>
  %9 = topt.reduce_precision %a exponent_bits = 5 mantissa_bits = 10 : tensor<4xf32>
  // CHECK: topt.select %arg2, %arg0, %arg0 : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %10 = topt.select %c, %a, %a : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  // CHECK: topt.clamp %arg0, %arg0, %arg0 : tensor<4xf32>
  %11 = topt.clamp %a, %a, %a : tensor<4xf32>
  return
}

// CHECK-LABEL: @shapes
func.func @shapes(%a: tensor<2xui64>, %b: tensor<4x8xf32>, %c: tensor<?x?xf32>, %d: tensor<f32>) {
  // CHECK: topt.constant dense<7> : tensor<2xui8>
  %0 = topt.constant dense<7> : tensor<2xui8>
  // CHECK: topt.iota dimension = 1 : tensor<2x3xf32>
  %1 = topt.iota dimension = 1 : tensor<2x3xf32>
  // CHECK: topt.rng_bit_generator three_fry %arg0 : (tensor<2xui64>) -> (tensor<2xui64>, tensor<9xui32>)
  %2:2 = topt.rng_bit_generator three_fry %a : (tensor<2xui64>) -> (tensor<2xui64>, tensor<9xui32>)
  // CHECK: topt.broadcast %arg1 dimensions = [2, 0] : (tensor<4x8xf32>) -> tensor<8x3x4xf32>
  %3 = topt.broadcast %b dimensions = [2, 0] : (tensor<4x8xf32>) -> tensor<8x3x4xf32>
  // CHECK: topt.reshape %arg1 : (tensor<4x8xf32>) -> tensor<32xf32>
  %4 = topt.reshape %b : (tensor<4x8xf32>) -> tensor<32xf32>
  // CHECK: topt.transpose %arg1 permutation = [1, 0] : (tensor<4x8xf32>) -> tensor<8x4xf32>
  %5 = topt.transpose %b permutation = [1, 0] : (tensor<4x8xf32>) -> tensor<8x4xf32>
  // CHECK: topt.reverse %arg1 dimensions = [1] : (tensor<4x8xf32>) -> tensor<4x8xf32>
  %6 = topt.reverse %b dimensions = [1] : (tensor<4x8xf32>) -> tensor<4x8xf32>
  // CHECK: topt.concatenate %arg1, %arg2 dimension = 0 : (tensor<4x8xf32>, tensor<?x?xf32>) -> tensor<?x8xf32>
  %7 = topt.concatenate %b, %c dimension = 0 : (tensor<4x8xf32>, tensor<?x?xf32>) -> tensor<?x8xf32>
  // CHECK: topt.pad %arg1, %arg3 low = [1, -1] high = [0, 2] interior = [0, 1] : (tensor<4x8xf32>, tensor<f32>) -> tensor<5x16xf32>
  %8 = topt.pad %b, %d low = [1, -1] high = [0, 2] interior = [0, 1] : (tensor<4x8xf32>, tensor<f32>) -> tensor<5x16xf32>
  // CHECK: topt.slice %arg1 [2:2, 1:8:3] : (tensor<4x8xf32>) -> tensor<0x3xf32>
  %9 = topt.slice %b [2:2, 1:8:3] : (tensor<4x8xf32>) -> tensor<0x3xf32>
  // CHECK: topt.slice %arg3 [] : (tensor<f32>) -> tensor<f32>
  %10 = topt.slice %d [] : (tensor<f32>) -> tensor<f32>
  // CHECK: %[[N:.*]] = topt.dimension_size %arg2 dimension = 1 : (tensor<?x?xf32>) -> tensor<i64>
  %n = topt.dimension_size %c dimension = 1 : (tensor<?x?xf32>) -> tensor<i64>
  // CHECK: topt.dynamic_broadcast %arg3 sizes(%[[N]], %[[N]]) dimensions = [] : (tensor<f32>, tensor<i64>, tensor<i64>) -> tensor<?x2x?xf32>
  %11 = topt.dynamic_broadcast %d sizes(%n, %n) dimensions = [] : (tensor<f32>, tensor<i64>, tensor<i64>) -> tensor<?x2x?xf32>
  // CHECK: topt.dynamic_reshape %arg2 sizes(%[[N]]) : (tensor<?x?xf32>, tensor<i64>) -> tensor<?xf32>
  %12 = topt.dynamic_reshape %c sizes(%n) : (tensor<?x?xf32>, tensor<i64>) -> tensor<?xf32>
  return
}

// CHECK-LABEL: @indexing
func.func @indexing(%a: tensor<9x8xf32>, %b: tensor<i32>, %c: tensor<ui8>, %d: tensor<5x8xf32>, %e: tensor<5x1xi32>, %f: tensor<9x5xf32>, %g: tensor<?x1xi32>) {
  // CHECK: topt.dynamic_slice %arg0[%arg1, %arg2] sizes = [1, 8] : (tensor<9x8xf32>, tensor<i32>, tensor<ui8>) -> tensor<1x8xf32>
  %0 = topt.dynamic_slice %a[%b, %c] sizes = [1, 8] : (tensor<9x8xf32>, tensor<i32>, tensor<ui8>) -> tensor<1x8xf32>
  // CHECK: topt.dynamic_update_slice %arg0, %arg3[%arg1, %arg1] : (tensor<9x8xf32>, tensor<5x8xf32>, tensor<i32>, tensor<i32>) -> tensor<9x8xf32>
  %1 = topt.dynamic_update_slice %a, %d[%b, %b] : (tensor<9x8xf32>, tensor<5x8xf32>, tensor<i32>, tensor<i32>) -> tensor<9x8xf32>
  // CHECK: topt.gather %arg0[%arg4] offset_dims = [1] collapsed_slice_dims = [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  %2 = topt.gather %a[%e] offset_dims = [1] collapsed_slice_dims = [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  // CHECK: topt.gather %arg5[%arg4] collapsed_slice_dims = [0] batching_dims = [1] x [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 1] indices_are_sorted : (tensor<9x5xf32>, tensor<5x1xi32>) -> tensor<5xf32>
  %3 = topt.gather %f[%e] collapsed_slice_dims = [0] batching_dims = [1] x [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 1] indices_are_sorted : (tensor<9x5xf32>, tensor<5x1xi32>) -> tensor<5xf32>
  // CHECK: topt.gather %arg0[%arg6] offset_dims = [1] collapsed_slice_dims = [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<?x1xi32>) -> tensor<?x8xf32>
  %4 = topt.gather %a[%g] offset_dims = [1] collapsed_slice_dims = [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<?x1xi32>) -> tensor<?x8xf32>
  // CHECK: topt.scatter %arg0[%arg4], %arg3 update_window_dims = [1] inserted_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 1 : (tensor<9x8xf32>, tensor<5x1xi32>, tensor<5x8xf32>) -> tensor<9x8xf32> combiner(
  %5 = topt.scatter %a[%e], %d update_window_dims = [1] inserted_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 1 : (tensor<9x8xf32>, tensor<5x1xi32>, tensor<5x8xf32>) -> tensor<9x8xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// CHECK-LABEL: @reductions
func.func @reductions(%a: tensor<8xf32>, %b: tensor<f32>, %c: tensor<4xf32>) {
  // CHECK: topt.reduce %arg0 inits(%arg1) dimensions = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<f32> combiner(
  %0 = topt.reduce %a inits(%b) dimensions = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<f32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  // CHECK: topt.reduce_window %arg0 inits(%arg1) window = [2] strides = [2] base_dilations = [1] window_dilations = [1] low = [0] high = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<4xf32> combiner(
  %1 = topt.reduce_window %a inits(%b) window = [2] strides = [2] base_dilations = [1] window_dilations = [1] low = [0] high = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<4xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  // CHECK: topt.reduce_window %arg0 inits(%arg1) window = [9] strides = [2] base_dilations = [1] window_dilations = [1] low = [0] high = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<0xf32> combiner(
  %2 = topt.reduce_window %a inits(%b) window = [9] strides = [2] base_dilations = [1] window_dilations = [1] low = [0] high = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<0xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  // CHECK: topt.scan %arg0 inits(%arg1) dimension = 0 reverse : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32> combiner(
  %3 = topt.scan %a inits(%b) dimension = 0 reverse : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  // CHECK: topt.select_and_scatter %arg0, %arg2 init(%arg1) window = [2] strides = [2] low = [0] high = [0] : (tensor<8xf32>, tensor<4xf32>, tensor<f32>) -> tensor<8xf32> select(
  %4 = topt.select_and_scatter %a, %c init(%b) window = [2] strides = [2] low = [0] high = [0] : (tensor<8xf32>, tensor<4xf32>, tensor<f32>) -> tensor<8xf32> select(%x: tensor<f32>, %y: tensor<f32>) {
    %p = topt.compare lt %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    topt.yield %p : tensor<i1>
  } scatter(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  // CHECK: topt.sort %arg0 dimension = 0 stable : (tensor<8xf32>) -> tensor<8xf32> comparator(
  %5 = topt.sort %a dimension = 0 stable : (tensor<8xf32>) -> tensor<8xf32> comparator(%x: tensor<f32>, %y: tensor<f32>) {
    %p = topt.compare lt %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    topt.yield %p : tensor<i1>
  }
  // CHECK: topt.top_k %arg0 k = 2 : (tensor<8xf32>) -> (tensor<2xf32>, tensor<2xi32>)
  %6:2 = topt.top_k %a k = 2 : (tensor<8xf32>) -> (tensor<2xf32>, tensor<2xi32>)
  return
}

// CHECK-LABEL: @products
func.func @products(%a: tensor<8x2x3xi8>, %b: tensor<8x3x?xi8>, %c: tensor<2x4x8xf32>, %d: tensor<6x4x3xf32>, %e: tensor<6x2x3xf32>) {
  // CHECK: topt.dot_general %arg0, %arg1 batching = [0] x [0] contracting = [2] x [1] : (tensor<8x2x3xi8>, tensor<8x3x?xi8>) -> tensor<8x2x?xi32>
  %0 = topt.dot_general %a, %b batching = [0] x [0] contracting = [2] x [1] : (tensor<8x2x3xi8>, tensor<8x3x?xi8>) -> tensor<8x2x?xi32>
  // CHECK: topt.convolution %arg2, %arg3 input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  %1 = topt.convolution %c, %d input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  // CHECK: topt.convolution %arg2, %arg4 input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [-1] high = [0] lhs_dilation = [2] rhs_dilation = [1] reversal = [true] feature_groups = 2 : (tensor<2x4x8xf32>, tensor<6x2x3xf32>) -> tensor<2x6x12xf32>
  %2 = topt.convolution %c, %e input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [-1] high = [0] lhs_dilation = [2] rhs_dilation = [1] reversal = [true] feature_groups = 2 : (tensor<2x4x8xf32>, tensor<6x2x3xf32>) -> tensor<2x6x12xf32>
  // CHECK: topt.fft rfft %arg2 lengths = [4, 8] : (tensor<2x4x8xf32>) -> tensor<2x4x5xcomplex<f32>>
  %3 = topt.fft rfft %c lengths = [4, 8] : (tensor<2x4x8xf32>) -> tensor<2x4x5xcomplex<f32>>
  return
}

// CHECK-LABEL: @matrices
func.func @matrices(%a: tensor<8x2xf32>, %b: tensor<i32>, %c: tensor<i64>, %d: tensor<8x8xf32>, %e: tensor<?x8xf32>, %f: tensor<8xf32>) {
  // CHECK: topt.band_part %arg0, %arg1, %arg2 : (tensor<8x2xf32>, tensor<i32>, tensor<i64>) -> tensor<8x2xf32>
  %0 = topt.band_part %a, %b, %c : (tensor<8x2xf32>, tensor<i32>, tensor<i64>) -> tensor<8x2xf32>
  // CHECK: topt.diag %arg0 : (tensor<8x2xf32>) -> tensor<8x2x8x2xf32>
  %1 = topt.diag %a : (tensor<8x2xf32>) -> tensor<8x2x8x2xf32>
  // CHECK: topt.diag %arg0 batch_dims = 1 offset = -1 : (tensor<8x2xf32>) -> tensor<8x3x3xf32>
  %2 = topt.diag %a batch_dims = 1 offset = -1 : (tensor<8x2xf32>) -> tensor<8x3x3xf32>
  // CHECK: topt.diag_part %arg3 offset = 9 : (tensor<8x8xf32>) -> tensor<0xf32>
  %3 = topt.diag_part %d offset = 9 : (tensor<8x8xf32>) -> tensor<0xf32>
  // CHECK: topt.diag_part %arg4 : (tensor<?x8xf32>) -> tensor<8xf32>
  %4 = topt.diag_part %e : (tensor<?x8xf32>) -> tensor<8xf32>
  // CHECK: topt.tridiagonal_solve %arg5, %arg5, %arg5, %arg0 no_pivoting : (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8x2xf32>) -> (tensor<8x2xf32>, tensor<i32>)
  %5:2 = topt.tridiagonal_solve %f, %f, %f, %a no_pivoting : (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8x2xf32>) -> (tensor<8x2xf32>, tensor<i32>)
  // CHECK: topt.cholesky %arg3 lower : (tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<i32>)
  %6:2 = topt.cholesky %d lower : (tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<i32>)
  // CHECK: topt.lu %arg0 : (tensor<8x2xf32>) -> (tensor<8x2xf32>, tensor<2xi32>, tensor<i32>)
  %7:3 = topt.lu %a : (tensor<8x2xf32>) -> (tensor<8x2xf32>, tensor<2xi32>, tensor<i32>)
  // CHECK: topt.triangular_solve %arg3, %arg0 left_side lower unit_diagonal transpose_a = adjoint : (tensor<8x8xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  %8 = topt.triangular_solve %d, %a left_side lower unit_diagonal transpose_a = adjoint : (tensor<8x8xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  return
}

// CHECK-LABEL: @control_flow
func.func @control_flow(%a: tensor<i32>) {
  // CHECK: topt.while (%arg0) : (tensor<i32>) -> tensor<i32> cond(
  %0 = topt.while (%a) : (tensor<i32>) -> tensor<i32> cond(%x: tensor<i32>) {
    %p = topt.constant dense<true> : tensor<i1>
    topt.yield %p : tensor<i1>
  } body(%x: tensor<i32>) {
    %f = topt.constant dense<0.0> : tensor<f32>
    topt.yield %x : tensor<i32>
  }
  // CHECK: topt.case %arg0 : (tensor<i32>) -> tensor<i32> {
  %1 = topt.case %a : (tensor<i32>) -> tensor<i32> {
    topt.yield %a : tensor<i32>
  }, {
    topt.yield %a : tensor<i32>
  }
  // CHECK: topt.custom_call "filter"(%arg0) [1, 2] has_side_effect : (tensor<i32>) -> tensor<i32>
  %2 = topt.custom_call "filter"(%a) [1, 2] has_side_effect : (tensor<i32>) -> tensor<i32>
  // CHECK: topt.optimization_barrier %arg0 : (tensor<i32>) -> tensor<i32>
  %3 = topt.optimization_barrier %a : (tensor<i32>) -> tensor<i32>
  return
}
