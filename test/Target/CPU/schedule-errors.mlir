// RUN: tensor-opt %s --topt-cpu-schedule --split-input-file --verify-diagnostics

// expected-error @+1 {{has a schedule without stages}}
topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1]>} {
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.reduction<>]>} {
  // expected-error @+1 {{it needs a #topt_kernel.map}}
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.map<laneLoop = 2>]>} {
  // expected-error @+1 {{it has no loop 2}}
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.map<lanes = 8>]>} {
  // expected-error @+1 {{lanes needs a laneLoop}}
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [64, 1], granules = [1, 1], stages = [
      #topt_kernel.map<laneLoop = 0, lanes = 8>]>} {
  // expected-error @+1 {{its laneLoop runs only once in a tile}}
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.map<laneLoop = 1, lanes = 8, borders = [30, 20]>]>} {
  // expected-error @+1 {{borders must ascend}}
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

topt_kernel.kernel @fill(%x: f32) -> tensor<64x1000xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.map<laneLoop = 1, lanes = 8, transposedLoop = 1>]>} {
  // expected-error @+1 {{apart from its laneLoop}}
  %y = topt_kernel.stage [64, 1000] -> tensor<64x1000xf32> {
  ^bb0(%i: index, %j: index):
    topt_kernel.yield %x : f32
  }
  topt_kernel.yield %y : tensor<64x1000xf32>
}

// -----

topt_kernel.kernel @difference(%x: f32) -> tensor<f32> attributes {shared_loops = 0,
    schedule = #topt_kernel.schedule<pieces = [2], granules = [1], splitsTerms = true,
      stages = [#topt_kernel.reduction<>]>} {
  // expected-error @+1 {{cannot split terms that must keep their order}}
  %y = topt_kernel.stage [] reduce [1000] inits(%x : f32) -> tensor<f32> {
  ^bb0(%i: index, %sofar: f32):
    %next = arith.subf %x, %sofar : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<f32>
}

// -----

topt_kernel.kernel @difference(%x: f32) -> tensor<f32> attributes {shared_loops = 0,
    schedule = #topt_kernel.schedule<pieces = [], granules = [],
      stages = [#topt_kernel.reduction<laneLoop = 0, lanes = 8>]>} {
  // expected-error @+1 {{its terms must be combined one by one, in order}}
  %y = topt_kernel.stage [] reduce [1000] inits(%x : f32) -> tensor<f32> {
  ^bb0(%i: index, %sofar: f32):
    %next = arith.subf %x, %sofar : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<f32>
}

// -----

topt_kernel.kernel @difference(%x: f32) -> tensor<f32> attributes {shared_loops = 0,
    schedule = #topt_kernel.schedule<pieces = [], granules = [],
      stages = [#topt_kernel.reduction<streamedRows = 8>]>} {
  // expected-error @+1 {{a laneLoop along the results}}
  %y = topt_kernel.stage [] reduce [1000] inits(%x : f32) -> tensor<f32> {
  ^bb0(%i: index, %sofar: f32):
    %next = arith.subf %x, %sofar : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<f32>
}

// -----

topt_kernel.kernel @difference(%x: f32) -> tensor<f32> attributes {shared_loops = 0,
    schedule = #topt_kernel.schedule<pieces = [], granules = [],
      stages = [#topt_kernel.product<registers = [4, 16], block = [4, 16], depth = [64]>]>} {
  // expected-error @+1 {{it is not a product}}
  %y = topt_kernel.stage [] reduce [1000] inits(%x : f32) -> tensor<f32> {
  ^bb0(%i: index, %sofar: f32):
    %next = arith.subf %x, %sofar : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<f32>
}

// -----

topt_kernel.kernel @product(%a: tensor<64x64xf32>, %zero: f32) -> tensor<64x64xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.reduction<laneLoop = 2, lanes = 8, sideBySide = [5, 5]>]>} {
  %c64 = arith.constant 64 : index
  // expected-error @+1 {{more results side by side than registers}}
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

topt_kernel.kernel @product(%a: tensor<64x64xf32>, %zero: f32) -> tensor<64x64xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.product<registers = [4, 16], block = [4, 16], depth = [0]>]>} {
  %c64 = arith.constant 64 : index
  // expected-error @+1 {{depth needs 1 sizes from 1 to 2^31, but is [0]}}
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

topt_kernel.kernel @product(%a: tensor<64x64xf32>, %zero: f32) -> tensor<64x64xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.product<registers = [4, 16], block = [4, 24], depth = [64]>]>} {
  %c64 = arith.constant 64 : index
  // expected-error @+1 {{block must be a multiple of registers}}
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

topt_kernel.kernel @product(%a: tensor<64x64xf32>, %zero: f32) -> tensor<64x64xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.product<registers = [8, 32], block = [8, 32], depth = [64]>]>} {
  %c64 = arith.constant 64 : index
  // expected-error @+1 {{needs more registers than the machine has}}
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

topt_kernel.kernel @product(%a: tensor<64x64xf32>, %zero: f32) -> tensor<64x64xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.product<registers = [4, 16], block = [4, 16], depth = [64]>]>} {
  %c64 = arith.constant 64 : index
  // expected-error @+1 {{so it must pack them}}
  %y = topt_kernel.stage [64, 64] reduce [64] inits(%zero : f32) -> tensor<64x64xf32> {
  ^bb0(%i: index, %j: index, %k: index, %sum: f32):
    %row = arith.muli %i, %c64 : index
    %left = arith.addi %row, %k : index
    %column = arith.muli %j, %c64 : index
    %right = arith.addi %column, %k : index
    %p = topt_kernel.read %a[%left] : tensor<64x64xf32>
    %q = topt_kernel.read %a[%right] : tensor<64x64xf32>
    %pq = arith.mulf %p, %q : f32
    %next = arith.addf %sum, %pq : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<64x64xf32>
}

// -----

topt_kernel.kernel @product(%a: tensor<64x64xf32>, %zero: f32) -> tensor<64x64xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.product<registers = [4, 16], block = [4, 16], depth = [64]>]>} {
  %c64 = arith.constant 64 : index
  // expected-error @+1 {{do not lie in panels of its panel_width}}
  %y = topt_kernel.stage [64, 64] reduce [64] inits(%zero : f32) -> tensor<64x64xf32> attributes {panel_width = 16} {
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

topt_kernel.kernel @product(%a: tensor<64x64xf32>, %zero: f32) -> tensor<64x64xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.product<registers = [4, 16], block = [4, 16], depth = [64]>]>} {
  %c64 = arith.constant 64 : index
  // expected-error @+1 {{must each be whole panels}}
  %y = topt_kernel.stage [64, 64] reduce [64] inits(%zero : f32) -> tensor<64x64xf32> attributes {panel_width = 64} {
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

topt_kernel.kernel @product(%a: tensor<64x64xf32>, %zero: f32) -> tensor<64x64xf32> attributes {shared_loops = 2,
    schedule = #topt_kernel.schedule<pieces = [1, 1], granules = [1, 1], stages = [
      #topt_kernel.product<registers = [4, 16], block = [4, 16], depth = [32]>]>} {
  %c64 = arith.constant 64 : index
  // expected-error @+1 {{which fixes its depth}}
  %y = topt_kernel.stage [64, 64] reduce [64] inits(%zero : f32) -> tensor<64x64xf32> {
  ^bb0(%i: index, %j: index, %k: index, %sum: f32):
    %row = arith.muli %i, %c64 : index
    %left = arith.addi %row, %k : index
    %term = arith.muli %k, %c64 : index
    %right = arith.addi %term, %j : index
    %p = topt_kernel.read %a[%left] : tensor<64x64xf32>
    %q = topt_kernel.read %a[%right] : tensor<64x64xf32>
    %pq = arith.mulf %p, %q : f32
    %next = arith.addf %sum, %pq {topt.in_order} : f32
    topt_kernel.yield %next : f32
  }
  topt_kernel.yield %y : tensor<64x64xf32>
}
