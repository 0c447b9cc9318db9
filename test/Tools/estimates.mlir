// Estimates are a flag, or an option of a pipeline that overrides it.

// RUN: tensor-opt %s --topt-set-estimates=estimates=8x4,3 | FileCheck %s
// RUN: tensor-opt %s --topt-set-estimates=estimates=8x4,,3 | FileCheck %s
// CHECK: @main{{.*}}topt.estimates = array<i64: 8, 3>

// RUN: tensor-opt %s --estimates=8x4,3 --topt-gpu-form-kernels --dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=GIVEN
// RUN: tensor-opt %s --estimates=1x4,1 --pass-pipeline='builtin.module(topt-cpu-pipeline{estimates=8x4,3})' \
// RUN:   --dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=GIVEN
// GIVEN: topt-set-estimates{estimates=8x4,3}

// RUN: not tensor-opt %s --topt-cpu-pipeline=estimates=many 2>&1 | FileCheck %s --check-prefix=TEXT
// TEXT: topt-cpu-pipeline: estimates must be shapes such as
// RUN: not tensor-opt %s --emit=asm --estimates=8x5,3 2>&1 | FileCheck %s --check-prefix=STATIC
// STATIC: error: the estimate '8x5' for argument 0, a tensor<?x4xf32>, differs in a static size

func.func @main(%x: tensor<?x4xf32>, %s: tensor<f32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %z = topt.neg %y : tensor<?xf32>
  return %z : tensor<?xf32>
}
