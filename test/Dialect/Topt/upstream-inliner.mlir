// A host's own inliner can move topt ops, and move ops into their regions.
// RUN: tensor-opt %s --inline | FileCheck %s

func.func private @sum(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %sum = topt.add %a, %b : tensor<f32>
  return %sum : tensor<f32>
}

// CHECK-LABEL: @main
//  CHECK-NEXT: topt.reduce
//  CHECK-NEXT: topt.add
func.func @main(%x: tensor<4xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = topt.reduce %x inits(%init) dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
      combiner(%a: tensor<f32>, %b: tensor<f32>) {
    %sum = func.call @sum(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    topt.yield %sum : tensor<f32>
  }
  return %0 : tensor<f32>
}
