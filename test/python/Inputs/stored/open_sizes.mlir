// The ops whose sizes are values, besides those of version 1.
func.func @main(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<2x?xf32>, tensor<?x?xf32>, tensor<?xui32>, tensor<2xui64>, tensor<?xui32>) {
  %one = topt.constant dense<1> : tensor<i64>
  %two = topt.constant dense<2> : tensor<i64>
  %n = topt.dimension_size %x dimension = 0 : (tensor<?xf32>) -> tensor<i64>
  %is_long = topt.compare gt %n, %two : (tensor<i64>, tensor<i64>) -> tensor<i1>
  topt.shape_assertion %is_long, "{0} elements are too few"(%n) : tensor<i1>, tensor<i64>
  %half = topt.div %n, %two : tensor<i64>
  %odd = topt.sized_slice %x[%one] sizes(%half) strides = [2] : (tensor<?xf32>, tensor<i64>, tensor<i64>) -> tensor<?xf32>
  %nine = topt.constant dense<9.0> : tensor<f32>
  %padded = topt.dynamic_pad %x, %nine low(%half) high(%one) interior(%half)
      : (tensor<?xf32>, tensor<f32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xf32>
  %starts = topt.constant dense<[1, 7]> : tensor<2xi32>
  %boxes = topt.dynamic_gather %x[%starts] sizes(%half) offset_dims = [1] start_index_map = [0] index_vector_dim = 1
      : (tensor<?xf32>, tensor<2xi32>, tensor<i64>) -> tensor<2x?xf32>
  %cube = topt.dynamic_broadcast %x sizes(%half, %n, %n) dimensions = [1]
      : (tensor<?xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?x?x?xf32>
  %rows = topt.dynamic_iota sizes(%half) dimension = 0 : (tensor<i64>) -> tensor<?xi32>
  %picked = topt.dynamic_gather %cube[%rows] sizes(%half, %n) offset_dims = [1] collapsed_slice_dims = [1]
      batching_dims = [0] x [0] start_index_map = [1] index_vector_dim = 1
      : (tensor<?x?x?xf32>, tensor<?xi32>, tensor<i64>, tensor<i64>) -> tensor<?x?xf32>
  %state = topt.constant dense<[3, 4]> : tensor<2xui64>
  %between, %first = topt.dynamic_rng_bit_generator philox %state sizes(%n)
      : (tensor<2xui64>, tensor<i64>) -> (tensor<2xui64>, tensor<?xui32>)
  %next, %second = topt.dynamic_rng_bit_generator three_fry %between sizes(%n)
      : (tensor<2xui64>, tensor<i64>) -> (tensor<2xui64>, tensor<?xui32>)
  return %odd, %padded, %boxes, %picked, %first, %next, %second
      : tensor<?xf32>, tensor<?xf32>, tensor<2x?xf32>, tensor<?x?xf32>, tensor<?xui32>, tensor<2xui64>, tensor<?xui32>
}
