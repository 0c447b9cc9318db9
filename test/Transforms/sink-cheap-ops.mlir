// RUN: tensor-opt %s --topt-sink-cheap-ops | FileCheck %s

// CHECK-LABEL: @mask
//  CHECK-NEXT: topt.exp
//   CHECK-NOT: topt.{{iota|broadcast}}
//       CHECK: topt.while
//       CHECK: body
//   CHECK-DAG: topt.iota
//   CHECK-DAG: topt.constant dense<4>
//       CHECK: topt.compare lt
//  CHECK-NEXT: topt.broadcast
//  CHECK-NEXT: topt.select
func.func @mask(%x: tensor<8xf32>, %s: tensor<f32>) -> tensor<8xf32> {
  %exp = topt.exp %s : tensor<f32>
  %fill = topt.broadcast %exp dimensions = [] : (tensor<f32>) -> tensor<8xf32>
  %iota = topt.iota dimension = 0 : tensor<8xi32>
  %four = topt.constant dense<4> : tensor<8xi32>
  %mask = topt.compare lt %iota, %four : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi1>
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %n = topt.constant dense<100> : tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<i32>, tensor<8xf32>)
      cond(%i: tensor<i32>, %y: tensor<8xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<8xf32>) {
    %next = topt.select %mask, %y, %fill : (tensor<8xi1>, tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
    %j = topt.add %i, %one : tensor<i32>
    topt.yield %j, %next : tensor<i32>, tensor<8xf32>
  }
  return %last#1 : tensor<8xf32>
}

// CHECK-LABEL: @costly_or_mostly_unread
//  CHECK-NEXT: topt.iota
//  CHECK-NEXT: topt.iota
//  CHECK-NEXT: topt.sin
//       CHECK: topt.while
//   CHECK-NOT: topt.{{iota|sin}}
func.func @costly_or_mostly_unread(%x: tensor<8xf32>) -> tensor<8xf32> {
  %long = topt.iota dimension = 0 : tensor<1000xf32>
  %iota = topt.iota dimension = 0 : tensor<8xf32>
  %sines = topt.sin %iota : tensor<8xf32>
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %n = topt.constant dense<100> : tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<i32>, tensor<8xf32>)
      cond(%i: tensor<i32>, %y: tensor<8xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<8xf32>) {
    %part = topt.dynamic_slice %long[%i] sizes = [8] : (tensor<1000xf32>, tensor<i32>) -> tensor<8xf32>
    %next = topt.mul %part, %sines : tensor<8xf32>
    %j = topt.add %i, %one : tensor<i32>
    topt.yield %j, %next : tensor<i32>, tensor<8xf32>
  }
  return %last#1 : tensor<8xf32>
}
