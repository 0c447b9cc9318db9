// RUN: tensor-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @float_identities
//  CHECK-NEXT: return %arg0
func.func @float_identities(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = topt.constant dense<0.0> : tensor<4xf32>
  %minus_zero = topt.constant dense<-0.0> : tensor<4xf32>
  %one = topt.constant dense<1.0> : tensor<4xf32>
  %lowest = topt.constant dense<0xFF800000> : tensor<4xf32>
  %0 = topt.add %minus_zero, %x : tensor<4xf32>
  %1 = topt.sub %0, %zero : tensor<4xf32>
  %2 = topt.mul %one, %1 : tensor<4xf32>
  %3 = topt.div %2, %one : tensor<4xf32>
  %4 = topt.max %lowest, %3 : tensor<4xf32>
  %5 = topt.neg %4 : tensor<4xf32>
  %6 = topt.neg %5 : tensor<4xf32>
  return %6 : tensor<4xf32>
}

// Each of these would lose a NaN, an infinity or the sign of a zero.
// CHECK-LABEL: @not_float_identities
//       CHECK: topt.add
//  CHECK-NEXT: topt.mul
//  CHECK-NEXT: topt.sub
//  CHECK-NEXT: topt.exp
//  CHECK-NEXT: topt.log
//  CHECK-NEXT: topt.compare eq
func.func @not_float_identities(%x: tensor<f32>) -> tensor<i1> {
  %zero = topt.constant dense<0.0> : tensor<f32>
  %0 = topt.add %x, %zero : tensor<f32>
  %1 = topt.mul %0, %zero : tensor<f32>
  %2 = topt.sub %1, %1 : tensor<f32>
  %3 = topt.exp %2 : tensor<f32>
  %4 = topt.log %3 : tensor<f32>
  %5 = topt.compare eq %4, %4 : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %5 : tensor<i1>
}

// (Inf + 0i) * (1 + 0i) has a NaN imaginary part.
// CHECK-LABEL: @complex_times_one
//       CHECK: topt.mul
func.func @complex_times_one(%z: tensor<complex<f32>>) -> tensor<complex<f32>> {
  %one = topt.constant dense<(1.0, 0.0)> : tensor<complex<f32>>
  %0 = topt.mul %z, %one : tensor<complex<f32>>
  return %0 : tensor<complex<f32>>
}

// CHECK-LABEL: @integer_identities
//       CHECK: %[[ZERO:.*]] = topt.constant dense<0>
//       CHECK: %[[BIT:.*]] = topt.and %arg0
//  CHECK-NEXT: return %arg0, %[[ZERO]], %[[ZERO]], %[[BIT]]
func.func @integer_identities(%x: tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) {
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %0 = topt.add %zero, %x : tensor<i32>
  %1 = topt.mul %x, %zero : tensor<i32>
  %2 = topt.sub %x, %x : tensor<i32>
  %3 = topt.and %x, %one : tensor<i32>
  return %0, %1, %2, %3 : tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>
}

// CHECK-LABEL: @division_never_traps
//  CHECK-NEXT: dense<[-1, -128, -3]>
func.func @division_never_traps() -> tensor<3xi8> {
  %x = topt.constant dense<[5, -128, -7]> : tensor<3xi8>
  %y = topt.constant dense<[0, -1, 2]> : tensor<3xi8>
  %0 = topt.div %x, %y : tensor<3xi8>
  return %0 : tensor<3xi8>
}

// CHECK-LABEL: @rounding
//  CHECK-NEXT: dense<[-0.000000e+00, 2.000000e+00, 0x7F800000]>
//  CHECK-NEXT: topt.floor %arg0
//  CHECK-NEXT: return
func.func @rounding(%y: tensor<f32>) -> (tensor<3xf32>, tensor<f32>) {
  %x = topt.constant dense<[-0.1, 1.5, 0x7F800000]> : tensor<3xf32>
  %0 = topt.ceil %x : tensor<3xf32>
  %1 = topt.floor %y : tensor<f32>
  %2 = topt.ceil %1 : tensor<f32>
  return %0, %2 : tensor<3xf32>, tensor<f32>
}

// CHECK-LABEL: @splats_of_any_size
//  CHECK-NEXT: dense<4.000000e+00> : tensor<1000000x1000000xf32>
//  CHECK-NEXT: return
func.func @splats_of_any_size() -> tensor<1000000x1000000xf32> {
  %two = topt.constant dense<2.0> : tensor<f32>
  %0 = topt.broadcast %two dimensions = [] : (tensor<f32>) -> tensor<1000000x1000000xf32>
  %1 = topt.mul %0, %0 : tensor<1000000x1000000xf32>
  return %1 : tensor<1000000x1000000xf32>
}

// CHECK-LABEL: @nothing_large
//       CHECK: topt.broadcast
//       CHECK: topt.pad
func.func @nothing_large() -> (tensor<3x2xi32>, tensor<257xi32>) {
  %x = topt.constant dense<[1, 2]> : tensor<2xi32>
  %zero = topt.constant dense<0> : tensor<i32>
  %0 = topt.broadcast %x dimensions = [1] : (tensor<2xi32>) -> tensor<3x2xi32>
  %1 = topt.pad %x, %zero low = [255] high = [0] interior = [0] : (tensor<2xi32>, tensor<i32>) -> tensor<257xi32>
  return %0, %1 : tensor<3x2xi32>, tensor<257xi32>
}

// CHECK-LABEL: @moves_that_move_nothing
//  CHECK-NEXT: return %arg0
func.func @moves_that_move_nothing(%x: tensor<3x3xf32>, %none: tensor<0x3xf32>, %i: tensor<i32>) -> tensor<3x3xf32> {
  %two = topt.constant dense<2> : tensor<i32>
  %all = topt.constant dense<-1> : tensor<i32>
  %0 = topt.slice %x [0:3, 0:3] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %1 = topt.concatenate %none, %0 dimension = 0 : (tensor<0x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  %2 = topt.reverse %1 dimensions = [1] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %3 = topt.reverse %2 dimensions = [1] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %4 = topt.band_part %3, %two, %all : (tensor<3x3xf32>, tensor<i32>, tensor<i32>) -> tensor<3x3xf32>
  %5 = topt.diag %4 batch_dims = 1 offset = 1 : (tensor<3x3xf32>) -> tensor<3x4x4xf32>
  %6 = topt.diag_part %5 batch_dims = 1 offset = 1 : (tensor<3x4x4xf32>) -> tensor<3x3xf32>
  %7 = topt.dynamic_slice %6[%i, %i] sizes = [1, 2] : (tensor<3x3xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
  %8 = topt.dynamic_update_slice %6, %7[%i, %i] : (tensor<3x3xf32>, tensor<1x2xf32>, tensor<i32>, tensor<i32>) -> tensor<3x3xf32>
  return %8 : tensor<3x3xf32>
}

// CHECK-LABEL: @moves_that_keep_the_type
//       CHECK: topt.transpose
//  CHECK-NEXT: topt.pad
//  CHECK-NEXT: topt.band_part
func.func @moves_that_keep_the_type(%x: tensor<3x3xf32>, %fill: tensor<f32>) -> tensor<3x3xf32> {
  %one = topt.constant dense<1> : tensor<i32>
  %0 = topt.broadcast %x dimensions = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %1 = topt.pad %0, %fill low = [1, 0] high = [-1, 0] interior = [0, 0] : (tensor<3x3xf32>, tensor<f32>) -> tensor<3x3xf32>
  %2 = topt.band_part %1, %one, %one : (tensor<3x3xf32>, tensor<i32>, tensor<i32>) -> tensor<3x3xf32>
  return %2 : tensor<3x3xf32>
}

// CHECK-LABEL: @constant_bands
//   CHECK-DAG: dense<{{\[}}[0, 0, 0], [1, 0, 0], [0, 2, 0]]>
//   CHECK-DAG: dense<{{\[}}[1, 2], [0, 4]]>
//   CHECK-DAG: dense<2> : tensor<1xi32>
func.func @constant_bands() -> (tensor<3x3xi32>, tensor<2x2xi32>, tensor<1xi32>) {
  %v = topt.constant dense<[1, 2]> : tensor<2xi32>
  %m = topt.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %zero = topt.constant dense<0> : tensor<i64>
  %all = topt.constant dense<-1> : tensor<i64>
  %0 = topt.diag %v offset = -1 : (tensor<2xi32>) -> tensor<3x3xi32>
  %1 = topt.band_part %m, %zero, %all : (tensor<2x2xi32>, tensor<i64>, tensor<i64>) -> tensor<2x2xi32>
  %2 = topt.diag_part %m offset = 1 : (tensor<2x2xi32>) -> tensor<1xi32>
  return %0, %1, %2 : tensor<3x3xi32>, tensor<2x2xi32>, tensor<1xi32>
}

// CHECK-LABEL: @system_without_rows
//  CHECK-NEXT: %[[INFO:.*]] = topt.constant dense<0> : tensor<2xi32>
//  CHECK-NEXT: return %arg1, %[[INFO]]
func.func @system_without_rows(%d: tensor<2x0xf32>, %b: tensor<2x0x3xf32>) -> (tensor<2x0x3xf32>, tensor<2xi32>) {
  %x, %info = topt.tridiagonal_solve %d, %d, %d, %b
      : (tensor<2x0xf32>, tensor<2x0xf32>, tensor<2x0xf32>, tensor<2x0x3xf32>) -> (tensor<2x0x3xf32>, tensor<2xi32>)
  return %x, %info : tensor<2x0x3xf32>, tensor<2xi32>
}

// A fold may not change the type of a value.
// CHECK-LABEL: @unknown_sizes
//       CHECK: topt.mul
//  CHECK-NEXT: topt.slice
func.func @unknown_sizes(%x: tensor<?xf32>, %y: tensor<?xf32>) -> (tensor<4xf32>, tensor<?xf32>) {
  %one = topt.constant dense<1.0> : tensor<4xf32>
  %0 = topt.mul %x, %one : (tensor<?xf32>, tensor<4xf32>) -> tensor<4xf32>
  %1 = topt.slice %y [0:2] : (tensor<?xf32>) -> tensor<?xf32>
  return %0, %1 : tensor<4xf32>, tensor<?xf32>
}
