// RUN: tensor-opt %s --topt-import --topt-import-open-sizes --cse --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=stablehlo.

// Sizes pass through a call and a list, and become scalars of 64 bits.
// CHECK-LABEL: @sizes_are_scalars
//       CHECK: %[[N:.*]] = topt.dimension_size %arg0 dimension = 0
//       CHECK: topt.shape_assertion {{.*}} cannot give the size {0} as an i32
//       CHECK: %[[TWICE:.*]] = topt.add %[[N]], %[[N]] : tensor<i64>
//   CHECK-NOT: topt.concatenate
//       CHECK: topt.dynamic_iota sizes(%[[TWICE]]) dimension = 1 : (tensor<i64>) -> tensor<?x3xf32>
func.func @sizes_are_scalars(%x: tensor<?xf32>) -> tensor<?x3xf32> {
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %rows = call @twice(%n) : (tensor<i32>) -> tensor<1xi32>
  %three = stablehlo.constant dense<3> : tensor<1xi32>
  %shape = stablehlo.concatenate %rows, %three, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %y = stablehlo.dynamic_iota %shape, dim = 1 : (tensor<2xi32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}
func.func private @twice(%n: tensor<i32>) -> tensor<1xi32> {
  %sum = stablehlo.add %n, %n : tensor<i32>
  %list = stablehlo.reshape %sum : (tensor<i32>) -> tensor<1xi32>
  return %list : tensor<1xi32>
}

// -----

// Arithmetic on data keeps its type, in which it may wrap around.
// CHECK-LABEL: @size_from_data
//       CHECK: %[[SQUARE:.*]] = topt.mul %arg1, %arg1 : tensor<i32>
//       CHECK: %[[SIZE:.*]] = topt.convert %[[SQUARE]]
//       CHECK: topt.sized_slice %arg0[%{{.*}}] sizes(%[[SIZE]])
func.func @size_from_data(%x: tensor<8xf32>, %n: tensor<i32>) -> tensor<?xf32, #stablehlo.bounds<8>> {
  %square = stablehlo.multiply %n, %n : tensor<i32>
  %y = stablehlo.set_dimension_size %x, %square, dim = 0 : (tensor<8xf32>, tensor<i32>) -> tensor<?xf32, #stablehlo.bounds<8>>
  return %y : tensor<?xf32, #stablehlo.bounds<8>>
}

// -----

// CHECK-LABEL: @bounds(%arg0: tensor<?x?xf32>) -> tensor<?x?xf32>
//       CHECK: topt.dimension_size %arg0 dimension = 1
//       CHECK: topt.constant dense<16>
//       CHECK: topt.shape_assertion %{{.*}}, "dimension 1 of argument 0 has size {0}, but its bound is {1}"
//  CHECK-NEXT: topt.abs %arg0 : tensor<?x?xf32>
!bounded = tensor<?x?xf32, #stablehlo.type_extensions<bounds = [?, 16]>>
func.func @bounds(%x: !bounded) -> !bounded {
  %y = stablehlo.abs %x : !bounded
  return %y : !bounded
}

// -----

// The second length is the first only by the assertion. Of the third, the sizes must decide.
// CHECK-LABEL: @cumulative
//   CHECK-NOT: topt.case
//       CHECK: topt.scan %arg1
//       CHECK: topt.case
//  CHECK-NEXT:   topt.scan %arg2
//       CHECK:   topt.reduce
func.func @cumulative(%x: tensor<?xf32>, %y: tensor<?xf32>, %z: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %m = stablehlo.get_dimension_size %y, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %same = stablehlo.compare EQ, %m, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%same) {error_message = "lengths differ", has_side_effect = true} : (tensor<i1>) -> ()
  %a = call @sum_up(%y, %n) : (tensor<?xf32>, tensor<i32>) -> tensor<?xf32>
  %b = call @sum_up(%z, %n) : (tensor<?xf32>, tensor<i32>) -> tensor<?xf32>
  return %a, %b : tensor<?xf32>, tensor<?xf32>
}
func.func private @sum_up(%x: tensor<?xf32>, %n: tensor<i32>) -> tensor<?xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %none = stablehlo.constant dense<0> : tensor<1xi32>
  %window = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
  %low = stablehlo.subtract %window, %one : tensor<1xi32>
  %edges = stablehlo.concatenate %low, %none, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %padding = stablehlo.reshape %edges : (tensor<2xi32>) -> tensor<1x2xi32>
  %y = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %zero, %window, %one, %one, %one, %padding) {called_computations = [@add]}
      : (tensor<?xf32>, tensor<f32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func private @add(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %sum = stablehlo.add %a, %b : tensor<f32>
  return %sum : tensor<f32>
}

// -----

// CHECK-LABEL: @sizes_of_upstream
//       CHECK: %[[N:.*]] = topt.dimension_size %arg0 dimension = 0
//       CHECK: %[[SQUARE:.*]] = topt.mul %[[N]], %[[N]]
//       CHECK: topt.dynamic_iota sizes(%[[SQUARE]])
func.func @sizes_of_upstream(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %square = arith.muli %n, %n : index
  %shape = tensor.from_elements %square : tensor<1xindex>
  %y = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xindex>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @nothing_waits
//  CHECK-NEXT: call @negate
func.func @nothing_waits(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = call @negate(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func private @negate(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = stablehlo.negate %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

func.func @needs_sizes(%x: tensor<?xf32>) {
  // expected-error @+1 {{'check.expect_eq' needs known sizes, but has 'tensor<?xf32>'; specialise the shapes first}}
  stablehlo.custom_call @check.expect_eq(%x, %x) {has_side_effect = true} : (tensor<?xf32>, tensor<?xf32>) -> ()
  return
}

// -----

func.func @needs_ranks(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{'tf.Floor' needs known ranks, but has 'tensor<*xf32>'}}
  %y = "tf.Floor"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @list_of_the_wrong_length(%x: tensor<?xf32>, %zero: tensor<f32>, %two: tensor<2xi32>) -> tensor<?xf32> {
  // expected-error @+1 {{'stablehlo.dynamic_pad' needs 1 integers for its interior_padding, but has 2}}
  %y = stablehlo.dynamic_pad %x, %zero, %two, %two, %two
      : (tensor<?xf32>, tensor<f32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
