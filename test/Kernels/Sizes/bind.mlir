// RUN: tensor-opt %s --topt-form-stages --split-input-file --verify-diagnostics --mlir-print-local-scope | tensor-opt --split-input-file --mlir-print-local-scope | FileCheck %s

// Sizes that must be equal get one symbol, so no condition is left.
// CHECK-LABEL: @product
// CHECK-SAME: given = [s0<128>, s1<128>, s1<128>, s0<128>, 8], results = [s0<128>, 8], slacks = [
// CHECK: topt_kernel.stage [s0<128>, 8] reduce [s1<128>]
func.func @product(%a: tensor<?x?xf32>, %b: tensor<?x8xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %zero = arith.constant 0.0 : f32
  %init = linalg.fill ins(%zero : f32) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x8xf32>) outs(%init : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// -----

// A lower bound and a divisor become part of the symbol.
// CHECK-LABEL: @halves
// CHECK-SAME: given = [2 * s0<50, 3>], results = [s0<50, 3>, 2], slacks = []
func.func @halves(%x: tensor<?xf32>) -> tensor<?x2xf32> attributes {topt.estimates = array<i64: 100>} {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %long = arith.cmpi sge, %n, %c5 : index
  topt_kernel.require %long, "too short"
  %half = arith.divsi %n, %c2 : index
  %0 = tensor.expand_shape %x [[0, 1]] output_shape [%half, 2] : tensor<?xf32> into tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}

// -----

// Any other condition is checked at the call.
// CHECK-LABEL: @prefix
// CHECK-SAME: slacks = [-s1<128> + s0<128>]
// CHECK-SAME: a slice of arg1.shape[0] would leave a dimension of the size arg0.shape[0]
func.func @prefix(%x: tensor<?xf32>, %like: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %like, %c0 : tensor<?xf32>
  %0 = tensor.extract_slice %x[0] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @never_fits(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  // expected-error @+1 {{would leave a dimension of the size arg0.shape[0]}}
  %0 = tensor.extract_slice %x[1] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @size_from_data(%count: tensor<index>) -> tensor<?xf32> {
  %n = tensor.extract %count[] : tensor<index>
  // expected-error @+1 {{a size here depends on data}}
  %0 = tensor.empty(%n) : tensor<?xf32>
  return %0 : tensor<?xf32>
}
