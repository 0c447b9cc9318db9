// RUN: tensor-opt %s --topt-import-ops --topt-mark-compared-sums | FileCheck %s

// CHECK-LABEL: @change_of_a_norm
// CHECK-COUNT-2: topt.compared
func.func @change_of_a_norm(%a: tensor<50xf64>, %b: tensor<50xf64>) -> tensor<f64> {
  %old = stablehlo.dot_general %a, %a, contracting_dims = [0] x [0] : (tensor<50xf64>, tensor<50xf64>) -> tensor<f64>
  %new = stablehlo.dot_general %b, %b, contracting_dims = [0] x [0] : (tensor<50xf64>, tensor<50xf64>) -> tensor<f64>
  %before = stablehlo.sqrt %old : tensor<f64>
  %after = stablehlo.sqrt %new : tensor<f64>
  %change = stablehlo.subtract %after, %before : tensor<f64>
  return %change : tensor<f64>
}

// CHECK-LABEL: @variance
// CHECK-NOT: topt.compared
func.func @variance(%x: tensor<50xf64>, %weights: tensor<50xf64>) -> tensor<f64> {
  %squares = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0] : (tensor<50xf64>, tensor<50xf64>) -> tensor<f64>
  %mean = stablehlo.dot_general %x, %weights, contracting_dims = [0] x [0] : (tensor<50xf64>, tensor<50xf64>) -> tensor<f64>
  %square = stablehlo.multiply %mean, %mean : tensor<f64>
  %variance = stablehlo.subtract %squares, %square : tensor<f64>
  return %variance : tensor<f64>
}

// CHECK-LABEL: @open_length
// CHECK-COUNT-2: topt.compared
func.func @open_length(%a: tensor<?xf64>, %b: tensor<?xf64>) -> tensor<f64> {
  %old = stablehlo.dot_general %a, %a, contracting_dims = [0] x [0] : (tensor<?xf64>, tensor<?xf64>) -> tensor<f64>
  %new = stablehlo.dot_general %b, %b, contracting_dims = [0] x [0] : (tensor<?xf64>, tensor<?xf64>) -> tensor<f64>
  %change = stablehlo.subtract %new, %old : tensor<f64>
  return %change : tensor<f64>
}
