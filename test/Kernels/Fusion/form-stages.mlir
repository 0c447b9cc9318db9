// RUN: tensor-opt %s --topt-form-stages --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @row_sums
// CHECK-SAME: %[[X:.*]]: tensor<8x100xf32>
// CHECK: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: topt_kernel.stage [8] reduce [100] inits(%[[ZERO]] : f32)
// CHECK-NEXT: ^bb0(%[[I:.*]]: index, %[[J:.*]]: index, %[[SUM:.*]]: f32)
// CHECK-NEXT: %[[TERM:.*]] = tensor.extract %[[X]][%[[I]], %[[J]]]
// CHECK-NEXT: arith.addf %[[SUM]], %[[TERM]]
func.func @row_sums(%x: tensor<8x100xf32>) -> tensor<8xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<8x100xf32>) outs(%zeros : tensor<8xf32>) {
  ^bb0(%term: f32, %sum: f32):
    %1 = arith.addf %sum, %term : f32
    linalg.yield %1 : f32
  } -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @small_update_stays_in_place
// CHECK: topt_kernel.procedure [4] inits(%arg0
func.func @small_update_stays_in_place(%x: tensor<100xf32>, %y: tensor<4xf32>, %at: index) -> tensor<100xf32> {
  %0 = tensor.insert_slice %y into %x[%at] [4] [1] : tensor<4xf32> into tensor<100xf32>
  return %0 : tensor<100xf32>
}

// CHECK-LABEL: @large_update_is_a_map
// CHECK: topt_kernel.stage [100]
// CHECK: scf.if
func.func @large_update_is_a_map(%x: tensor<100xf32>, %y: tensor<98xf32>) -> tensor<100xf32> {
  %0 = tensor.insert_slice %y into %x[1] [98] [1] : tensor<98xf32> into tensor<100xf32>
  return %0 : tensor<100xf32>
}

// -----

func.func @foreign_op(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'math.exp' op is not one that code can be generated for}}
  %0 = math.exp %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
