// A stock tool stops at the kernels, changes a schedule, and goes on.
// REQUIRES: plugin

// DEFINE: %{cpu} = {target-triple=x86_64-linux-gnu target-cpu=x86-64-v3}
// RUN: %mlir_opt_with_plugin %S/Inputs/row-sums.mlir --pass-pipeline='builtin.module(topt-cpu-form-kernels%{cpu})' -o %t.mlir
// RUN: FileCheck %s --check-prefix=FORMED < %t.mlir
// FORMED: topt_kernel.kernel @kernel0{{.*}}#topt_kernel.reduction<laneLoop = 1

// RUN: %mlir_opt_with_plugin %t.mlir --pass-pipeline='builtin.module( \
// RUN:     transform-preload-library{transform-library-paths=%s}, transform-interpreter, topt-cpu-lower-kernels%{cpu})' \
// RUN: | FileCheck %s --implicit-check-not=topt_kernel --implicit-check-not='vector<'
// CHECK: llvm.func @topt_entry_sums{{.*}}target_cpu = "x86-64-v3"

// RUN: not %mlir_opt_with_plugin %t.mlir --pass-pipeline='builtin.module( \
// RUN:     transform-preload-library{transform-library-paths=%s}, transform-interpreter{entry-point=too_fine}, \
// RUN:     topt-cpu-lower-kernels%{cpu})' 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: cannot cut a loop of 64 into 100 pieces

// A script can run both halves itself.
// RUN: %mlir_opt_with_plugin %S/Inputs/row-sums.mlir --pass-pipeline='builtin.module( \
// RUN:     transform-preload-library{transform-library-paths=%s}, transform-interpreter{entry-point=whole})' \
// RUN: | FileCheck %s --implicit-check-not=topt_kernel --implicit-check-not='vector<'
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op {transform.readonly}) {
    %kernel = transform.structured.match attributes {sym_name = "kernel0"} in %module
        : (!transform.any_op) -> !transform.any_op
    %scalar = transform.param.constant
        #topt_kernel.schedule<pieces = [2], granules = [1], stages = [#topt_kernel.reduction<>]> -> !transform.any_param
    transform.annotate %kernel "schedule" = %scalar : !transform.any_op, !transform.any_param
    transform.yield
  }

  transform.named_sequence @too_fine(%module: !transform.any_op {transform.readonly}) {
    %kernel = transform.structured.match ops{["topt_kernel.kernel"]} in %module
        : (!transform.any_op) -> !transform.any_op
    %tiles = transform.param.constant #topt_kernel.schedule<pieces = [100], granules = [1]> -> !transform.any_param
    transform.annotate %kernel "schedule" = %tiles : !transform.any_op, !transform.any_param
    transform.yield
  }

  transform.named_sequence @whole(%module: !transform.any_op {transform.consumed}) {
    %formed = transform.apply_registered_pass "topt-cpu-form-kernels"
        with options = {"target-triple" = "x86_64-linux-gnu", "target-cpu" = "x86-64-v3"} to %module
        : (!transform.any_op) -> !transform.any_op
    transform.include @__transform_main failures(propagate) (%formed) : (!transform.any_op) -> ()
    %lowered = transform.apply_registered_pass "topt-cpu-lower-kernels"
        with options = {"target-triple" = "x86_64-linux-gnu", "target-cpu" = "x86-64-v3"} to %formed
        : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
