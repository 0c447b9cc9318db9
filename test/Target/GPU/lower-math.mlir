// RUN: tensor-opt %s --topt-gpu-lower-math | FileCheck %s

gpu.module @kernels {
  // CHECK-LABEL: @functions
  // CHECK:         llvm.call @__nv_expf
  // CHECK:         llvm.call @__nv_fmod(
  // CHECK:         math.floor
  gpu.func @functions(%x: f32, %y: f64) -> (f32, f64, f32) {
    %0 = math.exp %x : f32
    %1 = arith.remf %y, %y : f64
    %2 = math.floor %x : f32
    gpu.return %0, %1, %2 : f32, f64, f32
  }

  // CHECK-LABEL: @conversions
  // CHECK-NEXT:    arith.truncf %arg0 : f32 to bf16
  // CHECK-NOT:     f64 to bf16
  gpu.func @conversions(%x: f32, %y: f64) -> (bf16, bf16) {
    %0 = arith.truncf %x : f32 to bf16
    %1 = arith.truncf %y : f64 to bf16
    gpu.return %0, %1 : bf16, bf16
  }
}
