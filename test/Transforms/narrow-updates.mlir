// RUN: tensor-opt %s --topt-narrow-updates | FileCheck %s

// CHECK-LABEL: @guarded
//       CHECK: %[[OLD:.*]] = topt.dynamic_slice %arg0[%arg3]
//       CHECK: %[[NEW:.*]] = topt.select %{{.*}}, %arg2, %[[OLD]]
//       CHECK: %[[RESULT:.*]] = topt.dynamic_update_slice %arg0, %[[NEW]][%arg3]
//       CHECK: return %[[RESULT]]
func.func @guarded(%x: tensor<256xf32>, %z: tensor<256xf32>, %u: tensor<4xf32>, %i: tensor<i32>, %c: tensor<i1>) -> tensor<256xf32> {
  %y = topt.dynamic_update_slice %x, %u[%i] : (tensor<256xf32>, tensor<4xf32>, tensor<i32>) -> tensor<256xf32>
  %p = topt.broadcast %c dimensions = [] : (tensor<i1>) -> tensor<256xi1>
  %r = topt.select %p, %y, %x : (tensor<256xi1>, tensor<256xf32>, tensor<256xf32>) -> tensor<256xf32>
  return %r : tensor<256xf32>
}

// CHECK-LABEL: @large_window
//       CHECK: topt.select {{.*}} -> tensor<256xf32>
func.func @large_window(%x: tensor<256xf32>, %z: tensor<256xf32>, %u: tensor<65xf32>, %i: tensor<i32>, %c: tensor<i1>) -> tensor<256xf32> {
  %y = topt.dynamic_update_slice %x, %u[%i] : (tensor<256xf32>, tensor<65xf32>, tensor<i32>) -> tensor<256xf32>
  %p = topt.broadcast %c dimensions = [] : (tensor<i1>) -> tensor<256xi1>
  %r = topt.select %p, %y, %x : (tensor<256xi1>, tensor<256xf32>, tensor<256xf32>) -> tensor<256xf32>
  return %r : tensor<256xf32>
}

// CHECK-LABEL: @two_tensors
//       CHECK: topt.select {{.*}} -> tensor<256xf32>
func.func @two_tensors(%x: tensor<256xf32>, %z: tensor<256xf32>, %u: tensor<4xf32>, %i: tensor<i32>, %c: tensor<i1>) -> tensor<256xf32> {
  %y = topt.dynamic_update_slice %x, %u[%i] : (tensor<256xf32>, tensor<4xf32>, tensor<i32>) -> tensor<256xf32>
  %p = topt.broadcast %c dimensions = [] : (tensor<i1>) -> tensor<256xi1>
  %r = topt.select %p, %y, %z : (tensor<256xi1>, tensor<256xf32>, tensor<256xf32>) -> tensor<256xf32>
  return %r : tensor<256xf32>
}

// CHECK-LABEL: @batched
//       CHECK: %[[OUTSIDE:.*]] = topt.constant dense<-1>
//       CHECK: %[[I:.*]] = topt.select %{{.*}}, %arg2, %[[OUTSIDE]]
//       CHECK: topt.scatter %arg0[%[[I]]], %arg1
//   CHECK-NOT: topt.select
func.func @batched(%x: tensor<2x128xf32>, %u: tensor<2x4xf32>, %i: tensor<2x1xi32>, %c: tensor<2xi1>) -> tensor<2x128xf32> {
  %y = topt.scatter %x[%i], %u update_window_dims = [1] batching_dims = [0] x [0]
      scatter_dims_to_operand_dims = [1] index_vector_dim = 1 whole_windows
      : (tensor<2x128xf32>, tensor<2x1xi32>, tensor<2x4xf32>) -> tensor<2x128xf32>
      combiner(%old: tensor<f32>, %new: tensor<f32>) {
    topt.yield %new : tensor<f32>
  }
  %p = topt.broadcast %c dimensions = [0] : (tensor<2xi1>) -> tensor<2x128xi1>
  %r = topt.select %p, %y, %x : (tensor<2x128xi1>, tensor<2x128xf32>, tensor<2x128xf32>) -> tensor<2x128xf32>
  return %r : tensor<2x128xf32>
}

// At -1, three elements of a window would still be written.
// CHECK-LABEL: @partial_windows
//       CHECK: topt.select {{.*}} -> tensor<2x128xf32>
func.func @partial_windows(%x: tensor<2x128xf32>, %u: tensor<2x4xf32>, %i: tensor<2x1xi32>, %c: tensor<2xi1>) -> tensor<2x128xf32> {
  %y = topt.scatter %x[%i], %u update_window_dims = [1] batching_dims = [0] x [0]
      scatter_dims_to_operand_dims = [1] index_vector_dim = 1
      : (tensor<2x128xf32>, tensor<2x1xi32>, tensor<2x4xf32>) -> tensor<2x128xf32>
      combiner(%old: tensor<f32>, %new: tensor<f32>) {
    topt.yield %new : tensor<f32>
  }
  %p = topt.broadcast %c dimensions = [0] : (tensor<2xi1>) -> tensor<2x128xi1>
  %r = topt.select %p, %y, %x : (tensor<2x128xi1>, tensor<2x128xf32>, tensor<2x128xf32>) -> tensor<2x128xf32>
  return %r : tensor<2x128xf32>
}

// CHECK-LABEL: @total_from_zeros
//       CHECK: body(%[[Y:[^:]*]]:
//   CHECK-NOT: topt.case
//       CHECK: %[[SUM:.*]] = topt.add {{.*}} : tensor<1xf32>
//  CHECK-NEXT: topt.dynamic_update_slice %[[Y]], %[[SUM]]
//  CHECK-NEXT: topt.yield
func.func @total_from_zeros(%x: tensor<256xf32>, %u: tensor<1xf32>, %i: tensor<i32>, %more: tensor<i1>) -> tensor<256xf32> {
  %zeros = topt.constant dense<0.0> : tensor<256xf32>
  %last = topt.while (%zeros) : (tensor<256xf32>) -> tensor<256xf32> cond(%y: tensor<256xf32>) {
    topt.yield %more : tensor<i1>
  } body(%y: tensor<256xf32>) {
    %term = topt.dynamic_update_slice %zeros, %u[%i] : (tensor<256xf32>, tensor<1xf32>, tensor<i32>) -> tensor<256xf32>
    %next = topt.add %y, %term : tensor<256xf32>
    topt.yield %next : tensor<256xf32>
  }
  return %last : tensor<256xf32>
}

// The argument may hold -0.
// CHECK-LABEL: @total_from_argument
//       CHECK: body(%[[Y:[^:]*]]: tensor<256xf32>, %[[BEFORE:[^:]*]]: tensor<i32>)
//       CHECK: %[[FLAG:.*]] = topt.case %[[BEFORE]]
//       CHECK:   topt.compare eq %[[Y]], %{{.*}} total_order
//       CHECK: %[[CLEAN:.*]] = topt.case %[[FLAG]]
//  CHECK-NEXT:   topt.yield %[[Y]]
//       CHECK:   topt.add %[[Y]]
//       CHECK: topt.dynamic_update_slice %[[CLEAN]]
func.func @total_from_argument(%x: tensor<256xf32>, %u: tensor<1xf32>, %i: tensor<i32>, %more: tensor<i1>) -> tensor<256xf32> {
  %zeros = topt.constant dense<0.0> : tensor<256xf32>
  %last = topt.while (%x) : (tensor<256xf32>) -> tensor<256xf32> cond(%y: tensor<256xf32>) {
    topt.yield %more : tensor<i1>
  } body(%y: tensor<256xf32>) {
    %term = topt.dynamic_update_slice %zeros, %u[%i] : (tensor<256xf32>, tensor<1xf32>, tensor<i32>) -> tensor<256xf32>
    %next = topt.add %y, %term : tensor<256xf32>
    topt.yield %next : tensor<256xf32>
  }
  return %last : tensor<256xf32>
}

// Any step may write a -0, which the next must turn into +0.
// CHECK-LABEL: @total_is_overwritten
//   CHECK-NOT: topt.case
//       CHECK: topt.add {{.*}} : tensor<256xf32>
func.func @total_is_overwritten(%x: tensor<256xf32>, %u: tensor<1xf32>, %i: tensor<i32>, %more: tensor<i1>) -> tensor<256xf32> {
  %zeros = topt.constant dense<0.0> : tensor<256xf32>
  %last = topt.while (%zeros) : (tensor<256xf32>) -> tensor<256xf32> cond(%y: tensor<256xf32>) {
    topt.yield %more : tensor<i1>
  } body(%y: tensor<256xf32>) {
    %term = topt.dynamic_update_slice %zeros, %u[%i] : (tensor<256xf32>, tensor<1xf32>, tensor<i32>) -> tensor<256xf32>
    %sum = topt.add %y, %term : tensor<256xf32>
    %next = topt.dynamic_update_slice %sum, %u[%i] : (tensor<256xf32>, tensor<1xf32>, tensor<i32>) -> tensor<256xf32>
    topt.yield %next : tensor<256xf32>
  }
  return %last : tensor<256xf32>
}

// CHECK-LABEL: @two_terms
//   CHECK-NOT: topt.add {{.*}} : tensor<256xf32>
func.func @two_terms(%x: tensor<256xf32>, %u: tensor<1xf32>, %i: tensor<i32>, %more: tensor<i1>) -> tensor<256xf32> {
  %zeros = topt.constant dense<0.0> : tensor<256xf32>
  %last = topt.while (%zeros) : (tensor<256xf32>) -> tensor<256xf32> cond(%y: tensor<256xf32>) {
    topt.yield %more : tensor<i1>
  } body(%y: tensor<256xf32>) {
    %term = topt.dynamic_update_slice %zeros, %u[%i] : (tensor<256xf32>, tensor<1xf32>, tensor<i32>) -> tensor<256xf32>
    %other = topt.dynamic_update_slice %zeros, %u[%i] : (tensor<256xf32>, tensor<1xf32>, tensor<i32>) -> tensor<256xf32>
    %both = topt.add %term, %other : tensor<256xf32>
    %next = topt.add %y, %both : tensor<256xf32>
    topt.yield %next : tensor<256xf32>
  }
  return %last : tensor<256xf32>
}

// CHECK-LABEL: @halves_keep_their_order
// CHECK-COUNT-2: topt.add {{.*}} : tensor<256xbf16>
func.func @halves_keep_their_order(%x: tensor<256xbf16>, %u: tensor<1xbf16>, %i: tensor<i32>, %more: tensor<i1>) -> tensor<256xbf16> {
  %zeros = topt.constant dense<0.0> : tensor<256xbf16>
  %last = topt.while (%zeros) : (tensor<256xbf16>) -> tensor<256xbf16> cond(%y: tensor<256xbf16>) {
    topt.yield %more : tensor<i1>
  } body(%y: tensor<256xbf16>) {
    %term = topt.dynamic_update_slice %zeros, %u[%i] : (tensor<256xbf16>, tensor<1xbf16>, tensor<i32>) -> tensor<256xbf16>
    %other = topt.dynamic_update_slice %zeros, %u[%i] : (tensor<256xbf16>, tensor<1xbf16>, tensor<i32>) -> tensor<256xbf16>
    %both = topt.add %term, %other : tensor<256xbf16>
    %next = topt.add %y, %both : tensor<256xbf16>
    topt.yield %next : tensor<256xbf16>
  }
  return %last : tensor<256xbf16>
}
