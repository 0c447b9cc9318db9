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

!q = tensor<256x8xf32>

// The reader by columns gets scores of its own, with the factors exchanged.
// CHECK-LABEL: @scores_read_both_ways
// CHECK: topt.dot_general %arg0, %arg1
// CHECK: topt_structure.terms {{.*}} dimensions 0, 1 from -9 to 0
// CHECK: topt.dot_general %arg1, %arg0
// CHECK: topt_structure.terms {{.*}} dimensions 0, 1 from 0 to 9
func.func @scores_read_both_ways(%q: !q, %k: !q) -> (!q, !q) {
  %s = topt.dot_general %q, %k contracting = [1] x [1] : (!q, !q) -> !m
  %rows = topt_structure.terms %s dimensions 0, 1 from -9 to 0 {neutral = 0.0 : f32} : !m
  %y = topt.dot_general %rows, %k contracting = [1] x [0] : (!m, !q) -> !q
  %columns = topt_structure.terms %s dimensions 1, 0 from 0 to 9 {neutral = 0.0 : f32} : !m
  %z = topt.dot_general %columns, %q contracting = [0] x [0] : (!m, !q) -> !q
  return %y, %z : !q, !q
}

// CHECK-LABEL: @scores_that_are_returned
// CHECK: topt.dot_general %arg0, %arg1
// CHECK: topt_structure.terms {{.*}} dimensions 1, 0
func.func @scores_that_are_returned(%q: !q, %k: !q) -> (!m, !q) {
  %s = topt.dot_general %q, %k contracting = [1] x [1] : (!q, !q) -> !m
  %columns = topt_structure.terms %s dimensions 1, 0 from 0 to 9 {neutral = 0.0 : f32} : !m
  %z = topt.dot_general %columns, %q contracting = [0] x [0] : (!m, !q) -> !q
  return %s, %z : !m, !q
}
