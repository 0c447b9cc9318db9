func.func @sums(%x: tensor<64x1000xf32>) -> tensor<64xf32> {
  %zero = topt.constant dense<0.0> : tensor<f32>
  %sums = topt.reduce %x inits(%zero) dimensions = [1]
      : (tensor<64x1000xf32>, tensor<f32>) -> tensor<64xf32>
      combiner(%a: tensor<f32>, %b: tensor<f32>) {
    %sum = topt.add %a, %b : tensor<f32>
    topt.yield %sum : tensor<f32>
  }
  return %sums : tensor<64xf32>
}
