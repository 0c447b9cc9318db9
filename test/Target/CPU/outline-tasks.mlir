// RUN: tensor-opt %s --topt-cpu-outline-tasks --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func private @fill_task(
// CHECK-SAME:    %[[I:.*]]: index, %[[OUT:.*]]: memref<8xf32> {llvm.noalias})
// CHECK:         %[[ONE:.*]] = arith.constant 1.0
// CHECK:         memref.store %[[ONE]], %[[OUT]][%[[I]]]
// CHECK-LABEL: func.func private @fill(
// CHECK:         scf.forall (%[[TASK:.*]]) in (8)
// CHECK-NEXT:      func.call @fill_task(%[[TASK]], %arg0)
func.func private @fill(%out: memref<8xf32> {llvm.noalias}) {
  %one = arith.constant 1.0 : f32
  scf.forall (%i) in (8) {
    memref.store %one, %out[%i] : memref<8xf32>
  }
  return
}

// -----

// %either may be %a, so neither is distinct inside the task.
// CHECK-LABEL: func.func private @choice_task(
// CHECK-NOT:     noalias
// CHECK:         memref.load
func.func private @choice(%a: memref<8xf32> {llvm.noalias},
                          %b: memref<8xf32> {llvm.noalias}, %c: i1) {
  %either = arith.select %c, %a, %b : memref<8xf32>
  scf.forall (%i) in (8) {
    %x = memref.load %either[%i] : memref<8xf32>
    memref.store %x, %a[%i] : memref<8xf32>
  }
  return
}

// -----

func.func private @two_dimensions() {
  // expected-error @+1 {{must count tasks from 0 in steps of 1}}
  scf.forall (%i, %j) in (8, 8) {
  }
  return
}

// -----

// A part that is too short to be worth a function stays where it is.
// CHECK-LABEL: func.func private @short_part(
// CHECK-NEXT:    memref.store
// CHECK-NEXT:    return
func.func private @short_part(%out: memref<8xf32>, %x: f32, %i: index) {
  scf.execute_region {
    memref.store %x, %out[%i] : memref<8xf32>
    scf.yield
  }
  return
}
