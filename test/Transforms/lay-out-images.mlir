// RUN: tensor-opt %s --topt-import --topt-lay-out-images | FileCheck %s

!image = tensor<1x8x10x12xf32>
!kernel = tensor<8x8x3x3xf32>

// CHECK-LABEL: @between_convolutions
// CHECK:         topt.transpose %arg0 {{.*}} -> tensor<1x10x12x8xf32>
// CHECK:         %[[PADDED:.*]] = topt.pad {{.*}} -> tensor<1x12x14x8xf32>
// CHECK-NEXT:    %[[FIRST:.*]] = topt.convolution %[[PADDED]]
// CHECK-NEXT:    topt.tanh %[[FIRST]] : tensor<1x10x12x8xf32>
// CHECK-NOT:     topt.transpose
// CHECK:         %[[SECOND:.*]] = topt.convolution
// CHECK-NEXT:    topt.transpose %[[SECOND]] {{.*}} -> tensor<1x8x10x12xf32>
func.func @between_convolutions(%x: !image, %w: !kernel) -> !image {
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (!image, !kernel) -> !image
  %1 = stablehlo.tanh %0 : !image
  %2 = stablehlo.convolution(%1, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (!image, !kernel) -> !image
  return %2 : !image
}
