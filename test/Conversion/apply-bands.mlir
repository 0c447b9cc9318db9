// RUN: tensor-opt %s --topt-convert-to-linalg --topt-apply-bands --split-input-file --verify-diagnostics | FileCheck %s

!m = tensor<64x64xf32>

// CHECK-LABEL: @terms
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 :
// CHECK-COUNT-2: topt_kernel.needed_if
// CHECK: %[[TERM:.*]] = arith.select
// CHECK: arith.mulf %[[TERM]]
// CHECK-NOT: topt_structure
func.func @terms(%a: !m, %b: !m) -> !m {
  %t = topt_structure.terms %a dimensions 0, 1 from -8 to 8 {neutral = 0.0 : f32} : !m
  %p = topt.dot_general %t, %b contracting = [1] x [0] : (!m, !m) -> !m
  return %p : !m
}

// CHECK-LABEL: @needed
// CHECK-COUNT-2: topt_kernel.needed_if
// CHECK: arith.negf
func.func @needed(%a: !m) -> !m {
  %x = topt.neg %a : !m
  %y = topt_structure.needed %x dimensions 0, 1 from -8 to 8 : !m
  return %y : !m
}

// CHECK-LABEL: @has_another_user
// CHECK-NOT: needed
func.func @has_another_user(%a: !m) -> (!m, !m) {
  %x = topt.neg %a : !m
  %y = topt_structure.needed %x dimensions 0, 1 from -8 to 8 : !m
  return %x, %y : !m, !m
}

// -----

func.func @misused(%a: tensor<64x64xf32>) -> tensor<64x64xf32> {
  // expected-error @+1 {{may be used only by products and reductions}}
  %t = topt_structure.terms %a dimensions 0, 1 from 0 to 8 {neutral = 0.0 : f32} : tensor<64x64xf32>
  return %t : tensor<64x64xf32>
}
