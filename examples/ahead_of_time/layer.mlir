// tanh(x @ w)
func.func @main(%x: tensor<1x2xf32>) -> tensor<1x3xf32> {
  %w = stablehlo.constant dense<[[1.0, 0.0, -1.0], [0.0, 0.5, 1.0]]> : tensor<2x3xf32>
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<1x2xf32>, tensor<2x3xf32>) -> tensor<1x3xf32>
  %z = stablehlo.tanh %y : tensor<1x3xf32>
  return %z : tensor<1x3xf32>
}
