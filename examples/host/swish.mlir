// toy-opt --toy-to-linalg swish.mlir
func.func @main(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %y = "toy.swish"(%x) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %diagonal = topt.diag_part %y : (tensor<?x?xf32>) -> tensor<?xf32>
  return %diagonal : tensor<?xf32>
}
