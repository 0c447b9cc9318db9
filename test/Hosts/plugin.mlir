// REQUIRES: plugin

// RUN: %mlir_opt_with_plugin %s --allow-unregistered-dialect --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:     --pass-pipeline='builtin.module(topt-to-linalg)' \
// RUN: | FileCheck %s --implicit-check-not=topt.

// A host may have dialects of these names.
// RUN: %mlir_opt_with_plugin --show-dialects | FileCheck %s --check-prefix=DIALECTS \
// RUN:     --implicit-check-not=hlo --implicit-check-not=sdy --implicit-check-not=,check --implicit-check-not=,tf
// DIALECTS: topt

// CHECK-LABEL: @beside_a_host
// CHECK: math.floor {{.*}} loc("model.py":3:4)
// CHECK: "host.opaque"({{.*}}) ({
// CHECK:   arith.negf {{.*}} loc("model.py":5:6)
// CHECK: }) {kept = 1 : i64} : (tensor<?xf32>) -> tensor<?xf32> loc("host.py":1:2)
func.func @beside_a_host(%x: tensor<?xf32>) -> tensor<?xf32> {
  %floor = topt.floor %x : tensor<?xf32> loc("model.py":3:4)
  %y = "host.opaque"(%floor) ({
    %neg = topt.neg %x : tensor<?xf32> loc("model.py":5:6)
    "host.yield"(%neg) : (tensor<?xf32>) -> ()
  }) {kept = 1} : (tensor<?xf32>) -> tensor<?xf32> loc("host.py":1:2)
  return %y : tensor<?xf32>
}

// A function that passes more than tensors is the host's.
// CHECK-LABEL: func.func private @recursive(%{{.*}}: ui32 {{.*}}) -> tensor<4xf32>
// CHECK: arith.negf
// CHECK: call @recursive
func.func private @recursive(%n: ui32, %x: tensor<4xf32>) -> tensor<4xf32> {
  %y = topt.neg %x : tensor<4xf32>
  %z = call @recursive(%n, %y) : (ui32, tensor<4xf32>) -> tensor<4xf32>
  return %z : tensor<4xf32>
}
func.func @caller(%n: ui32, %x: tensor<4xf32>) -> tensor<4xf32> {
  %y = call @recursive(%n, %x) : (ui32, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// A host may compute sizes as it runs.
// CHECK-LABEL: @sizes_from_a_host
// CHECK: tensor.empty(%{{.*}}) : tensor<?x3xf32>
func.func @sizes_from_a_host(%x: tensor<3xf32>) -> tensor<?x3xf32> {
  %n = "host.count"() : () -> tensor<i64>
  %y = topt.dynamic_broadcast %x sizes(%n) dimensions = [1] : (tensor<3xf32>, tensor<i64>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// A host's op keeps its types, though ours become signless around it.
// CHECK-LABEL: @unsigned_operands
// CHECK: "host.opaque"(%{{.*}}) : (tensor<4xui32>) -> tensor<4xui32>
func.func @unsigned_operands(%x: tensor<4xui32>) -> tensor<4xui32> {
  %sum = topt.add %x, %x : tensor<4xui32>
  %y = "host.opaque"(%sum) : (tensor<4xui32>) -> tensor<4xui32>
  %z = topt.div %y, %x : tensor<4xui32>
  return %z : tensor<4xui32>
}
