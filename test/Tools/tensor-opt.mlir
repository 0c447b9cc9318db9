// Each pipeline takes what JAX prints, and what an earlier one gave.

// RUN: tensor-opt --topt-import %s | FileCheck %s --check-prefix=IMPORT
// IMPORT: topt.mul

// RUN: tensor-opt --topt-to-linalg %s | FileCheck %s --check-prefix=LINALG --implicit-check-not=topt
// RUN: tensor-opt --topt-import %s | tensor-opt --topt-to-linalg | FileCheck %s --check-prefix=LINALG
// LINALG: linalg.generic
// LINALG: arith.mulf

// RUN: tensor-opt --topt-cpu-pipeline %s | FileCheck %s --check-prefix=CPU
// CPU: llvm.fmul {{.*}} : vector<

// RUN: tensor-opt --emit=llvm %s | FileCheck %s --check-prefix=LLVM
// RUN: tensor-opt --topt-cpu-pipeline --emit=llvm %s | FileCheck %s --check-prefix=LLVM
// LLVM: define {{.*}}@topt_entry_main(
// LLVM: fmul {{.*}}x float>

// RUN: tensor-opt -O0 --emit=llvm %s | FileCheck %s --check-prefix=PLAIN --implicit-check-not='x float>'
// PLAIN: fmul {{.*}}float

// RUN: tensor-opt --emit=asm --target-triple=x86_64-linux-gnu --target-cpu=x86-64-v4 %s | FileCheck %s --check-prefix=AVX512
// AVX512: vmulps {{.*}}zmm

// RUN: tensor-opt --emit=asm --target_triple=aarch64-linux-gnu %s | FileCheck %s --check-prefix=NEON
// NEON: fmul v{{[0-9]+}}.4s

// RUN: not tensor-opt --emit=asm --target-cpu=abacus %s 2>&1 | FileCheck %s --check-prefix=BAD-CPU
// BAD-CPU: error: 'abacus' is not a CPU for

// RUN: not tensor-opt --emit=asm --target-triple=mips %s 2>&1 | FileCheck %s --check-prefix=BAD-TRIPLE
// BAD-TRIPLE: error: the target triple must be for x86_64 or aarch64, but is 'mips'

// tensor-run takes bytecode.
// RUN: tensor-opt --topt-import --emit-bytecode %s -o %t.mlirbc
// RUN: tensor-run %t.mlirbc --input=3 --expected-output=9

// An export that failed may leave an empty file.
// RUN: not tensor-opt --emit=asm /dev/null 2>&1 | FileCheck %s --check-prefix=NO-FUNCTION
// NO-FUNCTION: error: the input defines no function

// A failure leaves an existing output as it was.
// RUN: echo kept > %t && echo nonsense | not tensor-opt -o %t && grep kept %t

// RUN: tensor-opt --show-dialects | FileCheck %s --check-prefix=DIALECTS
// DIALECTS: linalg,{{.*}},topt,

func.func @main(%x: tensor<1000xf32>) -> tensor<1000xf32> {
  %y = stablehlo.multiply %x, %x : tensor<1000xf32>
  return %y : tensor<1000xf32>
}
