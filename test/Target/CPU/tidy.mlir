// RUN: tensor-opt %s --topt-cpu-tidy | FileCheck %s

// CHECK-LABEL: @kernel(
// CHECK-NEXT:    %[[ONE:.*]] = arith.constant 1 : index
// CHECK-NEXT:    scf.if
// CHECK-NEXT:      memref.store %[[ONE]], %arg0[%[[ONE]]]
// CHECK-NEXT:    }
// CHECK-NEXT:    return
func.func @kernel(%x: memref<4xindex>, %c: i1) {
  %c1 = arith.constant 1 : index
  %unused = memref.load %x[%c1] : memref<4xindex>
  scf.if %c {
    %one = arith.constant 1 : index
    %dead = arith.addi %unused, %one : index
    memref.store %one, %x[%c1] : memref<4xindex>
  }
  return
}
