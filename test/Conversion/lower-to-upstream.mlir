// RUN: tensor-opt %s --topt-lower-to-upstream | FileCheck %s --implicit-check-not=topt_kernel

// CHECK-LABEL: func @procedure
// CHECK:         %[[OUT:.*]] = memref.alloc() : memref<8xf32>
// CHECK:         bufferization.materialize_in_destination %arg0 in writable %[[OUT]]
// CHECK:         scf.parallel (%[[I:.*]]) = (%c0) to (%c8)
// CHECK:           %[[SCRATCH:.*]] = memref.alloc() : memref<1000000xf32>
// CHECK:           memref.store %{{.*}}, %[[OUT]][%[[I]]]
// CHECK:         bufferization.to_tensor %[[OUT]] restrict writable
func.func @procedure(%x: tensor<8xf32>, %value: f32) -> tensor<8xf32> {
  %y = topt_kernel.procedure [8] inits(%x : tensor<8xf32>) {
  ^bb0(%i: index, %out: memref<8xf32>):
    %scratch = memref.alloca() : memref<1000000xf32>
    memref.store %value, %scratch[%i] : memref<1000000xf32>
    %element = memref.load %scratch[%i] : memref<1000000xf32>
    memref.store %element, %out[%i] : memref<8xf32>
  }
  return %y : tensor<8xf32>
}

// CHECK-LABEL: func @one_instance_with_no_init
// CHECK-NOT:     materialize_in_destination
// CHECK-NOT:     scf.parallel
// CHECK:         memref.store
func.func @one_instance_with_no_init(%value: f32) -> tensor<f32> {
  %empty = tensor.empty() : tensor<f32>
  %y = topt_kernel.procedure [] inits(%empty : tensor<f32>) {
  ^bb0(%out: memref<f32>):
    memref.store %value, %out[] : memref<f32>
  }
  return %y : tensor<f32>
}

// CHECK-LABEL: func @library_call
// CHECK-COUNT-2: call @filter(
// CHECK:       func.func private @filter(
// CHECK-NOT:   func.func
func.func @library_call(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = topt_kernel.library_call "filter"(%x) [4] : (tensor<4xf32>) -> tensor<4xf32>
  %z = topt_kernel.library_call "filter"(%y) [4] : (tensor<4xf32>) -> tensor<4xf32>
  return %z : tensor<4xf32>
}
