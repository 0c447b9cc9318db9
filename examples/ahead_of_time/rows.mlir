// tanh(x @ w), for any number of rows
func.func @main(%x: tensor<?x2xf32>) -> tensor<?x3xf32> {
  %w = stablehlo.constant dense<[[1.0, 0.0, -1.0], [0.0, 0.5, 1.0]]> : tensor<2x3xf32>
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<?x2xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  %z = stablehlo.tanh %y : tensor<?x3xf32>
  return %z : tensor<?x3xf32>
}
