// RUN: tensor-opt %s --topt-import-ops --topt-convert-to-linalg --topt-form-stages --topt-fuse-producers --topt-cpu-outline-kernels --topt-plan-buffers=borrow-results | FileCheck %s

!m = tensor<64x64xf32>

// The first temporary is dead before the result is written. The second is not.
// CHECK-LABEL: @result_holds_an_early_temporary
// CHECK-SAME: %[[RESULT:[a-z0-9]*]]: memref<4096xf32>)
// CHECK-DAG: memref.alloc() : memref<16384xi8>
// CHECK-DAG: memref.reinterpret_cast %[[RESULT]]
// CHECK-NOT: memref.reinterpret_cast
// CHECK: return
func.func @result_holds_an_early_temporary(%x: !m) -> !m {
  %0 = topt_kernel.library_call "first"(%x) [] : (!m) -> !m
  %1 = topt_kernel.library_call "second"(%0) [] : (!m) -> !m
  %2 = topt_kernel.library_call "third"(%1) [] : (!m) -> !m
  return %2 : !m
}

// CHECK-LABEL: @unused_empty_tensor
// CHECK: memref.alloc() : memref<16384xi8>
func.func @unused_empty_tensor(%x: !m) -> !m {
  %unused = tensor.empty() : tensor<999999xf32>
  %0 = topt_kernel.library_call "first"(%x) [] : (!m) -> !m
  %1 = topt_kernel.library_call "second"(%0) [] : (!m) -> !m
  return %1 : !m
}

// CHECK-LABEL: @map_before_a_reduction_overwrites
// CHECK: topt_kernel.library_call "first"(%arg0, %[[Y:arg1]])
// CHECK: topt_kernel.launch {{.*}}(%[[Y]], %[[Y]], %arg2)
func.func @map_before_a_reduction_overwrites(%x: !m) -> (!m, tensor<64xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = topt_kernel.library_call "first"(%x) [] : (!m) -> !m
  %1 = stablehlo.sine %0 : !m
  %2 = stablehlo.reduce(%1 init: %zero) applies stablehlo.add across dimensions = [1] : (!m, tensor<f32>) -> tensor<64xf32>
  return %1, %2 : !m, tensor<64xf32>
}

// CHECK-LABEL: @later_stage_reads_the_old_value
// CHECK: topt_kernel.library_call "first"(%arg0, %view)
func.func @later_stage_reads_the_old_value(%x: !m) -> (!m, tensor<64xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = topt_kernel.library_call "first"(%x) [] : (!m) -> !m
  %1 = stablehlo.sine %0 : !m
  %both = stablehlo.subtract %1, %0 : !m
  %2 = stablehlo.reduce(%both init: %zero) applies stablehlo.add across dimensions = [1] : (!m, tensor<f32>) -> tensor<64xf32>
  return %1, %2 : !m, tensor<64xf32>
}
