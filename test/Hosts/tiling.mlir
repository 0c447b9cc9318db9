// REQUIRES: plugin
// RUN: %mlir_opt_with_plugin %s --transform-interpreter --cse | FileCheck %s

// A tile has static types although its share of the padding varies, and it
// reads no more of the input than its own size.
// CHECK-LABEL: @padded
// CHECK: scf.for
// CHECK: %[[PART:.*]] = tensor.extract_slice %arg0[%{{.*}}] [4] [1]
// CHECK: %[[EXP:.*]] = topt.exp %[[PART]] : tensor<4xf32>
// CHECK: %[[PAD:.*]] = topt.pad %[[EXP]], %arg1 low = [1] high = [3] {{.*}} -> tensor<8xf32>
// CHECK: tensor.extract_slice %[[PAD]][%{{.*}}] [4] [1]
func.func @padded(%x: tensor<60xf32>, %zero: tensor<f32>) -> tensor<64xf32> {
  %e = topt.exp %x : tensor<60xf32>
  %y = topt.pad %e, %zero low = [1] high = [3] interior = [0]
      : (tensor<60xf32>, tensor<f32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %pad = transform.structured.match ops{["topt.pad"]} in %root : (!op) -> !op
    %tiled, %loop = transform.structured.fuse %pad tile_sizes [4] : (!op) -> (!op, !op)
    transform.yield
  }
}
