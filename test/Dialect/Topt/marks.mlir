// RUN: tensor-opt %s --split-input-file --verify-diagnostics

// Stored text may have a mark that this release does not know.
func.func @main(%x: tensor<8xf32>) {
  %y = topt.mul %x, %x {topt.contractible = 0, topt.unknown} : tensor<8xf32>
  return
}

// -----

func.func @main(%x: tensor<8xf32>) {
  // expected-error @+1 {{needs an i64 of 0 or more for 'topt.contractible', but has unit}}
  %y = topt.mul %x, %x {topt.contractible} : tensor<8xf32>
  return
}

// -----

func.func @main(%x: tensor<8xf32>) {
  // expected-error @+1 {{cannot carry 'topt.contractible', which is for topt.mul}}
  %y = topt.add %x, %x {topt.contractible = 0} : tensor<8xf32>
  return
}

// -----

func.func @main(%x: tensor<8xf32>) {
  // expected-error @+1 {{cannot carry 'topt.in_order'}}
  %y = topt.mul %x, %x {topt.in_order} : tensor<8xf32>
  return
}

// -----

func.func @main(%x: tensor<8xf32>) {
  // expected-error @+1 {{which is for scf.for, scf.while}}
  %y = topt.mul %x, %x {topt.interruptible} : tensor<8xf32>
  return
}

// -----

// expected-error @+1 {{needs an i64 of 0 or more for 'topt.arena_bytes'}}
func.func private @main() attributes {topt.arena_bytes = -1}

// -----

// expected-error @+1 {{needs dense tensors for 'topt.device_constants'}}
func.func private @main() attributes {topt.device_constants = [1]}

// -----

func.func @main(%n: index) {
  // expected-error @+1 {{needs two i64s for 'topt.trips'}}
  scf.for %i = %n to %n step %n {
  } {topt.trips = array<i64: 1>}
  return
}
