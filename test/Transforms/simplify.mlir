// RUN: tensor-opt %s --topt-simplify | FileCheck %s

// CHECK-LABEL: @equal_ops
//  CHECK-NEXT: %[[EXP:.*]] = topt.exp
//  CHECK-NEXT: return %[[EXP]]
func.func @equal_ops(%x: tensor<f32>) -> tensor<f32> {
  %0 = topt.exp %x : tensor<f32>
  %1 = topt.exp %x : tensor<f32>
  %2 = topt.max %0, %1 : tensor<f32>
  return %2 : tensor<f32>
}

// CHECK-LABEL: @powers
//       CHECK: %[[SQUARE:.*]] = topt.mul %arg0, %arg0
//  CHECK-NEXT: topt.mul %[[SQUARE]], %arg0
//       CHECK: topt.select
//  CHECK-NEXT: topt.div
//  CHECK-NEXT: topt.sqrt
//  CHECK-NEXT: topt.mul
//  CHECK-NEXT: topt.pow
func.func @powers(%x: tensor<f32>) -> tensor<f32> {
  %whole = topt.constant dense<3.0> : tensor<f32>
  %half = topt.constant dense<-1.5> : tensor<f32>
  %other = topt.constant dense<7.0> : tensor<f32>
  %0 = topt.pow %x, %whole : tensor<f32>
  %1 = topt.pow %0, %half : tensor<f32>
  %2 = topt.pow %1, %other : tensor<f32>
  return %2 : tensor<f32>
}

// CHECK-LABEL: @iota_is_in_range
//  CHECK-NEXT: %[[IOTA:.*]] = topt.iota
//  CHECK-NEXT: return %[[IOTA]]
func.func @iota_is_in_range() -> tensor<100xi8> {
  %zero = topt.constant dense<0> : tensor<100xi8>
  %last = topt.constant dense<99> : tensor<100xi8>
  %0 = topt.iota dimension = 0 : tensor<100xi8>
  %1 = topt.max %0, %zero : tensor<100xi8>
  %2 = topt.clamp %zero, %1, %last : tensor<100xi8>
  return %2 : tensor<100xi8>
}

// CHECK-LABEL: @iota_wraps
//       CHECK: topt.compare
func.func @iota_wraps() -> tensor<200xi1> {
  %zero = topt.constant dense<0> : tensor<200xi8>
  %0 = topt.iota dimension = 0 : tensor<200xi8>
  %1 = topt.compare lt %0, %zero : (tensor<200xi8>, tensor<200xi8>) -> tensor<200xi1>
  return %1 : tensor<200xi1>
}

// CHECK-LABEL: @gather_one_window
//       CHECK: topt.dynamic_slice %arg0[%{{.*}}, %arg1] sizes = [4, 1]
func.func @gather_one_window(%x: tensor<4x8xf32>, %i: tensor<i32>) -> tensor<4xf32> {
  %0 = topt.gather %x[%i] offset_dims = [0] collapsed_slice_dims = [1] start_index_map = [1]
      index_vector_dim = 0 slice_sizes = [4, 1] : (tensor<4x8xf32>, tensor<i32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @gather_diagonal
//  CHECK-NEXT: topt.diag_part %arg0 batch_dims = 1 offset = 2
//  CHECK-NEXT: return
func.func @gather_diagonal(%x: tensor<3x8x8xf32>) -> tensor<3x6xf32> {
  %two = topt.constant dense<2> : tensor<6x1xi32>
  %rows = topt.iota dimension = 0 : tensor<6x1xi32>
  %columns = topt.add %rows, %two : tensor<6x1xi32>
  %indices = topt.concatenate %rows, %columns dimension = 1 : (tensor<6x1xi32>, tensor<6x1xi32>) -> tensor<6x2xi32>
  %0 = topt.gather %x[%indices] offset_dims = [0] collapsed_slice_dims = [1, 2] start_index_map = [1, 2]
      index_vector_dim = 1 slice_sizes = [3, 1, 1] : (tensor<3x8x8xf32>, tensor<6x2xi32>) -> tensor<3x6xf32>
  return %0 : tensor<3x6xf32>
}

// The second would be clamped at its last index.
// CHECK-LABEL: @gather_evenly_spaced
//       CHECK: topt.slice %arg0 [1:8:3]
//  CHECK-NEXT: topt.gather
func.func @gather_evenly_spaced(%x: tensor<8xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %inside = topt.constant dense<[1, 4, 7]> : tensor<3xi32>
  %outside = topt.constant dense<[2, 5, 8]> : tensor<3xi32>
  %0 = topt.gather %x[%inside] collapsed_slice_dims = [0] start_index_map = [0]
      index_vector_dim = 1 slice_sizes = [1] : (tensor<8xf32>, tensor<3xi32>) -> tensor<3xf32>
  %1 = topt.gather %x[%outside] collapsed_slice_dims = [0] start_index_map = [0]
      index_vector_dim = 1 slice_sizes = [1] : (tensor<8xf32>, tensor<3xi32>) -> tensor<3xf32>
  return %0, %1 : tensor<3xf32>, tensor<3xf32>
}

// Each entry of a constant has its own step.
// CHECK-LABEL: @gather_listed_positions
//       CHECK: topt.slice %arg0 [1:4, 0:5:2]
//       CHECK: topt.diag_part
//       CHECK: topt.gather
func.func @gather_listed_positions(%x: tensor<8x8xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %even = topt.constant dense<[[1, 0], [2, 2], [3, 4]]> : tensor<3x2xi32>
  %uneven = topt.constant dense<[[1, 0], [2, 2], [3, 5]]> : tensor<3x2xi32>
  %0 = topt.gather %x[%even] collapsed_slice_dims = [0, 1] start_index_map = [0, 1]
      index_vector_dim = 1 slice_sizes = [1, 1] : (tensor<8x8xf32>, tensor<3x2xi32>) -> tensor<3xf32>
  %1 = topt.gather %x[%uneven] collapsed_slice_dims = [0, 1] start_index_map = [0, 1]
      index_vector_dim = 1 slice_sizes = [1, 1] : (tensor<8x8xf32>, tensor<3x2xi32>) -> tensor<3xf32>
  return %0, %1 : tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @scatter_inside
//       CHECK: %[[OLD:.*]] = topt.slice %arg0 [5:8]
//  CHECK-NEXT: %[[NEW:.*]] = topt.add %[[OLD]], %arg1
//  CHECK-NEXT: topt.dynamic_update_slice %arg0, %[[NEW]]
func.func @scatter_inside(%x: tensor<8xf32>, %u: tensor<3xf32>) -> tensor<8xf32> {
  %i = topt.constant dense<5> : tensor<1xi32>
  %0 = topt.scatter %x[%i], %u update_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 0
      : (tensor<8xf32>, tensor<1xi32>, tensor<3xf32>) -> tensor<8xf32> combiner(%old: tensor<f32>, %new: tensor<f32>) {
    %sum = topt.add %old, %new : tensor<f32>
    topt.yield %sum : tensor<f32>
  }
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @scatter_may_drop
//       CHECK: topt.compare lt
//       CHECK: topt.select
//       CHECK: topt.dynamic_update_slice
func.func @scatter_may_drop(%x: tensor<8xf32>, %i: tensor<1xi32>, %u: tensor<f32>) -> tensor<8xf32> {
  %0 = topt.scatter %x[%i], %u inserted_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 0
      : (tensor<8xf32>, tensor<1xi32>, tensor<f32>) -> tensor<8xf32> combiner(%old: tensor<f32>, %new: tensor<f32>) {
    topt.yield %new : tensor<f32>
  }
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @scatter_may_drop_a_part
//  CHECK-NEXT: topt.scatter
func.func @scatter_may_drop_a_part(%x: tensor<8xf32>, %i: tensor<1xi32>, %u: tensor<3xf32>) -> tensor<8xf32> {
  %0 = topt.scatter %x[%i], %u update_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 0
      : (tensor<8xf32>, tensor<1xi32>, tensor<3xf32>) -> tensor<8xf32> combiner(%old: tensor<f32>, %new: tensor<f32>) {
    topt.yield %new : tensor<f32>
  }
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @scatter_may_drop_it_whole
//       CHECK: topt.constant dense<6> : tensor<ui64>
//       CHECK: topt.select
//       CHECK: topt.dynamic_update_slice
func.func @scatter_may_drop_it_whole(%x: tensor<8xf32>, %i: tensor<1xi32>, %u: tensor<3xf32>) -> tensor<8xf32> {
  %0 = topt.scatter %x[%i], %u update_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 0 whole_windows
      : (tensor<8xf32>, tensor<1xi32>, tensor<3xf32>) -> tensor<8xf32> combiner(%old: tensor<f32>, %new: tensor<f32>) {
    topt.yield %new : tensor<f32>
  }
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @failed_solve
//       CHECK: %[[X:[^,]*]], %{{.*}} = topt.tridiagonal_solve
//       CHECK: %[[ZEROED:.*]] = topt.select
//  CHECK-NEXT: return %[[X]], %[[ZEROED]]
!x = tensor<4x2xf32>
func.func @failed_solve(%d: tensor<4xf32>, %b: !x) -> (!x, !x) {
  %success = topt.constant dense<0> : tensor<i32>
  %nan = topt.constant dense<0x7FC00000> : !x
  %zero = topt.constant dense<0.0> : !x
  %x, %info = topt.tridiagonal_solve %d, %d, %d, %b : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, !x) -> (!x, tensor<i32>)
  %0 = topt.compare eq %info, %success : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %1 = topt.broadcast %0 dimensions = [] : (tensor<i1>) -> tensor<4x2xi1>
  %2 = topt.select %1, %x, %nan : (tensor<4x2xi1>, !x, !x) -> !x
  %3 = topt.select %1, %x, %zero : (tensor<4x2xi1>, !x, !x) -> !x
  return %2, %3 : !x, !x
}

// CHECK-LABEL: @repeated_constants_of_open_size
//  CHECK-NEXT: %[[SQUARE:.*]] = topt.mul %arg0, %arg0
//  CHECK-NEXT: return %[[SQUARE]]
func.func @repeated_constants_of_open_size(%x: tensor<?xf32>, %n: tensor<i64>) -> tensor<?xf32> {
  %one = topt.constant dense<1.0> : tensor<f32>
  %two = topt.constant dense<2.0> : tensor<f32>
  %ones = topt.dynamic_broadcast %one sizes(%n) dimensions = [] : (tensor<f32>, tensor<i64>) -> tensor<?xf32>
  %twos = topt.dynamic_broadcast %two sizes(%n) dimensions = [] : (tensor<f32>, tensor<i64>) -> tensor<?xf32>
  %same = topt.mul %x, %ones : tensor<?xf32>
  %square = topt.pow %same, %twos : tensor<?xf32>
  return %square : tensor<?xf32>
}

// No constant has a `?`.
// CHECK-LABEL: @zeros_of_open_size
//  CHECK-NEXT: topt.sub %arg0, %arg0
func.func @zeros_of_open_size(%x: tensor<?xi32>) -> tensor<?xi32> {
  %zeros = topt.sub %x, %x : tensor<?xi32>
  return %zeros : tensor<?xi32>
}
