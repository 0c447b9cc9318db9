// RUN: tensor-opt %s --topt-cpu-pipeline | FileCheck %s

// Transposing the right operand is long, and so is the rest of the product.
// CHECK: llvm.func internal @kernel0_task_part({{.*}} attributes {no_unwind
// CHECK-NOT: llvm.intr.fmuladd
// CHECK: llvm.func internal @kernel0_task(
// CHECK: llvm.call @kernel0_task_part(
// CHECK: llvm.intr.fmuladd
func.func @main(%a: tensor<701x512xf32>, %b: tensor<1001x512xf32>) -> tensor<701x1001xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<701x512xf32>, tensor<1001x512xf32>) -> tensor<701x1001xf32>
  return %0 : tensor<701x1001xf32>
}
