// RUN: tensor-opt %s --topt-convert-to-linalg | FileCheck %s

// CHECK-LABEL: func @division_cannot_trap
// CHECK: %[[DIVISOR:.*]] = arith.select
// CHECK: arith.divui %{{.*}}, %[[DIVISOR]] : i32
func.func @division_cannot_trap(%x: tensor<4xui32>, %y: tensor<4xui32>) -> tensor<4xui32> {
  %z = topt.div %x, %y : tensor<4xui32>
  return %z : tensor<4xui32>
}

// CHECK-LABEL: func @booleans_do_not_wrap
// CHECK: arith.ori
func.func @booleans_do_not_wrap(%x: tensor<4xi1>, %y: tensor<4xi1>) -> tensor<4xi1> {
  %z = topt.add %x, %y : tensor<4xi1>
  return %z : tensor<4xi1>
}

// CHECK-LABEL: func @narrow_floats_compute_in_f32
// CHECK: arith.extf {{.*}} : bf16 to f32
// CHECK-NEXT: math.tanh {{.*}} : f32
// CHECK-NEXT: arith.truncf {{.*}} : f32 to bf16
func.func @narrow_floats_compute_in_f32(%x: tensor<4xbf16>) -> tensor<4xbf16> {
  %y = topt.tanh %x : tensor<4xbf16>
  return %y : tensor<4xbf16>
}

// CHECK-LABEL: func @special_functions_do_not_branch
// CHECK-NOT: scf.
// CHECK: return
func.func @special_functions_do_not_branch(%x: tensor<4xf64>) -> tensor<4xf64> {
  %y = topt.lgamma %x : tensor<4xf64>
  %z = topt.erf_inv %y : tensor<4xf64>
  return %z : tensor<4xf64>
}
