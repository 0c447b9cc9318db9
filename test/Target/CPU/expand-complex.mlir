// RUN: tensor-opt %s --topt-cpu-expand-complex | FileCheck %s --implicit-check-not='{{complex[.<]}}'

// CHECK-LABEL: func @through_control_flow
// CHECK: scf.for {{.*}} -> (f32, f32)
// CHECK: scf.if {{.*}} -> (f32, f32)
// CHECK-COUNT-4: arith.mulf
// CHECK: scf.while {{.*}} : (f32, f32) -> (f32, f32)
// CHECK: scf.index_switch {{.*}} -> f32, f32
// CHECK: math.sqrt
func.func @through_control_flow(%re: f32, %im: f32, %n: index, %p: i1) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
  %z = complex.create %re, %im : complex<f32>
  %power = scf.for %i = %c0 to %n step %c1 iter_args(%w = %one) -> complex<f32> {
    %next = scf.if %p -> complex<f32> {
      %product = complex.mul %w, %z : complex<f32>
      scf.yield %product : complex<f32>
    } else {
      scf.yield %w : complex<f32>
    }
    scf.yield %next : complex<f32>
  }
  %last = scf.while (%w = %power) : (complex<f32>) -> complex<f32> {
    %differs = complex.neq %w, %one : complex<f32>
    scf.condition(%differs) %w : complex<f32>
  } do {
  ^bb0(%w: complex<f32>):
    %next = arith.select %p, %one, %w : complex<f32>
    scf.yield %next : complex<f32>
  }
  %chosen = scf.index_switch %n -> complex<f32>
  case 0 {
    scf.yield %last : complex<f32>
  }
  default {
    scf.yield %z : complex<f32>
  }
  %size = complex.abs %chosen : complex<f32>
  return %size : f32
}

// CHECK-LABEL: func @sum_over_lanes(%{{.*}}: f64, %{{.*}}: f64, %{{.*}}: index) -> (f64, f64)
// CHECK: topt_kernel.lanes {{.*}} : f64, f64) [addf, addf]
// CHECK: topt_kernel.yield {{.*}} : f64, f64
func.func @sum_over_lanes(%z: complex<f64>, %n: index) -> complex<f64> {
  %c0 = arith.constant 0 : index
  %sum = topt_kernel.lanes %c0 to %n width 4 inits(%z : complex<f64>) [addf] {
  ^bb0(%i: index):
    topt_kernel.yield %z : complex<f64>
  }
  return %sum : complex<f64>
}

// CHECK-LABEL: func @rounding_is_not_undone
// CHECK-COUNT-2: arith.subf
// CHECK-COUNT-2: arith.addf
func.func @rounding_is_not_undone(%a: complex<f32>, %b: complex<f32>) -> complex<f32> {
  %difference = complex.sub %a, %b : complex<f32>
  %sum = complex.add %difference, %b : complex<f32>
  return %sum : complex<f32>
}

// CHECK-LABEL: func @reals_stay
// CHECK-NEXT: arith.select
// CHECK-NEXT: return
func.func @reals_stay(%p: i1, %a: f32, %b: f32) -> f32 {
  %chosen = arith.select %p, %a, %b : f32
  return %chosen : f32
}
