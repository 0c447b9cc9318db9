// RUN: tensor-opt %s --topt-skip-unread-elements | FileCheck %s

!m = tensor<256x256xf32>
!k = tensor<i32>

// CHECK-LABEL: @band_of_product
// CHECK: %[[P:.*]] = topt.dot_general
// CHECK-NEXT: topt_structure.needed %[[P]] dimensions 0, 1 from -3 to 536870912 highs(
func.func @band_of_product(%a: !m, %b: !m, %above: !k) -> !m {
  %below = topt.constant dense<3> : !k
  %p = topt.dot_general %a, %b contracting = [1] x [0] : (!m, !m) -> !m
  %y = topt.band_part %p, %below, %above : (!m, !k, !k) -> !m
  return %y : !m
}

// CHECK-LABEL: @symmetric
// CHECK: %[[HALF:.*]] = topt_structure.needed {{.*}} from -536870912 to 0
// CHECK: topt.transpose %[[HALF]]
func.func @symmetric(%x: !m) -> !m {
  %p = topt.dot_general %x, %x contracting = [0] x [0] : (!m, !m) -> !m
  return %p : !m
}

// CHECK-LABEL: @also_read_whole
// CHECK-NOT: topt_structure
func.func @also_read_whole(%a: !m, %b: !m, %k: !k) -> (!m, !m) {
  %p = topt.dot_general %a, %b contracting = [1] x [0] : (!m, !m) -> !m
  %y = topt.band_part %p, %k, %k : (!m, !k, !k) -> !m
  return %y, %p : !m, !m
}
