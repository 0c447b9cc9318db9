// RUN: tensor-opt %s --split-input-file --topt-gpu-choose-schedules --topt-gpu-schedule | FileCheck %s

// CHECK:         blocks in (%c4, %c1, %c1) threads in (%c64, %c1, %c1)
// CHECK-COUNT-2: vector.store {{.*}} vector<2xf32>
// CHECK-NOT:     vector.store
// CHECK:         gpu.return
func.func @main(%x: f32, %y: memref<1024xf32>) {
  topt_kernel.launch @fill(%x, %y) : (f32, memref<1024xf32>) -> ()
  return
}
topt_kernel.kernel @fill(%x: f32) -> tensor<1024xf32> attributes {shared_loops = 1,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 64, tile = [], chains = [#topt_kernel.gpu_map<width = 2, turns = 2>]>} {
  %y = topt_kernel.stage [1024] -> tensor<1024xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<1024xf32>
}

// -----

// CHECK-LABEL:   gpu.func @total(
// CHECK-COUNT-2: gpu.shuffle xor
// CHECK-NOT:     gpu.shuffle
// CHECK:         gpu.return
func.func @main(%x: memref<96xf32>, %y: memref<1xf32>) {
  topt_kernel.launch @total(%x, %y) : (memref<96xf32>, memref<1xf32>) -> ()
  return
}
topt_kernel.kernel @total(%x: tensor<96xf32>) -> tensor<f32> attributes {shared_loops = 0,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 32, tile = [],
      chains = [#topt_kernel.gpu_reduction<lanes = 4, laneStride = 1, width = 1, turns = 1>]>} {
  %zero = arith.constant 0.0 : f32
  %y = topt_kernel.stage [] reduce [96] inits(%zero : f32) -> tensor<f32> {
  ^bb0(%i: index, %sum: f32):
    %term = topt_kernel.read %x[%i] : tensor<96xf32>
    %next = arith.addf %sum, %term : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<f32>
}

// -----

// CHECK: blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1)
func.func @main(%x: memref<4096xf32>, %y: memref<4096xf32>) {
  topt_kernel.launch @square(%x, %y) : (memref<4096xf32>, memref<4096xf32>) -> ()
  return
}
topt_kernel.kernel @square(%x: tensor<64x64xf32>) -> tensor<64x64xf32> attributes {shared_loops = 2,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 256, tile = [],
      chains = [#topt_kernel.gpu_product<rows = 16, columns = 64, depth = 32>]>} {
  %zero = arith.constant 0.0 : f32
  %y = topt_kernel.stage [64, 64] reduce [64] inits(%zero : f32) -> tensor<64x64xf32> {
  ^bb0(%i: index, %j: index, %k: index, %sum: f32):
    %left = affine.apply affine_map<(i, k) -> (64 * i + k)>(%i, %k)
    %right = affine.apply affine_map<(k, j) -> (64 * k + j)>(%k, %j)
    %a = topt_kernel.read %x[%left] : tensor<64x64xf32>
    %b = topt_kernel.read %x[%right] : tensor<64x64xf32>
    %term = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %term : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<64x64xf32>
}

// -----

// One kernel gets a schedule for its own block, and another for a sequence's.
// CHECK: @kernels::@fill blocks in ({{.*}}) threads in (%c64,
// CHECK: @kernels::@both blocks in ({{.*}}) threads in (%c256,
func.func @main(%x: f32, %y: memref<64xf32>, %z: memref<1024xf32>) {
  topt_kernel.launch @fill(%x, %y) : (f32, memref<64xf32>) -> ()
  topt_kernel.launch @both(%x, %y, %z) : (f32, memref<64xf32>, memref<1024xf32>) -> ()
  return
}
topt_kernel.sequence @both {
^bb0(%x: f32, %y: memref<64xf32>, %z: memref<1024xf32>):
  topt_kernel.launch @fill(%x, %y) : (f32, memref<64xf32>) -> ()
  topt_kernel.launch @large(%x, %z) : (f32, memref<1024xf32>) -> ()
}
topt_kernel.kernel @fill(%x: f32) -> tensor<64xf32> attributes {shared_loops = 1} {
  %y = topt_kernel.stage [64] -> tensor<64xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64xf32>
}
topt_kernel.kernel @large(%x: f32) -> tensor<1024xf32> attributes {shared_loops = 1} {
  %y = topt_kernel.stage [1024] -> tensor<1024xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<1024xf32>
}

// -----

// An accumulator takes 1,024 terms, which are 256 steps of this width.
// CHECK-LABEL: gpu.func @total(
// CHECK:         scf.for %{{.*}} to %c4{{(_[0-9]+)?}} step
// CHECK:           scf.for
// CHECK:             vector.load {{.*}} vector<4xf32>
func.func @main(%x: memref<4096xf32>, %y: memref<1xf32>) {
  topt_kernel.launch @total(%x, %y) : (memref<4096xf32>, memref<1xf32>) -> ()
  return
}
topt_kernel.kernel @total(%x: tensor<4096xf32>) -> tensor<f32> attributes {shared_loops = 0,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 32, tile = [],
      chains = [#topt_kernel.gpu_reduction<lanes = 1, laneStride = 1, width = 4, turns = 1>]>} {
  %zero = arith.constant 0.0 : f32
  %y = topt_kernel.stage [] reduce [4096] inits(%zero : f32) -> tensor<f32> {
  ^bb0(%i: index, %sum: f32):
    %term = topt_kernel.read %x[%i] : tensor<4096xf32>
    %next = arith.addf %sum, %term : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<f32>
}
