// MLIR's own tools finish and run a program that calls our library, as docs/mlir.md says.
// REQUIRES: plugin

// RUN: %mlir_opt_with_plugin %s --pass-pipeline='builtin.module(topt-to-linalg)' -o %t.linalg
// RUN: FileCheck %s --check-prefix=DECLARED < %t.linalg
// DECLARED-DAG: func.func private @topt_fft(!llvm.ptr, !llvm.ptr, !llvm.ptr)
// DECLARED-DAG: func.func private @topt_lapack(!llvm.ptr, !llvm.ptr, !llvm.ptr)

// RUN: mlir-opt %t.linalg --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" \
// RUN:     --buffer-deallocation-pipeline --convert-bufferization-to-memref --convert-linalg-to-loops \
// RUN:     --expand-strided-metadata --lower-affine --convert-scf-to-cf --convert-complex-to-standard \
// RUN:     --convert-math-to-llvm=approximate-log1p=false --convert-math-to-libm --convert-to-llvm \
// RUN:     --reconcile-unrealized-casts -o %t
// RUN: mlir-runner %t --shared-libs=%libdir/libTensorOptRunner.so -e fft | FileCheck %s --check-prefix=FFT
// RUN: mlir-runner %t --shared-libs=%libdir/libTensorOptRunner.so -e lapack | FileCheck %s --check-prefix=LAPACK

// Enough rows for the library to make several tasks of them. The last sums to 63 * 4096.
// FFT: 2.580480e+05
func.func @fft() -> f32 {
  %x = topt.iota dimension = 0 : tensor<64x4096xf32>
  %y = topt.fft rfft %x lengths = [4096] : (tensor<64x4096xf32>) -> tensor<64x2049xcomplex<f32>>
  %size = topt.abs %y : (tensor<64x2049xcomplex<f32>>) -> tensor<64x2049xf32>
  %first = arith.constant 0 : index
  %last = arith.constant 63 : index
  %result = tensor.extract %size[%last, %first] : tensor<64x2049xf32>
  return %result : f32
}

// LAPACK: 3.000000e+00
func.func @lapack() -> f32 {
  %nines = topt.constant dense<9.0> : tensor<400xf32>
  %diagonal = topt.diag %nines : (tensor<400xf32>) -> tensor<400x400xf32>
  // A matrix that is known to be diagonal needs no library.
  %a = topt.optimization_barrier %diagonal : (tensor<400x400xf32>) -> tensor<400x400xf32>
  %l, %info = topt.cholesky %a lower : (tensor<400x400xf32>) -> (tensor<400x400xf32>, tensor<i32>)
  %last = arith.constant 399 : index
  %result = tensor.extract %l[%last, %last] : tensor<400x400xf32>
  return %result : f32
}
