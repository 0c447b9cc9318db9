// RUN: tensor-opt %s --topt-import-ops '--topt-specialize-shapes=argument-types=tensor<6xf32>,tensor<1xi32>' | FileCheck %s --implicit-check-not='?' --implicit-check-not=stablehlo
// RUN: not tensor-opt %s --topt-import-ops '--topt-specialize-shapes=argument-types=tensor<7xf32>,tensor<1xi32>' 2>&1 | FileCheck %s --check-prefix=ODD
// RUN: not tensor-opt %s --topt-import-ops '--topt-specialize-shapes=argument-types=tensor<6xf64>,tensor<1xi32>' 2>&1 | FileCheck %s --check-prefix=TYPE
// RUN: not tensor-opt %s --topt-import-ops '--topt-specialize-shapes=function=by_value argument-types=tensor<1xi32>,tensor<2xf32>' 2>&1 | FileCheck %s --check-prefix=VALUE

// TYPE: error: argument 0 of 'main' is 'tensor<?xf32>', but is given 'tensor<6xf64>'
// CHECK-LABEL: func.func @main
// CHECK-SAME: (%arg0: tensor<6xf32>, %arg1: tensor<1xi32>) -> (tensor<3x2xf32>, tensor<3xf32>)
func.func @main(%x: tensor<?xf32>, %start: tensor<1xi32>) -> (tensor<?x2xf32>, tensor<?xf32>) {
  %two = stablehlo.constant dense<2> : tensor<i32>
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %half = stablehlo.divide %n, %two : tensor<i32>
  %whole = stablehlo.add %half, %half : tensor<i32>
  %even = stablehlo.compare EQ, %n, %whole : (tensor<i32>, tensor<i32>) -> tensor<i1>
  // CHECK-NOT: custom_call
  // ODD: [[@LINE+1]]:3: error: 7 is not twice 3
  stablehlo.custom_call @shape_assertion(%even, %half, %n) {error_message = "{1} is not twice {0}"} : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()

  // Equal calls share a copy.
  // CHECK: call @[[PAIRS:[a-z_0-9]+]](
  // CHECK: call @[[PAIRS]](
  %0 = call @pairs(%half, %x) : (tensor<i32>, tensor<?xf32>) -> tensor<?x2xf32>
  %1 = call @pairs(%half, %x) : (tensor<i32>, tensor<?xf32>) -> tensor<?x2xf32>

  // CHECK: topt.dynamic_slice %arg0[%{{.*}}] sizes = [3]
  %size = stablehlo.reshape %half : (tensor<i32>) -> tensor<1xi32>
  %limit = stablehlo.add %start, %size : tensor<1xi32>
  %stride = stablehlo.constant dense<1> : tensor<1xi32>
  %2 = stablehlo.real_dynamic_slice %x, %start, %limit, %stride : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return %1, %2 : tensor<?x2xf32>, tensor<?xf32>
}

// CHECK: func.func private @[[PAIRS]](
// CHECK-NEXT: topt.reshape %arg1 : (tensor<6xf32>) -> tensor<3x2xf32>
func.func private @pairs(%n: tensor<i32>, %x: tensor<?xf32>) -> tensor<?x2xf32> {
  %rows = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
  %columns = stablehlo.constant dense<2> : tensor<1xi32>
  %shape = stablehlo.concatenate %rows, %columns, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %0 = stablehlo.dynamic_reshape %x, %shape : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}

func.func @by_value(%shape: tensor<1xi32>, %x: tensor<?xf32>) -> tensor<?xi32> {
  // VALUE: [[@LINE+1]]:8: error: 'stablehlo.dynamic_iota' needs its shape to follow from constants and from the sizes of the arguments
  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// A static function stays as it is.
// CHECK-LABEL: func.func @static
// CHECK: topt.add
func.func @static() -> tensor<i32> {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %0 = stablehlo.add %one, %one : tensor<i32>
  return %0 : tensor<i32>
}
