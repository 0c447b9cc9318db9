// RUN: tensor-opt %s --topt-gpu-form-sequences | FileCheck %s
// RUN: tensor-opt %s --topt-gpu-form-sequences=optimize=false | FileCheck %s --check-prefix=PLAIN

// CHECK-LABEL: func.func @small_steps(
// CHECK-NOT:     scf.for
// CHECK:         topt_kernel.launch @sequence0(
// CHECK-NEXT:    return
// PLAIN-LABEL: func.func @small_steps(
// PLAIN:         scf.for
// PLAIN-NEXT:      topt_kernel.launch @small(
func.func @small_steps(%out: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %one = arith.constant 1.0 : f32
  scf.for %i = %c0 to %c9 step %c1 {
    topt_kernel.launch @small(%one, %out) : (f32, memref<64xf32>) -> ()
  }
  return
}

// The carry stays on the device, and the host reads only the condition.
// CHECK-LABEL: func.func @large_steps(
// CHECK-NOT:     memref.load
// CHECK:         scf.while : () -> () {
// CHECK-NEXT:      topt_kernel.launch @sequence
// CHECK:           memref.load %{{.*}} : memref<1xi8>
// CHECK-NOT:       memref.load
// CHECK:           topt_kernel.launch @large({{.*}}) : (memref<1xf32>, memref<1000000xf32>)
// CHECK-NOT:       memref.load
// CHECK:         return
func.func @large_steps(%in: memref<1xf32>, %out: memref<1000000xf32>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %first = memref.load %in[%c0] : memref<1xf32>
  %last = scf.while (%x = %first) : (f32) -> f32 {
    %again = arith.cmpf ogt, %x, %one : f32
    scf.condition(%again) %x : f32
  } do {
  ^bb0(%x: f32):
    topt_kernel.launch @large(%x, %out) : (f32, memref<1000000xf32>) -> ()
    %next = arith.subf %x, %one : f32
    scf.yield %next : f32
  }
  return
}

// CHECK-LABEL: func.func @prologue(
// CHECK-NEXT:    topt_kernel.launch @sequence{{[0-9_]+}}(
// CHECK-NEXT:    return
func.func @prologue(%in: memref<1xf32>, %out: memref<1000000xf32>) {
  %c0 = arith.constant 0 : index
  %x = memref.load %in[%c0] : memref<1xf32>
  topt_kernel.launch @large(%x, %out) : (f32, memref<1000000xf32>) -> ()
  return
}

// One block might overwrite the element before another has read it.
// CHECK-LABEL: func.func @no_prologue(
// CHECK:         topt_kernel.launch @sequence{{[0-9_]+}}(
// CHECK-NEXT:    topt_kernel.launch @large(
func.func @no_prologue(%out: memref<1000000xf32>) {
  %c0 = arith.constant 0 : index
  %x = memref.load %out[%c0] : memref<1000000xf32>
  topt_kernel.launch @large(%x, %out) : (f32, memref<1000000xf32>) -> ()
  return
}

topt_kernel.kernel @small(%x: f32) -> tensor<64xf32> attributes {shared_loops = 1} {
  %filled = topt_kernel.stage [64] -> tensor<64xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %filled : tensor<64xf32>
}

topt_kernel.kernel @large(%x: f32) -> tensor<1000000xf32> attributes {shared_loops = 1} {
  %filled = topt_kernel.stage [1000000] -> tensor<1000000xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %filled : tensor<1000000xf32>
}

// CHECK-LABEL: topt_kernel.sequence @sequence0 {
// CHECK:         scf.for
// CHECK-NEXT:      topt_kernel.launch @small(
// CHECK:       topt_kernel.sequence @sequence{{[0-9_]+}} prologue {
