// RUN: tensor-opt %s --split-input-file --allow-unregistered-dialect --topt-import-ops | FileCheck %s

// CHECK-LABEL: @elementwise
func.func @elementwise(%x: tensor<4xf32>, %low: tensor<f32>, %p: tensor<i1>) -> tensor<4xi1> {
  // CHECK: topt.expm1
  %0 = stablehlo.exponential_minus_one %x : tensor<4xf32>
  // CHECK: topt.erf_inv
  %1 = chlo.erf_inv %0 : tensor<4xf32> -> tensor<4xf32>
  // CHECK: %[[LOW:.*]] = topt.broadcast %arg1 dimensions = []
  // CHECK: topt.clamp %[[LOW]],
  %2 = stablehlo.clamp %low, %1, %x : (tensor<f32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  // CHECK: %[[P:.*]] = topt.broadcast %arg2 dimensions = []
  // CHECK: topt.select %[[P]],
  %3 = stablehlo.select %p, %2, %x : tensor<i1>, tensor<4xf32>
  // CHECK: topt.reduce_precision %{{.*}} exponent_bits = 5 mantissa_bits = 10
  %4 = stablehlo.reduce_precision %3, format = e5m10 : tensor<4xf32>
  // CHECK: topt.compare ge %{{.*}}, %arg0 total_order
  %5 = stablehlo.compare GE, %4, %x, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %5 : tensor<4xi1>
}

// -----

// The pretty form, the generic one, and MHLO's older attributes give one op.
// CHECK-LABEL: @forms
// CHECK-COUNT-3: topt.slice %arg0 [0:2, 1:8:3]
// CHECK-COUNT-2: topt.dot_general %arg0, %arg0 batching = [0] x [0] contracting = [1] x [1]
func.func @forms(%x: tensor<4x8xf32>) {
  %0 = stablehlo.slice %x [0:2, 1:8:3] : (tensor<4x8xf32>) -> tensor<2x3xf32>
  %1 = "stablehlo.slice"(%x) <{start_indices = array<i64: 0, 1>, limit_indices = array<i64: 2, 8>, strides = array<i64: 1, 3>}> : (tensor<4x8xf32>) -> tensor<2x3xf32>
  %2 = "mhlo.slice"(%x) {start_indices = dense<[0, 1]> : tensor<2xi64>, limit_indices = dense<[2, 8]> : tensor<2xi64>, strides = dense<[1, 3]> : tensor<2xi64>} : (tensor<4x8xf32>) -> tensor<2x3xf32>
  %3 = stablehlo.dot_general %x, %x, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [HIGHEST, DEFAULT] : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4xf32>
  %4 = "stablehlo.dot_general"(%x, %x) <{dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>}> : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4xf32>
  return
}

// -----

// CHECK-LABEL: @convolution
// CHECK-COUNT-2: topt.convolution %arg0, %arg1 input = [0, 2, 1] kernel = [2, 1, 0] output = [1, 0, 2] strides = [2] low = [1] high = [-1] lhs_dilation = [1] rhs_dilation = [1] reversal = [true]
func.func @convolution(%x: tensor<1x9x2xf32>, %w: tensor<3x2x5xf32>) {
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[f, b, 0], window = {stride = [2], pad = [[1, -1]], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x9x2xf32>, tensor<3x2x5xf32>) -> tensor<5x1x4xf32>
  %1 = "stablehlo.convolution"(%x, %w) <{dimension_numbers = #stablehlo.conv<raw input_batch_dimension = 0, input_feature_dimension = 2, input_spatial_dimensions = [1], kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 2, kernel_spatial_dimensions = [0], output_batch_dimension = 1, output_feature_dimension = 0, output_spatial_dimensions = [2]>, window_strides = array<i64: 2>, padding = dense<[[1, -1]]> : tensor<1x2xi64>, window_reversal = array<i1: true>}> : (tensor<1x9x2xf32>, tensor<3x2x5xf32>) -> tensor<5x1x4xf32>
  return
}

// -----

// CHECK-LABEL: @wider_combiner
// CHECK: %[[X:.*]] = topt.convert %arg0 : (tensor<8xbf16>) -> tensor<8xf32>
// CHECK: topt.reduce %[[X]]
func.func @wider_combiner(%x: tensor<8xbf16>, %zero: tensor<bf16>) -> tensor<f32> {
  %0 = stablehlo.reduce(%x init: %zero) across dimensions = [0] : (tensor<8xbf16>, tensor<bf16>) -> tensor<f32>
   reducer(%a: tensor<f32>, %b: tensor<f32>) {
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }
  return %0 : tensor<f32>
}

// -----

// CHECK-LABEL: @tuples_and_tokens
// CHECK-SAME: (%arg0: tensor<i1>, %arg1: tensor<2xf32>, %arg2: tensor<i32>) -> (tensor<i32>, tensor<2xf32>)
// CHECK: %[[R:.*]]:2 = topt.while (%arg0, %arg1)
// CHECK: return %arg2, %[[R]]#1
!pair = tuple<tensor<i1>, tensor<2xf32>>
func.func @tuples_and_tokens(%t: tuple<!pair, tensor<i32>>, %token: !stablehlo.token)
    -> (!stablehlo.token, tuple<tensor<i32>, tensor<2xf32>>) {
  %pair = stablehlo.get_tuple_element %t[0] : (tuple<!pair, tensor<i32>>) -> !pair
  %i = stablehlo.get_tuple_element %t[1] : (tuple<!pair, tensor<i32>>) -> tensor<i32>
  %r = stablehlo.while(%carry = %pair) : !pair cond {
    %p = stablehlo.get_tuple_element %carry[0] : (!pair) -> tensor<i1>
    stablehlo.return %p : tensor<i1>
  } do {
    stablehlo.return %carry : !pair
  }
  %x = stablehlo.get_tuple_element %r[1] : (!pair) -> tensor<2xf32>
  %both = stablehlo.tuple %i, %x : tuple<tensor<i32>, tensor<2xf32>>
  %fresh = stablehlo.create_token : !stablehlo.token
  %joined = stablehlo.after_all %token, %fresh : !stablehlo.token
  return %joined, %both : !stablehlo.token, tuple<tensor<i32>, tensor<2xf32>>
}

// -----

// CHECK: module {
// CHECK-NEXT: func.func @sharding(%arg0: tensor<8xf32>) -> tensor<8xf32> {
// CHECK-NEXT: %[[Y:.*]] = topt.neg %arg0 :
// CHECK-NEXT: return %[[Y]]
module attributes {mhlo.num_partitions = 2 : i32} {
  sdy.mesh @mesh = <["x"=2]>
  func.func @sharding(%x: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
      -> (tensor<8xf32> {mhlo.sharding = "{replicated}"}) {
    %0 = sdy.sharding_constraint %x <@mesh, [{"x", ?}]> : tensor<8xf32>
    %1 = stablehlo.custom_call @Sharding(%0) {mhlo.sharding = "{replicated}"} : (tensor<8xf32>) -> tensor<8xf32>
    %2 = sdy.manual_computation(%1) in_shardings=[<@mesh, [{}]>] out_shardings=[<@mesh, [{}]>] manual_axes={"x"} (%part: tensor<8xf32>) {
      %3 = stablehlo.negate %part {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}]>]>} : tensor<8xf32>
      sdy.return %3 : tensor<8xf32>
    } : (tensor<8xf32>) -> tensor<8xf32>
    return %2 : tensor<8xf32>
  }
}

// -----

// CHECK-LABEL: @composites
// CHECK: topt.top_k %arg0 k = 2
// CHECK: call @double
// CHECK: topt.erf
// CHECK: func.func private @double
// CHECK-NOT: @by_sorting
func.func @composites(%x: tensor<4xf32>) {
  %0:2 = stablehlo.composite "chlo.top_k" %x {composite_attributes = {k = 2 : i64}, decomposition = @by_sorting} : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi32>)
  %1 = stablehlo.composite "my.double" %x {decomposition = @double} : (tensor<4xf32>) -> tensor<4xf32>
  %2 = stablehlo.custom_call @mhlo.erf(%x) {mhlo.attributes = {}, mhlo.version = 1 : i64} : (tensor<4xf32>) -> tensor<4xf32>
  return
}
func.func private @double(%x: tensor<4xf32>) -> tensor<4xf32>
func.func private @by_sorting(%x: tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi32>)

// -----

// CHECK-LABEL: @composite_with_a_region
// CHECK: call @by_a_loop
func.func @composite_with_a_region(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.composite "chlo.scan" %x ({
  ^bb0(%a: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) {decomposition = @by_a_loop} : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
func.func private @by_a_loop(%x: tensor<3xf32>) -> tensor<3xf32>

// -----

// The branches for other platforms may hold anything.
// CHECK-LABEL: @platforms(%arg0: tensor<2x2xf32>)
// CHECK-NOT: topt.case
// CHECK: topt.cholesky
func.func @platforms(%platform: tensor<i32> {jax.global_constant = "_platform_index"}, %a: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = "stablehlo.case"(%platform) ({
    %1 = stablehlo.custom_call @tpu_custom_call(%a) : (tensor<2x2xf32>) -> tensor<2x2xf32>
    stablehlo.return %1 : tensor<2x2xf32>
  }, {
    %1:2 = stablehlo.custom_call @lapack_spotrf_ffi(%a) {mhlo.backend_config = {uplo = 76 : ui8}} : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<i32>)
    stablehlo.return %1#0 : tensor<2x2xf32>
  }) : (tensor<i32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// -----

// CHECK-LABEL: @tensorflow
// CHECK-SAME: -> tensor<3x2xf32>
// CHECK: topt.diag %arg0
// CHECK: topt.band_part
// CHECK: topt.slice %{{.*}} [0:3, 1:3]
func.func @tensorflow(%v: tensor<3xf32>, %n: tensor<i64>) -> tensor<*xf32> {
  %0 = "tf.Diag"(%v) : (tensor<3xf32>) -> tensor<*xf32>
  %1 = "tf.MatrixBandPart"(%0, %n, %n) {device = ""} : (tensor<*xf32>, tensor<i64>, tensor<i64>) -> tensor<?x?xf32>
  %begin = "tf.Const"() {value = dense<[0, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
  %size = "tf.Const"() <{value = dense<[3, -1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %2 = "tf.Slice"(%1, %begin, %size) : (tensor<?x?xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// -----

// CHECK-LABEL: @waits_for_sizes
// CHECK: topt.add %arg0, %arg0 : tensor<?xf32>
// CHECK: "stablehlo.get_dimension_size"
func.func @waits_for_sizes(%x: tensor<?xf32>) -> tensor<i32> {
  %0 = stablehlo.add %x, %x : tensor<?xf32>
  %1 = stablehlo.get_dimension_size %0, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  return %1 : tensor<i32>
}

// -----

// CHECK-LABEL: @ops_of_a_host
// CHECK: "host.region"
// CHECK: topt.abs
// CHECK: "host.pack"(%arg0) : (tensor<4xf32>) -> tuple<tensor<?xf8E5M2>>
func.func @ops_of_a_host(%x: tensor<4xf32>) -> tuple<tensor<?xf8E5M2>> {
  "host.region"() ({
    %0 = stablehlo.abs %x : tensor<4xf32>
    "host.end"(%0) : (tensor<4xf32>) -> ()
  }) : () -> ()
  %1 = "host.pack"(%x) : (tensor<4xf32>) -> tuple<tensor<?xf8E5M2>>
  return %1 : tuple<tensor<?xf8E5M2>>
}
