"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>), sym_name = "main"}> ({
  ^bb0(%arg0: tensor<?xf32>):
    %0 = "topt.exp2"(%arg0) : (tensor<?xf32>) -> tensor<?xf32>
    %1 = "topt.log2"(%arg0) : (tensor<?xf32>) -> tensor<?xf32>
    %2 = "topt.fma"(%arg0, %0, %1) : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %3 = "topt.constant"() <{value = dense<[[0], [3]]> : tensor<2x1xi32>}> : () -> tensor<2x1xi32>
    %4 = "topt.constant"() <{value = dense<[[1.000000e+01, 2.000000e+01], [3.000000e+01, 4.000000e+01]]> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
    %5 = "topt.scatter"(%arg0, %3, %4) <{index_vector_dim = 1 : i64, input_batching_dims = array<i64>, inserted_window_dims = array<i64>, scatter_dims_to_operand_dims = array<i64: 0>, scatter_indices_batching_dims = array<i64>, update_window_dims = array<i64: 1>, whole_windows}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      "topt.yield"(%arg4) : (tensor<f32>) -> ()
    }) : (tensor<?xf32>, tensor<2x1xi32>, tensor<2x2xf32>) -> tensor<?xf32>
    %6 = "topt.scatter"(%arg0, %3, %4) <{index_vector_dim = 1 : i64, input_batching_dims = array<i64>, inserted_window_dims = array<i64>, scatter_dims_to_operand_dims = array<i64: 0>, scatter_indices_batching_dims = array<i64>, update_window_dims = array<i64: 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      "topt.yield"(%arg2) : (tensor<f32>) -> ()
    }) : (tensor<?xf32>, tensor<2x1xi32>, tensor<2x2xf32>) -> tensor<?xf32>
    "func.return"(%0, %1, %2, %5, %6) : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> ()
  }) : () -> ()
}) : () -> ()

