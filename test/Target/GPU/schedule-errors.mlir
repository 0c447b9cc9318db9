// RUN: tensor-opt %s --split-input-file --topt-gpu-schedule --verify-diagnostics

func.func @main(%x: f32, %y: memref<64xf32>) {
  topt_kernel.launch @fill(%x, %y) : (f32, memref<64xf32>) -> ()
  return
}
// expected-error @+1 {{has no gpu_schedule}}
topt_kernel.kernel @fill(%x: f32) -> tensor<64xf32> attributes {shared_loops = 1} {
  %y = topt_kernel.stage [64] -> tensor<64xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64xf32>
}

// -----

func.func @main(%x: f32, %y: memref<64xf32>) {
  topt_kernel.launch @fill(%x, %y) : (f32, memref<64xf32>) -> ()
  return
}
// expected-error @+1 {{needs 1, 32, 64, 128 or 256 threads, but has 48}}
topt_kernel.kernel @fill(%x: f32) -> tensor<64xf32> attributes {shared_loops = 1,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 48, tile = [], chains = [#topt_kernel.gpu_map<width = 1, turns = 1>]>} {
  %y = topt_kernel.stage [64] -> tensor<64xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64xf32>
}

// -----

func.func @main(%x: f32, %y: memref<64xf32>) {
  topt_kernel.launch @fill(%x, %y) : (f32, memref<64xf32>) -> ()
  return
}
// expected-error @+1 {{needs a tile within the loops []}}
topt_kernel.kernel @fill(%x: f32) -> tensor<64xf32> attributes {shared_loops = 1,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 64, tile = [8], chains = [#topt_kernel.gpu_map<width = 1, turns = 1>]>} {
  %y = topt_kernel.stage [64] -> tensor<64xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64xf32>
}

// -----

func.func @main(%x: f32, %y: memref<64xf32>) {
  topt_kernel.launch @fill(%x, %y) : (f32, memref<64xf32>) -> ()
  return
}
// expected-error @+1 {{needs a schedule for each of its 1 chains}}
topt_kernel.kernel @fill(%x: f32) -> tensor<64xf32> attributes {shared_loops = 1,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 64, tile = [], chains = []>} {
  %y = topt_kernel.stage [64] -> tensor<64xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64xf32>
}

// -----

func.func @main(%x: f32, %y: memref<64xf32>) {
  topt_kernel.launch @fill(%x, %y) : (f32, memref<64xf32>) -> ()
  return
}
topt_kernel.kernel @fill(%x: f32) -> tensor<64xf32> attributes {shared_loops = 1,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 64, tile = [], chains = [1]>} {
  // expected-error @+1 {{needs to be a map, a transposition, a reduction or a product}}
  %y = topt_kernel.stage [64] -> tensor<64xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64xf32>
}

// -----

func.func @main(%x: f32, %y: memref<64xf32>) {
  topt_kernel.launch @fill(%x, %y) : (f32, memref<64xf32>) -> ()
  return
}
topt_kernel.kernel @fill(%x: f32) -> tensor<64xf32> attributes {shared_loops = 1,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 64, tile = [], chains = [#topt_kernel.gpu_map<width = 3, turns = 1>]>} {
  // expected-error @+1 {{needs powers of two}}
  %y = topt_kernel.stage [64] -> tensor<64xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64xf32>
}

// -----

func.func @main(%x: f32, %y: memref<64xf32>) {
  topt_kernel.launch @fill(%x, %y) : (f32, memref<64xf32>) -> ()
  return
}
topt_kernel.kernel @fill(%x: f32) -> tensor<64xf32> attributes {shared_loops = 1,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 256, tile = [], chains = [#topt_kernel.gpu_transposition<side = 32>]>} {
  // expected-error @+1 {{a map that reads across its rows}}
  %y = topt_kernel.stage [64] -> tensor<64xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64xf32>
}

// -----

func.func @main(%x: f32, %y: memref<64xf32>) {
  topt_kernel.launch @fill(%x, %y) : (f32, memref<64xf32>) -> ()
  return
}
topt_kernel.kernel @fill(%x: f32) -> tensor<64xf32> attributes {shared_loops = 1,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 256, tile = [], chains = [#topt_kernel.gpu_product<rows = 16, columns = 16, depth = 16>]>} {
  // expected-error @+1 {{a product with 8 rows and columns or more}}
  %y = topt_kernel.stage [64] -> tensor<64xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64xf32>
}

// -----

func.func @main(%x: memref<96xf32>, %y: memref<1xf32>) {
  topt_kernel.launch @total(%x, %y) : (memref<96xf32>, memref<1xf32>) -> ()
  return
}
topt_kernel.kernel @total(%x: tensor<96xf32>) -> tensor<f32> attributes {shared_loops = 0,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 32, tile = [],
      chains = [#topt_kernel.gpu_reduction<lanes = 8, laneStride = 8, width = 1, turns = 1>]>} {
  %zero = arith.constant 0.0 : f32
  // expected-error @+1 {{whose product divides the threads}}
  %y = topt_kernel.stage [] reduce [96] inits(%zero : f32) -> tensor<f32> {
  ^bb0(%i: index, %sum: f32):
    %term = topt_kernel.read %x[%i] : tensor<96xf32>
    %next = arith.addf %sum, %term : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<f32>
}

// -----

func.func @main(%x: memref<96xf32>, %y: memref<1xf32>) {
  topt_kernel.launch @total(%x, %y) : (memref<96xf32>, memref<1xf32>) -> ()
  return
}
topt_kernel.kernel @total(%x: tensor<96xf32>) -> tensor<f32> attributes {shared_loops = 0,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 32, tile = [],
      chains = [#topt_kernel.gpu_reduction<lanes = 2, laneStride = 1, width = 1, turns = 1>]>} {
  %zero = arith.constant 0.0 : f32
  // expected-error @+1 {{needs one lane, for terms that must keep their order}}
  %y = topt_kernel.stage [] reduce [96] inits(%zero : f32) -> tensor<f32> {
  ^bb0(%i: index, %sum: f32):
    %term = topt_kernel.read %x[%i] : tensor<96xf32>
    %next = arith.subf %sum, %term : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<f32>
}

// -----

func.func @main(%x: memref<4096xf32>, %y: memref<4096xf32>) {
  topt_kernel.launch @square(%x, %y) : (memref<4096xf32>, memref<4096xf32>) -> ()
  return
}
topt_kernel.kernel @square(%x: tensor<64x64xf32>) -> tensor<64x64xf32> attributes {shared_loops = 2,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 256, tile = [],
      chains = [#topt_kernel.gpu_product<rows = 8, columns = 64, depth = 32>]>} {
  %zero = arith.constant 0.0 : f32
  // expected-error @+1 {{needs powers of two from 16}}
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

func.func @main(%x: f32, %y: memref<64xf32>, %z: memref<1024xf32>) {
  topt_kernel.launch @fill(%x, %y) : (f32, memref<64xf32>) -> ()
  topt_kernel.launch @both(%x, %y, %z) : (f32, memref<64xf32>, memref<1024xf32>) -> ()
  return
}
topt_kernel.sequence @both {
^bb0(%x: f32, %y: memref<64xf32>, %z: memref<1024xf32>):
  // expected-error @+1 {{needs a schedule for the 256 threads of its sequence}}
  topt_kernel.launch @fill(%x, %y) : (f32, memref<64xf32>) -> ()
  topt_kernel.launch @large(%x, %z) : (f32, memref<1024xf32>) -> ()
}
topt_kernel.kernel @fill(%x: f32) -> tensor<64xf32> attributes {shared_loops = 1,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 64, tile = [], chains = [#topt_kernel.gpu_map<width = 1, turns = 1>]>} {
  %y = topt_kernel.stage [64] -> tensor<64xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64xf32>
}
topt_kernel.kernel @large(%x: f32) -> tensor<1024xf32> attributes {shared_loops = 1,
    gpu_schedule = #topt_kernel.gpu_schedule<threads = 256, tile = [], chains = [#topt_kernel.gpu_map<width = 1, turns = 1>]>} {
  %y = topt_kernel.stage [1024] -> tensor<1024xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<1024xf32>
}
