// DEFINE: %{stages} = tensor-opt %s --topt-import-ops --topt-mark-contractions \
// DEFINE:   --topt-convert-to-linalg --topt-form-stages
// RUN: %{stages} --topt-fix-roundings | FileCheck %s
// RUN: %{stages} --topt-fix-roundings=fma=false | FileCheck %s --check-prefix=APART

// CHECK-LABEL: @a_map_may_be_copied
// CHECK-NOT: arith.mulf
// CHECK: arith.negf
// CHECK-NEXT: math.fma
// APART-LABEL: @a_map_may_be_copied
// APART-NOT: {{math.fma|contract}}
// APART: return
func.func @a_map_may_be_copied(%a: tensor<99xf32>, %b: tensor<99xf32>) -> tensor<99xf32> {
  %p = stablehlo.multiply %a, %b : tensor<99xf32>
  %d = stablehlo.subtract %b, %p : tensor<99xf32>
  return %d : tensor<99xf32>
}

// CHECK-LABEL: @a_reduction_is_not
// CHECK: reduce [99]
// CHECK: arith.mulf {{.*}} fastmath<contract>
// CHECK-NEXT: arith.addf {{.*}} fastmath<contract>
func.func @a_reduction_is_not(%a: tensor<99xf32>, %zero: tensor<f32>) -> tensor<f32> {
  %p = stablehlo.multiply %a, %a : tensor<99xf32>
  %s = stablehlo.reduce(%p init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<99xf32>, tensor<f32>) -> tensor<f32>
  return %s : tensor<f32>
}

// CHECK-LABEL: @two_readers
// CHECK-NOT: {{math.fma|contract}}
// CHECK: return
func.func @two_readers(%a: tensor<99xf32>) -> (tensor<99xf32>, tensor<99xf32>) {
  %p = stablehlo.multiply %a, %a : tensor<99xf32>
  %s = stablehlo.add %p, %a : tensor<99xf32>
  return %p, %s : tensor<99xf32>, tensor<99xf32>
}

// CHECK-LABEL: @exponents
// CHECK: math.powf %{{[^ ]*}}, %{{[^ ]*}} fastmath<afn>
// CHECK: math.powf %{{[^ ]*}}, %{{[^ ]*}} : f32
func.func @exponents(%a: tensor<99xf32>) -> tensor<99xf32> {
  %c = stablehlo.constant dense<2.5> : tensor<99xf32>
  %fixed = stablehlo.power %a, %c : tensor<99xf32>
  %open = stablehlo.power %a, %fixed : tensor<99xf32>
  return %open : tensor<99xf32>
}
