// RUN: tensor-opt %s --topt-import-ops --topt-convert-to-linalg --topt-form-stages --topt-fuse-producers --topt-cpu-pack-weights | FileCheck %s

// CHECK-LABEL: @invariant_operand
// CHECK: %[[PANELS:.*]] = topt_kernel.stage [4, 64, 16]
// CHECK: scf.for
// CHECK: panel_width = 16
// CHECK: topt_kernel.read %[[PANELS]]
func.func @invariant_operand(%x: tensor<6x64xf32>, %w: tensor<64x64xf32>, %n: index) -> tensor<6x64xf32> {
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c1 to %n step %c1 iter_args(%h = %x) -> tensor<6x64xf32> {
    %1 = stablehlo.dot_general %h, %w, contracting_dims = [1] x [0] : (tensor<6x64xf32>, tensor<64x64xf32>) -> tensor<6x64xf32>
    scf.yield %1 : tensor<6x64xf32>
  }
  return %0 : tensor<6x64xf32>
}

// CHECK-LABEL: @changing_operand
// CHECK-NOT: panel_width
func.func @changing_operand(%x: tensor<64x64xf32>, %n: index) -> tensor<64x64xf32> {
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c1 to %n step %c1 iter_args(%h = %x) -> tensor<64x64xf32> {
    %1 = stablehlo.dot_general %x, %h, contracting_dims = [1] x [0] : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
    scf.yield %1 : tensor<64x64xf32>
  }
  return %0 : tensor<64x64xf32>
}
