// RUN: tensor-opt %s --topt-prepare-upstream --split-input-file | FileCheck %s

// CHECK-LABEL: @product_into_a_bias
// CHECK: %[[P:.*]] = topt.dot_general %arg0, %arg1 contracting = [1] x [0]
// CHECK: topt.add %arg2, %[[P]]
!t = tensor<8x8xf32>
func.func @product_into_a_bias(%a: !t, %b: !t, %c: !t) -> !t {
  %0 = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  return %0 : !t
}

// -----

// CHECK-LABEL: @sums_in_16_bits_stay
// CHECK: linalg.matmul
!t = tensor<8x8xf16>
func.func @sums_in_16_bits_stay(%a: !t, %b: !t) -> !t {
  %zeros = arith.constant dense<0.0> : !t
  %0 = linalg.matmul ins(%a, %b : !t, !t) outs(%zeros : !t) -> !t
  return %0 : !t
}

// -----

// CHECK-LABEL: @convolution_takes_its_padding
// CHECK: topt.convolution %arg0, %{{.*}} low = [1] high = [1] {{.*}} feature_groups = 4
!t = tensor<2x9x4xf32>
func.func @convolution_takes_its_padding(%x: !t, %w: tensor<3x4xf32>) -> !t {
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%x : !t) -> !t
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %i: index, %c: index):
    tensor.yield %zero : f32
  } : !t to tensor<2x11x4xf32>
  %1 = linalg.depthwise_conv_1d_nwc_wc ins(%0, %w : tensor<2x11x4xf32>, tensor<3x4xf32>) outs(%zeros : !t) -> !t
  return %1 : !t
}

// -----

// CHECK-LABEL: @a_bit_is_no_boolean
// CHECK: arith.addi
func.func @a_bit_is_no_boolean(%x: tensor<4xi1>, %y: tensor<4xi1>) -> tensor<4xi1> {
  %0 = arith.addi %x, %y : tensor<4xi1>
  return %0 : tensor<4xi1>
}
