// RUN: tensor-opt %s --topt-convert-to-linalg --cse | FileCheck %s
// RUN: tensor-opt %s --topt-convert-to-linalg --topt-lower-to-upstream | FileCheck %s --check-prefix=HOST

// CHECK-LABEL: @sizes_are_indices
//       CHECK: %[[N:.*]] = tensor.dim %arg0
//       CHECK: %[[SQUARE:.*]] = arith.muli %[[N]], %[[N]] : index
//       CHECK: %[[IS_EVEN:.*]] = arith.cmpi eq, %{{.*}} : index
//       CHECK: topt_kernel.require %[[IS_EVEN]], "{0} is odd"(%[[N]])
//   CHECK-NOT: tensor.extract
//       CHECK: tensor.empty(%[[SQUARE]])
//  HOST-LABEL: @sizes_are_indices
//        HOST: cf.assert %{{.*}}, "? is odd"
func.func @sizes_are_indices(%x: tensor<?xf32>) -> tensor<?xi32> {
  %zero = topt.constant dense<0> : tensor<i64>
  %two = topt.constant dense<2> : tensor<i64>
  %n = topt.dimension_size %x dimension = 0 : (tensor<?xf32>) -> tensor<i64>
  %square = topt.mul %n, %n : tensor<i64>
  %rest = topt.rem %n, %two : tensor<i64>
  %is_even = topt.compare eq %rest, %zero : (tensor<i64>, tensor<i64>) -> tensor<i1>
  topt.shape_assertion %is_even, "{0} is odd"(%n) : tensor<i1>, tensor<i64>
  %y = topt.dynamic_iota sizes(%square) dimension = 0 : (tensor<i64>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}

// CHECK-LABEL: @broadcast_that_keeps_its_size
//       CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<?xf32>)
func.func @broadcast_that_keeps_its_size(%x: tensor<?xf32>) -> tensor<?x3xf32> {
  %n = topt.dimension_size %x dimension = 0 : (tensor<?xf32>) -> tensor<i64>
  %y = topt.dynamic_broadcast %x sizes(%n) dimensions = [0] : (tensor<?xf32>, tensor<i64>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// CHECK-LABEL: @broadcast_that_may_repeat
//       CHECK: %[[KEEPS:.*]] = arith.cmpi eq
//       CHECK: topt_kernel.require {{.*}} cannot broadcast the size {0} to {1}
//       CHECK: %[[I:.*]] = arith.select %[[KEEPS]], %{{.*}}, %c0
//       CHECK: tensor.extract %arg0[%[[I]]]
func.func @broadcast_that_may_repeat(%x: tensor<?xf32>) -> tensor<5xf32> {
  %y = topt.broadcast %x dimensions = [0] : (tensor<?xf32>) -> tensor<5xf32>
  return %y : tensor<5xf32>
}

// CHECK-LABEL: @reshape
//       CHECK: topt_kernel.require {{.*}} cannot make {1} elements of {0}
//       CHECK: %[[FLAT:.*]] = tensor.collapse_shape %arg0 {{\[\[}}0], [1, 2], [3]]
//       CHECK: tensor.expand_shape %[[FLAT]] {{\[\[}}0], [1, 2], [3]]
//  HOST-LABEL: @reshape
//    HOST-NOT: tensor.expand_shape
//        HOST: return
func.func @reshape(%x: tensor<?x?x4x5xf32>, %m: tensor<i64>) -> tensor<?x?x?x5xf32> {
  %n = topt.dimension_size %x dimension = 0 : (tensor<?x?x4x5xf32>) -> tensor<i64>
  %y = topt.dynamic_reshape %x sizes(%n, %m, %m) : (tensor<?x?x4x5xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?x?x?x5xf32>
  return %y : tensor<?x?x?x5xf32>
}

// CHECK-LABEL: @counted_loop
//       CHECK: %[[N:.*]] = tensor.dim %arg0
//       CHECK: scf.for %{{.*}} = %c0 to %[[N]]
func.func @counted_loop(%x: tensor<?xf32>) -> tensor<?xf32> {
  %zero = topt.constant dense<0> : tensor<i32>
  %one = topt.constant dense<1> : tensor<i32>
  %size = topt.dimension_size %x dimension = 0 : (tensor<?xf32>) -> tensor<i64>
  %n = topt.convert %size : (tensor<i64>) -> tensor<i32>
  %last:2 = topt.while (%zero, %x) : (tensor<i32>, tensor<?xf32>) -> (tensor<i32>, tensor<?xf32>) cond(%i: tensor<i32>, %y: tensor<?xf32>) {
    %more = topt.compare lt %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<?xf32>) {
    %next = topt.add %i, %one : tensor<i32>
    %z = topt.sin %y : tensor<?xf32>
    topt.yield %next, %z : tensor<i32>, tensor<?xf32>
  }
  return %last#1 : tensor<?xf32>
}

// CHECK-LABEL: @procedure
//       CHECK: topt_kernel.require %{{.*}}, "'top_k' cannot take {0} of {1} elements"
//       CHECK: topt_kernel.procedure [%dim{{.*}}] inits
//  HOST-LABEL: @procedure
//        HOST: memref.alloc(%{{.*}}) : memref<?x2xf32>
//        HOST: scf.parallel
func.func @procedure(%x: tensor<?x?xf32>) -> tensor<?x2xf32> {
  %values, %indices = topt.top_k %x k = 2 : (tensor<?x?xf32>) -> (tensor<?x2xf32>, tensor<?x2xi32>)
  return %values : tensor<?x2xf32>
}

// CHECK-LABEL: @library_call
//       CHECK: %[[SQUARE:.*]] = arith.cmpi eq
//       CHECK: topt_kernel.require %[[SQUARE]], "'cholesky' needs square matrices
//       CHECK: %[[PARAMETERS:.*]] = tensor.from_elements {{.*}} : tensor<12xi64>
//       CHECK: topt_kernel.library_call "topt_lapack"(%arg0, %[[PARAMETERS]], %dim{{.*}}, %dim{{.*}}) [] {parameters_in_input}
func.func @library_call(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %factor, %info = topt.cholesky %a : (tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<i32>)
  return %factor : tensor<?x?xf32>
}

// CHECK-LABEL: @declared_size
//       CHECK: topt_kernel.require %{{.*}}, "'pad' has the size {0} where its type says {1}"
//       CHECK: tensor.cast
func.func @declared_size(%x: tensor<?xf32>, %zero: tensor<f32>) -> tensor<8xf32> {
  %y = topt.pad %x, %zero low = [1] high = [0] interior = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
