"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<2x?xf32>, tensor<?x?xf32>, tensor<?xui32>, tensor<2xui64>, tensor<?xui32>), sym_name = "main"}> ({
  ^bb0(%arg0: tensor<?xf32>):
    %0 = "topt.constant"() <{value = dense<1> : tensor<i64>}> : () -> tensor<i64>
    %1 = "topt.constant"() <{value = dense<2> : tensor<i64>}> : () -> tensor<i64>
    %2 = "topt.dimension_size"(%arg0) <{dimension = 0 : i64}> : (tensor<?xf32>) -> tensor<i64>
    %3 = "topt.compare"(%2, %1) <{direction = 4 : i32}> : (tensor<i64>, tensor<i64>) -> tensor<i1>
    "topt.shape_assertion"(%3, %2) <{message = "{0} elements are too few"}> : (tensor<i1>, tensor<i64>) -> ()
    %4 = "topt.div"(%2, %1) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %5 = "topt.sized_slice"(%arg0, %0, %4) <{operandSegmentSizes = array<i32: 1, 1, 1>, strides = array<i64: 2>}> : (tensor<?xf32>, tensor<i64>, tensor<i64>) -> tensor<?xf32>
    %6 = "topt.constant"() <{value = dense<9.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %7 = "topt.dynamic_pad"(%arg0, %6, %4, %0, %4) : (tensor<?xf32>, tensor<f32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xf32>
    %8 = "topt.constant"() <{value = dense<[1, 7]> : tensor<2xi32>}> : () -> tensor<2xi32>
    %9 = "topt.dynamic_gather"(%arg0, %8, %4) <{collapsed_slice_dims = array<i64>, index_vector_dim = 1 : i64, offset_dims = array<i64: 1>, operand_batching_dims = array<i64>, start_index_map = array<i64: 0>, start_indices_batching_dims = array<i64>}> : (tensor<?xf32>, tensor<2xi32>, tensor<i64>) -> tensor<2x?xf32>
    %10 = "topt.dynamic_broadcast"(%arg0, %4, %2, %2) <{dimensions = array<i64: 1>}> : (tensor<?xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?x?x?xf32>
    %11 = "topt.dynamic_iota"(%4) <{dimension = 0 : i64}> : (tensor<i64>) -> tensor<?xi32>
    %12 = "topt.dynamic_gather"(%10, %11, %4, %2) <{collapsed_slice_dims = array<i64: 1>, index_vector_dim = 1 : i64, offset_dims = array<i64: 1>, operand_batching_dims = array<i64: 0>, start_index_map = array<i64: 1>, start_indices_batching_dims = array<i64: 0>}> : (tensor<?x?x?xf32>, tensor<?xi32>, tensor<i64>, tensor<i64>) -> tensor<?x?xf32>
    %13 = "topt.constant"() <{value = dense<[3, 4]> : tensor<2xui64>}> : () -> tensor<2xui64>
    %14:2 = "topt.dynamic_rng_bit_generator"(%13, %2) <{algorithm = 1 : i32}> : (tensor<2xui64>, tensor<i64>) -> (tensor<2xui64>, tensor<?xui32>)
    %15:2 = "topt.dynamic_rng_bit_generator"(%14#0, %2) <{algorithm = 0 : i32}> : (tensor<2xui64>, tensor<i64>) -> (tensor<2xui64>, tensor<?xui32>)
    "func.return"(%5, %7, %9, %12, %14#1, %15#0, %15#1) : (tensor<?xf32>, tensor<?xf32>, tensor<2x?xf32>, tensor<?x?xf32>, tensor<?xui32>, tensor<2xui64>, tensor<?xui32>) -> ()
  }) : () -> ()
}) : () -> ()

