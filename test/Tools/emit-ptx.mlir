// RUN: tensor-opt %s --topt-gpu-pipeline | FileCheck %s --check-prefix=GPU
// RUN: tensor-opt %s --target=cuda --emit=ptx --gpu-arch=sm_90 | FileCheck %s
// RUN: tensor-opt %s --topt-gpu-pipeline | tensor-opt --target=cuda --emit=ptx --gpu-arch=sm_90 | FileCheck %s
// RUN: not tensor-opt %s --target=cuda --emit=ptx --gpu-arch=sm_75 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not tensor-opt %s --emit=ptx 2>&1 | FileCheck %s --check-prefix=CPU

// GPU: gpu.launch_func
// GPU: gpu.module

// CHECK: .target sm_90
// CHECK: .visible .entry
// CHECK: .maxntid
// CHECK: ld.global.nc.v4
// CHECK: sqrt.rn.f32
// CHECK: div.rn.f32
// CHECK: st.global.v4

// OLD: must be sm_80 or a later one, such as sm_90, but is 'sm_75'
// CPU: --emit=ptx and --gpu-arch need --target=cuda
func.func @main(%x: tensor<1048576xf32>) -> tensor<1048576xf32> {
  %0 = stablehlo.sqrt %x : tensor<1048576xf32>
  %1 = stablehlo.divide %0, %x : tensor<1048576xf32>
  return %1 : tensor<1048576xf32>
}
