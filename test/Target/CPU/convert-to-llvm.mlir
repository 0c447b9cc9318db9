// RUN: tensor-opt %s --topt-cpu-outline-tasks --topt-cpu-lower-buffers --topt-cpu-bind-runtime \
// RUN:   --topt-cpu-convert-to-llvm | FileCheck %s --implicit-check-not=insertvalue

// CHECK-LABEL: llvm.func internal @scale_task(
// CHECK-SAME:    !llvm.ptr {llvm.noalias}
// CHECK-SAME:    always_inline
// CHECK-SAME:    ["prefer-vector-width", "256"]
// CHECK:         llvm.intr.masked.load
// CHECK:         llvm.intr.sqrt
func.func private @scale(%x: memref<64xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %zeros = arith.constant dense<0.0> : vector<8xf32>
  scf.forall (%task) in (8) {
    %end = arith.ceildivsi %task, %c8 : index
    scf.for %i = %c0 to %end step %c8 {
      %mask = vector.create_mask %task : vector<8xi1>
      %v = vector.maskedload %x[%i], %mask, %zeros
          : memref<64xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
      %root = math.sqrt %v : vector<8xf32>
      %half = vector.extract_strided_slice %root {offsets = [4], sizes = [4], strides = [1]}
          : vector<8xf32> to vector<4xf32>
      vector.store %half, %x[%i] : memref<64xf32>, vector<4xf32>
    }
  }
  return
}

// CHECK-LABEL: llvm.func @main(
// CHECK-NOT:     always_inline
// CHECK-SAME:    topt.arena_bytes = 0
func.func @main(%x: memref<64xf32>) {
  call @scale(%x) : (memref<64xf32>) -> ()
  return
}

// CHECK-LABEL: llvm.func internal @choose_bf16(
// CHECK:         llvm.mlir.constant(16256 : i16)
// CHECK:         llvm.select {{.*}} : i1, i16
func.func private @choose_bf16(%c: i1, %x: bf16) -> bf16 {
  %one = arith.constant 1.0 : bf16
  %chosen = arith.select %c, %x, %one : bf16
  return %chosen : bf16
}

// CHECK-LABEL: llvm.func internal @choose_bf16_vector(
// CHECK:         llvm.select {{.*}} : i1, vector<8xi16>
func.func private @choose_bf16_vector(%c: i1, %x: vector<8xbf16>) -> vector<8xbf16> {
  %ones = arith.constant dense<1.0> : vector<8xbf16>
  %chosen = arith.select %c, %x, %ones : vector<8xbf16>
  return %chosen : vector<8xbf16>
}
