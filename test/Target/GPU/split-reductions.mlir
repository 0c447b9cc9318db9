// RUN: tensor-opt %s --topt-gpu-split-reductions | FileCheck %s

// CHECK-LABEL: func.func @even(
// CHECK:         %[[PIECES:.*]] = topt_kernel.stage [16] reduce [16384]
// CHECK-NOT:       scf.if
// CHECK:         topt_kernel.stage [] reduce [16] inits(%arg1 : f32)
// CHECK:           topt_kernel.read %[[PIECES]]
func.func @even(%x: tensor<262144xf32>, %init: f32) -> tensor<f32> {
  %total = topt_kernel.stage [] reduce [262144] inits(%init : f32) -> tensor<f32> {
  ^bb0(%i: index, %sum: f32):
    %term = topt_kernel.read %x[%i] : tensor<262144xf32>
    %next = arith.addf %sum, %term : f32
    topt_kernel.yield %next : f32
  }
  return %total : tensor<f32>
}

// CHECK-LABEL: func.func @ragged(
// CHECK:         topt_kernel.stage [12] reduce [16672]
// CHECK:           scf.if
// CHECK:             topt_kernel.read
// CHECK:           else
// CHECK:             arith.constant -2147483648
func.func @ragged(%x: tensor<200003xi32>, %init: i32) -> tensor<i32> {
  %total = topt_kernel.stage [] reduce [200003] inits(%init : i32) -> tensor<i32> {
  ^bb0(%i: index, %most: i32):
    %term = topt_kernel.read %x[%i] : tensor<200003xi32>
    %next = arith.maxsi %most, %term : i32
    topt_kernel.yield %next : i32
  }
  return %total : tensor<i32>
}

// These terms cannot go in any order.
// CHECK-LABEL: func.func @ordered(
// CHECK-NEXT:    topt_kernel.stage [] reduce [262144]
func.func @ordered(%x: tensor<262144xf32>, %init: f32) -> tensor<f32> {
  %total = topt_kernel.stage [] reduce [262144] inits(%init : f32) -> tensor<f32> {
  ^bb0(%i: index, %sum: f32):
    %term = topt_kernel.read %x[%i] : tensor<262144xf32>
    %next = arith.subf %term, %sum : f32
    topt_kernel.yield %next : f32
  }
  return %total : tensor<f32>
}
