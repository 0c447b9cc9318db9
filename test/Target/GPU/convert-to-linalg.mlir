// RUN: tensor-opt %s --topt-import-ops --topt-gpu-convert-to-linalg | FileCheck %s
// RUN: tensor-opt %s --topt-import-ops --topt-convert-to-linalg | FileCheck %s --check-prefix=CPU

// CPU-NOT: {{gpu\.|atomic}}

// CHECK-LABEL: func.func @sort(
// CHECK:         topt_kernel.procedure [2, 256]
// CHECK:           memref.alloca() : memref<512xi32, #gpu.address_space<workgroup>>
// CHECK:           gpu.barrier
func.func @sort(%x: tensor<8x100xi32>) -> tensor<8x100xi32> {
  %y = "stablehlo.sort"(%x) <{dimension = 1 : i64, is_stable = true}> ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<8x100xi32>) -> tensor<8x100xi32>
  return %y : tensor<8x100xi32>
}

// CHECK-LABEL: func.func @scatter(
// CHECK:         topt_kernel.procedure [100]
// CHECK:           memref.atomic_rmw addi
func.func @scatter(%x: tensor<8xi32>, %at: tensor<100x1xi32>, %by: tensor<100xi32>) -> tensor<8xi32> {
  %y = "stablehlo.scatter"(%x, %at, %by) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) : (tensor<8xi32>, tensor<100x1xi32>, tensor<100xi32>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}

// CHECK-LABEL: func.func @parity(
// CHECK:         topt_kernel.procedure [8, 1, 32]
// CHECK:           gpu.shuffle up
func.func @parity(%x: tensor<8x100xi32>, %init: tensor<i32>) -> tensor<8xi32> {
  %y = stablehlo.reduce(%x init: %init) applies stablehlo.xor across dimensions = [1]
      : (tensor<8x100xi32>, tensor<i32>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}

// A sum stays a reduction, into which and out of which maps can be fused.
// CHECK-LABEL: func.func @sum(
// CHECK-NOT:     topt_kernel.procedure
func.func @sum(%x: tensor<8x100xi32>, %init: tensor<i32>) -> tensor<8xi32> {
  %y = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [1]
      : (tensor<8x100xi32>, tensor<i32>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}
