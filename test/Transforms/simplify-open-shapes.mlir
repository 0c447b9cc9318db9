// RUN: tensor-opt %s --topt-simplify-open-shapes | FileCheck %s

// CHECK-LABEL: @same_shape
//  CHECK-NEXT: return %arg0, %arg0
func.func @same_shape(%x: tensor<?x2xf32>) -> (tensor<?x2xf32>, tensor<?x2xf32>) {
  %n = topt.dimension_size %x dimension = 0 : (tensor<?x2xf32>) -> tensor<i64>
  %twice = topt.add %n, %n : tensor<i64>
  %same = topt.sub %twice, %n : tensor<i64>
  %spread = topt.dynamic_broadcast %x sizes(%same) dimensions = [0, 1] : (tensor<?x2xf32>, tensor<i64>) -> tensor<?x2xf32>
  %flat = topt.dynamic_reshape %x sizes(%twice) : (tensor<?x2xf32>, tensor<i64>) -> tensor<?xf32>
  %back = topt.dynamic_reshape %flat sizes(%n) : (tensor<?xf32>, tensor<i64>) -> tensor<?x2xf32>
  return %spread, %back : tensor<?x2xf32>, tensor<?x2xf32>
}

// The one row of %x would be repeated.
// CHECK-LABEL: @same_type
//       CHECK: topt.dynamic_broadcast %arg0
func.func @same_type(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %m = topt.dimension_size %y dimension = 0 : (tensor<?xf32>) -> tensor<i64>
  %spread = topt.dynamic_broadcast %x sizes(%m) dimensions = [0] : (tensor<?xf32>, tensor<i64>) -> tensor<?xf32>
  return %spread : tensor<?xf32>
}

// CHECK-LABEL: @transposed_broadcast
//       CHECK: %[[ROWS:.*]] = topt.dynamic_broadcast %arg0 sizes(%{{.*}}) dimensions = [1] : {{.*}} -> tensor<3x?xf32>
//  CHECK-NEXT: return %[[ROWS]]
func.func @transposed_broadcast(%x: tensor<?xf32>) -> tensor<3x?xf32> {
  %n = topt.dimension_size %x dimension = 0 : (tensor<?xf32>) -> tensor<i64>
  %columns = topt.dynamic_broadcast %x sizes(%n) dimensions = [0] : (tensor<?xf32>, tensor<i64>) -> tensor<?x3xf32>
  %rows = topt.transpose %columns permutation = [1, 0] : (tensor<?x3xf32>) -> tensor<3x?xf32>
  return %rows : tensor<3x?xf32>
}

// CHECK-LABEL: @one_window
//       CHECK: topt.sized_slice %arg0
//   CHECK-NOT: gather
func.func @one_window(%x: tensor<?xf32>, %start: tensor<1xi32>, %n: tensor<i64>) -> tensor<?xf32> {
  %y = topt.dynamic_gather %x[%start] sizes(%n) offset_dims = [0] start_index_map = [0] index_vector_dim = 0
      : (tensor<?xf32>, tensor<1xi32>, tensor<i64>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// The last index of the second gather is past the end, and is clamped.
// CHECK-LABEL: @counting_indices
//       CHECK: topt.sized_slice %arg0
//       CHECK: topt.gather %arg1
func.func @counting_indices(%x: tensor<?xf32>, %y: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %one = topt.constant dense<1> : tensor<i64>
  %n = topt.dimension_size %x dimension = 0 : (tensor<?xf32>) -> tensor<i64>
  %m = topt.dimension_size %y dimension = 0 : (tensor<?xf32>) -> tensor<i64>
  %rest = topt.sub %n, %one : tensor<i64>
  %same = topt.compare eq %m, %rest : (tensor<i64>, tensor<i64>) -> tensor<i1>
  topt.shape_assertion %same, "one shorter" : tensor<i1>
  %count = topt.dynamic_iota sizes(%rest) dimension = 0 : (tensor<i64>) -> tensor<?xi64>
  %ones = topt.dynamic_broadcast %one sizes(%rest) dimensions = [] : (tensor<i64>, tensor<i64>) -> tensor<?xi64>
  %i = topt.add %count, %ones : tensor<?xi64>
  %a = topt.gather %x[%i] collapsed_slice_dims = [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1]
      : (tensor<?xf32>, tensor<?xi64>) -> tensor<?xf32>
  %b = topt.gather %y[%i] collapsed_slice_dims = [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1]
      : (tensor<?xf32>, tensor<?xi64>) -> tensor<?xf32>
  return %a, %b : tensor<?xf32>, tensor<?xf32>
}
