// RUN: tensor-opt %s --topt-form-scans | FileCheck %s

// CHECK-LABEL: @forwards
//  CHECK-NEXT: topt.scan %arg0 inits(%arg1) dimension = 1 :
//  CHECK-NEXT: topt.add
func.func @forwards(%x: tensor<2x8xf32>, %zero: tensor<f32>) -> tensor<2x8xf32> {
  %0 = topt.reduce_window %x inits(%zero) window = [1, 8] strides = [1, 1]
      base_dilations = [1, 1] window_dilations = [1, 1] low = [0, 7] high = [0, 0]
      : (tensor<2x8xf32>, tensor<f32>) -> tensor<2x8xf32> combiner(%a: tensor<f32>, %b: tensor<f32>) {
    %sum = topt.add %a, %b : tensor<f32>
    topt.yield %sum : tensor<f32>
  }
  return %0 : tensor<2x8xf32>
}

// CHECK-LABEL: @backwards
//  CHECK-NEXT: topt.scan %arg0 inits(%arg1) dimension = 0 reverse
func.func @backwards(%x: tensor<2x8xf32>, %zero: tensor<f32>) -> tensor<2x8xf32> {
  %0 = topt.reduce_window %x inits(%zero) window = [2, 1] strides = [1, 1]
      base_dilations = [1, 1] window_dilations = [1, 1] low = [0, 0] high = [1, 0]
      : (tensor<2x8xf32>, tensor<f32>) -> tensor<2x8xf32> combiner(%a: tensor<f32>, %b: tensor<f32>) {
    %sum = topt.add %a, %b : tensor<f32>
    topt.yield %sum : tensor<f32>
  }
  return %0 : tensor<2x8xf32>
}

// CHECK-LABEL: @moving_sum
//  CHECK-NEXT: topt.reduce_window
func.func @moving_sum(%x: tensor<2x8xf32>, %zero: tensor<f32>) -> tensor<2x8xf32> {
  %0 = topt.reduce_window %x inits(%zero) window = [1, 7] strides = [1, 1]
      base_dilations = [1, 1] window_dilations = [1, 1] low = [0, 6] high = [0, 0]
      : (tensor<2x8xf32>, tensor<f32>) -> tensor<2x8xf32> combiner(%a: tensor<f32>, %b: tensor<f32>) {
    %sum = topt.add %a, %b : tensor<f32>
    topt.yield %sum : tensor<f32>
  }
  return %0 : tensor<2x8xf32>
}

// CHECK-LABEL: @strided
//  CHECK-NEXT: topt.reduce_window
func.func @strided(%x: tensor<2x8xf32>, %zero: tensor<f32>) -> tensor<2x4xf32> {
  %0 = topt.reduce_window %x inits(%zero) window = [1, 8] strides = [1, 2]
      base_dilations = [1, 1] window_dilations = [1, 1] low = [0, 7] high = [0, 0]
      : (tensor<2x8xf32>, tensor<f32>) -> tensor<2x4xf32> combiner(%a: tensor<f32>, %b: tensor<f32>) {
    %sum = topt.add %a, %b : tensor<f32>
    topt.yield %sum : tensor<f32>
  }
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: @two_dimensions
//  CHECK-NEXT: topt.reduce_window
func.func @two_dimensions(%x: tensor<2x8xf32>, %zero: tensor<f32>) -> tensor<2x8xf32> {
  %0 = topt.reduce_window %x inits(%zero) window = [2, 8] strides = [1, 1]
      base_dilations = [1, 1] window_dilations = [1, 1] low = [1, 7] high = [0, 0]
      : (tensor<2x8xf32>, tensor<f32>) -> tensor<2x8xf32> combiner(%a: tensor<f32>, %b: tensor<f32>) {
    %sum = topt.add %a, %b : tensor<f32>
    topt.yield %sum : tensor<f32>
  }
  return %0 : tensor<2x8xf32>
}
