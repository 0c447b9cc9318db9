// RUN: tensor-opt %s --topt-import-ops --topt-convert-to-linalg --topt-form-stages --topt-fuse-producers | FileCheck %s
// RUN: tensor-opt %s --topt-import-ops --topt-convert-to-linalg --topt-form-stages --topt-fuse-producers=fuse=false | FileCheck %s --check-prefix=PLAIN

// The divisions that the reshape brings cancel.
// CHECK-LABEL: @through_reshape
// CHECK: topt_kernel.stage [600]
// CHECK-NEXT: ^bb0(%[[I:.*]]: index)
// CHECK-NEXT: topt_kernel.read %arg0[%[[I]]]
// CHECK-NEXT: math.exp
// CHECK-NEXT: arith.negf
// PLAIN-LABEL: @through_reshape
// PLAIN: topt_kernel.stage [20, 30]
// PLAIN: topt_kernel.stage [600]
func.func @through_reshape(%x: tensor<20x30xf32>) -> tensor<600xf32> {
  %0 = stablehlo.exponential %x : tensor<20x30xf32>
  %1 = stablehlo.reshape %0 : (tensor<20x30xf32>) -> tensor<600xf32>
  %2 = stablehlo.negate %1 : tensor<600xf32>
  return %2 : tensor<600xf32>
}

// CHECK-LABEL: @costly_work_is_not_repeated
// CHECK: topt_kernel.stage [30]
// CHECK: math.exp
// CHECK: topt_kernel.stage [20, 30]
func.func @costly_work_is_not_repeated(%x: tensor<30xf32>) -> tensor<20x30xf32> {
  %0 = stablehlo.exponential %x : tensor<30xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<30xf32>) -> tensor<20x30xf32>
  return %1 : tensor<20x30xf32>
}

// CHECK-LABEL: @ranges_settle_a_branch
// CHECK-NOT: scf.if
// CHECK: topt_kernel.read %arg1
func.func @ranges_settle_a_branch(%x: tensor<30xf32>, %y: tensor<30xf32>) -> tensor<20xf32> {
  %0 = stablehlo.concatenate %x, %y, dim = 0 : (tensor<30xf32>, tensor<30xf32>) -> tensor<60xf32>
  %1 = stablehlo.slice %0 [35:55] : (tensor<60xf32>) -> tensor<20xf32>
  return %1 : tensor<20xf32>
}

// CHECK-LABEL: @read_stays_before_update
// CHECK: topt_kernel.stage [10]
// CHECK: topt_kernel.procedure
func.func @read_stays_before_update(%x: tensor<100xf32>, %at: tensor<i32>) -> tensor<100xf32> {
  %0 = stablehlo.slice %x [0:10] : (tensor<100xf32>) -> tensor<10xf32>
  %1 = stablehlo.dynamic_update_slice %x, %0, %at : (tensor<100xf32>, tensor<10xf32>, tensor<i32>) -> tensor<100xf32>
  return %1 : tensor<100xf32>
}
