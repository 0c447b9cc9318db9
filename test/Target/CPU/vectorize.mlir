// RUN: tensor-opt %s --topt-cpu-vectorize | FileCheck %s
// RUN: tensor-opt %s --topt-cpu-vectorize=model=avx512 | FileCheck %s --check-prefix=AVX512
// RUN: tensor-opt %s --topt-cpu-vectorize=model=neon \
// RUN:   | FileCheck %s --check-prefix=NEON

// That the results are right is tested in python/test_lanes.py.

!buffer = memref<4096xf32>

// The width is three registers, and the last step overlaps the one before.
// CHECK-LABEL: @map(
// CHECK:         math.exp %{{.*}} : f32
// CHECK:         scf.for
// CHECK:           arith.minsi
// CHECK-COUNT-3:   vector.load {{.*}} vector<8xf32>
// CHECK-COUNT-3:   vector.store
// CHECK-NOT:     vector.
// NEON-LABEL:  @map(
// NEON-COUNT-6:  vector.load {{.*}} vector<4xf32>
func.func @map(%in: !buffer {llvm.noalias}, %out: !buffer {llvm.noalias}, %k: f32) {
  %c0 = arith.constant 0 : index
  %end = arith.constant 1001 : index
  topt_kernel.lanes %c0 to %end width 24 {
  ^bb0(%i: index):
    %scale = math.exp %k : f32
    %x = memref.load %in[%i] : !buffer
    %y = arith.mulf %x, %scale : f32
    memref.store %y, %out[%i] : !buffer
    topt_kernel.yield
  }
  return
}

// Lanes that update in place must not run twice.
// CHECK-LABEL: @in_place(
// CHECK:         scf.for
// CHECK:           vector.store {{.*}} vector<8xf32>
// CHECK:         }
// CHECK:         vector.store {{.*}} vector<2xf32>
// CHECK:         vector.store {{.*}} vector<1xf32>
func.func @in_place(%x: !buffer {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %end = arith.constant 19 : index
  topt_kernel.lanes %c0 to %end width 8 {
  ^bb0(%i: index):
    %old = memref.load %x[%i] : !buffer
    %new = arith.negf %old : f32
    memref.store %new, %x[%i] : !buffer
    topt_kernel.yield
  }
  return
}

// CHECK-LABEL: @maximum(
// CHECK:         scf.for
// CHECK-COUNT-2:   vector.load
// CHECK-NOT:       arith.maximumf
// CHECK:           arith.cmpf uno
// CHECK:         scf.for
// CHECK:           vector.maskedload
// CHECK:         arith.maximumf %arg2
// NEON-LABEL:  @maximum(
// NEON:          scf.for
// NEON-COUNT-4:    arith.maximumf {{.*}} vector<4xf32>
func.func @maximum(%in: !buffer, %end: index, %init: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %result = topt_kernel.lanes %c0 to %end width 16 inits(%init : f32) [maximumf] {
  ^bb0(%i: index):
    %x = memref.load %in[%i] : !buffer
    topt_kernel.yield %x : f32
  }
  return %result : f32
}

// CHECK-LABEL: @swap_pairs(
// CHECK-NOT:     memref.{{load|store}}
// CHECK:         vector.shuffle {{.*}} [0, 8, 1, 9, 2, 10, 3, 11]
// CHECK-NOT:     memref.store
func.func @swap_pairs(%in: !buffer {llvm.noalias}, %out: !buffer {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 64 : index
  topt_kernel.lanes %c0 to %end width 8 {
  ^bb0(%i: index):
    %even = arith.addi %i, %i : index
    %odd = arith.addi %even, %c1 : index
    %re = memref.load %in[%even] : !buffer
    %im = memref.load %in[%odd] : !buffer
    memref.store %im, %out[%even] : !buffer
    memref.store %re, %out[%odd] : !buffer
    topt_kernel.yield
  }
  return
}

// CHECK-LABEL: @lookup(
// CHECK-COUNT-8: memref.load %arg0
// AVX512-LABEL: @lookup(
// AVX512:        vector.gather {{.*}} vector<16xi32>
func.func @lookup(%table: !buffer, %keys: memref<64xi32>, %out: !buffer) {
  %c0 = arith.constant 0 : index
  %end = arith.constant 64 : index
  topt_kernel.lanes %c0 to %end width 16 {
  ^bb0(%i: index):
    %key = memref.load %keys[%i] : memref<64xi32>
    %at = arith.index_cast %key : i32 to index
    %x = memref.load %table[%at] : !buffer
    memref.store %x, %out[%i] : !buffer
    topt_kernel.yield
  }
  return
}

// On either side of the border the branch is uniform. Across it, lanes are masked.
// CHECK-LABEL: @band(
// CHECK:         scf.while
// CHECK:           scf.for
// CHECK:             scf.if
// CHECK:               vector.load
// CHECK:           scf.for
// CHECK:             arith.cmpi {{.*}} vector<8xi32>
// CHECK:             vector.maskedload
func.func @band(%in: !buffer, %out: !buffer, %last: index) {
  %c0 = arith.constant 0 : index
  %end = arith.constant 4096 : index
  %zero = arith.constant 0.0 : f32
  topt_kernel.lanes %c0 to %end width 8 {
  ^bb0(%i: index):
    %inside = arith.cmpi sle, %i, %last : index
    %x = scf.if %inside -> f32 {
      %loaded = memref.load %in[%i] : !buffer
      scf.yield %loaded : f32
    } else {
      scf.yield %zero : f32
    }
    memref.store %x, %out[%i] : !buffer
    topt_kernel.yield
  }
  return
}

// CHECK-LABEL: @scan_rows(
// CHECK:         scf.for
// CHECK-COUNT-2:   memref.alloca
// CHECK:           vector.shuffle {{.*}} [0, 8, 1, 9, 4, 12, 5, 13]
// CHECK:           scf.for {{.*}} -> (vector<8xf32>)
// CHECK-NOT:     memref.{{load|store}}
func.func @scan_rows(%in: !buffer {llvm.noalias}, %out: !buffer {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  topt_kernel.lanes %c0 to %c64 width 8 {
  ^bb0(%i: index):
    %row = arith.muli %i, %c64 : index
    scf.for %j = %c0 to %c64 step %c1 iter_args(%sum = %zero) -> f32 {
      %at = arith.addi %row, %j : index
      %x = memref.load %in[%at] : !buffer
      %next = arith.addf %sum, %x : f32
      memref.store %next, %out[%at] : !buffer
      scf.yield %next : f32
    }
    topt_kernel.yield
  }
  return
}

// Each iteration reads what the last one stored, so no tile may hold that back.
// CHECK-LABEL: @recurrence_through_memory(
// CHECK-NOT:     memref.alloca
// CHECK-COUNT-8: memref.store
func.func @recurrence_through_memory(%x: !buffer {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  topt_kernel.lanes %c0 to %c64 width 8 {
  ^bb0(%i: index):
    %row = arith.muli %i, %c64 : index
    scf.for %j = %c1 to %c64 step %c1 {
      %at = arith.addi %row, %j : index
      %before = arith.subi %at, %c1 : index
      %last = memref.load %x[%before] : !buffer
      memref.store %last, %x[%at] : !buffer
    }
    topt_kernel.yield
  }
  return
}

// CHECK-LABEL: @private_buffer(
// CHECK:         %[[OWN:.*]] = memref.alloca() : memref<40xf32>
// CHECK:         vector.store %{{.*}}, %[[OWN]]
func.func @private_buffer(%x: !buffer, %k: index) {
  %c0 = arith.constant 0 : index
  %end = arith.constant 64 : index
  topt_kernel.lanes %c0 to %end width 8 {
  ^bb0(%i: index):
    %own = memref.alloca() : memref<5xf32>
    %value = memref.load %x[%i] : !buffer
    memref.store %value, %own[%k] : memref<5xf32>
    topt_kernel.yield
  }
  return
}

// CHECK-LABEL: @varying_trip_count(
// CHECK-NOT:     vector
// CHECK-NOT:     topt_kernel
func.func @varying_trip_count(%out: !buffer, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 64 : index
  topt_kernel.lanes %c0 to %end width 8 {
  ^bb0(%i: index):
    scf.for %j = %c0 to %i step %c1 {
      memref.store %value, %out[%i] : !buffer
    }
    topt_kernel.yield
  }
  return
}

// An index that is carried from a short loop needs only 32 bits.
// CHECK-LABEL: @last_match(
// CHECK:         scf.for {{.*}} -> (vector<8xi32>)
func.func @last_match(%keys: memref<8xi32>, %table: memref<100xi32>, %out: memref<8xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c100 = arith.constant 100 : index
  topt_kernel.lanes %c0 to %c8 width 8 {
  ^bb0(%i: index):
    %key = memref.load %keys[%i] : memref<8xi32>
    %last = scf.for %j = %c0 to %c100 step %c1 iter_args(%found = %c100) -> index {
      %entry = memref.load %table[%j] : memref<100xi32>
      %matches = arith.cmpi eq, %entry, %key : i32
      %next = arith.select %matches, %j, %found : index
      scf.yield %next : index
    }
    memref.store %last, %out[%i] : memref<8xindex>
    topt_kernel.yield
  }
  return
}

// Eight flipped pixels fill three vectors, each from two windows.
// CHECK-LABEL: @pixels(
// CHECK:         scf.for
// CHECK-COUNT-6:   vector.load {{.*}} vector<8xf32>
// CHECK-COUNT-3:   vector.store {{.*}} vector<8xf32>
// CHECK-NOT:     scf.for
func.func @pixels(%in: !buffer {llvm.noalias}, %out: !buffer {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %end = arith.constant 101 : index
  %last = arith.constant 300 : index
  scf.for %pixel = %c0 to %end step %c1 {
    topt_kernel.lanes %c0 to %c3 width 3 {
    ^bb0(%channel: index):
      %start = arith.muli %pixel, %c3 : index
      %mirrored = arith.subi %last, %start : index
      %from = arith.addi %mirrored, %channel : index
      %to = arith.addi %start, %channel : index
      %x = memref.load %in[%from] : !buffer
      memref.store %x, %out[%to] : !buffer
      topt_kernel.yield
    }
  }
  return
}

// CHECK-LABEL: @each_pixel_needs_the_last(
// CHECK-NOT:     vector<8xf32>
// CHECK:         return
func.func @each_pixel_needs_the_last(%data: !buffer) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %end = arith.constant 101 : index
  scf.for %pixel = %c0 to %end step %c1 {
    topt_kernel.lanes %c0 to %c3 width 3 {
    ^bb0(%channel: index):
      %start = arith.muli %pixel, %c3 : index
      %from = arith.addi %start, %channel : index
      %to = arith.addi %from, %c3 : index
      %x = memref.load %data[%from] : !buffer
      memref.store %x, %data[%to] : !buffer
      topt_kernel.yield
    }
  }
  return
}
