// RUN: tensor-opt %s --split-input-file --verify-diagnostics

func.func @unsupported_element(%a: tensor<4xi3>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of integer, float or complex values}}
  %0 = topt.neg %a : (tensor<4xi3>) -> tensor<4xi3>
  return
}

// -----

func.func @unranked(%a: tensor<*xf32>) {
  // expected-error @+1 {{operand #0 must be ranked tensor}}
  %0 = topt.neg %a : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @wrong_kind(%a: tensor<4xi32>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of floats}}
  %0 = topt.floor %a : (tensor<4xi32>) -> tensor<4xi32>
  return
}

// -----

func.func @too_many_elements() {
  // expected-error @+1 {{has a tensor of shape [4294967296, 4294967296], whose sizes multiply to more than 2^48}}
  %0 = topt.iota dimension = 0 : tensor<4294967296x4294967296xf32>
  return
}

// -----

func.func @too_many_elements_beside_zero(%a: tensor<0x4294967296x4294967296xf32>) {
  // expected-error @+1 {{whose sizes multiply to more than 2^48}}
  %0 = topt.neg %a : (tensor<0x4294967296x4294967296xf32>) -> tensor<0x4294967296x4294967296xf32>
  return
}

// -----

func.func @too_many_dimensions() {
  // expected-error @+1 {{has a tensor of rank 65, but the limit is 64}}
  %0 = topt.iota dimension = 0 : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @wrong_result(%a: tensor<4xf32>) {
  // expected-error @+1 {{must give ('tensor<4xf32>'), but is declared to give ('tensor<5xf32>')}}
  %0 = topt.neg %a : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @no_implicit_broadcast(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{operands must have one shape, but have [4] and []}}
  %0 = topt.add %a, %b : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return
}

// -----

func.func @no_implicit_conversion(%a: tensor<4xf32>, %b: tensor<4xf64>) {
  // expected-error @+1 {{operands must have one element type, but have 'f32' and 'f64'}}
  %0 = topt.add %a, %b : (tensor<4xf32>, tensor<4xf64>) -> tensor<4xf32>
  return
}

// -----

func.func @sizes_behind_unknown(%a: tensor<?xi1>, %b: tensor<4xf32>, %c: tensor<5xf32>) {
  // expected-error @+1 {{operands must have one shape, but have [4] and [5]}}
  %0 = topt.select %a, %b, %c : (tensor<?xi1>, tensor<4xf32>, tensor<5xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @short_signature(%a: tensor<4xf32>) {
  // expected-error @+1 {{expected 2 operand types and 1 result type}}
  %0 = topt.add %a, %a : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @complex_of_halves(%a: tensor<f16>) {
  // expected-error @+1 {{parts must be 'f32' or 'f64', but are 'f16'}}
  %0 = topt.complex %a, %a : (tensor<f16>, tensor<f16>) -> tensor<complex<f32>>
  return
}

// -----

func.func @convert_shape(%a: tensor<4xf32>) {
  // expected-error @+1 {{operand and result must have one shape, but have [4] and [2, 2]}}
  %0 = topt.convert %a : (tensor<4xf32>) -> tensor<2x2xi32>
  return
}

// -----

func.func @bitcast_part_of_an_element(%a: tensor<i8>) {
  // expected-error @+1 {{needs one width to divide the other, but casts between 'i8' and 'f6E2M3FN'}}
  %0 = topt.bitcast %a : (tensor<i8>) -> tensor<f6E2M3FN>
  return
}

// -----

func.func @bitcast_complex(%a: tensor<complex<f32>>) {
  // expected-error @+1 {{cannot cast between real and complex types}}
  %0 = topt.bitcast %a : (tensor<complex<f32>>) -> tensor<f64>
  return
}

// -----

func.func @bitcast_shape(%a: tensor<4xf64>) {
  // expected-error @+1 {{tensor of 'ui32' must have shape [4, 2], but has shape [4, 3]}}
  %0 = topt.bitcast %a : (tensor<4xf64>) -> tensor<4x3xui32>
  return
}

// -----

func.func @exponent_bits(%a: tensor<f32>) {
  // expected-error @+1 {{exponent_bits must be 1 or more, but is 0}}
  %0 = topt.reduce_precision %a exponent_bits = 0 mantissa_bits = 2 : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @mantissa_bits(%a: tensor<f32>) {
  // expected-error @+1 {{mantissa_bits must be 0 or more, but is -1}}
  %0 = topt.reduce_precision %a exponent_bits = 2 mantissa_bits = -1 : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @sparse_constant() {
  // expected-error @+1 {{value must be 'dense' or 'dense_resource'}}
  %0 = topt.constant sparse<[[0]], [1.0]> : tensor<4xf32>
  return
}

// -----

func.func @resource_without_data() {
  // expected-error @+1 {{resource 'absent' has no data}}
  %0 = topt.constant dense_resource<absent> : tensor<4xf32>
  return
}

// -----

func.func @short_resource() {
  // expected-error @+1 {{must have 16 bytes, but has 4}}
  %0 = topt.constant dense_resource<weights> : tensor<4xf32>
  return
}

{-# dialect_resources: {builtin: {weights: "0x040000000000803F"}} #-}

// -----

func.func @iota_dimension() {
  // expected-error @+1 {{dimension names dimension 1, but the rank is 1}}
  %0 = topt.iota dimension = 1 : tensor<4xf32>
  return
}

// -----

func.func @iota_unknown_size() {
  // expected-error @+1 {{must be statically shaped}}
  %0 = topt.iota dimension = 0 : tensor<?xf32>
  return
}

// -----

func.func @rng_state(%a: tensor<4xui64>) {
  // expected-error @+1 {{state must be a vector of 2 or 3 'ui64', but is 'tensor<4xui64>'}}
  %0:2 = topt.rng_bit_generator philox %a : (tensor<4xui64>) -> (tensor<4xui64>, tensor<8xui32>)
  return
}

// -----

func.func @rng_next_state(%a: tensor<2xui64>) {
  // expected-error @+1 {{next state must be 'tensor<2xui64>', but is 'tensor<3xui64>'}}
  %0:2 = topt.rng_bit_generator philox %a : (tensor<2xui64>) -> (tensor<3xui64>, tensor<8xui32>)
  return
}

// -----

func.func @broadcast_element(%a: tensor<f32>) {
  // expected-error @+1 {{operand and result must have one element type}}
  %0 = topt.broadcast %a dimensions = [] : (tensor<f32>) -> tensor<4xf64>
  return
}

// -----

func.func @broadcast_length(%a: tensor<4xf32>) {
  // expected-error @+1 {{dimensions must have length 1, but has length 0}}
  %0 = topt.broadcast %a dimensions = [] : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @broadcast_repeated(%a: tensor<4x4xf32>) {
  // expected-error @+1 {{dimensions names dimension 1 twice}}
  %0 = topt.broadcast %a dimensions = [1, 1] : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @broadcast_size(%a: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast shape [3] to [2, 3] along dimensions [0]}}
  %0 = topt.broadcast %a dimensions = [0] : (tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @reshape_element(%a: tensor<4xf32>) {
  // expected-error @+1 {{operand and result must have one element type}}
  %0 = topt.reshape %a : (tensor<4xf32>) -> tensor<4xi32>
  return
}

// -----

func.func @reshape_count(%a: tensor<6xf32>) {
  // expected-error @+1 {{must keep the number of elements, but takes shape [6] to [2, 2]}}
  %0 = topt.reshape %a : (tensor<6xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @transpose_length(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{permutation must have length 2, but has length 1}}
  %0 = topt.transpose %a permutation = [0] : (tensor<2x3xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @transpose_negative(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{permutation names dimension -1, but the rank is 2}}
  %0 = topt.transpose %a permutation = [-1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @reverse_dimension(%a: tensor<4xf32>) {
  // expected-error @+1 {{dimensions names dimension 1, but the rank is 1}}
  %0 = topt.reverse %a dimensions = [1] : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @concatenate_nothing() {
  // expected-error @+1 {{inputs must not be empty}}
  %0 = topt.concatenate dimension = 0 : () -> tensor<0xf32>
  return
}

// -----

func.func @concatenate_element(%a: tensor<2xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{inputs must have one element type}}
  %0 = topt.concatenate %a, %b dimension = 0 : (tensor<2xf32>, tensor<2xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @concatenate_scalars(%a: tensor<f32>) {
  // expected-error @+1 {{dimension names dimension 0, but the rank is 0}}
  %0 = topt.concatenate %a, %a dimension = 0 : (tensor<f32>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----

func.func @concatenate_shapes(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{inputs may differ only along dimension 0, but have shapes [2, 3] and [2, 4]}}
  %0 = topt.concatenate %a, %b dimension = 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @concatenate_overflow(%a: tensor<281474976710656xf32>, %b: tensor<1xf32>) {
  // expected-error @+1 {{sizes add up to more than 2^48}}
  %0 = topt.concatenate %a, %b dimension = 0 : (tensor<281474976710656xf32>, tensor<1xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @pad_value_shape(%a: tensor<4xf32>, %b: tensor<1xf32>) {
  // expected-error @+1 {{padding value must be a scalar, but has shape [1]}}
  %0 = topt.pad %a, %b low = [0] high = [0] interior = [0] : (tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @pad_value_element(%a: tensor<4xf32>, %b: tensor<i32>) {
  // expected-error @+1 {{operand and padding value must have one element type}}
  %0 = topt.pad %a, %b low = [0] high = [0] interior = [0] : (tensor<4xf32>, tensor<i32>) -> tensor<4xf32>
  return
}

// -----

func.func @pad_length(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{high must have length 1, but has length 0}}
  %0 = topt.pad %a, %b low = [0] high = [] interior = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return
}

// -----

func.func @pad_negative_interior(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{interior must hold nothing below 0, but holds -1}}
  %0 = topt.pad %a, %b low = [0] high = [0] interior = [-1] : (tensor<4xf32>, tensor<f32>) -> tensor<1xf32>
  return
}

// -----

func.func @pad_huge_edge(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{low must hold nothing above 2^48, but holds 9223372036854775807}}
  %0 = topt.pad %a, %b low = [9223372036854775807] high = [-9223372036854775807] interior = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return
}

// -----

func.func @pad_huge_interior(%a: tensor<65537xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{spreads 65537 elements 281474976710656 apart, which is more than 2^48 in all}}
  %0 = topt.pad %a, %b low = [0] high = [0] interior = [281474976710655] : (tensor<65537xf32>, tensor<f32>) -> tensor<1xf32>
  return
}

// -----

func.func @pad_negative_size(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{leaves dimension 0 of shape [4] with size -1}}
  %0 = topt.pad %a, %b low = [-3] high = [-2] interior = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<0xf32>
  return
}

// -----

func.func @slice_length(%a: tensor<4x4xf32>) {
  // expected-error @+1 {{start must have length 2, but has length 1}}
  %0 = topt.slice %a [0:1] : (tensor<4x4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @slice_limit_length(%a: tensor<4xf32>) {
  // expected-error @+1 {{limit must have length 1, but has length 0}}
  %0 = "topt.slice"(%a) <{start = array<i64: 0>, limit = array<i64>, stride = array<i64: 1>}> : (tensor<4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @slice_stride(%a: tensor<4xf32>) {
  // expected-error @+1 {{stride must hold nothing below 1, but holds 0}}
  %0 = topt.slice %a [0:4:0] : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @slice_negative_start(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs 0 <= start <= limit <= size, but takes -1:2 of dimension 0 of shape [4]}}
  %0 = topt.slice %a [-1:2] : (tensor<4xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @slice_backwards(%a: tensor<4xf32>) {
  // expected-error @+1 {{but takes 3:2 of dimension 0 of shape [4]}}
  %0 = topt.slice %a [3:2] : (tensor<4xf32>) -> tensor<0xf32>
  return
}

// -----

func.func @slice_past_end(%a: tensor<4xf32>) {
  // expected-error @+1 {{but takes 0:5 of dimension 0 of shape [4]}}
  %0 = topt.slice %a [0:5] : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @dynamic_slice_indices(%a: tensor<4x4xf32>, %b: tensor<i32>) {
  // expected-error @+1 {{needs a start index for each dimension of shape [4, 4], but has 1}}
  %0 = topt.dynamic_slice %a[%b] sizes = [1, 1] : (tensor<4x4xf32>, tensor<i32>) -> tensor<1x1xf32>
  return
}

// -----

func.func @dynamic_slice_index_shape(%a: tensor<4xf32>, %b: tensor<1xi32>) {
  // expected-error @+1 {{start index must be a scalar, but has shape [1]}}
  %0 = topt.dynamic_slice %a[%b] sizes = [1] : (tensor<4xf32>, tensor<1xi32>) -> tensor<1xf32>
  return
}

// -----

func.func @dynamic_slice_size(%a: tensor<4xf32>, %b: tensor<i32>) {
  // expected-error @+1 {{slice of sizes [5] does not fit in shape [4]}}
  %0 = topt.dynamic_slice %a[%b] sizes = [5] : (tensor<4xf32>, tensor<i32>) -> tensor<5xf32>
  return
}

// -----

func.func @update_element(%a: tensor<4xf32>, %b: tensor<1xi32>, %c: tensor<i32>) {
  // expected-error @+1 {{operand and update must have one element type}}
  %0 = topt.dynamic_update_slice %a, %b[%c] : (tensor<4xf32>, tensor<1xi32>, tensor<i32>) -> tensor<4xf32>
  return
}

// -----

func.func @update_size(%a: tensor<4xf32>, %b: tensor<5xf32>, %c: tensor<i32>) {
  // expected-error @+1 {{update of shape [5] does not fit in shape [4]}}
  %0 = topt.dynamic_update_slice %a, %b[%c] : (tensor<4xf32>, tensor<5xf32>, tensor<i32>) -> tensor<4xf32>
  return
}

// -----

func.func @update_rank(%a: tensor<4xf32>, %b: tensor<f32>, %c: tensor<i32>) {
  // expected-error @+1 {{update of shape [] does not fit in shape [4]}}
  %0 = topt.dynamic_update_slice %a, %b[%c] : (tensor<4xf32>, tensor<f32>, tensor<i32>) -> tensor<4xf32>
  return
}

// -----

func.func @gather_vector_dimension(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{index_vector_dim must be from 0 to the rank of indices [5, 1], but is 3}}
  %0 = topt.gather %a[%b] offset_dims = [1] collapsed_slice_dims = [0] start_index_map = [0] index_vector_dim = 3 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_operand_batching(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{batching_dims names dimension 2, but the rank is 2}}
  %0 = topt.gather %a[%b] batching_dims = [2] x [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_batching_order(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{batching_dims must be increasing, but is [1, 0]}}
  %0 = topt.gather %a[%b] batching_dims = [1, 0] x [0, 1] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_indices_batching(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{batching_dims names dimension 4, but the rank is 2}}
  %0 = topt.gather %a[%b] batching_dims = [1] x [4] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_batched_vector(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{index_vector_dim must not be a batching dimension}}
  %0 = topt.gather %a[%b] batching_dims = [1] x [1] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_batch_sizes(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{batching dimensions must pair up with equal sizes, but are [1] of shape [9, 8] and [0] of shape [5, 1]}}
  %0 = topt.gather %a[%b] batching_dims = [1] x [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_collapsed_batch(%a: tensor<9x5xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{collapsed_slice_dims names dimension 1 twice}}
  %0 = topt.gather %a[%b] collapsed_slice_dims = [1] batching_dims = [1] x [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x5xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_collapsed_order(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{collapsed_slice_dims must be increasing, but is [1, 0]}}
  %0 = topt.gather %a[%b] collapsed_slice_dims = [1, 0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_map_dimension(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{start_index_map names dimension 2, but the rank is 2}}
  %0 = topt.gather %a[%b] offset_dims = [1] collapsed_slice_dims = [0] start_index_map = [2] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_map_length(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{start_index_map must have length 1, but has length 2}}
  %0 = topt.gather %a[%b] offset_dims = [1] collapsed_slice_dims = [0] start_index_map = [0, 1] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_offset_length(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{offset_dims must have length 2, but has length 1}}
  %0 = topt.gather %a[%b] offset_dims = [1] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_offset_dimension(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{offset_dims names dimension 2, but the rank is 2}}
  %0 = topt.gather %a[%b] offset_dims = [2] collapsed_slice_dims = [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_offset_order(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{offset_dims must be increasing, but is [2, 1]}}
  %0 = topt.gather %a[%b] offset_dims = [2, 1] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_slice_size(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{slice of sizes [1, 9] does not fit in shape [9, 8]}}
  %0 = topt.gather %a[%b] offset_dims = [1] collapsed_slice_dims = [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [1, 9] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_collapsed_size(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{slice of sizes [2, 8] must have size 1 along dimension 0, which it loses}}
  %0 = topt.gather %a[%b] offset_dims = [1] collapsed_slice_dims = [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [2, 8] : (tensor<9x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @gather_from_nothing(%a: tensor<0x8xf32>, %b: tensor<5x1xi32>) {
  // expected-error @+1 {{slice of sizes [0, 8] must have size 1 along dimension 0}}
  %0 = topt.gather %a[%b] offset_dims = [1] collapsed_slice_dims = [0] start_index_map = [0] index_vector_dim = 1 slice_sizes = [0, 8] : (tensor<0x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  return
}

// -----

func.func @scatter_counts(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>, %c: tensor<5x8xf32>) {
  // expected-error @+1 {{needs as many updates as inputs}}
  %0 = topt.scatter %a[%b], %c, %c update_window_dims = [1] inserted_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 1 : (tensor<9x8xf32>, tensor<5x1xi32>, tensor<5x8xf32>, tensor<5x8xf32>) -> tensor<9x8xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @scatter_input_shapes(%a: tensor<9x8xf32>, %b: tensor<8x8xf32>, %c: tensor<5x1xi32>, %d: tensor<5x8xf32>) {
  // expected-error @+1 {{inputs must have one shape, but have [9, 8] and [8, 8]}}
  %0 = topt.scatter %a, %b[%c], %d, %d update_window_dims = [1] inserted_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 1 : (tensor<9x8xf32>, tensor<8x8xf32>, tensor<5x1xi32>, tensor<5x8xf32>, tensor<5x8xf32>) -> tensor<9x8xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @scatter_update_shapes(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>, %c: tensor<5x8xf32>, %d: tensor<5x7xf32>) {
  // expected-error @+1 {{updates must have one shape, but have [5, 8] and [5, 7]}}
  %0 = topt.scatter %a, %a[%b], %c, %d update_window_dims = [1] inserted_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 1 : (tensor<9x8xf32>, tensor<9x8xf32>, tensor<5x1xi32>, tensor<5x8xf32>, tensor<5x7xf32>) -> tensor<9x8xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @scatter_map(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>, %c: tensor<5x8xf32>) {
  // expected-error @+1 {{scatter_dims_to_operand_dims names dimension 3, but the rank is 2}}
  %0 = topt.scatter %a[%b], %c update_window_dims = [1] inserted_window_dims = [0] scatter_dims_to_operand_dims = [3] index_vector_dim = 1 : (tensor<9x8xf32>, tensor<5x1xi32>, tensor<5x8xf32>) -> tensor<9x8xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @scatter_update_count(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>, %c: tensor<4x8xf32>) {
  // expected-error @+1 {{updates must have shape [5, ?], but have shape [4, 8]}}
  %0 = topt.scatter %a[%b], %c update_window_dims = [1] inserted_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 1 : (tensor<9x8xf32>, tensor<5x1xi32>, tensor<4x8xf32>) -> tensor<9x8xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @scatter_window_size(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>, %c: tensor<5x9xf32>) {
  // expected-error @+1 {{dimension 1 of updates [5, 9] does not fit in dimension 1 of inputs [9, 8]}}
  %0 = topt.scatter %a[%b], %c update_window_dims = [1] inserted_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 1 : (tensor<9x8xf32>, tensor<5x1xi32>, tensor<5x9xf32>) -> tensor<9x8xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @scatter_element(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>, %c: tensor<5x8xi32>) {
  // expected-error @+1 {{an input and its update must have one element type}}
  %0 = topt.scatter %a[%b], %c update_window_dims = [1] inserted_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 1 : (tensor<9x8xf32>, tensor<5x1xi32>, tensor<5x8xi32>) -> tensor<9x8xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @scatter_combiner(%a: tensor<9x8xf32>, %b: tensor<5x1xi32>, %c: tensor<5x8xf32>) {
  // expected-error @+1 {{combiner must take ('tensor<f32>', 'tensor<f32>'), but takes ('tensor<f64>', 'tensor<f64>')}}
  %0 = topt.scatter %a[%b], %c update_window_dims = [1] inserted_window_dims = [0] scatter_dims_to_operand_dims = [0] index_vector_dim = 1 : (tensor<9x8xf32>, tensor<5x1xi32>, tensor<5x8xf32>) -> tensor<9x8xf32> combiner(%x: tensor<f64>, %y: tensor<f64>) {
    topt.yield %x : tensor<f64>
  }
  return
}

// -----

func.func @reduce_counts(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{needs as many inits as inputs}}
  %0 = topt.reduce %a inits(%b, %b) dimensions = [0] : (tensor<4xf32>, tensor<f32>, tensor<f32>) -> tensor<f32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @reduce_nothing() {
  // expected-error @+1 {{inputs must not be empty}}
  topt.reduce inits() dimensions = [] : () -> () combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @reduce_init_shape(%a: tensor<4xf32>, %b: tensor<1xf32>) {
  // expected-error @+1 {{init must be a scalar, but has shape [1]}}
  %0 = topt.reduce %a inits(%b) dimensions = [0] : (tensor<4xf32>, tensor<1xf32>) -> tensor<f32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @reduce_init_element(%a: tensor<4xf32>, %b: tensor<f64>) {
  // expected-error @+1 {{an input and its init must have one element type}}
  %0 = topt.reduce %a inits(%b) dimensions = [0] : (tensor<4xf32>, tensor<f64>) -> tensor<f32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @reduce_dimensions(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{dimensions names dimension 0 twice}}
  %0 = topt.reduce %a inits(%b) dimensions = [0, 0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @reduce_combiner_result(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{combiner must yield ('tensor<f32>'), but yields ('tensor<i1>')}}
  %0 = topt.reduce %a inits(%b) dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    %p = topt.compare lt %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    topt.yield %p : tensor<i1>
  }
  return
}

// -----

func.func @reduce_terminator(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{combiner must end in 'topt.yield'}}
  %0 = topt.reduce %a inits(%b) dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    llvm.unreachable
  }
  return
}

// -----

func.func @window_size(%a: tensor<8xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{window must hold nothing below 1, but holds 0}}
  %0 = topt.reduce_window %a inits(%b) window = [0] strides = [2] base_dilations = [1] window_dilations = [1] low = [0] high = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<4xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @window_count(%a: tensor<8x8xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{window [281474976710656, 2] has more than 2^48 elements}}
  %0 = topt.reduce_window %a inits(%b) window = [281474976710656, 2] strides = [2] base_dilations = [1] window_dilations = [1] low = [0] high = [0] : (tensor<8x8xf32>, tensor<f32>) -> tensor<4xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @window_stride(%a: tensor<8xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{strides must hold nothing below 1}}
  %0 = topt.reduce_window %a inits(%b) window = [2] strides = [0] base_dilations = [1] window_dilations = [1] low = [0] high = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<4xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @window_base_dilation(%a: tensor<8xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{base_dilations must hold nothing below 1}}
  %0 = topt.reduce_window %a inits(%b) window = [2] strides = [2] base_dilations = [0] window_dilations = [1] low = [0] high = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<4xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @window_dilation(%a: tensor<8xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{window_dilations must hold nothing below 1}}
  %0 = topt.reduce_window %a inits(%b) window = [2] strides = [2] base_dilations = [1] window_dilations = [0] low = [0] high = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<4xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @window_low(%a: tensor<8xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{low must have length 1}}
  %0 = topt.reduce_window %a inits(%b) window = [2] strides = [2] base_dilations = [1] window_dilations = [1] low = [] high = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<4xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @window_high(%a: tensor<8xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{high must have length 1}}
  %0 = topt.reduce_window %a inits(%b) window = [2] strides = [2] base_dilations = [1] window_dilations = [1] low = [0] high = [0, 0] : (tensor<8xf32>, tensor<f32>) -> tensor<4xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @window_extent(%a: tensor<8xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{spreads 2 elements 281474976710656 apart}}
  %0 = topt.reduce_window %a inits(%b) window = [2] strides = [2] base_dilations = [1] window_dilations = [281474976710656] low = [0] high = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<4xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @window_combiner(%a: tensor<8xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{combiner must take}}
  %0 = topt.reduce_window %a inits(%b) window = [2] strides = [2] base_dilations = [1] window_dilations = [1] low = [0] high = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<4xf32> combiner(%x: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @scan_dimension(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{dimension names dimension 1, but the rank is 1}}
  %0 = topt.scan %a inits(%b) dimension = 1 : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32> combiner(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @scan_combiner(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{combiner must take}}
  %0 = topt.scan %a inits(%b) dimension = 0 : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32> combiner(%x: tensor<f32>, %y: tensor<f32>, %z: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @select_and_scatter_init(%a: tensor<8xf32>, %b: tensor<4xf32>, %c: tensor<1xf32>) {
  // expected-error @+1 {{init must be a scalar}}
  %0 = topt.select_and_scatter %a, %b init(%c) window = [2] strides = [2] low = [0] high = [0] : (tensor<8xf32>, tensor<4xf32>, tensor<1xf32>) -> tensor<8xf32> select(%x: tensor<f32>, %y: tensor<f32>) {
    %p = topt.compare lt %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    topt.yield %p : tensor<i1>
  } scatter(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @select_and_scatter_element(%a: tensor<8xf32>, %b: tensor<4xf64>, %c: tensor<f32>) {
  // expected-error @+1 {{operands must have one element type}}
  %0 = topt.select_and_scatter %a, %b init(%c) window = [2] strides = [2] low = [0] high = [0] : (tensor<8xf32>, tensor<4xf64>, tensor<f32>) -> tensor<8xf32> select(%x: tensor<f32>, %y: tensor<f32>) {
    %p = topt.compare lt %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    topt.yield %p : tensor<i1>
  } scatter(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @select_and_scatter_source(%a: tensor<8xf32>, %b: tensor<3xf32>, %c: tensor<f32>) {
  // expected-error @+1 {{source must have shape [4], but has shape [3]}}
  %0 = topt.select_and_scatter %a, %b init(%c) window = [2] strides = [2] low = [0] high = [0] : (tensor<8xf32>, tensor<3xf32>, tensor<f32>) -> tensor<8xf32> select(%x: tensor<f32>, %y: tensor<f32>) {
    %p = topt.compare lt %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    topt.yield %p : tensor<i1>
  } scatter(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @select_region(%a: tensor<8xf32>, %b: tensor<4xf32>, %c: tensor<f32>) {
  // expected-error @+1 {{select must yield ('tensor<i1>')}}
  %0 = topt.select_and_scatter %a, %b init(%c) window = [2] strides = [2] low = [0] high = [0] : (tensor<8xf32>, tensor<4xf32>, tensor<f32>) -> tensor<8xf32> select(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  } scatter(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @scatter_region(%a: tensor<8xf32>, %b: tensor<4xf32>, %c: tensor<f32>) {
  // expected-error @+1 {{scatter must yield ('tensor<f32>')}}
  %0 = topt.select_and_scatter %a, %b init(%c) window = [2] strides = [2] low = [0] high = [0] : (tensor<8xf32>, tensor<4xf32>, tensor<f32>) -> tensor<8xf32> select(%x: tensor<f32>, %y: tensor<f32>) {
    %p = topt.compare lt %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    topt.yield %p : tensor<i1>
  } scatter(%x: tensor<f32>, %y: tensor<f32>) {
    %p = topt.compare lt %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    topt.yield %p : tensor<i1>
  }
  return
}

// -----

func.func @sort_shapes(%a: tensor<4xf32>, %b: tensor<5xf32>) {
  // expected-error @+1 {{inputs must have one shape}}
  %0:2 = topt.sort %a, %b dimension = 0 : (tensor<4xf32>, tensor<5xf32>) -> (tensor<4xf32>, tensor<5xf32>) comparator(%x: tensor<f32>, %y: tensor<f32>) {
    %p = topt.compare lt %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    topt.yield %p : tensor<i1>
  }
  return
}

// -----

func.func @sort_dimension(%a: tensor<4xf32>) {
  // expected-error @+1 {{dimension names dimension -1, but the rank is 1}}
  %0 = topt.sort %a dimension = -1 : (tensor<4xf32>) -> tensor<4xf32> comparator(%x: tensor<f32>, %y: tensor<f32>) {
    %p = topt.compare lt %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    topt.yield %p : tensor<i1>
  }
  return
}

// -----

func.func @sort_comparator(%a: tensor<4xf32>) {
  // expected-error @+1 {{comparator must yield ('tensor<i1>')}}
  %0 = topt.sort %a dimension = 0 : (tensor<4xf32>) -> tensor<4xf32> comparator(%x: tensor<f32>, %y: tensor<f32>) {
    topt.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @top_k_scalar(%a: tensor<f32>) {
  // expected-error @+1 {{operand must have rank 1 or more, but has shape []}}
  %0:2 = topt.top_k %a k = 1 : (tensor<f32>) -> (tensor<1xf32>, tensor<1xi32>)
  return
}

// -----

func.func @top_k_count(%a: tensor<4xf32>) {
  // expected-error @+1 {{k must be from 0 to the last size of shape [4], but is 5}}
  %0:2 = topt.top_k %a k = 5 : (tensor<4xf32>) -> (tensor<5xf32>, tensor<5xi32>)
  return
}

// -----

func.func @top_k_indices(%a: tensor<4294967296xf32>) {
  // expected-error @+1 {{does not fit the 'i32' of the indices}}
  %0:2 = topt.top_k %a k = 1 : (tensor<4294967296xf32>) -> (tensor<1xf32>, tensor<1xi32>)
  return
}

// -----

func.func @dot_lhs(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{lhs names dimension 0 twice}}
  %0 = topt.dot_general %a, %a batching = [0] x [0] contracting = [0] x [1] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @dot_rhs(%a: tensor<2xf32>) {
  // expected-error @+1 {{rhs names dimension 1, but the rank is 1}}
  %0 = topt.dot_general %a, %a contracting = [0] x [1] : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
  return
}

// -----

func.func @dot_batching(%a: tensor<2xf32>) {
  // expected-error @+1 {{batching dimensions must pair up with equal sizes}}
  %0 = topt.dot_general %a, %a batching = [0] x [] contracting = [] x [] : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @dot_contracting(%a: tensor<2x3xf32>, %b: tensor<4x5xf32>) {
  // expected-error @+1 {{contracting dimensions must pair up with equal sizes, but are [1] of shape [2, 3] and [0] of shape [4, 5]}}
  %0 = topt.dot_general %a, %b contracting = [1] x [0] : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @dot_real_result(%a: tensor<2xf32>, %b: tensor<2xcomplex<f32>>) {
  // expected-error @+1 {{result must be complex, as an operand is, but has elements of 'f32'}}
  %0 = topt.dot_general %a, %b contracting = [0] x [0] : (tensor<2xf32>, tensor<2xcomplex<f32>>) -> tensor<f32>
  return
}

// -----

func.func @convolution_rank(%a: tensor<8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{lhs must have rank 2 or more, but has shape [8]}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] : (tensor<8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_ranks(%a: tensor<2x4x8xf32>, %b: tensor<6x4xf32>) {
  // expected-error @+1 {{operands must have one rank, but have shapes [2, 4, 8] and [6, 4]}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x4xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_input(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{input names dimension 1 twice}}
  %0 = topt.convolution %a, %b input = [0, 1, 1] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_kernel(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{kernel must have length 3}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_output(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{output names dimension 3}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 3] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_stride(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{strides must hold nothing below 1}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [0] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_low(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{low must have length 1}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_high(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{high must have length 1}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_lhs_dilation(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{lhs_dilation must hold nothing below 1}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [0] rhs_dilation = [1] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_rhs_dilation(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{rhs_dilation must hold nothing below 1}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [0] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_reversal(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{reversal must have length 1}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [] : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_no_groups(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{group counts must be positive, and one of them 1, but are 0 and 1}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] feature_groups = 0 : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_both_groups(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{but are 2 and 2}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] feature_groups = 2 batch_groups = 2 : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_batch_groups(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{cannot divide 2 batch entries into 3 groups}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] batch_groups = 3 : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_input_groups(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{cannot divide 4 input features into 3 groups}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] feature_groups = 3 : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_output_groups(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{cannot divide 6 output features into 4 groups}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] feature_groups = 4 : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_features(%a: tensor<2x4x8xf32>, %b: tensor<6x5x3xf32>) {
  // expected-error @+1 {{kernel must have 4 input features, but has shape [6, 5, 3]}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x5x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_real_result(%a: tensor<2x4x8xf32>, %b: tensor<6x4x3xcomplex<f32>>) {
  // expected-error @+1 {{result must be complex}}
  %0 = topt.convolution %a, %b input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] : (tensor<2x4x8xf32>, tensor<6x4x3xcomplex<f32>>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @fft_no_lengths(%a: tensor<8xcomplex<f32>>) {
  // expected-error @+1 {{lengths must have 1 to 3 entries, but is []}}
  %0 = topt.fft fft %a lengths = [] : (tensor<8xcomplex<f32>>) -> tensor<8xcomplex<f32>>
  return
}

// -----

func.func @fft_negative_length(%a: tensor<?xcomplex<f32>>) {
  // expected-error @+1 {{lengths must hold nothing below 0}}
  %0 = topt.fft fft %a lengths = [-2] : (tensor<?xcomplex<f32>>) -> tensor<?xcomplex<f32>>
  return
}

// -----

func.func @fft_rank(%a: tensor<8xcomplex<f32>>) {
  // expected-error @+1 {{operand must have rank 2 or more, but has shape [8]}}
  %0 = topt.fft fft %a lengths = [8, 8] : (tensor<8xcomplex<f32>>) -> tensor<8xcomplex<f32>>
  return
}

// -----

func.func @fft_of_reals(%a: tensor<8xf32>) {
  // expected-error @+1 {{fft takes complex values, but got 'f32'}}
  %0 = topt.fft fft %a lengths = [8] : (tensor<8xf32>) -> tensor<8xcomplex<f32>>
  return
}

// -----

func.func @rfft_of_halves(%a: tensor<8xf16>) {
  // expected-error @+1 {{rfft takes 'f32' or 'f64', but got 'f16'}}
  %0 = topt.fft rfft %a lengths = [8] : (tensor<8xf16>) -> tensor<5xcomplex<f32>>
  return
}

// -----

func.func @irfft_shape(%a: tensor<8xcomplex<f32>>) {
  // expected-error @+1 {{operand must have shape [5] for lengths [8], but has shape [8]}}
  %0 = topt.fft irfft %a lengths = [8] : (tensor<8xcomplex<f32>>) -> tensor<8xf32>
  return
}

// -----

func.func @band_part_rank(%a: tensor<5xf32>, %b: tensor<i32>) {
  // expected-error @+1 {{'topt.band_part' op input must have rank 2 or more, but has shape [5]}}
  %0 = topt.band_part %a, %b, %b : (tensor<5xf32>, tensor<i32>, tensor<i32>) -> tensor<5xf32>
  return
}

// -----

func.func @band_part_lower(%a: tensor<4x4xf32>, %b: tensor<2xi32>, %c: tensor<i32>) {
  // expected-error @+1 {{num_lower must be a scalar, but has shape [2]}}
  %0 = topt.band_part %a, %b, %c : (tensor<4x4xf32>, tensor<2xi32>, tensor<i32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @band_part_upper(%a: tensor<4x4xf32>, %b: tensor<i32>, %c: tensor<1x1xi32>) {
  // expected-error @+1 {{num_upper must be a scalar, but has shape [1, 1]}}
  %0 = topt.band_part %a, %b, %c : (tensor<4x4xf32>, tensor<i32>, tensor<1x1xi32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @band_part_bound_type(%a: tensor<4x4xf32>, %b: tensor<ui32>, %c: tensor<i32>) {
  // expected-error @+1 {{num_lower must be 'i32' or 'i64', but is 'ui32'}}
  %0 = topt.band_part %a, %b, %c : (tensor<4x4xf32>, tensor<ui32>, tensor<i32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @diag_of_scalar(%a: tensor<f32>) {
  // expected-error @+1 {{input must have rank 1 or more, but has shape []}}
  %0 = topt.diag %a : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @diag_negative_batch(%a: tensor<4xf32>) {
  // expected-error @+1 {{batch_dims must be from 0 to 64, but is -1}}
  %0 = topt.diag %a batch_dims = -1 : (tensor<4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @diag_only_batch(%a: tensor<4xf32>) {
  // expected-error @+1 {{input must have rank 2 or more, but has shape [4]}}
  %0 = topt.diag %a batch_dims = 1 : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @diag_offset_rank(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{takes an offset only for matrices, but has batch_dims = 0 and shape [2, 3]}}
  %0 = topt.diag %a offset = 1 : (tensor<2x3xf32>) -> tensor<2x3x2x3xf32>
  return
}

// -----

func.func @diag_huge_offset(%a: tensor<4xf32>) {
  // expected-error @+1 {{offset must hold nothing below -281474976710656}}
  %0 = topt.diag %a offset = -9223372036854775808 : (tensor<4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @diag_part_rank(%a: tensor<4xf32>) {
  // expected-error @+1 {{input must have rank 2 or more, but has shape [4]}}
  %0 = topt.diag_part %a : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @diag_part_odd_rank(%a: tensor<4x4x4xf32>) {
  // expected-error @+1 {{input must have two equal halves after 0 batch dimensions, but has shape [4, 4, 4]}}
  %0 = topt.diag_part %a : (tensor<4x4x4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @diag_part_halves(%a: tensor<2x3x3x2xf32>) {
  // expected-error @+1 {{but has shape [2, 3, 3, 2]}}
  %0 = topt.diag_part %a : (tensor<2x3x3x2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @tridiagonal_element(%a: tensor<8xf64>, %b: tensor<8xf32>, %c: tensor<8x2xf32>) {
  // expected-error @+1 {{operands must have one element type}}
  %0:2 = topt.tridiagonal_solve %a, %b, %b, %c : (tensor<8xf64>, tensor<8xf32>, tensor<8xf32>, tensor<8x2xf32>) -> (tensor<8x2xf32>, tensor<i32>)
  return
}

// -----

func.func @tridiagonal_halves(%a: tensor<8xf16>, %b: tensor<8x2xf16>) {
  // expected-error @+1 {{needs elements of 32 bits or more, but has 'f16'}}
  %0:2 = topt.tridiagonal_solve %a, %a, %a, %b : (tensor<8xf16>, tensor<8xf16>, tensor<8xf16>, tensor<8x2xf16>) -> (tensor<8x2xf16>, tensor<i32>)
  return
}

// -----

func.func @tridiagonal_diagonals(%a: tensor<7xf32>, %b: tensor<8xf32>, %c: tensor<8x2xf32>) {
  // expected-error @+1 {{diagonals must have one shape, but have [7] and [8]}}
  %0:2 = topt.tridiagonal_solve %a, %b, %b, %c : (tensor<7xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8x2xf32>) -> (tensor<8x2xf32>, tensor<i32>)
  return
}

// -----

func.func @tridiagonal_scalars(%a: tensor<f32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{each diagonal must have rank 1 or more, but has shape []}}
  %0:2 = topt.tridiagonal_solve %a, %a, %a, %b : (tensor<f32>, tensor<f32>, tensor<f32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<i32>)
  return
}

// -----

func.func @tridiagonal_rhs(%a: tensor<8xf32>) {
  // expected-error @+1 {{rhs must have shape [8, ?], but has shape [8]}}
  %0:2 = topt.tridiagonal_solve %a, %a, %a, %a : (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> (tensor<8xf32>, tensor<i32>)
  return
}

// -----

func.func @cholesky_square(%a: tensor<3x4xf32>) {
  // expected-error @+1 {{a must hold square matrices, but has shape [3, 4]}}
  %0:2 = topt.cholesky %a : (tensor<3x4xf32>) -> (tensor<3x4xf32>, tensor<i32>)
  return
}

// -----

func.func @lu_rank(%a: tensor<4xf32>) {
  // expected-error @+1 {{a must have rank 2 or more, but has shape [4]}}
  %0:3 = topt.lu %a : (tensor<4xf32>) -> (tensor<4xf32>, tensor<4xi32>, tensor<i32>)
  return
}

// -----

func.func @triangular_square(%a: tensor<4xf32>, %b: tensor<4x2xf32>) {
  // expected-error @+1 {{a must have rank 2 or more}}
  %0 = topt.triangular_solve %a, %b transpose_a = none : (tensor<4xf32>, tensor<4x2xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @triangular_element(%a: tensor<4x4xf64>, %b: tensor<4x4xf32>) {
  // expected-error @+1 {{operands must have one element type}}
  %0 = topt.triangular_solve %a, %b transpose_a = none : (tensor<4x4xf64>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @triangular_side(%a: tensor<4x4xf32>, %b: tensor<4x2xf32>) {
  // expected-error @+1 {{b must have shape [?, 4], but has shape [4, 2]}}
  %0 = topt.triangular_solve %a, %b transpose_a = none : (tensor<4x4xf32>, tensor<4x2xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @while_condition(%a: tensor<i32>) {
  // expected-error @+1 {{cond must yield ('tensor<i1>'), but yields ('tensor<i32>')}}
  %0 = topt.while (%a) : (tensor<i32>) -> tensor<i32> cond(%x: tensor<i32>) {
    %p = topt.constant dense<true> : tensor<i1>
    topt.yield %x : tensor<i32>
  } body(%x: tensor<i32>) {
    %f = topt.constant dense<0.0> : tensor<f32>
    topt.yield %x : tensor<i32>
  }
  return
}

// -----

func.func @while_arguments(%a: tensor<i32>) {
  // expected-error @+1 {{body must take ('tensor<i32>'), but takes ('tensor<i64>')}}
  %0 = topt.while (%a) : (tensor<i32>) -> tensor<i32> cond(%x: tensor<i32>) {
    %p = topt.constant dense<true> : tensor<i1>
    topt.yield %p : tensor<i1>
  } body(%x: tensor<i64>) {
    %f = topt.constant dense<0.0> : tensor<f32>
    topt.yield %x : tensor<i64>
  }
  return
}

// -----

func.func @while_carries(%a: tensor<i32>) {
  // expected-error @+1 {{body must yield ('tensor<i32>'), but yields ('tensor<f32>')}}
  %0 = topt.while (%a) : (tensor<i32>) -> tensor<i32> cond(%x: tensor<i32>) {
    %p = topt.constant dense<true> : tensor<i1>
    topt.yield %p : tensor<i1>
  } body(%x: tensor<i32>) {
    %f = topt.constant dense<0.0> : tensor<f32>
    topt.yield %f : tensor<f32>
  }
  return
}

// -----

func.func @case_index_shape(%a: tensor<2xi32>) {
  // expected-error @+1 {{index must be a scalar, but has shape [2]}}
  topt.case %a : (tensor<2xi32>) -> () {
    topt.yield
  }
  return
}

// -----

func.func @case_index_type(%a: tensor<i64>) {
  // expected-error @+1 {{index must be 'i32', but is 'i64'}}
  topt.case %a : (tensor<i64>) -> () {
    topt.yield
  }
  return
}

// -----

func.func @case_no_branch(%a: tensor<i32>) {
  // expected-error @+1 {{needs a branch}}
  topt.case %a : (tensor<i32>) -> ()
  return
}

// -----

func.func @case_arguments(%a: tensor<i32>) {
  // expected-error @+1 {{branch 0 must take (), but takes ('tensor<f32>')}}
  topt.case %a : (tensor<i32>) -> () {
  ^bb0(%x: tensor<f32>):
    topt.yield
  }
  return
}

// -----

func.func @case_results(%a: tensor<i32>) {
  // expected-error @+1 {{type #0 'tensor<i32>' should match successor input type #0 'tensor<f32>'}}
  %0 = topt.case %a : (tensor<i32>) -> tensor<f32> {
    // expected-note @+1 {{region branch point}}
    topt.yield %a : tensor<i32>
  }
  return
}

// -----

func.func @nameless_callee() {
  // expected-error @+1 {{callee must have a name}}
  topt.custom_call ""() [] : () -> ()
  return
}

// -----

func.func @stray_yield() {
  // expected-error @+1 {{must end a region of a topt op}}
  topt.yield
}

// -----

func.func @size_of_no_dimension(%a: tensor<?xf32>) {
  // expected-error @+1 {{dimension}}
  %0 = topt.dimension_size %a dimension = 1 : (tensor<?xf32>) -> tensor<i64>
  return
}

// -----

func.func @dynamic_with_static_result(%a: tensor<?xf32>) {
  // expected-error @+1 {{result must have a '?', but has shape [4]}}
  %0 = topt.dynamic_reshape %a sizes() : (tensor<?xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @assertion_condition(%c: tensor<2xi1>) {
  // expected-error @+1 {{condition must be a scalar, but has shape [2]}}
  topt.shape_assertion %c, "no" : tensor<2xi1>
  return
}

// -----

func.func @assertion_values(%c: tensor<i1>, %n: tensor<i32>) {
  // expected-error @+1 {{values must be 'i64' scalars, but are ('tensor<i32>')}}
  topt.shape_assertion %c, "no"(%n) : tensor<i1>, tensor<i32>
  return
}

// -----

func.func @dynamic_iota_dimension(%n: tensor<i64>) {
  // expected-error @+1 {{dimension names dimension 1, but the rank is 1}}
  %0 = topt.dynamic_iota sizes(%n) dimension = 1 : (tensor<i64>) -> tensor<?xi32>
  return
}

// -----

func.func @dynamic_generator_state(%s: tensor<4xui64>, %n: tensor<i64>) {
  // expected-error @+1 {{state must be a vector of 2 or 3 'ui64'}}
  %0:2 = topt.dynamic_rng_bit_generator philox %s sizes(%n) : (tensor<4xui64>, tensor<i64>) -> (tensor<4xui64>, tensor<?xui32>)
  return
}

// -----

func.func @dynamic_pad_amounts(%a: tensor<?x?xf32>, %v: tensor<f32>, %n: tensor<i64>) {
  // expected-error @+1 {{needs three amounts for each dimension of shape [?, ?], but has 3}}
  %0 = topt.dynamic_pad %a, %v low(%n) high(%n) interior(%n) : (tensor<?x?xf32>, tensor<f32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?x?xf32>
  return
}

// -----

func.func @dynamic_pad_rank(%a: tensor<?xf32>, %v: tensor<f32>, %n: tensor<i64>) {
  // expected-error @+1 {{the shape of the result must have length 1, but has length 2}}
  %0 = topt.dynamic_pad %a, %v low(%n) high(%n) interior(%n) : (tensor<?xf32>, tensor<f32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?x?xf32>
  return
}

// -----

func.func @sized_slice_stride(%a: tensor<?xf32>, %n: tensor<i64>) {
  // expected-error @+1 {{strides must hold nothing below 1, but holds 0}}
  %0 = topt.sized_slice %a[%n] sizes(%n) strides = [0] : (tensor<?xf32>, tensor<i64>, tensor<i64>) -> tensor<?xf32>
  return
}

// -----

func.func @sized_slice_box(%a: tensor<?x2xf32>, %n: tensor<i64>) {
  // expected-error @+1 {{box of shape [?, 3] does not fit in shape [?, 2]}}
  %0 = topt.sized_slice %a[%n, %n] sizes(%n) strides = [1, 1] : (tensor<?x2xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?x3xf32>
  return
}

// -----

func.func @dynamic_gather_shape(%a: tensor<4x?xf32>, %i: tensor<2xi32>, %n: tensor<i64>) {
  // expected-error @+1 {{result must have shape [2, ?, ?], but has shape [3, 4, ?]}}
  %0 = topt.dynamic_gather %a[%i] sizes(%n) offset_dims = [1, 2] start_index_map = [0] index_vector_dim = 1 : (tensor<4x?xf32>, tensor<2xi32>, tensor<i64>) -> tensor<3x4x?xf32>
  return
}

// -----

func.func @dynamic_gather_box(%a: tensor<4x?xf32>, %i: tensor<2xi32>, %n: tensor<i64>) {
  // expected-error @+1 {{box of shape [5, ?] does not fit in shape [4, ?]}}
  %0 = topt.dynamic_gather %a[%i] sizes(%n) offset_dims = [1, 2] start_index_map = [0] index_vector_dim = 1 : (tensor<4x?xf32>, tensor<2xi32>, tensor<i64>) -> tensor<2x5x?xf32>
  return
}

// -----

func.func @dynamic_size_type(%a: tensor<?xf32>, %n: tensor<i32>) {
  // expected-error @+1 {{needs an 'i64' scalar for each '?' of ('tensor<?xf32>'), but is given ('tensor<i32>')}}
  %0 = topt.dynamic_reshape %a sizes(%n) : (tensor<?xf32>, tensor<i32>) -> tensor<?xf32>
  return
}

// -----

func.func @dynamic_broadcast_size(%a: tensor<3xf32>, %n: tensor<i64>) {
  // expected-error @+1 {{cannot broadcast shape [3] to [?, 2] along dimensions [1]}}
  %0 = topt.dynamic_broadcast %a sizes(%n) dimensions = [1] : (tensor<3xf32>, tensor<i64>) -> tensor<?x2xf32>
  return
}

// -----

func.func @call_without_sizes() {
  // expected-error @+1 {{needs an 'i64' scalar for each '?' of ('tensor<?xf32>'), but is given ()}}
  %0 = topt.custom_call "f"() [] : () -> tensor<?xf32>
  return
}
