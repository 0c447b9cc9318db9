// RUN: tensor-opt %s --topt-cpu-lower-nibbles --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @even
// CHECK-NOT:     memref.view
// CHECK:         vector.load %arg0{{.*}} vector<8xi8>
// CHECK-NOT:     vector.load
// CHECK:         vector.shuffle {{.*}} [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1]
func.func @even(%bytes: memref<256xi8>, %i: index) -> vector<16xi4> {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %nibbles = memref.view %bytes[%c0][] : memref<256xi8> to memref<512xi4>
  %position = arith.muli %i, %c16 : index
  %0 = vector.load %nibbles[%position] : memref<512xi4>, vector<16xi4>
  return %0 : vector<16xi4>
}

// CHECK-LABEL: @maybe_odd
// CHECK-COUNT-2: vector.load %arg0{{.*}} vector<4xi8>
// CHECK:         arith.select
func.func @maybe_odd(%bytes: memref<256xi8>, %i: index) -> vector<8xi4> {
  %c0 = arith.constant 0 : index
  %nibbles = memref.view %bytes[%c0][] : memref<256xi8> to memref<512xi4>
  %0 = vector.load %nibbles[%i] : memref<512xi4>, vector<8xi4>
  return %0 : vector<8xi4>
}

// -----

func.func @stores(%bytes: memref<256xi8>, %i: index, %value: i4) {
  %c0 = arith.constant 0 : index
  %nibbles = memref.view %bytes[%c0][] : memref<256xi8> to memref<512xi4>
  // expected-error @+1 {{is no load that nibbles allow}}
  memref.store %value, %nibbles[%i] : memref<512xi4>
  return
}
