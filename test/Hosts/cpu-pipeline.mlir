// LLVM's own tools finish what the CPU pipeline gives, and C calls it, as docs/mlir.md says.
// REQUIRES: plugin

// RUN: %mlir_opt_with_plugin %s --pass-pipeline='builtin.module(topt-cpu-pipeline)' -o %t.mlir
// RUN: FileCheck %s --check-prefix=ENTRY < %t.mlir
// ENTRY: llvm.func @topt_entry_sines{{.*}}topt.arena_bytes = 0 {{.*}}topt.scratch_bytes = 0

// RUN: mlir-translate %t.mlir --mlir-to-llvmir | llc -mcpu=native -relocation-model=pic -filetype=obj -o %t.o
// RUN: cc %S/Inputs/call-entry.c %t.o -I%S/../../include -L%libdir -lTensorOptRuntime -lm -o %t
// RUN: %t | FileCheck %s
// CHECK: done: 0.8415
func.func @sines(%x: tensor<1000000xf32>) -> tensor<1000000xf32> {
  %y = topt.sin %x : tensor<1000000xf32>
  return %y : tensor<1000000xf32>
}
