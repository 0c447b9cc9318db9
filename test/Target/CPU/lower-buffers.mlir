// RUN: tensor-opt %s --topt-cpu-lower-buffers --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: llvm.mlir.global private constant @table(dense<[1, 2]> : tensor<2xi32>)
memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>

// CHECK-LABEL: func.func @accesses(%arg0: !llvm.ptr, %arg1: index
// CHECK:         %[[ARENA:.*]] = llvm.alloca %{{.*}} x !llvm.array<256 x i8>
// CHECK:         %[[VIEW:.*]] = llvm.getelementptr inbounds %[[ARENA]]{{.*}}, i8
// CHECK:         llvm.load %{{.*}} {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
// CHECK:         llvm.getelementptr %[[VIEW]][
// CHECK:         llvm.intr.masked.store
// CHECK:         llvm.intr.masked.gather
// CHECK:         llvm.intr.masked.scatter
// CHECK:         llvm.intr.prefetch
// CHECK:         %[[BYTES:.*]] = llvm.mlir.constant(64 : i64)
// CHECK:         "llvm.intr.memcpy"(%arg0, %[[VIEW]], %[[BYTES]])
func.func @accesses(%a: memref<16xf32>, %i: index, %mask: vector<8xi1>, %at: vector<8xi32>) {
  %c64 = arith.constant 64 : index
  %arena = memref.alloc() : memref<256xi8>
  %view = memref.view %arena[%c64][] : memref<256xi8> to memref<16xf32>
  %x = vector.load %a[%i] : memref<16xf32>, vector<8xf32>
  vector.maskedstore %view[%i], %mask, %x : memref<16xf32>, vector<8xi1>, vector<8xf32>
  %y = vector.gather %a[%i] [%at], %mask, %x
      : memref<16xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  vector.scatter %a[%i] [%at], %mask, %y : memref<16xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32>
  memref.prefetch %a[%i], read, locality<3>, data : memref<16xf32>
  memref.copy %view, %a : memref<16xf32> to memref<16xf32>
  return
}

// CHECK-LABEL: func.func @carried(
// CHECK:         scf.for {{.*}} -> (!llvm.ptr, !llvm.ptr)
// CHECK:           llvm.load {{.*}} -> i64
func.func @carried(%a: memref<4xindex>, %b: memref<4xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 iter_args(%from = %a, %to = %b)
      -> (memref<4xindex>, memref<4xindex>) {
    %x = memref.load %from[%i] : memref<4xindex>
    memref.store %x, %to[%i] : memref<4xindex>
    scf.yield %to, %from : memref<4xindex>, memref<4xindex>
  }
  return
}

// -----

// CHECK-DAG: llvm.mlir.global private constant @[[SIZES:.*]](dense<[1, 16]>
// CHECK-DAG: func.func private @topt_fft(!llvm.ptr, !llvm.ptr) attributes {topt.takes_context}
// CHECK:     %[[BUFFERS:.*]] = llvm.alloca %{{.*}} x !llvm.array<2 x ptr>
// CHECK:     %[[PARAMETERS:.*]] = llvm.mlir.addressof @[[SIZES]]
// CHECK:     call @topt_fft(%[[BUFFERS]], %[[PARAMETERS]])
func.func @library(%x: memref<32xf32>, %y: memref<32xf32>) {
  topt_kernel.library_call "topt_fft"(%x, %y) [1, 16] : (memref<32xf32>, memref<32xf32>) -> ()
  return
}

// -----

// expected-error @+1 {{of rank 1 and made of whole bytes, but has type 'memref<2x2xf32>'}}
func.func @matrix(%x: memref<2x2xf32>) {
  return
}
