// RUN: tensor-opt --topt-import-ops %s | FileCheck %s

// LAPACK counts pivots from 1.
// CHECK-LABEL: @getrf
// CHECK: %{{.*}}, %[[PIVOTS:.*]], %{{.*}} = topt.lu
// CHECK: topt.add %[[PIVOTS]]
func.func @getrf(%a: tensor<4x3xf32>) -> tensor<3xi32> {
  %0:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%a)
      : (tensor<4x3xf32>) -> (tensor<4x3xf32>, tensor<3xi32>, tensor<i32>)
  return %0#1 : tensor<3xi32>
}

// CHECK-LABEL: @trsm
// CHECK: topt.triangular_solve %arg0, %arg1 lower unit_diagonal transpose_a = transpose
func.func @trsm(%a: tensor<3x3xf64>, %b: tensor<2x3xf64>) -> tensor<2x3xf64> {
  %x = stablehlo.custom_call @lapack_dtrsm_ffi(%a, %b)
      {mhlo.backend_config = {diag = 85 : ui8, side = 82 : ui8, trans_x = 84 : ui8, uplo = 76 : ui8}}
      : (tensor<3x3xf64>, tensor<2x3xf64>) -> tensor<2x3xf64>
  return %x : tensor<2x3xf64>
}

// CHECK-LABEL: @cuda_twin
// CHECK: topt.cholesky %arg0 lower
func.func @cuda_twin(%a: tensor<5x3x3xf32>) -> tensor<5x3x3xf32> {
  %0:2 = stablehlo.custom_call @cusolver_potrf_ffi(%a) {mhlo.backend_config = {lower = true}}
      : (tensor<5x3x3xf32>) -> (tensor<5x3x3xf32>, tensor<5xi32>)
  return %0#0 : tensor<5x3x3xf32>
}

// CHECK-LABEL: @no_op_of_its_own
// CHECK: topt.custom_call "topt_lapack"(%arg0)
func.func @no_op_of_its_own(%a: tensor<4x3xf32>) -> tensor<3xf32> {
  %0:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%a)
      : (tensor<4x3xf32>) -> (tensor<4x3xf32>, tensor<3xf32>)
  return %0#1 : tensor<3xf32>
}
