// A product's register tile follows the target's vector width and registers.

// DEFINE: %{asm} = tensor-opt %s --emit=asm
// RUN: %{asm} --target-triple=x86_64-linux-gnu --target-cpu=x86-64-v3 | FileCheck %s --check-prefix=AVX2
// RUN: %{asm} --target-triple=x86_64-linux-gnu --target-cpu=x86-64-v4 | FileCheck %s --check-prefix=AVX512
// RUN: %{asm} --target-triple=aarch64-linux-gnu | FileCheck %s --check-prefix=NEON

// AVX2-COUNT-12: vfmadd231ps %ymm{{[0-9]+}}, %ymm{{[0-9]+}}, %ymm
// AVX2-NOT: vfmadd
// AVX512-COUNT-24: vfmadd231ps %zmm{{[0-9]+}}, %zmm{{[0-9]+}}, %zmm
// AVX512-NOT: vfmadd
// NEON-COUNT-24: fmla v{{[0-9]+}}.4s
// NEON-NOT: fmla
func.func @main(%a: tensor<768x512xf32>, %b: tensor<512x1024xf32>) -> tensor<768x1024xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<768x512xf32>, tensor<512x1024xf32>) -> tensor<768x1024xf32>
  return %0 : tensor<768x1024xf32>
}
