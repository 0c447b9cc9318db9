// RUN: tensor-opt %s --topt-inline=max-growth=20 --split-input-file --verify-diagnostics \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

//   CHECK-NOT: func.func private @{{inner|outer|unused}}
// CHECK-LABEL: func.func @main
//  CHECK-NEXT: %[[FIRST:.*]] = topt.exp %arg0 {{.*}} loc(callsite({{.*}}"exp"{{.*}} at {{.*}}"site"
//  CHECK-NEXT: %[[SECOND:.*]] = topt.exp %[[FIRST]]
//  CHECK-NEXT: call @external(%[[SECOND]])
//       CHECK: func.func private @external
func.func private @inner(%x: tensor<f32>) -> tensor<f32> {
  %0 = topt.exp %x : tensor<f32> loc("exp")
  return %0 : tensor<f32>
}
func.func private @outer(%x: tensor<f32>) -> tensor<f32> {
  %0 = call @inner(%x) : (tensor<f32>) -> tensor<f32>
  %1 = call @inner(%0) : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
func.func private @unused() {
  call @unused() : () -> ()
  return
}
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = call @outer(%x) : (tensor<f32>) -> tensor<f32> loc("site")
  %1 = call @external(%0) : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
func.func private @external(tensor<f32>) -> tensor<f32>

// -----

// CHECK-LABEL: func.func @public_callee
// CHECK-LABEL: func.func @call_in_region
//  CHECK-NEXT: topt.case
//  CHECK-NEXT: topt.yield %arg0
func.func @public_callee(%x: tensor<i32>) -> tensor<i32> {
  return %x : tensor<i32>
}
func.func @call_in_region(%x: tensor<i32>) -> tensor<i32> {
  %0 = topt.case %x : (tensor<i32>) -> tensor<i32> {
    %y = func.call @public_callee(%x) : (tensor<i32>) -> tensor<i32>
    topt.yield %y : tensor<i32>
  }
  return %0 : tensor<i32>
}

// -----

func.func @ping() {
  call @pong() : () -> ()
  return
}
func.func private @pong() {
  // expected-error @+1 {{recursion is not supported, but @pong calls @ping, which has not returned}}
  call @ping() : () -> ()
  return
}

// -----

func.func private @once() {
  return
}
func.func private @thrice() {
  call @once() : () -> ()
  call @once() : () -> ()
  call @once() : () -> ()
  return
}
func.func private @nine_times() {
  call @thrice() : () -> ()
  call @thrice() : () -> ()
  call @thrice() : () -> ()
  return
}
func.func @runaway() {
  // expected-error @+1 {{inlining would give @runaway more than 37 ops; write repeated calls as a loop}}
  call @nine_times() : () -> ()
  call @nine_times() : () -> ()
  return
}
