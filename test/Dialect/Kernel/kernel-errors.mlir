// RUN: tensor-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{needs pieces and a granule for each of the loops [64, 1000]}}
topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [4], granules = [1], tilesPerTask = 1>} {
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

// expected-error @+1 {{cannot cut a loop of 64 into 9 pieces between multiples of 8}}
topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [9, 1], granules = [8, 1], tilesPerTask = 1>} {
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

// expected-error @+1 {{needs at least one tile for each task}}
topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], tilesPerTask = 0>} {
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

// expected-error @+1 {{needs a schedule for each of its 1 stages, or for none}}
topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], tilesPerTask = 1, stages = [#topt_kernel.map<>, #topt_kernel.map<>]>} {
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

// expected-error @+1 {{can split the terms only of a lone reduction}}
topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [], granules = [], tilesPerTask = 1, splitsTerms = true>} {
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

// expected-error @+2 {{must share the first 3 loops of its kernel, but has [64, 1000]}}
topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 3} {
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

// expected-error @+1 {{must hold stages, or one procedure}}
topt_kernel.kernel @nothing() attributes {shared_loops = 0} {
  topt_kernel.yield
}

// -----

// expected-error @+1 {{must yield results of its stages}}
topt_kernel.kernel @fill(%x: f32, %t: tensor<64x1000xf32>) -> tensor<64x1000xf32> attributes {shared_loops = 2} {
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %t : tensor<64x1000xf32>
}

// -----

// expected-error @+2 {{must make one scalar of scalars}}
topt_kernel.kernel @fill(%t: tensor<f32>) -> tensor<64x1000xf32> attributes {shared_loops = 2} {
  %x = tensor.extract %t[] : tensor<f32>
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}
