// RUN: tensor-opt %s --split-input-file --verify-diagnostics

// Any element of its own row will do.
topt_kernel.kernel @two(%x: f32) -> tensor<8x8xf32> attributes {shared_loops = 1} {
  %first = topt_kernel.stage [8, 8] -> tensor<8x8xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  %second = topt_kernel.stage [8, 8] -> tensor<8x8xf32> {
  ^bb0(%i: index, %j: index):
    %at = affine.apply affine_map<(i, j) -> (8 * i + 7 - j)>(%i, %j)
    %y = topt_kernel.read %first[%at] : tensor<8x8xf32>
    topt_kernel.yield %y : f32
  }
  topt_kernel.yield %second : tensor<8x8xf32>
}

// -----

topt_kernel.kernel @two(%x: f32) -> tensor<8x8xf32> attributes {shared_loops = 1} {
  %first = topt_kernel.stage [8, 8] -> tensor<8x8xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  %second = topt_kernel.stage [8, 8] -> tensor<8x8xf32> {
  ^bb0(%i: index, %j: index):
    %at = affine.apply affine_map<(i, j) -> (8 * j + i)>(%i, %j)
    // expected-error @+1 {{must read another stage only at the same point of the 1 shared loops}}
    %y = topt_kernel.read %first[%at] : tensor<8x8xf32>
    topt_kernel.yield %y : f32
  }
  topt_kernel.yield %second : tensor<8x8xf32>
}

// -----

topt_kernel.kernel @two(%x: f32) -> tensor<8x8xf32> attributes {shared_loops = 1} {
  %first = topt_kernel.stage [8, 8] -> tensor<8x8xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  %second = topt_kernel.stage [8, 8] -> tensor<8x8xf32> {
  ^bb0(%i: index, %j: index):
    %at = affine.apply affine_map<(i, j) -> (8 * i + j + 1)>(%i, %j)
    // expected-error @+1 {{must read another stage only at the same point}}
    %y = topt_kernel.read %first[%at] : tensor<8x8xf32>
    topt_kernel.yield %y : f32
  }
  topt_kernel.yield %second : tensor<8x8xf32>
}

// -----

topt_kernel.kernel @two(%x: f32) -> tensor<8x8xf32> attributes {shared_loops = 1} {
  %first = topt_kernel.stage [8, 8] -> tensor<8x8xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  %second = topt_kernel.stage [8, 8] -> tensor<8x8xf32> {
  ^bb0(%i: index, %j: index):
    // expected-error @+1 {{reads tensors by 'topt_kernel.read'}}
    %y = tensor.extract %first[%i, %j] : tensor<8x8xf32>
    topt_kernel.yield %y : f32
  }
  topt_kernel.yield %second : tensor<8x8xf32>
}

// -----

topt_kernel.kernel @two(%x: f32) -> tensor<8x8xf32> attributes {shared_loops = 1} {
  %empty = tensor.empty() : tensor<8x8xf32>
  %first = topt_kernel.stage [8, 8] -> tensor<8x8xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  %second = topt_kernel.stage [8, 8] -> tensor<8x8xf32> {
  ^bb0(%i: index, %j: index):
    // expected-error @+1 {{must read an argument of its kernel, or a stage}}
    %y = topt_kernel.read %empty[%i] : tensor<8x8xf32>
    topt_kernel.yield %y : f32
  }
  topt_kernel.yield %second : tensor<8x8xf32>
}

// -----

topt_kernel.kernel @two(%x: f32) -> tensor<8x8xf32> attributes {shared_loops = 1} {
  %first = topt_kernel.stage [8, 8] -> tensor<8x8xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  %second = topt_kernel.stage [8, 8] -> tensor<8x8xf32> {
  ^bb0(%i: index, %j: index):
    %at = affine.apply affine_map<(i, j) -> (8 * i)>(%i, %j)
    %is = arith.cmpi eq, %i, %j : index
    scf.if %is {
      // expected-error @+1 {{must stand directly in the body of its stage}}
      topt_kernel.needed_if %i
    }
    %y = topt_kernel.read %first[%at] : tensor<8x8xf32>
    topt_kernel.yield %y : f32
  }
  topt_kernel.yield %second : tensor<8x8xf32>
}

// -----

// expected-error @+1 {{must take real scalars and tensors of known size}}
topt_kernel.kernel @fill(%x: f32, %m: memref<8xf32>) -> tensor<8xf32> attributes {shared_loops = 1} {
  %y = topt_kernel.stage [8] -> tensor<8xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<8xf32>
}

// -----

// expected-error @+1 {{must yield every result of its procedure}}
topt_kernel.kernel @update(%a: tensor<8xf32>, %b: tensor<8xf32>) -> (tensor<8xf32>) attributes {shared_loops = 1} {
  %y:2 = topt_kernel.procedure [8] inits(%a, %b : tensor<8xf32>, tensor<8xf32>) {
  ^bb0(%i: index, %first: memref<8xf32>, %second: memref<8xf32>):
  }
  topt_kernel.yield %y#0 : tensor<8xf32>
}

// -----

// expected-error @+1 {{must yield results of its stages, each once}}
topt_kernel.kernel @update(%a: tensor<8xf32>, %b: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) attributes {shared_loops = 1} {
  %y:2 = topt_kernel.procedure [8] inits(%a, %b : tensor<8xf32>, tensor<8xf32>) {
  ^bb0(%i: index, %first: memref<8xf32>, %second: memref<8xf32>):
  }
  topt_kernel.yield %y#0, %y#0 : tensor<8xf32>, tensor<8xf32>
}

// -----

// expected-error @+1 {{must use an init of its procedure for nothing else}}
topt_kernel.kernel @update(%a: tensor<8xf32>, %b: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) attributes {shared_loops = 1} {
  %y:2 = topt_kernel.procedure [8] inits(%a, %b : tensor<8xf32>, tensor<8xf32>) {
  ^bb0(%i: index, %first: memref<8xf32>, %second: memref<8xf32>):
    %x = topt_kernel.read %a[%i] : tensor<8xf32>
  }
  topt_kernel.yield %y#0, %y#1 : tensor<8xf32>, tensor<8xf32>
}

// -----

topt_kernel.kernel @update(%a: tensor<8xf32>, %b: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) attributes {shared_loops = 1} {
  %y:2 = topt_kernel.procedure [8] inits(%a, %b : tensor<8xf32>, tensor<8xf32>) {
  ^bb0(%i: index, %first: memref<8xf32>, %second: memref<8xf32>):
    // expected-error @+1 {{reaches memrefs by element}}
    memref.copy %first, %second : memref<8xf32> to memref<8xf32>
  }
  topt_kernel.yield %y#0, %y#1 : tensor<8xf32>, tensor<8xf32>
}

// -----

func.func @main(%x: f32, %y: memref<8xf32>) {
  // expected-error @+1 {{must name a kernel}}
  topt_kernel.launch @fill(%x, %y) : (f32, memref<8xf32>) -> ()
  return
}

// -----

func.func @main(%x: f32, %y: memref<7xf32>) {
  // expected-error @+1 {{or buffers for them}}
  topt_kernel.launch @fill(%x, %y) : (f32, memref<7xf32>) -> ()
  return
}
topt_kernel.kernel @fill(%x: f32) -> tensor<8xf32> attributes {shared_loops = 1} {
  %y = topt_kernel.stage [8] -> tensor<8xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<8xf32>
}

// -----

topt_kernel.sequence @steps {
  // expected-error @+1 {{cannot run in a sequence}}
  topt_kernel.library_call "topt_fft"() [] : () -> ()
}

// -----

topt_kernel.sequence @steps prologue {
^bb0(%x: f32, %y: memref<8xf32>, %i: index):
  // expected-error @+1 {{cannot stand here in a prologue}}
  memref.store %x, %y[%i] : memref<8xf32>
  topt_kernel.launch @fill(%x, %y) : (f32, memref<8xf32>) -> ()
}
topt_kernel.kernel @fill(%x: f32) -> tensor<8xf32> attributes {shared_loops = 1} {
  %y = topt_kernel.stage [8] -> tensor<8xf32> {
  ^bb0(%i: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<8xf32>
}

// -----

func.func @main(%x: memref<8xf32>) {
  // expected-error @+1 {{cannot write 2 of 1 memrefs}}
  topt_kernel.library_call "topt_fft"(%x) [] {output_count = 2} : (memref<8xf32>) -> ()
  return
}

// -----

func.func @main(%x: memref<8xf32>) {
  // expected-error @+1 {{must have only tensors or only memrefs}}
  %y = topt_kernel.library_call "topt_fft"(%x) [] : (memref<8xf32>) -> tensor<8xf32>
  return
}
