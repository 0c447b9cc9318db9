// RUN: tensor-opt %s --topt-convert-to-linalg | FileCheck %s --implicit-check-not=unrealized_conversion_cast

// CHECK-LABEL: func @unsigned_becomes_signless
// CHECK-SAME:    (%{{.*}}: tensor<4xi32>) -> tensor<4xi32>
// CHECK:         linalg.generic
// CHECK:           arith.maxui %{{.*}}, %c7_i32
func.func @unsigned_becomes_signless(%x: tensor<4xui32>) -> tensor<4xui32> {
  %seven = topt.constant dense<7> : tensor<4xui32>
  %y = topt.max %x, %seven : tensor<4xui32>
  return %y : tensor<4xui32>
}

// CHECK-LABEL: func @constants
// CHECK-DAG:     linalg.fill ins(%c1_i8 : i8)
// CHECK-DAG:     arith.constant dense<[1, -1]> : tensor<2xi8>
// CHECK-DAG:     arith.constant dense<[true, false, true]>
func.func @constants() -> (tensor<1000xui8>, tensor<2xui8>, tensor<3xi1>) {
  %splat = topt.constant dense<1> : tensor<1000xui8>
  %dense = topt.constant dense<[1, 255]> : tensor<2xui8>
  %blob = topt.constant dense_resource<booleans> : tensor<3xi1>
  return %splat, %dense, %blob : tensor<1000xui8>, tensor<2xui8>, tensor<3xi1>
}

// CHECK-LABEL: func @slice
// CHECK:         %[[I:.*]] = linalg.index 0
// CHECK:         %[[SCALED:.*]] = arith.muli %[[I]], %c3
// CHECK:         %[[AT:.*]] = arith.addi %[[SCALED]], %c1
// CHECK:         tensor.extract %arg0[%[[AT]]]
func.func @slice(%x: tensor<8xf32>) -> tensor<3xf32> {
  %y = topt.slice %x [1:8:3] : (tensor<8xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: func @empty_result
// CHECK-NEXT:    tensor.empty() : tensor<0xf32>
// CHECK-NEXT:    return
func.func @empty_result(%x: tensor<10xf32>) -> tensor<0xf32> {
  %y = topt.slice %x [7:7] : (tensor<10xf32>) -> tensor<0xf32>
  return %y : tensor<0xf32>
}

// CHECK-LABEL: func @pad
// CHECK:         scf.if
// CHECK-NEXT:      tensor.extract %arg0
// CHECK:         else
// CHECK-NEXT:      tensor.extract %arg1[]
func.func @pad(%x: tensor<3xf32>, %value: tensor<f32>) -> tensor<5xf32> {
  %y = topt.pad %x, %value low = [1] high = [-1] interior = [1]
      : (tensor<3xf32>, tensor<f32>) -> tensor<5xf32>
  return %y : tensor<5xf32>
}

// CHECK-LABEL: func @pad_that_only_crops
// CHECK-NOT:     scf.if
func.func @pad_that_only_crops(%x: tensor<5xf32>, %value: tensor<f32>) -> tensor<3xf32> {
  %y = topt.pad %x, %value low = [-1] high = [-1] interior = [0]
      : (tensor<5xf32>, tensor<f32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: func @reshape_keeps_shared_ends
// CHECK:         tensor.collapse_shape %arg0 {{\[}}[0], [1, 2]]
// CHECK:         tensor.expand_shape
func.func @reshape_keeps_shared_ends(%x: tensor<5x2x3xf32>) -> tensor<5x3x2xf32> {
  %y = topt.reshape %x : (tensor<5x2x3xf32>) -> tensor<5x3x2xf32>
  return %y : tensor<5x3x2xf32>
}

// CHECK-LABEL: func @update_is_clamped
// CHECK:         arith.maxsi
// CHECK:         arith.minui %{{.*}}, %c6_i32
// CHECK:         tensor.insert_slice %arg1 into %arg0
func.func @update_is_clamped(%x: tensor<8xf32>, %update: tensor<2xf32>, %i: tensor<i32>) -> tensor<8xf32> {
  %y = topt.dynamic_update_slice %x, %update[%i]
      : (tensor<8xf32>, tensor<2xf32>, tensor<i32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: func @open_side_of_a_band_is_not_tested
// CHECK:         arith.cmpi sle
// CHECK-NOT:     arith.cmpi
// CHECK:         scf.if
func.func @open_side_of_a_band_is_not_tested(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %all = topt.constant dense<-1> : tensor<i32>
  %none = topt.constant dense<0> : tensor<i32>
  %lower = topt.band_part %a, %all, %none
      : (tensor<4x4xf32>, tensor<i32>, tensor<i32>) -> tensor<4x4xf32>
  return %lower : tensor<4x4xf32>
}

// CHECK-LABEL: func @narrow_sum_accumulates_in_f32
// CHECK:         iterator_types = ["parallel", "reduction"]
// CHECK:           %[[SUM:.*]] = arith.addf {{.*}} : f32
// CHECK-NEXT:      linalg.yield %[[SUM]]
// CHECK:         arith.truncf
func.func @narrow_sum_accumulates_in_f32(%x: tensor<8x4xbf16>, %zero: tensor<bf16>) -> tensor<4xbf16> {
  %y = topt.reduce %x inits(%zero) dimensions = [0] : (tensor<8x4xbf16>, tensor<bf16>) -> tensor<4xbf16>
      combiner(%a: tensor<bf16>, %b: tensor<bf16>) {
    %sum = topt.add %a, %b : tensor<bf16>
    topt.yield %sum : tensor<bf16>
  }
  return %y : tensor<4xbf16>
}

// CHECK-LABEL: func @product_of_unknown_size
// CHECK:         linalg.fill
// CHECK:         iterator_types = ["parallel", "parallel", "reduction"]
// CHECK:           %[[PRODUCT:.*]] = arith.mulf
// CHECK-NEXT:      arith.addf %out, %[[PRODUCT]]
func.func @product_of_unknown_size(%a: tensor<?x?xf32>, %b: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %c = topt.dot_general %a, %b contracting = [1] x [0] : (tensor<?x?xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  return %c : tensor<?x4xf32>
}

// CHECK-LABEL: func @convolution
// CHECK:         iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]
// CHECK-SAME:    ins(%arg1
// CHECK:           scf.if
// CHECK-NEXT:        tensor.extract %arg0
func.func @convolution(%x: tensor<8x32x4xf32>, %w: tensor<3x4x16xf32>) -> tensor<8x32x16xf32> {
  %y = topt.convolution %x, %w input = [0, 2, 1] kernel = [2, 1, 0] output = [0, 2, 1]
      strides = [1] low = [1] high = [1] lhs_dilation = [1] rhs_dilation = [1]
      reversal = [false] : (tensor<8x32x4xf32>, tensor<3x4x16xf32>) -> tensor<8x32x16xf32>
  return %y : tensor<8x32x16xf32>
}

// CHECK-LABEL: func @scatter_has_an_instance_for_each_column
// CHECK:         topt_kernel.procedure [8] inits(%arg0
// CHECK:           scf.for
func.func @scatter_has_an_instance_for_each_column(
    %x: tensor<100x8xf32>, %ids: tensor<5x1xi32>, %rows: tensor<5x8xf32>) -> tensor<100x8xf32> {
  %y = topt.scatter %x[%ids], %rows update_window_dims = [1] inserted_window_dims = [0]
      scatter_dims_to_operand_dims = [0] index_vector_dim = 1
      : (tensor<100x8xf32>, tensor<5x1xi32>, tensor<5x8xf32>) -> tensor<100x8xf32>
      combiner(%old: tensor<f32>, %new: tensor<f32>) {
    topt.yield %new : tensor<f32>
  }
  return %y : tensor<100x8xf32>
}

// CHECK-LABEL: func @overlapping_windows_stay_in_order
// CHECK:         topt_kernel.procedure [] inits(%arg0
func.func @overlapping_windows_stay_in_order(
    %x: tensor<100xf32>, %ids: tensor<5x1xi32>, %runs: tensor<5x8xf32>) -> tensor<100xf32> {
  %y = topt.scatter %x[%ids], %runs update_window_dims = [1]
      scatter_dims_to_operand_dims = [0] index_vector_dim = 1
      : (tensor<100xf32>, tensor<5x1xi32>, tensor<5x8xf32>) -> tensor<100xf32>
      combiner(%old: tensor<f32>, %new: tensor<f32>) {
    topt.yield %new : tensor<f32>
  }
  return %y : tensor<100xf32>
}

// CHECK-LABEL: func @long_scan_is_blocked
// CHECK:         iterator_types = ["parallel", "reduction"]
// CHECK:         topt_kernel.procedure []
// CHECK:         topt_kernel.procedure [100]
func.func @long_scan_is_blocked(%x: tensor<100000xf32>, %zero: tensor<f32>) -> tensor<100000xf32> {
  %y = topt.scan %x inits(%zero) dimension = 0 : (tensor<100000xf32>, tensor<f32>) -> tensor<100000xf32>
      combiner(%a: tensor<f32>, %b: tensor<f32>) {
    %sum = topt.add %a, %b : tensor<f32>
    topt.yield %sum : tensor<f32>
  }
  return %y : tensor<100000xf32>
}

// CHECK-LABEL: func @keys_are_sorted_by_radix
// CHECK:         topt_kernel.procedure [4]
// CHECK:           memref.alloca() : memref<4x256xi32>
func.func @keys_are_sorted_by_radix(%x: tensor<4x1000xf32>) -> tensor<4x1000xf32> {
  %y = topt.sort %x dimension = 1 : (tensor<4x1000xf32>) -> tensor<4x1000xf32>
      comparator(%a: tensor<f32>, %b: tensor<f32>) {
    %key_a = topt.neg %a : tensor<f32>
    %key_b = topt.neg %b : tensor<f32>
    %less = topt.compare gt %key_b, %key_a total_order : (tensor<f32>, tensor<f32>) -> tensor<i1>
    topt.yield %less : tensor<i1>
  }
  return %y : tensor<4x1000xf32>
}

// CHECK-LABEL: func @unequal_keys_are_merged
// CHECK:         memref.alloca() : memref<2x1000xi32>
func.func @unequal_keys_are_merged(%x: tensor<1000xi32>) -> tensor<1000xi32> {
  %y = topt.sort %x dimension = 0 : (tensor<1000xi32>) -> tensor<1000xi32>
      comparator(%a: tensor<i32>, %b: tensor<i32>) {
    %key_a = topt.neg %a : tensor<i32>
    %key_b = topt.not %b : tensor<i32>
    %less = topt.compare lt %key_a, %key_b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %less : tensor<i1>
  }
  return %y : tensor<1000xi32>
}

// CHECK-LABEL: func @counted_loop
// CHECK:         scf.for {{.*}} iter_args(%{{.*}} = %arg2) -> (tensor<4xi8>)
// CHECK-NOT:     scf.while
func.func @counted_loop(%first: tensor<i32>, %limit: tensor<i32>, %x: tensor<4xui8>) -> (tensor<i32>, tensor<4xui8>) {
  %one = topt.constant dense<1> : tensor<i32>
  %last:2 = topt.while (%first, %x) : (tensor<i32>, tensor<4xui8>) -> (tensor<i32>, tensor<4xui8>)
  cond(%i: tensor<i32>, %y: tensor<4xui8>) {
    %more = topt.compare lt %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<i32>, %y: tensor<4xui8>) {
    %next = topt.add %i, %one : tensor<i32>
    %twice = topt.add %y, %y : tensor<4xui8>
    topt.yield %next, %twice : tensor<i32>, tensor<4xui8>
  }
  return %last#0, %last#1 : tensor<i32>, tensor<4xui8>
}

// With `le`, the counter can wrap.
// CHECK-LABEL: func @other_loop
// CHECK:         scf.while
// CHECK:           %[[MORE:.*]] = tensor.extract %{{.*}}[] : tensor<i1>
// CHECK:           scf.condition(%[[MORE]])
// CHECK:         attributes {topt.interruptible}
func.func @other_loop(%first: tensor<ui8>, %limit: tensor<ui8>) -> tensor<ui8> {
  %one = topt.constant dense<1> : tensor<ui8>
  %last = topt.while (%first) : (tensor<ui8>) -> tensor<ui8> cond(%i: tensor<ui8>) {
    %more = topt.compare le %i, %limit : (tensor<ui8>, tensor<ui8>) -> tensor<i1>
    topt.yield %more : tensor<i1>
  } body(%i: tensor<ui8>) {
    %next = topt.add %i, %one : tensor<ui8>
    topt.yield %next : tensor<ui8>
  }
  return %last : tensor<ui8>
}

// CHECK-LABEL: func @last_branch_is_the_default
// CHECK:         scf.index_switch
// CHECK:         default {
// CHECK-NEXT:      topt_kernel.library_call "filter"(%arg1) [4]
func.func @last_branch_is_the_default(%i: tensor<i32>, %x: tensor<4xui8>) -> tensor<4xui8> {
  %y = topt.case %i : (tensor<i32>) -> tensor<4xui8> {
    topt.yield %x : tensor<4xui8>
  }, {
    %not = topt.not %x : tensor<4xui8>
    topt.yield %not : tensor<4xui8>
  }, {
    %filtered = topt.custom_call "filter"(%x) [4] : (tensor<4xui8>) -> tensor<4xui8>
    topt.yield %filtered : tensor<4xui8>
  }
  return %y : tensor<4xui8>
}

{-# dialect_resources: { builtin: { booleans: "0x01000000010001" } } #-}
