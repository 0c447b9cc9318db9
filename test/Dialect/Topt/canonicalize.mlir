// RUN: tensor-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @compute_before_broadcast
//       CHECK: %[[EXP:.*]] = topt.exp %arg0 : tensor<8xf32>
//  CHECK-NEXT: %[[ROWS:.*]] = topt.broadcast %[[EXP]] dimensions = [1]
//  CHECK-NEXT: %[[COLUMNS:.*]] = topt.broadcast %arg1 dimensions = [0]
//  CHECK-NEXT: topt.add %[[ROWS]], %[[COLUMNS]] : tensor<4x8xf32>
func.func @compute_before_broadcast(%x: tensor<8xf32>, %y: tensor<4xf32>) -> tensor<4x8xf32> {
  %0 = topt.broadcast %x dimensions = [1] : (tensor<8xf32>) -> tensor<4x8xf32>
  %1 = topt.exp %0 : tensor<4x8xf32>
  %2 = topt.broadcast %y dimensions = [0] : (tensor<4xf32>) -> tensor<4x8xf32>
  %3 = topt.add %1, %2 : tensor<4x8xf32>
  return %3 : tensor<4x8xf32>
}

// CHECK-LABEL: @conversions
//  CHECK-NEXT: topt.convert %arg0 : (tensor<f32>) -> tensor<bf16>
//  CHECK-NEXT: %[[ROUNDED:.*]] = topt.convert
//  CHECK-NEXT: topt.convert %arg1 : (tensor<i16>) -> tensor<f32>
//  CHECK-NEXT: %[[SATURATED:.*]] = topt.convert
//  CHECK-NEXT: return %arg0, %[[ROUNDED]], %[[SATURATED]]
func.func @conversions(%x: tensor<f32>, %i: tensor<i16>) -> (tensor<f32>, tensor<f32>, tensor<i8>) {
  %0 = topt.convert %x : (tensor<f32>) -> tensor<f64>
  %1 = topt.convert %0 : (tensor<f64>) -> tensor<f32>
  %2 = topt.convert %x : (tensor<f32>) -> tensor<bf16>
  %3 = topt.convert %2 : (tensor<bf16>) -> tensor<f32>
  %4 = topt.convert %i : (tensor<i16>) -> tensor<f32>
  %5 = topt.convert %4 : (tensor<f32>) -> tensor<i8>
  return %1, %3, %5 : tensor<f32>, tensor<f32>, tensor<i8>
}

// CHECK-LABEL: @only_exact_inverses
//       CHECK: dense<1.250000e-01>
//       CHECK: topt.mul
//  CHECK-NEXT: topt.div
func.func @only_exact_inverses(%x: tensor<f32>) -> tensor<f32> {
  %eight = topt.constant dense<8.0> : tensor<f32>
  %three = topt.constant dense<3.0> : tensor<f32>
  %0 = topt.div %x, %eight : tensor<f32>
  %1 = topt.div %0, %three : tensor<f32>
  return %1 : tensor<f32>
}

// CHECK-LABEL: @constants_go_right
//       CHECK: %[[TEST:.*]] = topt.compare gt %arg0,
//  CHECK-NEXT: topt.select %[[TEST]], %arg1, %arg0
func.func @constants_go_right(%x: tensor<i32>, %y: tensor<i32>) -> tensor<i32> {
  %one = topt.constant dense<1> : tensor<i32>
  %0 = topt.add %one, %x : tensor<i32>
  %1 = topt.sub %0, %one : tensor<i32>
  %2 = topt.compare lt %one, %1 : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %3 = topt.select %2, %y, %one : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
  %4 = topt.not %2 : tensor<i1>
  %5 = topt.select %4, %x, %3 : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
  return %5 : tensor<i32>
}

// CHECK-LABEL: @one_broadcast
//  CHECK-NEXT: topt.broadcast %arg0 dimensions = [0] : (tensor<3xf32>) -> tensor<3x5xf32>
//  CHECK-NEXT: return
func.func @one_broadcast(%x: tensor<3xf32>) -> tensor<3x5xf32> {
  %0 = topt.reshape %x : (tensor<3xf32>) -> tensor<1x3xf32>
  %1 = topt.broadcast %0 dimensions = [0, 2] : (tensor<1x3xf32>) -> tensor<5x1x3xf32>
  %2 = topt.transpose %1 permutation = [2, 1, 0] : (tensor<5x1x3xf32>) -> tensor<3x1x5xf32>
  %3 = topt.reshape %2 : (tensor<3x1x5xf32>) -> tensor<3x5xf32>
  return %3 : tensor<3x5xf32>
}

// CHECK-LABEL: @transpose_is_no_reshape
//  CHECK-NEXT: topt.transpose
//  CHECK-NEXT: topt.reshape
func.func @transpose_is_no_reshape(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %0 = topt.transpose %x permutation = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = topt.reshape %0 : (tensor<3x2xf32>) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}

// CHECK-LABEL: @slices_reach_their_source
//  CHECK-NEXT: topt.slice %arg1 [2:7:4]
//  CHECK-NEXT: return
func.func @slices_reach_their_source(%x: tensor<4xf32>, %y: tensor<8xf32>, %fill: tensor<f32>) -> tensor<2xf32> {
  %0 = topt.concatenate %x, %y dimension = 0 : (tensor<4xf32>, tensor<8xf32>) -> tensor<12xf32>
  %1 = topt.pad %0, %fill low = [2] high = [2] interior = [0] : (tensor<12xf32>, tensor<f32>) -> tensor<16xf32>
  %2 = topt.slice %1 [0:16:2] : (tensor<16xf32>) -> tensor<8xf32>
  %3 = topt.slice %2 [4:8:2] : (tensor<8xf32>) -> tensor<2xf32>
  return %3 : tensor<2xf32>
}

// CHECK-LABEL: @slice_across_inputs
//  CHECK-NEXT: topt.concatenate %arg0, %arg0, %arg0
//  CHECK-NEXT: topt.slice
func.func @slice_across_inputs(%x: tensor<4xf32>) -> tensor<2xf32> {
  %0 = topt.concatenate %x, %x dimension = 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  %1 = topt.concatenate %0, %x dimension = 0 : (tensor<8xf32>, tensor<4xf32>) -> tensor<12xf32>
  %2 = topt.slice %1 [3:5] : (tensor<12xf32>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}

// The index keeps its unsigned value, and is then clamped.
// CHECK-LABEL: @known_corner
//  CHECK-NEXT: topt.slice %arg0 [6:8, 0:4]
func.func @known_corner(%x: tensor<8x4xf32>, %j: tensor<i32>) -> tensor<2x4xf32> {
  %i = topt.constant dense<200> : tensor<ui8>
  %0 = topt.dynamic_slice %x[%i, %j] sizes = [2, 4] : (tensor<8x4xf32>, tensor<ui8>, tensor<i32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: @products_absorb_transposes
//  CHECK-NEXT: topt.dot_general %arg1, %arg0 contracting = [0] x [0] : (tensor<3x4xi8>, tensor<3x2xi8>) -> tensor<4x2xi32>
//  CHECK-NEXT: return
func.func @products_absorb_transposes(%a: tensor<3x2xi8>, %b: tensor<3x4xi8>) -> tensor<4x2xi32> {
  %0 = topt.transpose %a permutation = [1, 0] : (tensor<3x2xi8>) -> tensor<2x3xi8>
  %1 = topt.dot_general %0, %b contracting = [1] x [0] : (tensor<2x3xi8>, tensor<3x4xi8>) -> tensor<2x4xi32>
  %2 = topt.transpose %1 permutation = [1, 0] : (tensor<2x4xi32>) -> tensor<4x2xi32>
  return %2 : tensor<4x2xi32>
}

// CHECK-LABEL: @transpose_of_free_dimensions
//  CHECK-NEXT: topt.transpose
//  CHECK-NEXT: topt.dot_general
func.func @transpose_of_free_dimensions(%a: tensor<2x2x3xf32>, %v: tensor<3xf32>) -> tensor<2x2xf32> {
  %0 = topt.transpose %a permutation = [1, 0, 2] : (tensor<2x2x3xf32>) -> tensor<2x2x3xf32>
  %1 = topt.dot_general %0, %v contracting = [2] x [0] : (tensor<2x2x3xf32>, tensor<3xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: @flattened_product
//  CHECK-NEXT: topt.dot_general %arg0, %arg0 contracting = [0, 1] x [0, 1]
func.func @flattened_product(%a: tensor<2x3xf32>) -> tensor<f32> {
  %0 = topt.reshape %a : (tensor<2x3xf32>) -> tensor<6xf32>
  %1 = topt.dot_general %0, %0 contracting = [0] x [0] : (tensor<6xf32>, tensor<6xf32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// CHECK-LABEL: @reduce_one_element
//   CHECK-DAG: %[[INIT:.*]] = topt.broadcast %arg1
//   CHECK-DAG: %[[X:.*]] = topt.reshape %arg0
//       CHECK: topt.add %[[INIT]], %[[X]] : tensor<4xf32>
func.func @reduce_one_element(%x: tensor<4x1xf32>, %init: tensor<f32>) -> tensor<4xf32> {
  %0 = topt.reduce %x inits(%init) dimensions = [1] : (tensor<4x1xf32>, tensor<f32>) -> tensor<4xf32>
      combiner(%a: tensor<f32>, %b: tensor<f32>) {
    %sum = topt.add %a, %b : tensor<f32>
    topt.yield %sum : tensor<f32>
  }
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @sort_keeps_keys_and_used_values
//  CHECK-NEXT: %[[SORTED:.*]]:2 = topt.sort %arg0, %arg2 dimension = 0 stable
//       CHECK: return %[[SORTED]]#1
func.func @sort_keeps_keys_and_used_values(%k: tensor<4xi8>, %u: tensor<4xi16>, %v: tensor<4xi32>) -> tensor<4xi32> {
  %0:3 = topt.sort %k, %u, %v dimension = 0 stable
      : (tensor<4xi8>, tensor<4xi16>, tensor<4xi32>) -> (tensor<4xi8>, tensor<4xi16>, tensor<4xi32>)
      comparator(%a: tensor<i8>, %b: tensor<i8>, %c: tensor<i16>, %d: tensor<i16>, %e: tensor<i32>, %f: tensor<i32>) {
    %less = topt.compare lt %a, %b : (tensor<i8>, tensor<i8>) -> tensor<i1>
    topt.yield %less : tensor<i1>
  }
  return %0#2 : tensor<4xi32>
}

// CHECK-LABEL: @index_out_of_range_takes_last_branch
//  CHECK-NEXT: topt.exp %arg0
//  CHECK-NEXT: return
func.func @index_out_of_range_takes_last_branch(%x: tensor<f32>) -> tensor<f32> {
  %index = topt.constant dense<-1> : tensor<i32>
  %0 = topt.case %index : (tensor<i32>) -> tensor<f32> {
    topt.yield %x : tensor<f32>
  }, {
    %y = topt.exp %x : tensor<f32>
    topt.yield %y : tensor<f32>
  }
  return %0 : tensor<f32>
}

// CHECK-LABEL: @branches_that_agree
//  CHECK-NEXT: %[[CASE:.*]]:2 = topt.case
//       CHECK: return %arg0, %[[CASE]]#1
func.func @branches_that_agree(%x: tensor<i32>, %y: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %0:2 = topt.case %x : (tensor<i32>) -> (tensor<i32>, tensor<i32>) {
    topt.yield %x, %x : tensor<i32>, tensor<i32>
  }, {
    topt.yield %x, %y : tensor<i32>, tensor<i32>
  }
  return %0#0, %0#1 : tensor<i32>, tensor<i32>
}

// CHECK-LABEL: @barrier_hides_constants
//       CHECK: topt.optimization_barrier
//  CHECK-NEXT: topt.neg
func.func @barrier_hides_constants() -> tensor<f32> {
  %one = topt.constant dense<1.0> : tensor<f32>
  %0 = topt.optimization_barrier %one : (tensor<f32>) -> tensor<f32>
  %1 = topt.neg %0 : tensor<f32>
  return %1 : tensor<f32>
}
