// RUN: tensor-opt %s --topt-import-ops --topt-convert-to-linalg --topt-form-stages --topt-fuse-producers --topt-cpu-outline-kernels --topt-plan-buffers | FileCheck %s

// The argument is copied once, into the result, and the loop works there.
// CHECK-LABEL: @carry_stays_in_place
// CHECK-SAME: (%[[X:.*]]: memref<2048xf32>, %[[RESULT:.*]]: memref<2048xf32>)
// CHECK-NOT: memref.alloc
// CHECK: memref.copy %[[X]], %[[RESULT]]
// CHECK: scf.for
// CHECK-NEXT: topt_kernel.launch {{.*}}(%[[RESULT]], %[[RESULT]])
// CHECK-NEXT: }
func.func @carry_stays_in_place(%x: tensor<2048xf32>) -> tensor<2048xf32> {
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %0 = scf.for %i = %c1 to %c9 step %c1 iter_args(%a = %x) -> tensor<2048xf32> {
    %1 = stablehlo.sine %a : tensor<2048xf32>
    scf.yield %1 : tensor<2048xf32>
  }
  return %0 : tensor<2048xf32>
}

// CHECK-LABEL: @carry_goes_there_and_back
// CHECK: memref.alloc() : memref<8192xi8>
// CHECK: scf.for
// CHECK-NEXT: topt_kernel.launch {{.*}}(%[[HERE:.*]], %[[THERE:.*]]) :
// CHECK-NEXT: topt_kernel.launch {{.*}}(%[[THERE]], %[[HERE]])
// CHECK-NEXT: }
func.func @carry_goes_there_and_back(%x: tensor<2048xf32>) -> tensor<2048xf32> {
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %0 = scf.for %i = %c1 to %c9 step %c1 iter_args(%a = %x) -> tensor<2048xf32> {
    %1 = stablehlo.reverse %a, dims = [0] : tensor<2048xf32>
    scf.yield %1 : tensor<2048xf32>
  }
  return %0 : tensor<2048xf32>
}

// CHECK-LABEL: @old_value_is_still_needed
// CHECK: topt_kernel.launch {{.*}}(%arg0, %arg3)
// CHECK: memref.copy %arg3, %arg4
func.func @old_value_is_still_needed(%x: tensor<100xf32>, %y: tensor<4xf32>, %at: tensor<i32>) -> (tensor<100xf32>, tensor<100xf32>) {
  %0 = stablehlo.sine %x : tensor<100xf32>
  %1 = stablehlo.dynamic_update_slice %0, %y, %at : (tensor<100xf32>, tensor<4xf32>, tensor<i32>) -> tensor<100xf32>
  return %0, %1 : tensor<100xf32>, tensor<100xf32>
}

// CHECK-LABEL: @stored_types
// CHECK-SAME: (%{{.*}}: memref<6xi8>, %{{.*}}: memref<10xf32>,
func.func @stored_types(%x: tensor<2x3xi1>, %y: tensor<5xcomplex<f32>>) -> tensor<2x3xi1> {
  return %x : tensor<2x3xi1>
}
