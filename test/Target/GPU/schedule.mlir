// DEFINE: %{form} = --split-input-file --topt-import-ops --topt-convert-to-linalg --topt-form-stages \
// DEFINE:   --topt-fix-roundings --topt-fuse-producers --topt-gpu-outline-kernels --topt-plan-buffers
// RUN: tensor-opt %s %{form} --topt-gpu-choose-schedules --topt-gpu-schedule | FileCheck %s

// CHECK-LABEL: func.func @map(
// CHECK:         gpu.launch_func @kernels::@kernel0 blocks in (%c10,
// CHECK:       gpu.func @kernel0(%{{.*}} {llvm.noalias}, %{{[^{]*}}) kernel
// CHECK-SAME:    topt.narrow_indices
// CHECK:         vector.load {{.*}} {alignment = 16 : i64} : memref<10001xf32>, vector<4xf32>
// CHECK:         vector.store {{.*}} {alignment = 16 : i64} : memref<10001xf32>, vector<4xf32>
// The element that is left over.
// CHECK:         memref.store
func.func @map(%x: tensor<73x137xf32>) -> tensor<73x137xf32> {
  %y = stablehlo.negate %x : tensor<73x137xf32>
  return %y : tensor<73x137xf32>
}

// -----

// CHECK-LABEL: func.func @huge(
// CHECK-NOT:     topt.narrow_indices
// CHECK:         vector<16xi8>
func.func @huge(%x: tensor<5000000000xi8>) -> tensor<5000000000xi8> {
  %y = stablehlo.negate %x : tensor<5000000000xi8>
  return %y : tensor<5000000000xi8>
}

// -----

// CHECK-LABEL: func.func @transposition(
// CHECK:         workgroup(%[[SQUARE:.*]] : memref<1056xf32,
// CHECK:         memref.store %{{.*}}, %[[SQUARE]]
// CHECK:         gpu.barrier
// CHECK:         memref.load %[[SQUARE]]
func.func @transposition(%x: tensor<100x200xf32>) -> tensor<200x100xf32> {
  %y = stablehlo.transpose %x, dims = [1, 0] : (tensor<100x200xf32>) -> tensor<200x100xf32>
  return %y : tensor<200x100xf32>
}

// -----

// CHECK-LABEL: func.func @rows(
// CHECK:         gpu.launch_func
// CHECK-NEXT:    return
// CHECK-COUNT-5: gpu.shuffle xor
// CHECK:         gpu.barrier
// CHECK:         arith.divf
func.func @rows(%x: tensor<200x1024xf32>) -> tensor<200x1024xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<200x1024xf32>, tensor<f32>) -> tensor<200xf32>
  %wide = stablehlo.broadcast_in_dim %sums, dims = [0] : (tensor<200xf32>) -> tensor<200x1024xf32>
  %y = stablehlo.divide %x, %wide : tensor<200x1024xf32>
  return %y : tensor<200x1024xf32>
}

// -----

// CHECK-LABEL: func.func @product(
// CHECK-NOT:     mma
// CHECK-COUNT-64: math.fma
// CHECK-NOT:     mma
// CHECK:         gpu.return
func.func @product(%a: tensor<2048x64xf32>, %b: tensor<64x2048xf32>) -> tensor<2048x2048xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<2048x64xf32>, tensor<64x2048xf32>) -> tensor<2048x2048xf32>
  return %c : tensor<2048x2048xf32>
}

// -----

// The sums are rounded in registers, with no barrier between.
// CHECK-LABEL: func.func @narrow_product(
// CHECK:         gpu.barrier
// CHECK:         nvvm.mma.sync {{.*}} shape = #nvvm.shape<m = 16, n = 8, k = 16>
// CHECK-NOT:     gpu.barrier
// CHECK:         arith.truncf
func.func @narrow_product(%a: tensor<64x64xbf16>, %b: tensor<64x64xbf16>) -> tensor<64x64xbf16> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<64x64xbf16>, tensor<64x64xbf16>) -> tensor<64x64xbf16>
  return %c : tensor<64x64xbf16>
}
