// RUN: tensor-opt %s --topt-import-ops --topt-convert-to-linalg --topt-form-stages --topt-unroll-small-stages | FileCheck %s

// CHECK-LABEL: @short_sum
// CHECK-NOT: reduce
// CHECK-COUNT-3: tensor.extract
func.func @short_sum(%x: tensor<100x3xf32>, %init: tensor<f32>) -> tensor<100xf32> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [1] : (tensor<100x3xf32>, tensor<f32>) -> tensor<100xf32>
  return %0 : tensor<100xf32>
}

// CHECK-LABEL: @long_sum
// CHECK: reduce [30]
func.func @long_sum(%x: tensor<100x30xf32>, %init: tensor<f32>) -> tensor<100xf32> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [1] : (tensor<100x30xf32>, tensor<f32>) -> tensor<100xf32>
  return %0 : tensor<100xf32>
}

// CHECK-LABEL: @only_tiny_carries_are_scalars
// CHECK: scf.for {{.*}} -> (f32, f32, tensor<64xf32>)
func.func @only_tiny_carries_are_scalars(%x: tensor<2xf32>, %y: tensor<64xf32>, %n: index) -> (tensor<2xf32>, tensor<64xf32>) {
  %c1 = arith.constant 1 : index
  %0:2 = scf.for %i = %c1 to %n step %c1 iter_args(%a = %x, %b = %y) -> (tensor<2xf32>, tensor<64xf32>) {
    %1 = stablehlo.sine %a : tensor<2xf32>
    %2 = stablehlo.sine %b : tensor<64xf32>
    scf.yield %1, %2 : tensor<2xf32>, tensor<64xf32>
  }
  return %0#0, %0#1 : tensor<2xf32>, tensor<64xf32>
}
