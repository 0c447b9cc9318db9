// RUN: tensor-opt %s --split-input-file --verify-diagnostics

func.func @loops_and_result(%x: f32) -> tensor<8xf32> {
  // expected-error @+1 {{loops [7] do not cover 'tensor<8xf32>'}}
  %0 = topt_kernel.stage [7] -> tensor<8xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  return %0 : tensor<8xf32>
}

// -----

func.func @init_type(%x: f64) -> tensor<f32> {
  // expected-error @+1 {{a reduction needs inits of ('f32')}}
  %0 = topt_kernel.stage [] reduce [4] inits(%x : f64) -> tensor<f32> {
  ^bb0(%i: index, %sum: f64):
    topt_kernel.yield %sum : f64
  }
  return %0 : tensor<f32>
}

// -----

func.func @stage_arguments(%x: f32) -> tensor<8xf32> {
  // expected-error @+1 {{body must take ('index')}}
  %0 = topt_kernel.stage [8] -> tensor<8xf32> {
    topt_kernel.yield %x : f32
  }
  return %0 : tensor<8xf32>
}

// -----

func.func @stage_yield() -> tensor<8xf32> {
  // expected-error @+1 {{body must yield ('f32')}}
  %0 = topt_kernel.stage [8] -> tensor<8xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %i : index
  }
  return %0 : tensor<8xf32>
}

// -----

func.func @empty_loop(%x: f32) -> tensor<f32> {
  // expected-error @+1 {{loops [4, 0] must each run at least once}}
  %0 = topt_kernel.stage [] reduce [4, 0] inits(%x : f32) -> tensor<f32> {
  ^bb0(%i: index, %j: index, %sum: f32):
    topt_kernel.yield %sum : f32
  }
  return %0 : tensor<f32>
}

// -----

func.func @tensor_in_a_stage(%x: f32) -> tensor<f32> {
  %0 = topt_kernel.stage [] -> tensor<f32> {
    // expected-error @+1 {{must give scalars in the body of a stage}}
    %1 = tensor.empty() : tensor<4xf32>
    topt_kernel.yield %x : f32
  }
  return %0 : tensor<f32>
}

// -----

func.func @buffer_in_a_stage(%x: memref<f32>) -> tensor<f32> {
  %0 = topt_kernel.stage [] -> tensor<f32> {
    // expected-error @+1 {{must take scalars in the body of a stage}}
    %1 = memref.load %x[] : memref<f32>
    topt_kernel.yield %1 : f32
  }
  return %0 : tensor<f32>
}

// -----

func.func @effect_in_a_stage(%x: f32) -> tensor<f32> {
  %0 = topt_kernel.stage [] -> tensor<f32> {
    // expected-error @+1 {{must have no effects in the body of a stage}}
    vector.print %x : f32
    topt_kernel.yield %x : f32
  }
  return %0 : tensor<f32>
}

// -----

func.func @negative_domain(%x: tensor<8xf32>) {
  // expected-error @+1 {{domain must not be negative, but is [-1]}}
  %0 = topt_kernel.procedure [-1] inits(%x : tensor<8xf32>) {
  ^bb0(%i: index, %out: memref<8xf32>):
  }
  return
}

// -----

func.func @procedure_arguments(%x: tensor<8xf32>) {
  // expected-error @+1 {{body must take ('index', 'memref<8xf32>'), but takes ('index')}}
  %0 = topt_kernel.procedure [8] inits(%x : tensor<8xf32>) {
  ^bb0(%i: index):
  }
  return
}

// -----

func.func @lanes_arguments(%n: index) {
  // expected-error @+1 {{body must take one index}}
  topt_kernel.lanes %n to %n width 8 {
    topt_kernel.yield
  }
  return
}

// -----

func.func @lanes_kinds(%n: index, %x: f32) {
  // expected-error @+1 {{needs one combining kind for each of its 1 inits}}
  %0 = topt_kernel.lanes %n to %n width 8 inits(%x : f32) [] {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  return
}

// -----

func.func @lanes_yield(%n: index, %x: f32) {
  // expected-error @+1 {{body must yield ('f32')}}
  %0 = topt_kernel.lanes %n to %n width 8 inits(%x : f32) [addf] {
  ^bb0(%i: index):
    topt_kernel.yield
  }
  return
}
