// RUN: tensor-opt %s --topt-import --topt-gpu-offload | FileCheck %s

// CHECK-LABEL: @transposed
// CHECK-NEXT:    "topt_gpu_multiply"(%arg0, %arg1) [1, 1, 4, 512, 300, 1024, 1, 1]
func.func @transposed(%a: tensor<4x1024x512xbf16>, %b: tensor<4x300x1024xbf16>) -> tensor<4x512x300xbf16> {
  %0 = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [1] x [2]
      : (tensor<4x1024x512xbf16>, tensor<4x300x1024xbf16>) -> tensor<4x512x300xbf16>
  return %0 : tensor<4x512x300xbf16>
}

// CHECK-LABEL: @small
// CHECK-NEXT:    topt.dot_general
func.func @small(%a: tensor<256x256xf32>) -> tensor<256x256xf32> {
  %0 = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0]
      : (tensor<256x256xf32>, tensor<256x256xf32>) -> tensor<256x256xf32>
  return %0 : tensor<256x256xf32>
}

// CHECK-LABEL: @terms_in_the_middle
// CHECK-NEXT:    %[[LAST:.*]] = topt.transpose %arg0
// CHECK-NEXT:    "topt_gpu_multiply"(%[[LAST]], %arg1) [2, 2, 1, 1024, 1024, 1024,
func.func @terms_in_the_middle(%a: tensor<32x1024x32xf32>, %b: tensor<1024x1024xf32>) -> tensor<32x32x1024xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<32x1024x32xf32>, tensor<1024x1024xf32>) -> tensor<32x32x1024xf32>
  return %0 : tensor<32x32x1024xf32>
}

// CHECK-LABEL: @transform
// CHECK-NEXT:    "topt_gpu_transform"(%arg0)
func.func @transform(%x: tensor<3x64xcomplex<f32>>) -> tensor<3x64xcomplex<f32>> {
  %0 = stablehlo.fft %x, type = FFT, length = [64]
      : (tensor<3x64xcomplex<f32>>) -> tensor<3x64xcomplex<f32>>
  return %0 : tensor<3x64xcomplex<f32>>
}

// CHECK-LABEL: @factorisation
// CHECK:         "topt_gpu_factor"
func.func @factorisation(%a: tensor<200x200xf32>) -> tensor<200x200xf32> {
  %0 = stablehlo.cholesky %a, lower = true : tensor<200x200xf32>
  return %0 : tensor<200x200xf32>
}
