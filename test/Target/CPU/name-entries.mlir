// RUN: tensor-opt %s --topt-cpu-name-entries | FileCheck %s

// CHECK: func.func @topt_entry_exp(
func.func @exp() {
  call @kernel() : () -> ()
  return
}

// CHECK: func.func private @kernel(
func.func private @kernel() {
  return
}
