// RUN: tensor-opt %s --topt-mark-contractions | FileCheck %s
// RUN: tensor-opt %s --topt-mark-contractions --topt-sink-cheap-ops --topt-unmark-copies \
// RUN:   | FileCheck %s --check-prefix=SUNK

// CHECK-LABEL: @only_reader
// CHECK: topt.mul {{.*}}topt.contractible = 0
// CHECK: topt.mul {{.*}}topt.contractible = 1
// SUNK-LABEL: @only_reader
// SUNK-COUNT-2: topt.contractible
func.func @only_reader(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %p = topt.mul %a, %b : tensor<8xf32>
  %s = topt.add %p, %b : tensor<8xf32>
  %q = topt.mul %a, %a : tensor<8xf32>
  %d = topt.sub %s, %q : tensor<8xf32>
  return %d : tensor<8xf32>
}

// CHECK-LABEL: @rounded
// CHECK-NOT: topt.contractible
// CHECK: return
func.func @rounded(%a: tensor<8xf32>, %b: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) {
  %shared = topt.mul %a, %b : tensor<8xf32>
  %s = topt.add %shared, %b : tensor<8xf32>
  %p = topt.mul %a, %a : tensor<8xf32>
  %q = topt.mul %b, %b : tensor<8xf32>
  %d = topt.sub %p, %q : tensor<8xf32>
  return %shared, %s, %d : tensor<8xf32>, tensor<8xf32>, tensor<8xf32>
}

// SUNK-LABEL: @copied_into_a_branch
// SUNK-NOT: topt.contractible
func.func @copied_into_a_branch(%which: tensor<i32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %i = topt.iota dimension = 0 : tensor<8xf32>
  %p = topt.mul %i, %i : tensor<8xf32>
  %s = topt.add %p, %i : tensor<8xf32>
  %y = "topt.case"(%which) ({
    %e = topt.exp %s : tensor<8xf32>
    topt.yield %e : tensor<8xf32>
  }) : (tensor<i32>) -> tensor<8xf32>
  return %s, %y : tensor<8xf32>, tensor<8xf32>
}
