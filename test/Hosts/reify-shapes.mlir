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

// CHECK-LABEL: @convolution
// CHECK: return %c2, %c6, %c4 :
func.func @convolution(%a: tensor<4x9x3xf32>, %b: tensor<6x3x2xf32>) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x = tensor.cast %a : tensor<4x9x3xf32> to tensor<?x?x?xf32>
  %w = tensor.cast %b : tensor<6x3x2xf32> to tensor<?x?x?xf32>
  // 9 elements become 17 and then 18, and the window spans 4.
  %y = topt.convolution %x, %w input = [0, 2, 1] kernel = [0, 1, 2] output = [2, 0, 1] strides = [4]
      low = [2] high = [-1] lhs_dilation = [2] rhs_dilation = [3] reversal = [false] batch_groups = 2
      : (tensor<?x?x?xf32>, tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %batch = tensor.dim %y, %c2 : tensor<?x?x?xf32>
  %features = tensor.dim %y, %c0 : tensor<?x?x?xf32>
  %positions = tensor.dim %y, %c1 : tensor<?x?x?xf32>
  return %batch, %features, %positions : index, index, index
}

// CHECK-LABEL: @from_attributes
// CHECK: return %c5, %c4 :
func.func @from_attributes(%x: tensor<?xf32>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = topt.fft rfft %x lengths = [8] : (tensor<?xf32>) -> tensor<?xcomplex<f32>>
  %0 = tensor.dim %y, %c0 : tensor<?xcomplex<f32>>
  %bytes = topt.bitcast %x : (tensor<?xf32>) -> tensor<?x?xi8>
  %1 = tensor.dim %bytes, %c1 : tensor<?x?xi8>
  return %0, %1 : index, index
}

// CHECK-LABEL: @given
// CHECK-SAME: (%[[X:.*]]: tensor<?xf32>, %[[N:.*]]: tensor<i64>)
// CHECK-DAG: %[[ROWS:.*]] = tensor.dim %[[X]]
// CHECK-DAG: %[[READ:.*]] = tensor.extract %[[N]][]
// CHECK-DAG: %[[CAST:.*]] = arith.index_cast %[[READ]]
// CHECK: return %[[ROWS]], %[[CAST]] :
func.func @given(%x: tensor<?xf32>, %n: tensor<i64>) -> (index, index) {
  %c1 = arith.constant 1 : index
  %rows = topt.dimension_size %x dimension = 0 : (tensor<?xf32>) -> tensor<i64>
  %y = topt.dynamic_reshape %x sizes(%rows) : (tensor<?xf32>, tensor<i64>) -> tensor<1x?xf32>
  %0 = tensor.dim %y, %c1 : tensor<1x?xf32>
  %z:2 = topt.custom_call "f"(%x, %rows, %n) [] : (tensor<?xf32>, tensor<i64>, tensor<i64>)
      -> (tensor<?xf32>, tensor<2x?xf32>)
  %1 = tensor.dim %z#1, %c1 : tensor<2x?xf32>
  return %0, %1 : index, index
}

// CHECK-LABEL: @loop
// CHECK: %[[SIZE:.*]] = tensor.dim %arg1
// CHECK: return %[[SIZE]]
func.func @loop(%more: tensor<i1>, %x: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %y:2 = topt.while (%more, %x) : (tensor<i1>, tensor<?xf32>) -> (tensor<i1>, tensor<?xf32>)
      cond(%p: tensor<i1>, %q: tensor<?xf32>) {
    topt.yield %p : tensor<i1>
  } body(%p: tensor<i1>, %q: tensor<?xf32>) {
    %not = topt.not %p : tensor<i1>
    %exp = topt.exp %q : tensor<?xf32>
    topt.yield %not, %exp : tensor<i1>, tensor<?xf32>
  }
  %size = tensor.dim %y#1, %c0 : tensor<?xf32>
  return %size : index
}

// The size is that of the branch that would run, and no branch needs to.
// CHECK-LABEL: @branches
// CHECK-NOT: topt.case
// CHECK-DAG: %[[X:.*]] = tensor.dim %arg1
// CHECK-DAG: %[[Y:.*]] = tensor.dim %arg2
// CHECK-DAG: %[[BOTH:.*]] = arith.addi %[[X]], %[[Y]]
// CHECK-DAG: %[[FIRST:.*]] = arith.cmpi eq
// CHECK: %[[SIZE:.*]] = arith.select %[[FIRST]], %[[X]], %[[BOTH]]
// CHECK: return %[[SIZE]]
func.func @branches(%i: tensor<i32>, %x: tensor<?xf32>, %y: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %z = topt.case %i : (tensor<i32>) -> tensor<?xf32> {
    %exp = topt.exp %x : tensor<?xf32>
    topt.yield %exp : tensor<?xf32>
  }, {
    %both = topt.concatenate %x, %y dimension = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    topt.yield %both : tensor<?xf32>
  }
  %size = tensor.dim %z, %c0 : tensor<?xf32>
  return %size : index
}

// Only running the branch would tell.
// CHECK-LABEL: @unknown
// CHECK: %[[CASE:.*]] = topt.case
// CHECK: tensor.dim %[[CASE]]
func.func private @opaque() -> tensor<?xf32>
func.func @unknown(%i: tensor<i32>, %x: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %z = topt.case %i : (tensor<i32>) -> tensor<?xf32> {
    %y = func.call @opaque() : () -> tensor<?xf32>
    topt.yield %y : tensor<?xf32>
  }, {
    topt.yield %x : tensor<?xf32>
  }
  %size = tensor.dim %z, %c0 : tensor<?xf32>
  return %size : index
}
