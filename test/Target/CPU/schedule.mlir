// DEFINE: %{kernels} = tensor-opt %s --topt-import-ops --topt-convert-to-linalg --topt-form-stages \
// DEFINE:   --topt-fix-roundings --topt-fuse-producers --topt-cpu-outline-kernels --topt-plan-buffers --split-input-file
// DEFINE: %{wide} = model=avx512
// RUN: %{kernels} --topt-cpu-choose-schedules --topt-cpu-schedule | FileCheck %s
// RUN: %{kernels} --topt-cpu-choose-schedules="%{wide}" --topt-cpu-schedule="%{wide}" | FileCheck %s --check-prefix=WIDE
// RUN: %{kernels} --topt-cpu-schedule | FileCheck %s --check-prefix=PLAIN

// PLAIN-NOT: {{scf.forall|topt_kernel.lanes|vector}}
// PLAIN: @product
// PLAIN-NOT: {{scf.forall|topt_kernel.lanes|vector}}

// CHECK-LABEL: @small_map
// CHECK-NOT: scf.forall
// CHECK: topt_kernel.lanes %{{.*}} to %c600 width 16
// WIDE-LABEL: @small_map
// WIDE: width 32
func.func @small_map(%x: tensor<20x30xf32>) -> tensor<20x30xf32> {
  %0 = stablehlo.negate %x : tensor<20x30xf32>
  return %0 : tensor<20x30xf32>
}

// -----

// Pieces of the terms go to the threads, and one thread adds their sums.
// CHECK-LABEL: @long_sum
// CHECK: %[[PARTIALS:.*]] = memref.alloca
// CHECK: scf.forall
// CHECK: topt_kernel.lanes {{.*}} [addf]
// CHECK: memref.store %{{.*}}, %[[PARTIALS]]
// CHECK: memref.load %[[PARTIALS]]
func.func @long_sum(%x: tensor<1000000xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [0] : (tensor<1000000xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// CHECK-LABEL: @product
// CHECK: scf.forall
// CHECK: %[[PACKED:.*]] = memref.alloca
// CHECK: vector.load %[[PACKED]]
// CHECK-COUNT-12: vector.fma {{.*}} : vector<8xf32>
// CHECK-NOT: vector.fma
// WIDE-LABEL: @product
// WIDE-COUNT-24: vector.fma {{.*}} : vector<16xf32>
func.func @product(%a: tensor<768x512xf32>, %b: tensor<512x1024xf32>) -> tensor<768x1024xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<768x512xf32>, tensor<512x1024xf32>) -> tensor<768x1024xf32>
  return %0 : tensor<768x1024xf32>
}

// -----

// Each piece of a row has a loop of its own, with no test left in it.
// CHECK-LABEL: @pieces
// CHECK: topt_kernel.lanes %{{.*}} to %c20
// CHECK-NOT: scf.if
// CHECK: topt_kernel.lanes %{{.*}} to %c33
// CHECK-NOT: scf.if
func.func @pieces(%a: tensor<9x20xf32>, %b: tensor<9x33xf32>) -> tensor<9x53xf32> {
  %0 = stablehlo.concatenate %a, %b, dim = 1 : (tensor<9x20xf32>, tensor<9x33xf32>) -> tensor<9x53xf32>
  return %0 : tensor<9x53xf32>
}

// -----

// A short row stays whole, so that its pieces are interleaved in registers.
// CHECK-LABEL: @short_pieces
// CHECK: topt_kernel.lanes
// CHECK-NOT: topt_kernel.lanes
func.func @short_pieces(%a: tensor<1x3xf32>, %b: tensor<1x5xf32>) -> tensor<1x8xf32> {
  %0 = stablehlo.concatenate %a, %b, dim = 1 : (tensor<1x3xf32>, tensor<1x5xf32>) -> tensor<1x8xf32>
  return %0 : tensor<1x8xf32>
}

// -----

// What takes little of the time gets one register or none, for shorter code.
// CHECK-LABEL: @minor_stages
// CHECK-DAG: topt_kernel.lanes %{{.*}} to %c50 width 1{{ }}
// CHECK-DAG: topt_kernel.lanes %{{.*}} to %c500 width 8
// CHECK-DAG: topt_kernel.lanes %{{.*}} to %c50000 width 16
func.func @minor_stages(%a: tensor<50xf32>, %b: tensor<500xf32>, %c: tensor<50000xf32>)
    -> (tensor<50xf32>, tensor<500xf32>, tensor<50000xf32>) {
  %0 = stablehlo.negate %a : tensor<50xf32>
  %1 = stablehlo.negate %b : tensor<500xf32>
  %2 = stablehlo.negate %c : tensor<50000xf32>
  return %0, %1, %2 : tensor<50xf32>, tensor<500xf32>, tensor<50000xf32>
}

// -----

// Work in a branch may never be done, so nothing is minor beside it.
// CHECK-LABEL: @beside_a_branch
// CHECK: topt_kernel.lanes %{{.*}} to %c50 width 16
func.func @beside_a_branch(%a: tensor<50xf32>, %c: tensor<50000xf32>, %which: tensor<i32>)
    -> (tensor<50xf32>, tensor<50000xf32>) {
  %0 = stablehlo.negate %a : tensor<50xf32>
  %1 = "stablehlo.case"(%which) ({
    %2 = stablehlo.negate %c : tensor<50000xf32>
    stablehlo.return %2 : tensor<50000xf32>
  }, {
    stablehlo.return %c : tensor<50000xf32>
  }) : (tensor<i32>) -> tensor<50000xf32>
  return %0, %1 : tensor<50xf32>, tensor<50000xf32>
}
