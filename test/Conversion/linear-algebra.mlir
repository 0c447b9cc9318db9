// RUN: tensor-opt --topt-convert-to-linalg %s | FileCheck %s

// Rows are exchanged by selects, and a batch of two dimensions fills the lanes.
// CHECK-LABEL: @system_in_each_lane
// CHECK: topt_kernel.procedure [24]
// CHECK: memref.alloca() : memref<101x4xf32>
// CHECK: arith.cmpf oge
// CHECK-NOT: scf.if
// CHECK-NOT: topt_kernel.procedure
func.func @system_in_each_lane(%d: tensor<8x3x100xf32>, %b: tensor<8x3x100x1xf32>) -> tensor<8x3x100x1xf32> {
  %x, %info = topt.tridiagonal_solve %d, %d, %d, %b
      : (tensor<8x3x100xf32>, tensor<8x3x100xf32>, tensor<8x3x100xf32>, tensor<8x3x100x1xf32>)
      -> (tensor<8x3x100x1xf32>, tensor<8x3xi32>)
  return %x : tensor<8x3x100x1xf32>
}

// CHECK-LABEL: @thomas
// CHECK: topt_kernel.procedure []
// CHECK-NOT: math.absf
func.func @thomas(%d: tensor<100xf32>, %b: tensor<100x1xf32>) -> tensor<100x1xf32> {
  %x, %info = topt.tridiagonal_solve %d, %d, %d, %b no_pivoting
      : (tensor<100xf32>, tensor<100xf32>, tensor<100xf32>, tensor<100x1xf32>)
      -> (tensor<100x1xf32>, tensor<i32>)
  return %x : tensor<100x1xf32>
}

// CHECK-LABEL: @factored_once
// CHECK: topt_kernel.procedure []
// CHECK: math.absf
// CHECK: topt_kernel.procedure [64]
// CHECK-NOT: math.absf
func.func @factored_once(%d: tensor<100xf32>, %b: tensor<100x64xf32>) -> tensor<100x64xf32> {
  %x, %info = topt.tridiagonal_solve %d, %d, %d, %b
      : (tensor<100xf32>, tensor<100xf32>, tensor<100xf32>, tensor<100x64xf32>)
      -> (tensor<100x64xf32>, tensor<i32>)
  return %x : tensor<100x64xf32>
}

// CHECK-LABEL: @partitioned
// CHECK: topt_kernel.procedure [32]
// CHECK: topt_kernel.procedure []
// CHECK: topt_kernel.procedure [32]
// CHECK: topt_kernel.procedure []
// CHECK: scf.if
func.func @partitioned(%d: tensor<4096xf32>, %b: tensor<4096x1xf32>) -> tensor<4096x1xf32> {
  %x, %info = topt.tridiagonal_solve %d, %d, %d, %b
      : (tensor<4096xf32>, tensor<4096xf32>, tensor<4096xf32>, tensor<4096x1xf32>)
      -> (tensor<4096x1xf32>, tensor<i32>)
  return %x : tensor<4096x1xf32>
}

// CHECK-LABEL: @small
// CHECK-NOT: library_call
// CHECK: topt_kernel.procedure []
// CHECK: topt_kernel.procedure []
// CHECK: topt_kernel.procedure [6]
// CHECK-NOT: library_call
func.func @small(%a: tensor<3x3xf64>, %b: tensor<3x6xf64>) -> tensor<3x6xf64> {
  %l, %failed = topt.cholesky %a lower : (tensor<3x3xf64>) -> (tensor<3x3xf64>, tensor<i32>)
  %lu, %pivots, %info = topt.lu %l
      : (tensor<3x3xf64>) -> (tensor<3x3xf64>, tensor<3xi32>, tensor<i32>)
  %x = topt.triangular_solve %lu, %b left_side transpose_a = none
      : (tensor<3x3xf64>, tensor<3x6xf64>) -> tensor<3x6xf64>
  return %x : tensor<3x6xf64>
}

// With one right-hand side, the lanes take the batch.
// CHECK-LABEL: @batch_in_lanes
// CHECK: topt_kernel.procedure [1, 100]
func.func @batch_in_lanes(%a: tensor<100x3x3xf32>, %b: tensor<100x3x1xf32>) -> tensor<100x3x1xf32> {
  %x = topt.triangular_solve %a, %b left_side transpose_a = none
      : (tensor<100x3x3xf32>, tensor<100x3x1xf32>) -> tensor<100x3x1xf32>
  return %x : tensor<100x3x1xf32>
}

// CHECK-LABEL: @large
// CHECK: arith.extf
// CHECK: topt_kernel.library_call "topt_lapack"{{.*}} -> (tensor<100x100xf32>, tensor<i32>)
// CHECK: arith.truncf
func.func @large(%a: tensor<100x100xf16>) -> tensor<100x100xf16> {
  %l, %info = topt.cholesky %a lower : (tensor<100x100xf16>) -> (tensor<100x100xf16>, tensor<i32>)
  return %l : tensor<100x100xf16>
}

// CHECK-LABEL: @fft
// CHECK: topt_kernel.library_call "topt_fft"(%{{.*}}) [2, 12, 1, 8]
func.func @fft(%x: tensor<3x4x8xf32>) -> tensor<3x4x5xcomplex<f32>> {
  %y = topt.fft rfft %x lengths = [8] : (tensor<3x4x8xf32>) -> tensor<3x4x5xcomplex<f32>>
  return %y : tensor<3x4x5xcomplex<f32>>
}
