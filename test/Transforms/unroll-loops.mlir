// RUN: tensor-opt %s --topt-unroll-loops | FileCheck %s

// CHECK-LABEL: @short
//   CHECK-NOT: topt.while
//       CHECK: %[[FIRST:.*]] = topt.mul %arg0, %arg0
//       CHECK: %[[SECOND:.*]] = topt.mul %[[FIRST]], %[[FIRST]]
//       CHECK: return %[[SECOND]]
func.func @short(%x: tensor<8xf32>) -> tensor<8xf32> {
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %n = topt.constant dense<2> : tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<i32>, tensor<8xf32>)
      cond(%i: tensor<i32>, %y: tensor<8xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<8xf32>) {
    %next = topt.mul %y, %y : tensor<8xf32>
    %j = topt.add %i, %one : tensor<i32>
    topt.yield %j, %next : tensor<i32>, tensor<8xf32>
  }
  return %last#1 : tensor<8xf32>
}

// CHECK-LABEL: @never
//   CHECK-NOT: topt.while
//       CHECK: return %arg0
func.func @never(%x: tensor<8xf32>) -> tensor<8xf32> {
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %n = topt.constant dense<-3> : tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<i32>, tensor<8xf32>)
      cond(%i: tensor<i32>, %y: tensor<8xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<8xf32>) {
    %next = topt.reverse %y dimensions = [0] : (tensor<8xf32>) -> tensor<8xf32>
    %j = topt.add %i, %one : tensor<i32>
    topt.yield %j, %next : tensor<i32>, tensor<8xf32>
  }
  return %last#1 : tensor<8xf32>
}

// CHECK-LABEL: @once
//   CHECK-NOT: topt.while
//       CHECK: topt.reverse %arg0
func.func @once(%x: tensor<8xf32>) -> tensor<8xf32> {
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %n = topt.constant dense<1> : tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<i32>, tensor<8xf32>)
      cond(%i: tensor<i32>, %y: tensor<8xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<8xf32>) {
    %next = topt.reverse %y dimensions = [0] : (tensor<8xf32>) -> tensor<8xf32>
    %j = topt.add %i, %one : tensor<i32>
    topt.yield %j, %next : tensor<i32>, tensor<8xf32>
  }
  return %last#1 : tensor<8xf32>
}

// CHECK-LABEL: @long
//       CHECK: topt.while
func.func @long(%x: tensor<8xf32>) -> tensor<8xf32> {
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %n = topt.constant dense<17> : tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<i32>, tensor<8xf32>)
      cond(%i: tensor<i32>, %y: tensor<8xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<8xf32>) {
    %next = topt.mul %y, %y : tensor<8xf32>
    %j = topt.add %i, %one : tensor<i32>
    topt.yield %j, %next : tensor<i32>, tensor<8xf32>
  }
  return %last#1 : tensor<8xf32>
}

// CHECK-LABEL: @not_elementwise
//       CHECK: topt.while
func.func @not_elementwise(%x: tensor<8xf32>) -> tensor<8xf32> {
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %n = topt.constant dense<2> : tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<i32>, tensor<8xf32>)
      cond(%i: tensor<i32>, %y: tensor<8xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<8xf32>) {
    %next = topt.reverse %y dimensions = [0] : (tensor<8xf32>) -> tensor<8xf32>
    %j = topt.add %i, %one : tensor<i32>
    topt.yield %j, %next : tensor<i32>, tensor<8xf32>
  }
  return %last#1 : tensor<8xf32>
}

// CHECK-LABEL: @unknown_count
//       CHECK: topt.while
func.func @unknown_count(%x: tensor<8xf32>, %n: tensor<i32>) -> tensor<8xf32> {
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<i32>, tensor<8xf32>)
      cond(%i: tensor<i32>, %y: tensor<8xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<8xf32>) {
    %next = topt.mul %y, %y : tensor<8xf32>
    %j = topt.add %i, %one : tensor<i32>
    topt.yield %j, %next : tensor<i32>, tensor<8xf32>
  }
  return %last#1 : tensor<8xf32>
}
