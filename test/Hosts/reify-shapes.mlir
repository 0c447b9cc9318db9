// The operands' sizes are known behind a cast, so each reified size folds to a number.
// RUN: tensor-opt %s --resolve-ranked-shaped-type-result-dims --canonicalize | FileCheck %s

// CHECK-LABEL: @moves
// CHECK: return %c5, %c6, %c12, %c7, %c1 :
func.func @moves(%known: tensor<3x5xf32>, %square: tensor<3x3xf32>, %zero: tensor<f32>)
    -> (index, index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x = tensor.cast %known : tensor<3x5xf32> to tensor<?x?xf32>
  %s = tensor.cast %square : tensor<3x3xf32> to tensor<?x?xf32>

  %exp = topt.exp %x : tensor<?x?xf32>
  %t = topt.transpose %exp permutation = [1, 0] : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %0 = tensor.dim %t, %c0 : tensor<?x?xf32>
  %joined = topt.concatenate %x, %exp dimension = 0 : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %1 = tensor.dim %joined, %c0 : tensor<?x?xf32>
  %padded = topt.pad %x, %zero low = [0, 4] high = [0, -1] interior = [0, 1]
      : (tensor<?x?xf32>, tensor<f32>) -> tensor<?x?xf32>
  %2 = tensor.dim %padded, %c1 : tensor<?x?xf32>
  %diag = topt.diag %x batch_dims = 1 offset = -2 : (tensor<?x?xf32>) -> tensor<?x?x?xf32>
  %3 = tensor.dim %diag, %c2 : tensor<?x?x?xf32>
  %part = topt.diag_part %s offset = 2 : (tensor<?x?xf32>) -> tensor<?xf32>
  %4 = tensor.dim %part, %c0 : tensor<?xf32>
  return %0, %1, %2, %3, %4 : index, index, index, index, index
}

// CHECK-LABEL: @reductions
// CHECK: return %c5, %c7, %c3, %c9 :
func.func @reductions(%a: tensor<3x5xf32>, %b: tensor<7x5xf32>, %c: tensor<9x1xi32>, %zero: tensor<f32>)
    -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = tensor.cast %a : tensor<3x5xf32> to tensor<?x?xf32>
  %y = tensor.cast %b : tensor<7x5xf32> to tensor<?x?xf32>
  %ids = tensor.cast %c : tensor<9x1xi32> to tensor<?x1xi32>

  %sums = topt.reduce %x inits(%zero) dimensions = [0] : (tensor<?x?xf32>, tensor<f32>) -> tensor<?xf32>
      combiner(%p: tensor<f32>, %q: tensor<f32>) {
    %sum = topt.add %p, %q : tensor<f32>
    topt.yield %sum : tensor<f32>
  }
  %0 = tensor.dim %sums, %c0 : tensor<?xf32>
  %dot = topt.dot_general %x, %y contracting = [1] x [1] : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %1 = tensor.dim %dot, %c1 : tensor<?x?xf32>
  %pooled = topt.reduce_window %y inits(%zero) window = [3, 1] strides = [2, 1] base_dilations = [1, 1]
      window_dilations = [1, 1] low = [1, 0] high = [0, 0] : (tensor<?x?xf32>, tensor<f32>) -> tensor<?x?xf32>
      combiner(%p: tensor<f32>, %q: tensor<f32>) {
    %max = topt.max %p, %q : tensor<f32>
    topt.yield %max : tensor<f32>
  }
  %2 = tensor.dim %pooled, %c0 : tensor<?x?xf32>
  %rows = topt.gather %a[%ids] offset_dims = [1] collapsed_slice_dims = [0] start_index_map = [0]
      index_vector_dim = 1 slice_sizes = [1, 5] : (tensor<3x5xf32>, tensor<?x1xi32>) -> tensor<?x5xf32>
  %3 = tensor.dim %rows, %c0 : tensor<?x5xf32>
  return %0, %1, %2, %3 : index, index, index, index
}

// Which branch runs is not known.
// CHECK-LABEL: @unknown
// CHECK: %[[CASE:.*]] = topt.case
// CHECK: tensor.dim %[[CASE]]
func.func @unknown(%i: tensor<i32>, %x: tensor<?xf32>, %y: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %z = topt.case %i : (tensor<i32>) -> tensor<?xf32> {
    topt.yield %x : tensor<?xf32>
  }, {
    topt.yield %y : tensor<?xf32>
  }
  %size = tensor.dim %z, %c0 : tensor<?xf32>
  return %size : index
}
