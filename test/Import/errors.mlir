// RUN: tensor-opt %s --split-input-file --topt-import-ops --verify-diagnostics

// Each name is reported once, and all in one go.
func.func @refused(%x: tensor<4xf32>, %token: !stablehlo.token) {
  // expected-error @+1 {{'sdy.all_gather' is not supported: it is a collective}}
  %0 = "sdy.all_gather"(%x) : (tensor<4xf32>) -> tensor<8xf32>
  %1 = "sdy.all_gather"(%x) : (tensor<4xf32>) -> tensor<8xf32>
  // expected-error @+1 {{'stablehlo.infeed' is not supported: a program cannot exchange data with its host}}
  %2:2 = "stablehlo.infeed"(%token) : (!stablehlo.token) -> (tensor<f32>, !stablehlo.token)
  // expected-error @+1 {{the custom call 'xla_ffi_python_cpu_callback' is not supported: a program cannot call back}}
  stablehlo.custom_call @xla_ffi_python_cpu_callback(%x) : (tensor<4xf32>) -> ()
  // expected-error @+1 {{the custom call 'my_kernel' is not supported}}
  stablehlo.custom_call @my_kernel(%x) : (tensor<4xf32>) -> ()
  // expected-error @+1 {{'stablehlo.frobnicate' is not supported}}
  %4 = stablehlo.frobnicate %x : tensor<4xf32>
  // expected-error @+1 {{'tf.Relu' is not supported}}
  %5 = "tf.Relu"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @unknown_syntax(%x: tensor<4xf32>) {
  // expected-error @+1 {{'stablehlo.frobnicate' is not supported, or not with this syntax}}
  %0 = stablehlo.frobnicate %x, level = 3 : tensor<4xf32>
}

// -----

func.func @quantised(%x: tensor<4x!quant.any<i8:f32>>) {
  // expected-error @+1 {{'stablehlo.abs' uses the quantised type}}
  %0 = stablehlo.abs %x : tensor<4x!quant.any<i8:f32>>
  return
}

// -----

func.func @too_few_scales(%x: tensor<4xf32>) {
  // expected-error @+1 {{which needs one scale for each position along its axis}}
  %0 = stablehlo.uniform_quantize %x : (tensor<4xf32>) -> tensor<4x!quant.uniform<i8:f32:0, {1.0, 2.0}>>
  return
}

// -----

!q = !quant.uniform<i8:f32:0, {1.0, 2.0}>
func.func @reversed_scales(%x: tensor<2x!q>) {
  // expected-error @+1 {{'stablehlo.reverse' cannot rearrange the scales of a quantised axis}}
  %0 = stablehlo.reverse %x, dims = [0] : tensor<2x!q>
  return
}

// -----

func.func @unknown_float(%x: tensor<4xf32>) {
  // expected-error @+1 {{uses the type 'tensor<4xtf32>', which is not supported}}
  %0 = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xtf32>
  return
}

// -----

func.func @missing_attribute(%x: tensor<4xf32>) {
  // expected-error @+1 {{'stablehlo.reverse' needs the attribute 'dimensions' to be a list of integers}}
  %0 = "stablehlo.reverse"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @bad_enum(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs the attribute 'comparison_direction' to be one of EQ, NE, LT, LE, GT, GE}}
  %0 = stablehlo.compare LESS, %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return
}

// -----

func.func @wrong_result(%x: tensor<4xf32>) {
  // expected-error @+1 {{'Sharding' gives 'tensor<4xf32>', but is declared to give 'tensor<2xf32>'}}
  %0 = stablehlo.custom_call @Sharding(%x) : (tensor<4xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @wrong_count(%x: tensor<4xf32>) {
  // expected-error @+1 {{'stablehlo.select' needs 3 operands and 1 results, but has 1 and 1}}
  %0 = "stablehlo.select"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @no_return(%i: tensor<i32>) {
  // expected-error @+1 {{'stablehlo.case' needs regions of one block that ends in a return}}
  "stablehlo.case"(%i) ({}) : (tensor<i32>) -> ()
  return
}

// -----

func.func @cycle(%i: tensor<i32>) {
  "stablehlo.case"(%i) ({
    // expected-error @+1 {{'tf.Identity' uses a value before it is defined}}
    %0 = "tf.Identity"(%0) : (tensor<i32>) -> tensor<i32>
    stablehlo.return
  }) : (tensor<i32>) -> ()
  return
}

// -----

func.func @beyond_tuple(%t: tuple<tensor<f32>>) {
  // expected-error @+1 {{needs a tuple and an index within it}}
  %0 = stablehlo.get_tuple_element %t[1] : (tuple<tensor<f32>>) -> tensor<f32>
  return
}

// -----

func.func @beyond_slice(%x: tensor<4xf32>) {
  %three = "tf.Const"() {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
  // expected-error @+1 {{'tf.Slice' cannot take 3 elements from 3 on, of the 4 in dimension 0}}
  %0 = "tf.Slice"(%x, %three, %three) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xf32>
  return
}

// -----

// expected-error @+1 {{'forever' calls itself, and recursion is not supported}}
func.func private @forever(%x: tensor<?xf32>) {
  call @forever(%x) : (tensor<?xf32>) -> ()
  return
}
func.func @recursion(%x: tensor<4xf32>) {
  %0 = stablehlo.convert %x : (tensor<4xf32>) -> tensor<?xf32>
  call @forever(%0) : (tensor<?xf32>) -> ()
  return
}

// -----

func.func @unranked_narrow_product(%a: tensor<3xf32>) {
  // expected-error @+1 {{result #0 must be ranked tensor}}
  %0 = stablehlo.dot_general %a, %a, contracting_dims = [0] x [0] : (tensor<3xf32>, tensor<3xf32>) -> tensor<*xf16>
  return
}

// -----

func.func @narrow_combiner(%x: tensor<4xf64>, %init: tensor<f64>) {
  // expected-error @+1 {{'stablehlo.reduce' has a combiner of f32, which is narrower than its operand of f64}}
  %0 = "stablehlo.reduce"(%x, %init) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<4xf64>, tensor<f64>) -> tensor<f32>
  return
}

// -----

func.func @names_the_op_as_written(%x: tensor<4xi32>) {
  // expected-error @+1 {{'stablehlo.exponential' op operand #0 must be ranked tensor of float or complex values}}
  %0 = stablehlo.exponential %x : tensor<4xi32>
  return
}

// -----

func.func @unknown_field(%x: tensor<4xf32>) {
  // expected-error @+1 {{has the unknown field 'lhs_contracted_dimensions'}}
  %0 = "stablehlo.dot_general"(%x, %x) {dot_dimension_numbers = #stablehlo.dot<lhs_contracted_dimensions = [0]>} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @unknown_precision(%x: tensor<4xi8>) {
  // expected-error @+1 {{needs the attribute 'precision' to be one of DEFAULT, HIGH, HIGHEST}}
  %0 = stablehlo.dot %x, %x, precision = [PACKED_NIBBLE, DEFAULT] : (tensor<4xi8>, tensor<4xi8>) -> tensor<i32>
  return
}

// -----

func.func @tolerance_without_its_mode(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs a tolerance with the mode TOLERANCE, and none with any other}}
  %0 = stablehlo.tanh %x {result_accuracy = #stablehlo.result_accuracy<ulps = 4, mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : tensor<4xf32>
  return
}

// -----

func.func @too_few_scales(%x: tensor<8xf32>, %scales: tensor<3xf32>) {
  // expected-error @+1 {{has blocks that do not cover dimension 0 of its lhs}}
  %0 = stablehlo.dot_general %x, %x, [%scales], contracting_dims = [0] x [0] {block_scaling_config = #stablehlo.block_scaling_config<lhs = <scale_idx = 2>>} : (tensor<8xf32>, tensor<8xf32>, tensor<3xf32>) -> tensor<f32>
  return
}

// -----

func.func @order_of_another_type(%x: tensor<4xi32>) {
  // expected-error @+1 {{has a 'compare_type' that does not fit its operands}}
  %0 = stablehlo.compare LT, %x, %x, UNSIGNED : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  return
}

// -----

func.func @mixed_indices(%x: tensor<4x4xf32>, %i: tensor<i32>, %j: tensor<i64>) {
  // expected-error @+1 {{needs start indices of one type}}
  %0 = stablehlo.dynamic_slice %x, %i, %j, sizes = [1, 1] : (tensor<4x4xf32>, tensor<i32>, tensor<i64>) -> tensor<1x1xf32>
  return
}

// -----

func.func @flat_padding(%x: tensor<4xf32>, %init: tensor<f32>) {
  // expected-error @+1 {{needs a 'padding' of shape [n, 2]}}
  %0 = "stablehlo.reduce_window"(%x, %init) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) {window_dimensions = array<i64: 1>, padding = dense<0> : tensor<2xi64>} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return
}

// -----

func.func @map_of_two_shapes(%x: tensor<2x3xf32>, %y: tensor<3x2xf32>) {
  // expected-error @+1 {{needs inputs of one shape}}
  %0 = "stablehlo.map"(%x, %y) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) {dimensions = array<i64: 0, 1>} : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @applies_a_difference(%x: tensor<4xf32>, %init: tensor<f32>) {
  // expected-error @+1 {{takes only a commutative op}}
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.subtract across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @shape_of_unknown_length(%x: tensor<4xf32>, %shape: tensor<?xi64>) {
  // expected-error @+1 {{needs its shape as a vector of known length}}
  %0 = stablehlo.dynamic_reshape %x, %shape : (tensor<4xf32>, tensor<?xi64>) -> tensor<2x2xf32>
  return
}
