func.func @main(%x: tensor<256x128xf32>, %w: tensor<128x192xf32>) -> tensor<256x192xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<256x128xf32>, tensor<128x192xf32>) -> tensor<256x192xf32>
  %z = stablehlo.abs %y : tensor<256x192xf32>
  return %z : tensor<256x192xf32>
}
