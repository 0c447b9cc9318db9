// DEFINE: %{kernels} = tensor-opt %s --split-input-file --topt-import-ops --topt-convert-to-linalg \
// DEFINE:   --topt-form-stages --topt-fuse-producers --topt-cpu-outline-kernels --topt-plan-buffers
// RUN: %{kernels} --topt-cpu-choose-schedules | FileCheck %s
// RUN: %{kernels} --topt-cpu-choose-schedules=model=avx512 | FileCheck %s --check-prefix=AVX512

// CHECK-LABEL: @small_map
// CHECK: #topt_kernel.schedule<pieces = [1, 1], granules = [20, 30], stages = [#topt_kernel.map<laneLoop = 1, lanes = 16>]>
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
// CHECK: #topt_kernel.schedule<pieces = [4], {{.*}} splitsTerms = true,
// CHECK-SAME: #topt_kernel.reduction<laneLoop = 0, lanes = 32>
func.func @long_sum(%x: tensor<1000000xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [0] : (tensor<1000000xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// CHECK-LABEL: @transpose
// CHECK: #topt_kernel.map<laneLoop = 1, lanes = 32, transposedLoop = 0>
func.func @transpose(%x: tensor<64x96xf32>) -> tensor<96x64xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<64x96xf32>) -> tensor<96x64xf32>
  return %0 : tensor<96x64xf32>
}

// -----

// CHECK-LABEL: @concatenation
// CHECK: #topt_kernel.map<laneLoop = 1, lanes = 16, borders = [20]>
func.func @concatenation(%x: tensor<8x20xf32>, %y: tensor<8x33xf32>) -> tensor<8x53xf32> {
  %0 = stablehlo.concatenate %x, %y, dim = 1 : (tensor<8x20xf32>, tensor<8x33xf32>) -> tensor<8x53xf32>
  return %0 : tensor<8x53xf32>
}

// -----

// CHECK-LABEL: @column_sums
// CHECK: #topt_kernel.reduction<laneLoop = 0, lanes = 32, streamedRows = 8>
func.func @column_sums(%x: tensor<200x500xf32>, %init: tensor<f32>) -> tensor<500xf32> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [0] : (tensor<200x500xf32>, tensor<f32>) -> tensor<500xf32>
  return %0 : tensor<500xf32>
}

// -----

// CHECK-LABEL: @matrix_vector
// CHECK: #topt_kernel.reduction<laneLoop = 1, lanes = 16, sideBySide = [4]>
func.func @matrix_vector(%a: tensor<256x256xf32>, %b: tensor<256xf32>) -> tensor<256xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<256x256xf32>, tensor<256xf32>) -> tensor<256xf32>
  return %0 : tensor<256xf32>
}

// -----

// CHECK-LABEL: @small_product
// CHECK: #topt_kernel.product<registers = [6, 16], block = [6, 32], depth = [40]>
func.func @small_product(%a: tensor<24x40xf32>, %b: tensor<40x32xf32>) -> tensor<24x32xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<24x40xf32>, tensor<40x32xf32>) -> tensor<24x32xf32>
  return %0 : tensor<24x32xf32>
}

// -----

// CHECK-LABEL: @large_product
// CHECK: #topt_kernel.product<registers = [6, 16], block = [6, 128], depth = [512], packsColumns = true, prefetchesColumns = true>
// AVX512-LABEL: @large_product
// AVX512: #topt_kernel.product<registers = [6, 64],
func.func @large_product(%a: tensor<1024x1024xf32>, %b: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<1024x1024xf32>, tensor<1024x1024xf32>) -> tensor<1024x1024xf32>
  return %0 : tensor<1024x1024xf32>
}

// -----

// Eleven panels of 48 would leave one thread waiting for the other.
// AVX512-LABEL: @few_panels
// AVX512: granules = [1, 32], stages = [#topt_kernel.product<registers = [7, 32],
func.func @few_panels(%a: tensor<49x4608xf32>, %b: tensor<4608x512xf32>) -> tensor<49x512xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<49x4608xf32>, tensor<4608x512xf32>) -> tensor<49x512xf32>
  return %0 : tensor<49x512xf32>
}

// -----

// CHECK-LABEL: @transposed_rows
// CHECK: #topt_kernel.product<registers = [6, 16], block = [48, 128], depth = [512], packsRows = true,
func.func @transposed_rows(%a: tensor<1024x1024xf32>, %b: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] : (tensor<1024x1024xf32>, tensor<1024x1024xf32>) -> tensor<1024x1024xf32>
  return %0 : tensor<1024x1024xf32>
}

// -----

// CHECK-LABEL: @short_rows
// CHECK: #topt_kernel.reduction<laneLoop = 2, lanes = 16, lanesOutermost = true>
func.func @short_rows(%x: tensor<50x3x16xf32>, %init: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [0, 2] : (tensor<50x3x16xf32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// -----

// Beside a long product, only a stage that is short in itself goes without lanes.
// CHECK-LABEL: @minor_stages
// CHECK: #topt_kernel.reduction<laneLoop = 1, lanes =
// CHECK: #topt_kernel.reduction<laneLoop = 1>
func.func @minor_stages(%a: tensor<1024x1024xf32>, %x: tensor<512x128xf32>, %y: tensor<4x128xf32>, %init: tensor<f32>)
    -> (tensor<1024x1024xf32>, tensor<512xf32>, tensor<4xf32>) {
  %0 = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0] : (tensor<1024x1024xf32>, tensor<1024x1024xf32>) -> tensor<1024x1024xf32>
  %1 = stablehlo.reduce(%x init: %init) applies stablehlo.maximum across dimensions = [1] : (tensor<512x128xf32>, tensor<f32>) -> tensor<512xf32>
  %2 = stablehlo.reduce(%y init: %init) applies stablehlo.maximum across dimensions = [1] : (tensor<4x128xf32>, tensor<f32>) -> tensor<4xf32>
  return %0, %1, %2 : tensor<1024x1024xf32>, tensor<512xf32>, tensor<4xf32>
}
