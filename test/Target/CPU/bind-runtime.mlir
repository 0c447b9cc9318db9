// RUN: tensor-opt %s --topt-cpu-outline-tasks --topt-cpu-lower-buffers --topt-cpu-bind-runtime \
// RUN:   --split-input-file --verify-diagnostics | FileCheck %s

func.func private @use(memref<4096xf32>)

// Siblings share their scratch, on top of what encloses them: 2 x 16 KiB.
// CHECK-LABEL: func.func private @kernel_task(
// CHECK-SAME:    %[[SCRATCH:[a-z0-9]*]]: !llvm.ptr {llvm.align = 64 : i64, llvm.noalias}
// CHECK:         llvm.alloca %{{.*}} x !llvm.array<16 x f32> {alignment = 64
// CHECK:         call @use(%[[SCRATCH]])
// CHECK-COUNT-2: llvm.mlir.constant(16384 : i64)
// CHECK-LABEL: func.func private @kernel(
// CHECK:         constant @kernel_task_start
// CHECK:         call @topt_parallel_for(%arg0,
func.func private @kernel(%out: memref<4096xf32> {llvm.noalias}, %c: i1) {
  %shared = memref.alloca() : memref<4096xf32>
  scf.forall (%task) in (8) {
    %outer = memref.alloca() : memref<4096xf32>
    func.call @use(%outer) : (memref<4096xf32>) -> ()
    scf.if %c {
      %first = memref.alloca() : memref<4096xf32>
      memref.copy %shared, %first : memref<4096xf32> to memref<4096xf32>
    } else {
      %second = memref.alloca() : memref<4096xf32>
      %small = memref.alloca() : memref<16xf32>
      memref.copy %second, %out : memref<4096xf32> to memref<4096xf32>
    }
  }
  return
}

// What the kernel shares with its tasks lies after the arena.
// CHECK-LABEL: func.func @main(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr)
// CHECK-SAME:    topt.arena_bytes = 116416 : i64, topt.scratch_bytes = 32768 : i64
// CHECK:         llvm.mlir.constant(116416 : i64)
// CHECK:         llvm.mlir.constant(100032 : i64)
// CHECK:         call @kernel(%arg0,
func.func @main(%out: memref<4096xf32>) {
  %arena = memref.alloc() : memref<100000xi8>
  %true = arith.constant true
  call @kernel(%out, %true) : (memref<4096xf32>, i1) -> ()
  return
}

// CHECK-LABEL: func.func private @kernel_task_start(
// CHECK:         %[[STRIDE:.*]] = llvm.mlir.constant(32768 : i64)
// CHECK:         llvm.mul %arg2, %[[STRIDE]]
// CHECK:         call @kernel_task(

// -----

// CHECK-LABEL: func.func private @loops(%arg0: !llvm.ptr, %arg1: i1)
// CHECK:         scf.while
// CHECK-NEXT:      llvm.load %arg0
// CHECK-NEXT:      llvm.load volatile
// CHECK:         scf.while
// CHECK-NEXT:      scf.condition(%arg1)
func.func private @loops(%c: i1) {
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  } attributes {topt.interruptible}
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}

// CHECK-LABEL: func.func private @counted(
// CHECK:         scf.while
// CHECK-NEXT:      arith.cmpi slt
// CHECK-NEXT:      llvm.load %arg0
// CHECK-NEXT:      llvm.load volatile
func.func private @counted(%from: i32, %to: i32, %step: i32) {
  scf.for %i = %from to %to step %step : i32 {
  } {topt.interruptible}
  return
}

// CHECK-LABEL: func.func private @needs_nothing(%arg0: f32)
func.func private @needs_nothing(%x: f32) {
  return
}

// -----

// expected-error @+1 {{is public, so it must take only buffers}}
func.func @main(%x: f32) {
  return
}
