// RUN: tensor-opt %s --emit=llvm | FileCheck %s

// CHECK: declare bfloat @round_trip(bfloat)
func.func private @round_trip(bf16) -> bf16 attributes {llvm.readnone}
func.func @f(%a: tensor<4xbf16>) -> tensor<4xbf16> {
  %e = tensor.empty() : tensor<4xbf16>
  %r = linalg.map ins(%a : tensor<4xbf16>) outs(%e : tensor<4xbf16>) (%x: bf16, %o: bf16) {
    %y = func.call @round_trip(%x) : (bf16) -> bf16
    linalg.yield %y : bf16
  }
  return %r : tensor<4xbf16>
}
