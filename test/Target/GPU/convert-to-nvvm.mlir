// RUN: tensor-opt %s --topt-gpu-convert-to-nvvm | FileCheck %s

gpu.module @kernels {
  // CHECK-LABEL: llvm.func @narrow(%arg0: !llvm.ptr {llvm.dereferenceable = 32 : i64}, %arg1: i32)
  // CHECK-SAME:    nvvm.maxntid = array<i32: 32, 1, 1>, nvvm.minctasm = 1
  // CHECK:         llvm.intr.floor
  gpu.func @narrow(%x: memref<8xf32>, %i: index) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, topt.narrow_indices} {
    %0 = memref.load %x[%i] : memref<8xf32>
    %1 = math.floor %0 : f32
    memref.store %1, %x[%i] : memref<8xf32>
    gpu.return
  }

  // CHECK-LABEL: llvm.func @wide({{.*}}, %arg1: i64, %arg2: f32)
  // CHECK:         llvm.fcmp "ole"
  // CHECK:         llvm.atomicrmw fadd {{.*}} syncscope("device") monotonic
  // CHECK:         llvm.atomicrmw fsub {{.*}} syncscope("device") monotonic
  // CHECK:         llvm.cmpxchg {{.*}} syncscope("device") monotonic monotonic
  gpu.func @wide(%x: memref<8xf32>, %i: index, %value: f32) kernel {
    %0 = memref.atomic_rmw addf %value, %x[%i] : (f32, memref<8xf32>) -> f32
    gpu.return
  }
}
