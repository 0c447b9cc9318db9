// RUN: tensor-opt %s --topt-skip-unread-elements | FileCheck %s

!m = tensor<256x256xf32>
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
