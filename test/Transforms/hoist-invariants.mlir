// RUN: tensor-opt %s --topt-hoist-invariants | FileCheck %s

// CHECK-LABEL: @invariant_chain
//       CHECK: topt.exp
//  CHECK-NEXT: topt.tanh
//  CHECK-NEXT: topt.while
//       CHECK: topt.mul
func.func @invariant_chain(%x: tensor<8xf32>) -> tensor<8xf32> {
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %n = topt.constant dense<100> : tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<i32>, tensor<8xf32>)
      cond(%i: tensor<i32>, %y: tensor<8xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<8xf32>) {
    %0 = topt.exp %x : tensor<8xf32>
    %1 = topt.tanh %0 : tensor<8xf32>
    %next = topt.mul %y, %1 : tensor<8xf32>
    %j = topt.add %i, %one : tensor<i32>
    topt.yield %j, %next : tensor<i32>, tensor<8xf32>
  }
  return %last#1 : tensor<8xf32>
}

// CHECK-LABEL: @side_effect
//       CHECK: topt.while
//       CHECK: topt.custom_call
func.func @side_effect(%x: tensor<8xf32>) -> tensor<8xf32> {
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %n = topt.constant dense<100> : tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<i32>, tensor<8xf32>)
      cond(%i: tensor<i32>, %y: tensor<8xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<8xf32>) {
    %next = topt.custom_call "read"(%x) [] has_side_effect : (tensor<8xf32>) -> tensor<8xf32>
    %j = topt.add %i, %one : tensor<i32>
    topt.yield %j, %next : tensor<i32>, tensor<8xf32>
  }
  return %last#1 : tensor<8xf32>
}
