// x[:-1] + x[1:]
func.func @main(%x: tensor<1000000xf64>) -> tensor<999999xf64> {
  %left = stablehlo.slice %x [0:999999] : (tensor<1000000xf64>) -> tensor<999999xf64>
  %right = stablehlo.slice %x [1:1000000] : (tensor<1000000xf64>) -> tensor<999999xf64>
  %sum = stablehlo.add %left, %right : tensor<999999xf64>
  return %sum : tensor<999999xf64>
}
