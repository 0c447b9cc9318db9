// RUN: tensor-opt %s --topt-admit-upstream --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @unknown_index_is_clamped
// CHECK: %[[LOW:.*]] = arith.maxsi %arg1, %c0
// CHECK: %[[AT:.*]] = arith.minsi %[[LOW]], %c7
// CHECK: tensor.extract %arg0[%[[AT]]]
func.func @unknown_index_is_clamped(%x: tensor<8xf32>, %i: index) -> f32 {
  %0 = tensor.extract %x[%i] : tensor<8xf32>
  return %0 : f32
}

// CHECK-LABEL: @proven_indices_stay
// CHECK-NOT: arith.minsi
// CHECK: return
func.func @proven_indices_stay(%x: tensor<8xf32>) -> tensor<20xf32> {
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %0 = tensor.generate {
  ^bb0(%i: index):
    %shifted = arith.subi %i, %c3 : index
    %inside = arith.cmpi ult, %shifted, %c8 : index
    %e = scf.if %inside -> f32 {
      %1 = tensor.extract %x[%shifted] : tensor<8xf32>
      scf.yield %1 : f32
    } else {
      %wrapped = affine.apply affine_map<(i) -> (i mod 8)>(%i)
      %1 = tensor.extract %x[%wrapped] : tensor<8xf32>
      scf.yield %1 : f32
    }
    tensor.yield %e : f32
  } : tensor<20xf32>
  return %0 : tensor<20xf32>
}

// CHECK-LABEL: @flags_are_dropped
// CHECK-NOT: fastmath
// CHECK-NOT: overflow
// CHECK: return
func.func @flags_are_dropped(%x: f32, %n: i32) -> (f32, i32) {
  %0 = arith.addf %x, %x fastmath<fast> : f32
  %1 = arith.addi %n, %n overflow<nsw> : i32
  return %0, %1 : f32, i32
}

// -----

func.func private @next_random() -> f32
func.func @effect_in_a_body() -> tensor<4xf32> {
  %0 = tensor.generate {
  ^bb0(%i: index):
    // expected-error @+1 {{its callee must be llvm.readnone}}
    %1 = func.call @next_random() : () -> f32
    tensor.yield %1 : f32
  } : tensor<4xf32>
  return %0 : tensor<4xf32>
}
