// What a host gets needs nothing of ours: MLIR's own tools take it to a result.

// RUN: tensor-opt %s --topt-convert-to-linalg --topt-lower-to-upstream \
// RUN: | mlir-opt --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" \
// RUN:     --buffer-deallocation-pipeline --convert-bufferization-to-memref --convert-linalg-to-loops \
// RUN:     --expand-strided-metadata --lower-affine --convert-scf-to-cf --convert-to-llvm \
// RUN:     --reconcile-unrealized-casts -o %t
// RUN: mlir-runner %t -e unknown_sizes | FileCheck %s --check-prefix=UNKNOWN
// RUN: mlir-runner %t -e procedures | FileCheck %s --check-prefix=PROCEDURES
// RUN: mlir-runner %t -e sizes_as_values | FileCheck %s --check-prefix=SIZES

func.func private @sum(%x: tensor<?xf32>) -> tensor<f32> {
  %zero = topt.constant dense<0.0> : tensor<f32>
  %y = topt.reduce %x inits(%zero) dimensions = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
      combiner(%a: tensor<f32>, %b: tensor<f32>) {
    %sum = topt.add %a, %b : tensor<f32>
    topt.yield %sum : tensor<f32>
  }
  return %y : tensor<f32>
}

// tril(floor(a)) = [[1, 0], [3, 4]]. Times diag(a[0]) = diag([1.5, 2]), its
// subdiagonal is [4.5].
// UNKNOWN: 4.500000e+00
func.func @unknown_sizes() -> f32 {
  %known = arith.constant dense<[[1.5, 2.0], [3.5, 4.0]]> : tensor<2x2xf32>
  %a = tensor.cast %known : tensor<2x2xf32> to tensor<?x?xf32>
  %all = topt.constant dense<-1> : tensor<i32>
  %none = topt.constant dense<0> : tensor<i32>
  %floor = topt.floor %a : tensor<?x?xf32>
  %lower = topt.band_part %floor, %all, %none
      : (tensor<?x?xf32>, tensor<i32>, tensor<i32>) -> tensor<?x?xf32>
  %top = topt.slice %a [0:1, 0:2] : (tensor<?x?xf32>) -> tensor<1x2xf32>
  %row = topt.reshape %top : (tensor<1x2xf32>) -> tensor<2xf32>
  %vector = tensor.cast %row : tensor<2xf32> to tensor<?xf32>
  %scales = topt.diag %vector : (tensor<?xf32>) -> tensor<?x?xf32>
  %product = topt.dot_general %lower, %scales contracting = [1] x [0]
      : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %below = topt.diag_part %product offset = -1 : (tensor<?x?xf32>) -> tensor<?xf32>
  %sum = call @sum(%below) : (tensor<?xf32>) -> tensor<f32>
  %result = tensor.extract %sum[] : tensor<f32>
  return %result : f32
}

// Twice, the two largest are added to the first two: [3, 1, 4] becomes
// [7, 4, 4] and then [14, 8, 4].
// PROCEDURES: 2.600000e+01
func.func @procedures() -> f32 {
  %start = topt.constant dense<[3.0, 1.0, 4.0]> : tensor<3xf32>
  %places = topt.constant dense<[0, 1]> : tensor<2xi32>
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %two = topt.constant dense<2> : tensor<i32>
  %last:2 = topt.while (%zero, %start) : (tensor<i32>, tensor<3xf32>) -> (tensor<i32>, tensor<3xf32>)
  cond(%i: tensor<i32>, %x: tensor<3xf32>) {
    %more = topt.compare lt %i, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %x: tensor<3xf32>) {
    %largest, %indices = topt.top_k %x k = 2 : (tensor<3xf32>) -> (tensor<2xf32>, tensor<2xi32>)
    %y = topt.scatter %x[%places], %largest inserted_window_dims = [0]
        scatter_dims_to_operand_dims = [0] index_vector_dim = 1
        : (tensor<3xf32>, tensor<2xi32>, tensor<2xf32>) -> tensor<3xf32>
        combiner(%a: tensor<f32>, %b: tensor<f32>) {
      %sum = topt.add %a, %b : tensor<f32>
      topt.yield %sum : tensor<f32>
    }
    %next = topt.add %i, %one : tensor<i32>
    topt.yield %next, %y : tensor<i32>, tensor<3xf32>
  }
  %vector = tensor.cast %last#1 : tensor<3xf32> to tensor<?xf32>
  %sum = call @sum(%vector) : (tensor<?xf32>) -> tensor<f32>
  %result = tensor.extract %sum[] : tensor<f32>
  return %result : f32
}

// [[1, 2, 3], [4, 5, 6]] becomes three rows of two. Each is multiplied by
// [[10, 100]], and the last element is then 600.
// SIZES: 6.000000e+02
func.func @sizes_as_values() -> f32 {
  %known = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %a = tensor.cast %known : tensor<2x3xf32> to tensor<?x?xf32>
  %rows = topt.dimension_size %a dimension = 1 : (tensor<?x?xf32>) -> tensor<i64>
  %pairs = topt.dynamic_reshape %a sizes(%rows) : (tensor<?x?xf32>, tensor<i64>) -> tensor<?x2xf32>
  %row = topt.constant dense<[[10.0, 100.0]]> : tensor<1x2xf32>
  %scales = topt.dynamic_broadcast %row sizes(%rows) dimensions = [0, 1]
      : (tensor<1x2xf32>, tensor<i64>) -> tensor<?x2xf32>
  %product = topt.mul %pairs, %scales : tensor<?x2xf32>
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %result = tensor.extract %product[%c2, %c1] : tensor<?x2xf32>
  return %result : f32
}
