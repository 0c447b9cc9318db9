// RUN: tensor-opt %s --topt-import-ops --topt-convert-to-linalg --topt-form-stages --topt-fuse-producers --topt-split-loops | FileCheck %s

// CHECK-LABEL: @flattened_transpose
// CHECK: topt_kernel.stage [30, 20] -> tensor<600xf32>
// CHECK-NOT: arith.divui
func.func @flattened_transpose(%x: tensor<20x30xf32>) -> tensor<600xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<20x30xf32>) -> tensor<30x20xf32>
  %1 = stablehlo.reshape %0 : (tensor<30x20xf32>) -> tensor<600xf32>
  %2 = stablehlo.negate %1 : tensor<600xf32>
  return %2 : tensor<600xf32>
}

// CHECK-LABEL: @divisor_does_not_fit
// CHECK: topt_kernel.stage [590]
// CHECK: arith.divui
func.func @divisor_does_not_fit(%x: tensor<20x30xf32>) -> tensor<590xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<20x30xf32>) -> tensor<30x20xf32>
  %1 = stablehlo.reshape %0 : (tensor<30x20xf32>) -> tensor<600xf32>
  %2 = stablehlo.slice %1 [0:590] : (tensor<600xf32>) -> tensor<590xf32>
  return %2 : tensor<590xf32>
}
