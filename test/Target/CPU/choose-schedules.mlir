// RUN: tensor-opt %s --topt-import-ops --topt-convert-to-linalg --topt-form-stages \
// RUN:   --topt-fuse-producers --topt-cpu-outline-kernels --topt-plan-buffers \
// RUN:   --topt-cpu-choose-schedules --split-input-file | FileCheck %s

// CHECK-LABEL: @small_map
// CHECK: #topt_kernel.schedule<pieces = [1, 1], granules = [20, 30], tilesPerTask = 1, lanes = [0]>
func.func @small_map(%x: tensor<20x30xf32>) -> tensor<20x30xf32> {
  %0 = stablehlo.negate %x : tensor<20x30xf32>
  return %0 : tensor<20x30xf32>
}

// -----

// CHECK-LABEL: @large_map
// CHECK: #topt_kernel.schedule<pieces = [8, 1], granules = [125, 1000],
func.func @large_map(%x: tensor<1000x1000xf32>) -> tensor<1000x1000xf32> {
  %0 = stablehlo.negate %x : tensor<1000x1000xf32>
  return %0 : tensor<1000x1000xf32>
}

// -----

// CHECK-LABEL: @long_sum
// CHECK: #topt_kernel.schedule<pieces = [4], {{.*}} splitsTerms = true>
func.func @long_sum(%x: tensor<1000000xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [0] : (tensor<1000000xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
