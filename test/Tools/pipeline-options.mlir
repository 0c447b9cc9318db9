// A pipeline's options override the flags, and --emit follows them.

// DEFINE: %{neon} = target-triple=aarch64-linux-gnu
// RUN: tensor-opt %s --pass-pipeline='builtin.module(topt-cpu-pipeline{%{neon} target-cpu=neoverse-n1 threads=3})' \
// RUN: | FileCheck %s --check-prefix=NAMED
// RUN: tensor-opt %s --target-triple=aarch64-linux-gnu --target-cpu=neoverse-n1 --threads=3 --topt-cpu-pipeline \
// RUN: | FileCheck %s --check-prefix=NAMED
// NAMED: llvm.target_triple = "aarch64-unknown-linux-gnu"
// NAMED: llvm.func @topt_entry_main{{.*}}target_cpu = "neoverse-n1"
// NAMED-SAME: topt.arena_bytes = [[#ARENA:]] : i64, topt.scratch_bytes = [[#SCRATCH:]] : i64
// NAMED-SAME: topt.workspace_bytes = [[#ARENA + mul(SCRATCH, 3)]] : i64

// RUN: tensor-opt %s --topt-cpu-pipeline=%{neon} --emit=asm | FileCheck %s --check-prefix=NEON
// RUN: tensor-opt %s --topt-cpu-form-kernels=%{neon} | tensor-opt --emit=asm | FileCheck %s --check-prefix=NEON
// NEON: fmla v{{[0-9]+}}.4s

// RUN: tensor-opt %s --topt-cpu-pipeline=optimize=false | FileCheck %s --check-prefix=PLAIN
// RUN: tensor-opt %s -O0 --topt-cpu-pipeline | FileCheck %s --check-prefix=PLAIN
// PLAIN-NOT: vector<
// RUN: tensor-opt %s -O0 --topt-cpu-pipeline=optimize=true | FileCheck %s --check-prefix=FAST
// FAST: vector<

// RUN: tensor-opt %s --topt-to-linalg=assume-finite --dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=FINITE
// FINITE: topt-use-known-elements{assume-finite=true}
// RUN: tensor-opt %s --topt-gpu-pipeline=structure=false --dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=DENSE
// DENSE-NOT: topt-use-known-elements

// RUN: tensor-opt %s --topt-gpu-pipeline=gpu-arch=sm_90 | FileCheck %s --check-prefix=GPU
// GPU: gpu.module @kernels [#nvvm.target<chip = "sm_90"
// RUN: tensor-opt %s --topt-gpu-pipeline=gpu-arch=sm_90 --target=cuda --emit=ptx | FileCheck %s --check-prefix=PTX
// PTX: .target sm_90

// RUN: not tensor-opt %s --topt-cpu-pipeline=target-cpu=abacus 2>&1 | FileCheck %s --check-prefix=BAD-CPU
// BAD-CPU: topt-cpu-pipeline: 'abacus' is not a CPU for
// RUN: not tensor-opt %s --topt-gpu-pipeline=gpu-arch=sm_75 2>&1 | FileCheck %s --check-prefix=BAD-GPU
// BAD-GPU: must be sm_80 or a later one
// RUN: not tensor-opt %s --topt-cpu-pipeline=threads=-1 2>&1 | FileCheck %s --check-prefix=THREADS
// THREADS: threads must be from 1 to
// RUN: not tensor-opt %s --topt-cpu-pipeline=gpu-arch=sm_90 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: no such option gpu-arch

// The halves of a pipeline must agree.
// RUN: not tensor-opt %s --topt-cpu-form-kernels=%{neon} --topt-cpu-lower-kernels=target-triple=x86_64-linux-gnu 2>&1 \
// RUN: | FileCheck %s --check-prefix=OTHER
// OTHER: formed for the model 'neon' with optimize=true, but this pipeline is for 'sse'
// RUN: not tensor-opt %s --topt-gpu-form-kernels --emit=asm 2>&1 | FileCheck %s --check-prefix=DEVICE
// DEVICE: formed for a GPU
// RUN: not tensor-opt %s --topt-cpu-lower-kernels 2>&1 | FileCheck %s --check-prefix=UNFORMED
// UNFORMED: the module has no topt.target
func.func @main(%x: tensor<256x512xf32>, %w: tensor<512x256xf32>) -> tensor<256x256xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<256x512xf32>, tensor<512x256xf32>) -> tensor<256x256xf32>
  return %y : tensor<256x256xf32>
}
