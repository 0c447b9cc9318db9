// What version 2 adds. The two scatters differ in the window that starts at 3.
func.func @main(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %power = topt.exp2 %x : tensor<?xf32>
  %logarithm = topt.log2 %x : tensor<?xf32>
  %fused = topt.fma %x, %power, %logarithm : tensor<?xf32>
  %starts = topt.constant dense<[[0], [3]]> : tensor<2x1xi32>
  %windows = topt.constant dense<[[10.0, 20.0], [30.0, 40.0]]> : tensor<2x2xf32>
  %whole = topt.scatter %x[%starts], %windows update_window_dims = [1] scatter_dims_to_operand_dims = [0] index_vector_dim = 1 whole_windows
      : (tensor<?xf32>, tensor<2x1xi32>, tensor<2x2xf32>) -> tensor<?xf32> combiner(%old: tensor<f32>, %new: tensor<f32>) {
    topt.yield %new : tensor<f32>
  }
  %partly = topt.scatter %x[%starts], %windows update_window_dims = [1] scatter_dims_to_operand_dims = [0] index_vector_dim = 1
      : (tensor<?xf32>, tensor<2x1xi32>, tensor<2x2xf32>) -> tensor<?xf32> combiner(%old: tensor<f32>, %new: tensor<f32>) {
    topt.yield %new : tensor<f32>
  }
  return %power, %logarithm, %fused, %whole, %partly : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}
