// RUN: tensor-opt %s --topt-cpu-choose-schedules --topt-cpu-schedule --split-input-file \
// RUN:   --verify-diagnostics | FileCheck %s

// A schedule that is there already is obeyed: 20 tiles, 4 to a task, in steps of 4 lanes.
// CHECK-LABEL: func.func private @fill
// CHECK: scf.forall (%{{.*}}) in (5)
// CHECK: topt_kernel.lanes {{.*}} width 4
topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [4, 5], granules = [1, 8], tilesPerTask = 4, lanes = [4]>} {
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

// expected-error @+1 {{cannot split terms that must keep their order}}
topt_kernel.kernel @difference(%x: f32) -> tensor<f32> attributes {shared_loops = 0,
    schedule = #topt_kernel.schedule<pieces = [2], granules = [1], tilesPerTask = 1, lanes = [0],
                                     splitsTerms = true>} {
  %y = topt_kernel.stage [] reduce [1000] inits(%x : f32) -> tensor<f32> {
  ^bb0(%i: index, %sofar: f32):
    %next = arith.subf %x, %sofar : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<f32>
}
