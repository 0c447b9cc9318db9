// RUN: tensor-opt %s --topt-batch-products | FileCheck %s

!i = tensor<i32>
!h = tensor<1x64xf32>

// CHECK-LABEL: @whole_sequence
//       CHECK: %[[ALL:.*]] = topt.dot_general {{.*}} -> tensor<10x1x64xf32>
//  CHECK-NEXT: topt.while
//       CHECK: topt.dynamic_slice %[[ALL]]
//       CHECK: topt.dot_general
//  CHECK-NEXT: topt.add
func.func @whole_sequence(%xs: tensor<10x64xf32>, %w: tensor<64x64xf32>, %h0: !h) -> !h {
  %zero = topt.constant dense<0> : !i
  %one = topt.constant dense<1> : !i
  %n = topt.constant dense<10> : !i
  %last:2 = topt.while (%zero, %h0) : (!i, !h) -> (!i, !h) cond(%i: !i, %h: !h) {
    %more = topt.compare lt %i, %n : (!i, !i) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: !i, %h: !h) {
    %x = topt.dynamic_slice %xs[%i, %zero] sizes = [1, 64] : (tensor<10x64xf32>, !i, !i) -> !h
    %0 = topt.dot_general %x, %w contracting = [1] x [0] : (!h, tensor<64x64xf32>) -> !h
    %1 = topt.dot_general %h, %w contracting = [1] x [0] : (!h, tensor<64x64xf32>) -> !h
    %next = topt.add %0, %1 : !h
    %j = topt.add %i, %one : !i
    topt.yield %j, %next : !i, !h
  }
  return %last#1 : !h
}

// CHECK-LABEL: @part_of_the_sequence
//   CHECK-NOT: topt.dot_general
//       CHECK: topt.while
func.func @part_of_the_sequence(%xs: tensor<10x64xf32>, %w: tensor<64x64xf32>, %h0: !h) -> !h {
  %zero = topt.constant dense<0> : !i
  %one = topt.constant dense<1> : !i
  %n = topt.constant dense<3> : !i
  %last:2 = topt.while (%zero, %h0) : (!i, !h) -> (!i, !h) cond(%i: !i, %h: !h) {
    %more = topt.compare lt %i, %n : (!i, !i) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: !i, %h: !h) {
    %x = topt.dynamic_slice %xs[%i, %zero] sizes = [1, 64] : (tensor<10x64xf32>, !i, !i) -> !h
    %0 = topt.dot_general %x, %w contracting = [1] x [0] : (!h, tensor<64x64xf32>) -> !h
    %1 = topt.dot_general %h, %w contracting = [1] x [0] : (!h, tensor<64x64xf32>) -> !h
    %next = topt.add %0, %1 : !h
    %j = topt.add %i, %one : !i
    topt.yield %j, %next : !i, !h
  }
  return %last#1 : !h
}
