// RUN: tensor-opt %s --topt-order-updates | FileCheck %s

// CHECK-LABEL: @late_read
//  CHECK-NEXT: topt.dynamic_slice
//  CHECK-NEXT: topt.dynamic_update_slice
func.func @late_read(%x: tensor<256xi32>, %u: tensor<1xi32>, %i: tensor<i32>, %j: tensor<i32>)
    -> (tensor<256xi32>, tensor<1xi32>) attributes {topt.donated = array<i64: 0>} {
  %y = topt.dynamic_update_slice %x, %u[%i] : (tensor<256xi32>, tensor<1xi32>, tensor<i32>) -> tensor<256xi32>
  %r = topt.dynamic_slice %x[%j] sizes = [1] : (tensor<256xi32>, tensor<i32>) -> tensor<1xi32>
  return %y, %r : tensor<256xi32>, tensor<1xi32>
}

// The argument is copied in any order.
// CHECK-LABEL: @not_donated
//  CHECK-NEXT: topt.dynamic_update_slice
func.func @not_donated(%x: tensor<256xi32>, %u: tensor<1xi32>, %i: tensor<i32>, %j: tensor<i32>)
    -> (tensor<256xi32>, tensor<1xi32>) {
  %y = topt.dynamic_update_slice %x, %u[%i] : (tensor<256xi32>, tensor<1xi32>, tensor<i32>) -> tensor<256xi32>
  %r = topt.dynamic_slice %x[%j] sizes = [1] : (tensor<256xi32>, tensor<i32>) -> tensor<1xi32>
  return %y, %r : tensor<256xi32>, tensor<1xi32>
}

// CHECK-LABEL: @read_needs_the_update
//  CHECK-NEXT: topt.dynamic_update_slice
func.func @read_needs_the_update(%x: tensor<256xi32>, %u: tensor<1xi32>, %i: tensor<i32>, %j: tensor<i32>)
    -> (tensor<256xi32>, tensor<1xi32>) attributes {topt.donated = array<i64: 0>} {
  %y = topt.dynamic_update_slice %x, %u[%i] : (tensor<256xi32>, tensor<1xi32>, tensor<i32>) -> tensor<256xi32>
  %new = topt.dynamic_slice %y[%j] sizes = [1] : (tensor<256xi32>, tensor<i32>) -> tensor<1xi32>
  %k = topt.reshape %new : (tensor<1xi32>) -> tensor<i32>
  %r = topt.dynamic_slice %x[%k] sizes = [1] : (tensor<256xi32>, tensor<i32>) -> tensor<1xi32>
  return %y, %r : tensor<256xi32>, tensor<1xi32>
}

// CHECK-LABEL: @trial
//  CHECK-NEXT: %[[OLD:.*]] = topt.dynamic_slice %arg0[%arg3]
//  CHECK-NEXT: %[[TRIAL:.*]] = topt.dynamic_update_slice %arg0, %arg1[%arg3]
//  CHECK-NEXT: topt.dynamic_slice %[[TRIAL]]
//  CHECK-NEXT: %[[UNDONE:.*]] = topt.dynamic_update_slice %[[TRIAL]], %[[OLD]][%arg3]
//  CHECK-NEXT: topt.dynamic_update_slice %[[UNDONE]], %arg1[%arg2]
func.func @trial(%x: tensor<256xi32>, %u: tensor<1xi32>, %i: tensor<i32>, %j: tensor<i32>)
    -> (tensor<256xi32>, tensor<1xi32>) attributes {topt.donated = array<i64: 0>} {
  %y = topt.dynamic_update_slice %x, %u[%i] : (tensor<256xi32>, tensor<1xi32>, tensor<i32>) -> tensor<256xi32>
  %trial = topt.dynamic_update_slice %x, %u[%j] : (tensor<256xi32>, tensor<1xi32>, tensor<i32>) -> tensor<256xi32>
  %r = topt.dynamic_slice %trial[%i] sizes = [1] : (tensor<256xi32>, tensor<i32>) -> tensor<1xi32>
  return %y, %r : tensor<256xi32>, tensor<1xi32>
}

// CHECK-LABEL: @both_last
//  CHECK-NEXT: topt.dynamic_update_slice %arg0
//  CHECK-NEXT: topt.dynamic_update_slice %arg0
//  CHECK-NEXT: return
func.func @both_last(%x: tensor<256xi32>, %u: tensor<1xi32>, %i: tensor<i32>, %j: tensor<i32>)
    -> (tensor<256xi32>, tensor<256xi32>) attributes {topt.donated = array<i64: 0>} {
  %y = topt.dynamic_update_slice %x, %u[%i] : (tensor<256xi32>, tensor<1xi32>, tensor<i32>) -> tensor<256xi32>
  %r = topt.dynamic_update_slice %x, %u[%j] : (tensor<256xi32>, tensor<1xi32>, tensor<i32>) -> tensor<256xi32>
  return %y, %r : tensor<256xi32>, tensor<256xi32>
}
