// DEFINE: %{form} = --split-input-file --topt-import-ops --topt-convert-to-linalg --topt-form-stages \
// DEFINE:   --topt-fix-roundings --topt-fuse-producers --topt-gpu-outline-kernels --topt-plan-buffers
// RUN: tensor-opt %s %{form} --topt-gpu-choose-schedules | FileCheck %s
// RUN: tensor-opt %s %{form} --topt-gpu-choose-schedules=optimize=false | FileCheck %s --check-prefix=PLAIN

// CHECK-LABEL: func.func @map(
// CHECK:       threads = 256, tile = [], chains = [#topt_kernel.gpu_map<width = 4, turns = 2>]
// PLAIN-LABEL: func.func @map(
// PLAIN:       gpu_map<width = 1, turns = 1>
func.func @map(%x: tensor<4000000xf32>) -> tensor<4000000xf32> {
  %y = stablehlo.negate %x : tensor<4000000xf32>
  return %y : tensor<4000000xf32>
}

// -----

// CHECK-LABEL: func.func @transposition(
// CHECK:       gpu_transposition<side = 32>
func.func @transposition(%x: tensor<100x200xf32>) -> tensor<200x100xf32> {
  %y = stablehlo.transpose %x, dims = [1, 0] : (tensor<100x200xf32>) -> tensor<200x100xf32>
  return %y : tensor<200x100xf32>
}

// -----

// The threads of a result are far apart, so that neighbours read neighbours.
// CHECK-LABEL: func.func @columns(
// CHECK:       gpu_reduction<lanes = 8, laneStride = 32, width = 1, turns = 16>
func.func @columns(%x: tensor<512x1024xf32>) -> tensor<1024xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<512x1024xf32>, tensor<f32>) -> tensor<1024xf32>
  return %sums : tensor<1024xf32>
}

// -----

// CHECK-LABEL: func.func @two_chains(
// CHECK:       tile = [1], chains = [#topt_kernel.gpu_reduction<lanes = {{[0-9]+}}, laneStride = 1, width = 4,
// CHECK-SAME:  #topt_kernel.gpu_map<width = 4, turns = 1>]
func.func @two_chains(%x: tensor<200x1024xf32>) -> tensor<200x1024xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<200x1024xf32>, tensor<f32>) -> tensor<200xf32>
  %wide = stablehlo.broadcast_in_dim %sums, dims = [0] : (tensor<200xf32>) -> tensor<200x1024xf32>
  %y = stablehlo.divide %x, %wide : tensor<200x1024xf32>
  return %y : tensor<200x1024xf32>
}

// -----

// CHECK-LABEL: func.func @product(
// CHECK:       gpu_product<rows = 128, columns = 128, depth = 16>
// PLAIN-LABEL: func.func @product(
// PLAIN:       gpu_reduction<lanes = 1, laneStride = 1, width = 1, turns = 1>
func.func @product(%a: tensor<2048x64xf32>, %b: tensor<64x2048xf32>) -> tensor<2048x2048xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<2048x64xf32>, tensor<64x2048xf32>) -> tensor<2048x2048xf32>
  return %c : tensor<2048x2048xf32>
}
