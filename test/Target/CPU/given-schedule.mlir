// RUN: tensor-opt %s --topt-cpu-choose-schedules --topt-cpu-schedule --split-input-file | FileCheck %s

// 20 tiles, 4 to a task, with 4 lanes down their 16 rows.
// CHECK-LABEL: func.func private @fill
// CHECK: scf.forall (%{{.*}}) in (5)
// CHECK: topt_kernel.lanes %{{.*}} to %c16{{.*}} width 4
topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [4, 5], granules = [1, 8], tilesPerTask = 4,
      stages = [#topt_kernel.map<laneLoop = 0, lanes = 4>]>} {
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

// Stages that are left out are chosen for the given tiles.
// CHECK-LABEL: func.func private @fill
// CHECK: scf.forall (%{{.*}}) in (2)
// CHECK: topt_kernel.lanes %{{.*}} to %c500{{.*}} width 16
topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 2], granules = [1, 1]>} {
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

// CHECK-LABEL: func.func private @product
// CHECK: %[[PACKED:.*]] = memref.alloca() : memref<320xf32>
// CHECK: vector.load %[[PACKED]]
// CHECK-COUNT-3: arith.mulf {{.*}} : vector<8xf32>
// CHECK-NOT: arith.mulf
topt_kernel.kernel @product(%a: tensor<64x64xf32>, %zero: f32) -> tensor<64x64xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.product<registers = [3, 8], block = [3, 32], depth = [10], packsColumns = true>]>} {
  %c64 = arith.constant 64 : index
  %y = topt_kernel.stage [64, 64] reduce [64] inits(%zero : f32) -> tensor<64x64xf32> {
  ^bb0(%i: index, %j: index, %k: index, %sum: f32):
    %row = arith.muli %i, %c64 : index
    %left = arith.addi %row, %k : index
    %term = arith.muli %k, %c64 : index
    %right = arith.addi %term, %j : index
    %p = topt_kernel.read %a[%left] : tensor<64x64xf32>
    %q = topt_kernel.read %a[%right] : tensor<64x64xf32>
    %pq = arith.mulf %p, %q : f32
    %next = arith.addf %sum, %pq : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<64x64xf32>
}

// -----

// A product may run as any other reduction.
// CHECK-LABEL: func.func private @product
// CHECK: topt_kernel.lanes {{.*}} width 4 {{.*}} [addf, addf]
topt_kernel.kernel @product(%a: tensor<64x64xf32>, %zero: f32) -> tensor<64x64xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.reduction<laneLoop = 2, lanes = 4, sideBySide = [2, 1]>]>} {
  %c64 = arith.constant 64 : index
  %y = topt_kernel.stage [64, 64] reduce [64] inits(%zero : f32) -> tensor<64x64xf32> {
  ^bb0(%i: index, %j: index, %k: index, %sum: f32):
    %row = arith.muli %i, %c64 : index
    %left = arith.addi %row, %k : index
    %term = arith.muli %k, %c64 : index
    %right = arith.addi %term, %j : index
    %p = topt_kernel.read %a[%left] : tensor<64x64xf32>
    %q = topt_kernel.read %a[%right] : tensor<64x64xf32>
    %pq = arith.mulf %p, %q : f32
    %next = arith.addf %sum, %pq : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<64x64xf32>
}

// -----

// However few the lanes, none adds more than 1,024 terms in a row.
// CHECK-LABEL: func.func private @sum
// CHECK: scf.for
// CHECK: topt_kernel.lanes %{{.*}} to %c2048{{.*}} width 2
topt_kernel.kernel @sum(%x: f32) -> tensor<f32> attributes {shared_loops = 0,
    schedule = #topt_kernel.schedule<pieces = [], granules = [], stages = [
      #topt_kernel.reduction<laneLoop = 0, lanes = 2>]>} {
  %y = topt_kernel.stage [] reduce [8192] inits(%x : f32) -> tensor<f32> {
  ^bb0(%i: index, %sofar: f32):
    %next = arith.addf %sofar, %x : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<f32>
}
