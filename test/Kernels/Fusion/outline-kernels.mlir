// RUN: tensor-opt %s --topt-import-ops --topt-convert-to-linalg --topt-form-stages --topt-fuse-producers --topt-cpu-outline-kernels --split-input-file | FileCheck %s

// CHECK-LABEL: @rows_are_shared
// CHECK-COUNT-1: topt_kernel.launch
// CHECK-NEXT: return
// CHECK: topt_kernel.kernel {{.*}}shared_loops = 1
// CHECK: topt_kernel.stage [512] reduce [512]
// CHECK: topt_kernel.stage [512, 512]
func.func @rows_are_shared(%x: tensor<512x512xf32>, %init: tensor<f32>) -> tensor<512x512xf32> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [1] : (tensor<512x512xf32>, tensor<f32>) -> tensor<512xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<512xf32>) -> tensor<512x512xf32>
  %2 = stablehlo.divide %x, %1 : tensor<512x512xf32>
  return %2 : tensor<512x512xf32>
}

// -----

// CHECK-LABEL: @each_row_needs_every_sum
// CHECK: topt_kernel.launch @kernel0
// CHECK: topt_kernel.launch @kernel1
func.func @each_row_needs_every_sum(%x: tensor<512x512xf32>, %init: tensor<f32>) -> tensor<512x512xf32> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [1] : (tensor<512x512xf32>, tensor<f32>) -> tensor<512xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<512xf32>) -> tensor<512x512xf32>
  %2 = stablehlo.divide %x, %1 : tensor<512x512xf32>
  return %2 : tensor<512x512xf32>
}

// -----

// CHECK-LABEL: @equal_kernels_are_one
// CHECK: topt_kernel.launch @kernel0(%arg0)
// CHECK: topt_kernel.launch @kernel0(%arg1)
// CHECK: topt_kernel.launch @kernel1(%arg0)
func.func @equal_kernels_are_one(%x: tensor<64xf32>, %y: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>, tensor<64xf32>) {
  %0 = stablehlo.sine %x : tensor<64xf32>
  %1 = stablehlo.sine %y : tensor<64xf32>
  %2 = stablehlo.cosine %x : tensor<64xf32>
  return %0, %1, %2 : tensor<64xf32>, tensor<64xf32>, tensor<64xf32>
}
