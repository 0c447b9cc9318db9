// RUN: tensor-opt --canonicalize %s | FileCheck %s

!diagonals = tensor<2x2xf32>
!rhs = tensor<2x2x1xf32>

// Only the first select gives NaN where the solve has already put it.
// CHECK-LABEL: @singularity_guard
// CHECK: %[[X:.*]], %{{.*}} = topt.tridiagonal_solve
// CHECK: %[[REPLACED:.*]] = topt.select %{{.*}}, %[[X]], %arg1
// CHECK: %[[BY_ROW:.*]] = topt.select %{{.*}}, %[[X]]
// CHECK: return %[[X]], %[[REPLACED]], %[[BY_ROW]]
func.func @singularity_guard(%d: !diagonals, %b: !rhs) -> (!rhs, !rhs, !rhs) {
  %nan = topt.constant dense<0x7FC00000> : !rhs
  %zero = topt.constant dense<0> : tensor<2xi32>
  %x, %info = topt.tridiagonal_solve %d, %d, %d, %b
      : (!diagonals, !diagonals, !diagonals, !rhs) -> (!rhs, tensor<2xi32>)
  %ok = topt.compare eq %info, %zero : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
  %systems = topt.broadcast %ok dimensions = [0] : (tensor<2xi1>) -> tensor<2x2x1xi1>
  %rows = topt.broadcast %ok dimensions = [1] : (tensor<2xi1>) -> tensor<2x2x1xi1>
  %guarded = topt.select %systems, %x, %nan : (tensor<2x2x1xi1>, !rhs, !rhs) -> !rhs
  %replaced = topt.select %systems, %x, %b : (tensor<2x2x1xi1>, !rhs, !rhs) -> !rhs
  %by_row = topt.select %rows, %x, %nan : (tensor<2x2x1xi1>, !rhs, !rhs) -> !rhs
  return %guarded, %replaced, %by_row : !rhs, !rhs, !rhs
}
