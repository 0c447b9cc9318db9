// RUN: tensor-opt %s --topt-simplify | FileCheck %s

// CHECK-LABEL: @counter_is_not_negative
//       CHECK: body(%[[I:[^:]*]]:
//  CHECK-NEXT: topt.dynamic_update_slice {{.*}}[%[[I]]]
func.func @counter_is_not_negative(%x: tensor<8xf32>, %u: tensor<1xf32>, %n: tensor<i32>) -> tensor<8xf32> {
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<i32>, tensor<8xf32>)
      cond(%i: tensor<i32>, %y: tensor<8xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<8xf32>) {
    %negative = topt.compare lt %i, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %wrapped = topt.add %i, %n : tensor<i32>
    %index = topt.select %negative, %wrapped, %i : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %next = topt.dynamic_update_slice %y, %u[%index] : (tensor<8xf32>, tensor<1xf32>, tensor<i32>) -> tensor<8xf32>
    %j = topt.add %i, %one : tensor<i32>
    topt.yield %j, %next : tensor<i32>, tensor<8xf32>
  }
  return %last#1 : tensor<8xf32>
}

// Adding 2 can pass the largest i32.
// CHECK-LABEL: @counter_may_wrap
//       CHECK: body
//       CHECK: topt.select
func.func @counter_may_wrap(%x: tensor<8xf32>, %u: tensor<1xf32>, %n: tensor<i32>) -> tensor<8xf32> {
  %zero = topt.constant dense<0> : tensor<i32>
  %two = topt.constant dense<2> : tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<8xf32>) -> (tensor<i32>, tensor<8xf32>)
      cond(%i: tensor<i32>, %y: tensor<8xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<8xf32>) {
    %negative = topt.compare lt %i, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %wrapped = topt.add %i, %n : tensor<i32>
    %index = topt.select %negative, %wrapped, %i : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %next = topt.dynamic_update_slice %y, %u[%index] : (tensor<8xf32>, tensor<1xf32>, tensor<i32>) -> tensor<8xf32>
    %j = topt.add %i, %two : tensor<i32>
    topt.yield %j, %next : tensor<i32>, tensor<8xf32>
  }
  return %last#1 : tensor<8xf32>
}

// Of five carries, one is invariant, one repeats the counter and one is dead.
// CHECK-LABEL: @needless_carries
//       CHECK: %[[LAST:.*]]:2 = topt.while
//       CHECK: body(%[[I:[^:]*]]: tensor<i32>, %[[SUM:[^:]*]]: tensor<i32>)
//  CHECK-NEXT: topt.add %[[I]]
//  CHECK-NEXT: %[[TERM:.*]] = topt.mul %[[I]], %arg0
//  CHECK-NEXT: topt.add %[[SUM]], %[[TERM]]
//  CHECK-NEXT: topt.yield
//       CHECK: return %[[LAST]]#1, %arg0
!i = tensor<i32>
func.func @needless_carries(%x: !i) -> (!i, !i) {
  %zero = topt.constant dense<0> : !i
  %one = topt.constant dense<1> : !i
  %last:5 = topt.while (%zero, %zero, %x, %x, %zero) : (!i, !i, !i, !i, !i) -> (!i, !i, !i, !i, !i)
      cond(%i: !i, %j: !i, %same: !i, %dead: !i, %sum: !i) {
    %more = topt.compare lt %i, %same : (!i, !i) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: !i, %j: !i, %same: !i, %dead: !i, %sum: !i) {
    %0 = topt.add %i, %one : !i
    %1 = topt.add %j, %one : !i
    %2 = topt.mul %dead, %dead : !i
    %term = topt.mul %j, %same : !i
    %3 = topt.add %sum, %term : !i
    topt.yield %0, %1, %same, %2, %3 : !i, !i, !i, !i, !i
  }
  return %last#4, %last#2 : !i, !i
}

// CHECK-LABEL: @rotating_carries
//  CHECK-NEXT: :3 = topt.while (%arg0, %arg0, %arg1)
func.func @rotating_carries(%x: !i, %y: !i) -> !i {
  %last:3 = topt.while (%x, %x, %y) : (!i, !i, !i) -> (!i, !i, !i) cond(%a: !i, %b: !i, %c: !i) {
    %more = topt.compare lt %a, %y : (!i, !i) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%a: !i, %b: !i, %c: !i) {
    topt.yield %b, %c, %a : !i, !i, !i
  }
  return %last#0 : !i
}

// The first carry is dead, although it passes through a branch that is not.
// CHECK-LABEL: @side_effects_stay
//  CHECK-NEXT: topt.while (%arg0) :
//       CHECK: topt.case %{{.*}} : (tensor<i32>) -> () {
//  CHECK-NEXT: topt.custom_call
func.func @side_effects_stay(%x: !i, %more: tensor<i1>) {
  %last:2 = topt.while (%x, %x) : (!i, !i) -> (!i, !i) cond(%dead: !i, %i: !i) {
    topt.yield %more : tensor<i1>
  } body(%dead: !i, %i: !i) {
    %0 = topt.case %i : (!i) -> !i {
      topt.custom_call "log"(%i) [] has_side_effect : (!i) -> ()
      topt.yield %x : !i
    }, {
      %y = topt.not %dead : !i
      topt.yield %y : !i
    }
    %1 = topt.neg %i : !i
    topt.yield %0, %1 : !i, !i
  }
  return
}
