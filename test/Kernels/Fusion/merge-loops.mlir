// RUN: tensor-opt %s --topt-cpu-form-kernels --split-input-file | FileCheck %s

// A batch of sequences is one loop over rows, which each call cuts for itself.
// CHECK: pieces = [0,
// CHECK: topt_kernel.stage [s0<4> * s1<128>, 32] reduce [128]
func.func @main(%x: tensor<?x?x128xf32>, %w: tensor<128x32xf32>) -> tensor<?x?x32xf32> {
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [2] x [0]
      : (tensor<?x?x128xf32>, tensor<128x32xf32>) -> tensor<?x?x32xf32>
  return %0 : tensor<?x?x32xf32>
}

// -----

// Not where an access tells the two apart.
// CHECK: topt_kernel.stage [s1<128>, s0<128>]
func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
