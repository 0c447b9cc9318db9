// RUN: tensor-opt %s --split-input-file --verify-diagnostics --topt-lower-narrow-types | FileCheck %s
// RUN: tensor-opt %s --split-input-file --canonicalize | FileCheck %s --check-prefix=CANONICAL

// CHECK-LABEL: @moves(%arg0: tensor<2x3xui8>) -> tensor<3x2xui8>
// CHECK-NEXT: %[[MOVED:.*]] = topt.transpose %arg0
// CHECK-NEXT: return %[[MOVED]]
func.func @moves(%x: tensor<2x3xf8E5M2>) -> tensor<3x2xf8E5M2> {
  %0 = topt.transpose %x permutation = [1, 0] : (tensor<2x3xf8E5M2>) -> tensor<3x2xf8E5M2>
  return %0 : tensor<3x2xf8E5M2>
}

// -----

// CHECK-LABEL: @sums_in_the_wide_type
// CHECK: topt.reduce
// CHECK: topt.add {{.*}} : tensor<f32>
// CHECK-NEXT: topt.yield
func.func @sums_in_the_wide_type(%x: tensor<9xf8E4M3FN>, %init: tensor<f8E4M3FN>) -> tensor<f8E4M3FN> {
  %0 = "topt.reduce"(%x, %init) <{dimensions = array<i64: 0>}> ({
  ^bb0(%a: tensor<f8E4M3FN>, %b: tensor<f8E4M3FN>):
    %sum = topt.add %a, %b : tensor<f8E4M3FN>
    topt.yield %sum : tensor<f8E4M3FN>
  }) : (tensor<9xf8E4M3FN>, tensor<f8E4M3FN>) -> tensor<f8E4M3FN>
  return %0 : tensor<f8E4M3FN>
}

// -----

// More bits need not hold more values.
// CANONICAL-LABEL: @is_not_rewritten
// CANONICAL-COUNT-2: topt.convert
func.func @is_not_rewritten(%x: tensor<4xf8E8M0FNU>) -> tensor<4xf32> {
  %0 = topt.convert %x : (tensor<4xf8E8M0FNU>) -> tensor<4xf16>
  %1 = topt.convert %0 : (tensor<4xf16>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// -----

// CANONICAL-LABEL: @is_not_folded
// CANONICAL: topt.div
func.func @is_not_folded() -> tensor<f4E2M1FN> {
  %zero = topt.constant dense<0.0> : tensor<f4E2M1FN>
  %0 = topt.div %zero, %zero : tensor<f4E2M1FN>
  return %0 : tensor<f4E2M1FN>
}

// -----

// CHECK-LABEL: @a_hosts_alone(%arg0: tensor<4xi4>)
func.func @a_hosts_alone(%x: tensor<4xi4>) -> tensor<4xi4> {
  %0 = arith.addi %x, %x : tensor<4xi4>
  return %0 : tensor<4xi4>
}

// -----

func.func @shared_with_a_host(%x: tensor<4xi4>) -> tensor<4xi4> {
  // expected-error @+1 {{'arith.addi' has a tensor of a narrow type, which only topt ops may have}}
  %0 = arith.addi %x, %x : tensor<4xi4>
  %1 = topt.neg %0 : tensor<4xi4>
  return %1 : tensor<4xi4>
}

// -----

// CHECK-LABEL: @unknown_size(%arg0: tensor<?xui8>) -> tensor<?xui8>
// CHECK: %[[BYTES:.*]] = topt.convert %arg0
// CHECK: %[[SPARE:.*]] = topt.dynamic_broadcast
// CHECK: topt.shift_left %[[BYTES]], %[[SPARE]]
func.func @unknown_size(%x: tensor<?xi4>) -> tensor<?xi4> {
  %0 = topt.neg %x : tensor<?xi4>
  return %0 : tensor<?xi4>
}
