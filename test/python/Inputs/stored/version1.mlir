// Every op, attribute and element type of version 1. Never change this file or its other forms.
module @every_op {
  func.func @main(%arg0: tensor<?xf32>) -> (tensor<150xf32>, tensor<30xi32>, tensor<24xi1>, tensor<3xi8>, tensor<3xi16>, tensor<3xi64>, tensor<3xui8>, tensor<3xui16>, tensor<3xui32>, tensor<3xui64>, tensor<3xf16>, tensor<3xf64>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f64>>, tensor<3xf32>, tensor<150xi1>, tensor<9xi1>, tensor<2xui64>, tensor<3xui32>, tensor<2xui64>, tensor<3xui32>, tensor<?x3xf32>, tensor<1x?xf32>, tensor<3x3xf32>, tensor<5xf32>, tensor<2x2xf32>, tensor<3x3xf32>, tensor<2x4xf32>, tensor<2x3x4xf32>, tensor<3xf32>, tensor<2x5xf32>, tensor<3x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x2xf32>, tensor<3x2xi32>, tensor<2x3x3xf32>, tensor<1x5x2xf32>, tensor<2x6x3xf32>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>, tensor<2xcomplex<f32>>, tensor<3xf32>, tensor<3x3xf32>, tensor<3x4x4xf32>, tensor<2x2xf32>, tensor<3x3xf32>, tensor<i32>, tensor<3x3xf32>, tensor<i32>, tensor<3x3xf32>, tensor<3xi32>, tensor<i32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<f32>, tensor<3xf32>, tensor<i64>, tensor<3xf32>, tensor<3xf32>) {
    %0 = topt.slice %arg0 [0:3] : (tensor<?xf32>) -> tensor<3xf32>
    %1 = topt.reverse %0 dimensions = [0] : (tensor<3xf32>) -> tensor<3xf32>
    %2 = topt.constant dense<2.000000e+00> : tensor<3xf32>
    %3 = topt.complex %0, %1 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xcomplex<f32>>
    %4 = topt.abs %0 : tensor<3xf32>
    %5 = topt.acos %0 : tensor<3xf32>
    %6 = topt.asin %0 : tensor<3xf32>
    %7 = topt.asinh %0 : tensor<3xf32>
    %8 = topt.atan %0 : tensor<3xf32>
    %9 = topt.atanh %0 : tensor<3xf32>
    %10 = topt.bessel_i1e %0 : tensor<3xf32>
    %11 = topt.cbrt %0 : tensor<3xf32>
    %12 = topt.ceil %0 : tensor<3xf32>
    %13 = topt.cos %0 : tensor<3xf32>
    %14 = topt.cosh %0 : tensor<3xf32>
    %15 = topt.digamma %0 : tensor<3xf32>
    %16 = topt.erf %0 : tensor<3xf32>
    %17 = topt.erf_inv %0 : tensor<3xf32>
    %18 = topt.erfc %0 : tensor<3xf32>
    %19 = topt.exp %0 : tensor<3xf32>
    %20 = topt.expm1 %0 : tensor<3xf32>
    %21 = topt.floor %0 : tensor<3xf32>
    %22 = topt.lgamma %0 : tensor<3xf32>
    %23 = topt.log %0 : tensor<3xf32>
    %24 = topt.log1p %0 : tensor<3xf32>
    %25 = topt.logistic %0 : tensor<3xf32>
    %26 = topt.neg %0 : tensor<3xf32>
    %27 = topt.round %0 : tensor<3xf32>
    %28 = topt.round_even %0 : tensor<3xf32>
    %29 = topt.rsqrt %0 : tensor<3xf32>
    %30 = topt.sign %0 : tensor<3xf32>
    %31 = topt.sin %0 : tensor<3xf32>
    %32 = topt.sinh %0 : tensor<3xf32>
    %33 = topt.sqrt %0 : tensor<3xf32>
    %34 = topt.tan %0 : tensor<3xf32>
    %35 = topt.tanh %0 : tensor<3xf32>
    %36 = topt.add %0, %1 : tensor<3xf32>
    %37 = topt.atan2 %0, %1 : tensor<3xf32>
    %38 = topt.div %0, %1 : tensor<3xf32>
    %39 = topt.max %0, %1 : tensor<3xf32>
    %40 = topt.min %0, %1 : tensor<3xf32>
    %41 = topt.mul %0, %1 : tensor<3xf32>
    %42 = topt.next_after %0, %1 : tensor<3xf32>
    %43 = topt.pow %0, %1 : tensor<3xf32>
    %44 = topt.rem %0, %1 : tensor<3xf32>
    %45 = topt.sub %0, %1 : tensor<3xf32>
    %46 = topt.add %0, %2 : tensor<3xf32>
    %47 = topt.acosh %46 : tensor<3xf32>
    %48 = topt.polygamma %2, %0 : tensor<3xf32>
    %49 = topt.zeta %2, %0 : tensor<3xf32>
    %50 = topt.real %3 : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
    %51 = topt.imag %3 : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
    %52 = topt.reduce_precision %0 exponent_bits = 5 mantissa_bits = 0 : tensor<3xf32>
    %53 = topt.clamp %1, %0, %2 : tensor<3xf32>
    %54 = topt.compare lt %0, %1 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %55 = topt.select %54, %0, %2 : (tensor<3xi1>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %56 = topt.concatenate %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %47, %48, %49, %50, %51, %52, %53, %55 dimension = 0 : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<150xf32>
    %57 = topt.bitcast %0 : (tensor<3xf32>) -> tensor<3xi32>
    %58 = topt.iota dimension = 0 : tensor<3xi32>
    %59 = topt.constant dense<[-7, 6, 100]> : tensor<3xi32>
    %60 = topt.clz %57 : tensor<3xi32>
    %61 = topt.popcnt %57 : tensor<3xi32>
    %62 = topt.not %57 : tensor<3xi32>
    %63 = topt.and %57, %59 : tensor<3xi32>
    %64 = topt.or %57, %59 : tensor<3xi32>
    %65 = topt.xor %57, %59 : tensor<3xi32>
    %66 = topt.mulhi %57, %59 : tensor<3xi32>
    %67 = topt.shift_left %59, %58 : tensor<3xi32>
    %68 = topt.shift_right_arithmetic %59, %58 : tensor<3xi32>
    %69 = topt.shift_right_logical %59, %58 : tensor<3xi32>
    %70 = topt.concatenate %60, %61, %62, %63, %64, %65, %66, %67, %68, %69 dimension = 0 : (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> tensor<30xi32>
    %71 = topt.compare eq %0, %1 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %72 = topt.compare ne %0, %1 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %73 = topt.compare le %0, %1 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %74 = topt.compare gt %0, %1 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %75 = topt.compare ge %0, %1 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %76 = topt.compare lt %0, %1 total_order : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %77 = topt.is_finite %0 : (tensor<3xf32>) -> tensor<3xi1>
    %78 = topt.concatenate %71, %72, %73, %74, %75, %54, %76, %77 dimension = 0 : (tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>) -> tensor<24xi1>
    %79 = topt.constant dense<[1, 0, 3]> : tensor<3xi8>
    %80 = topt.constant dense<[1, 0, 3]> : tensor<3xi16>
    %81 = topt.constant dense<[1, 0, 3]> : tensor<3xi64>
    %82 = topt.constant dense<[1, 0, 3]> : tensor<3xui8>
    %83 = topt.constant dense<[1, 0, 3]> : tensor<3xui16>
    %84 = topt.constant dense<[1, 0, 3]> : tensor<3xui32>
    %85 = topt.constant dense<[1, 0, 3]> : tensor<3xui64>
    %86 = topt.constant dense<[1.000000e+00, 0.000000e+00, 3.000000e+00]> : tensor<3xf16>
    %87 = topt.constant dense<[1.000000e+00, 0.000000e+00, 3.000000e+00]> : tensor<3xf64>
    %88 = topt.constant dense<[(1.000000e+00,0.000000e+00), (0.000000e+00,0.000000e+00), (3.000000e+00,0.000000e+00)]> : tensor<3xcomplex<f32>>
    %89 = topt.constant dense<[(1.000000e+00,0.000000e+00), (0.000000e+00,0.000000e+00), (3.000000e+00,0.000000e+00)]> : tensor<3xcomplex<f64>>
    %90 = topt.constant dense<[1.500000e+00, 0.000000e+00, 3.000000e+00]> : tensor<3xbf16>
    %91 = topt.convert %90 : (tensor<3xbf16>) -> tensor<3xf32>
    %92 = topt.constant dense<"0x49922449922449922449922449922449922409"> : tensor<150xi1>
    %93 = topt.constant dense<true> : tensor<9xi1>
    %94 = topt.constant dense<[1, 2]> : tensor<2xui64>
    %next_state, %output = topt.rng_bit_generator three_fry %94 : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3xui32>)
    %next_state_0, %output_1 = topt.rng_bit_generator philox %94 : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3xui32>)
    %95 = topt.dimension_size %arg0 dimension = 0 : (tensor<?xf32>) -> tensor<i64>
    %96 = topt.dynamic_broadcast %0 sizes(%95) dimensions = [1] : (tensor<3xf32>, tensor<i64>) -> tensor<?x3xf32>
    %97 = topt.dynamic_reshape %arg0 sizes(%95) : (tensor<?xf32>, tensor<i64>) -> tensor<1x?xf32>
    %98 = topt.broadcast %0 dimensions = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
    %99 = topt.constant dense<[[9.000000e+00, 1.000000e+00, 2.000000e+00], [3.000000e+00, 7.000000e+00, 1.000000e+00], [1.000000e+00, 2.000000e+00, 8.000000e+00]]> : tensor<3x3xf32>
    %100 = topt.mul %98, %99 : tensor<3x3xf32>
    %101 = topt.constant dense<0.000000e+00> : tensor<f32>
    %102 = topt.constant dense<1> : tensor<i32>
    %103 = topt.transpose %100 permutation = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
    %104 = topt.pad %0, %101 low = [1] high = [-1] interior = [1] : (tensor<3xf32>, tensor<f32>) -> tensor<5xf32>
    %105 = topt.slice %100 [0:3:2, 1:3] : (tensor<3x3xf32>) -> tensor<2x2xf32>
    %106 = topt.dynamic_slice %100[%102, %102] sizes = [1, 2] : (tensor<3x3xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
    %107 = topt.neg %106 : tensor<1x2xf32>
    %108 = topt.dynamic_update_slice %100, %107[%102, %102] : (tensor<3x3xf32>, tensor<1x2xf32>, tensor<i32>, tensor<i32>) -> tensor<3x3xf32>
    %109 = topt.iota dimension = 0 : tensor<24xf32>
    %110 = topt.reshape %109 : (tensor<24xf32>) -> tensor<2x3x4xf32>
    %111 = topt.constant dense<[[2], [0]]> : tensor<2x1xi32>
    %112 = topt.gather %110[%111] offset_dims = [1] collapsed_slice_dims = [1] batching_dims = [0] x [0] start_index_map = [1] index_vector_dim = 1 slice_sizes = [1, 1, 4] indices_are_sorted : (tensor<2x3x4xf32>, tensor<2x1xi32>) -> tensor<2x4xf32>
    %113 = topt.scatter %110[%111], %112 update_window_dims = [1] inserted_window_dims = [1] batching_dims = [0] x [0] scatter_dims_to_operand_dims = [1] index_vector_dim = 1 indices_are_sorted unique_indices : (tensor<2x3x4xf32>, tensor<2x1xi32>, tensor<2x4xf32>) -> tensor<2x3x4xf32> combiner(%arg1: tensor<f32>, %arg2: tensor<f32>) {
      %143 = topt.add %arg1, %arg2 : tensor<f32>
      topt.yield %143 : tensor<f32>
    }
    %114 = topt.reduce %100 inits(%101) dimensions = [1] : (tensor<3x3xf32>, tensor<f32>) -> tensor<3xf32> combiner(%arg1: tensor<f32>, %arg2: tensor<f32>) {
      %143 = topt.add %arg1, %arg2 : tensor<f32>
      topt.yield %143 : tensor<f32>
    }
    %115 = topt.reduce_window %100 inits(%101) window = [2, 1] strides = [1, 2] base_dilations = [1, 3] window_dilations = [2, 1] low = [1, 0] high = [0, 2] : (tensor<3x3xf32>, tensor<f32>) -> tensor<2x5xf32> combiner(%arg1: tensor<f32>, %arg2: tensor<f32>) {
      %143 = topt.add %arg1, %arg2 : tensor<f32>
      topt.yield %143 : tensor<f32>
    }
    %116 = topt.scan %100 inits(%101) dimension = 1 reverse : (tensor<3x3xf32>, tensor<f32>) -> tensor<3x3xf32> combiner(%arg1: tensor<f32>, %arg2: tensor<f32>) {
      %143 = topt.add %arg1, %arg2 : tensor<f32>
      topt.yield %143 : tensor<f32>
    }
    %117 = topt.slice %1 [0:2] : (tensor<3xf32>) -> tensor<2xf32>
    %118 = topt.select_and_scatter %0, %117 init(%101) window = [2] strides = [2] low = [1] high = [0] : (tensor<3xf32>, tensor<2xf32>, tensor<f32>) -> tensor<3xf32> select(%arg1: tensor<f32>, %arg2: tensor<f32>) {
      %143 = topt.compare ge %arg1, %arg2 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      topt.yield %143 : tensor<i1>
    } scatter(%arg1: tensor<f32>, %arg2: tensor<f32>) {
      %143 = topt.add %arg1, %arg2 : tensor<f32>
      topt.yield %143 : tensor<f32>
    }
    %119 = topt.sort %1 dimension = 0 stable : (tensor<3xf32>) -> tensor<3xf32> comparator(%arg1: tensor<f32>, %arg2: tensor<f32>) {
      %143 = topt.compare lt %arg1, %arg2 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      topt.yield %143 : tensor<i1>
    }
    %values, %indices = topt.top_k %100 k = 2 : (tensor<3x3xf32>) -> (tensor<3x2xf32>, tensor<3x2xi32>)
    %120 = topt.dot_general %110, %110 batching = [0] x [0] contracting = [2] x [2] : (tensor<2x3x4xf32>, tensor<2x3x4xf32>) -> tensor<2x3x3xf32>
    %121 = topt.iota dimension = 0 : tensor<12xf32>
    %122 = topt.reshape %121 : (tensor<12xf32>) -> tensor<2x3x2xf32>
    %123 = topt.convolution %110, %122 input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 2, 1] strides = [2] low = [1] high = [2] lhs_dilation = [3] rhs_dilation = [4] reversal = [true] batch_groups = 2 : (tensor<2x3x4xf32>, tensor<2x3x2xf32>) -> tensor<1x5x2xf32>
    %124 = topt.reshape %122 : (tensor<2x3x2xf32>) -> tensor<6x1x2xf32>
    %125 = topt.convolution %110, %124 input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2] strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1] reversal = [false] feature_groups = 3 : (tensor<2x3x4xf32>, tensor<6x1x2xf32>) -> tensor<2x6x3xf32>
    %126 = topt.fft rfft %0 lengths = [3] : (tensor<3xf32>) -> tensor<2xcomplex<f32>>
    %127 = topt.fft fft %3 lengths = [3] : (tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
    %128 = topt.fft ifft %3 lengths = [3] : (tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
    %129 = topt.fft irfft %126 lengths = [3] : (tensor<2xcomplex<f32>>) -> tensor<3xf32>
    %130 = topt.constant dense<1> : tensor<i64>
    %131 = topt.constant dense<0> : tensor<i64>
    %132 = topt.band_part %100, %130, %131 : (tensor<3x3xf32>, tensor<i64>, tensor<i64>) -> tensor<3x3xf32>
    %133 = topt.diag %100 batch_dims = 1 offset = -1 : (tensor<3x3xf32>) -> tensor<3x4x4xf32>
    %134 = topt.broadcast %100 dimensions = [1, 2] : (tensor<3x3xf32>) -> tensor<2x3x3xf32>
    %135 = topt.diag_part %134 batch_dims = 1 offset = 1 : (tensor<2x3x3xf32>) -> tensor<2x2xf32>
    %x, %info = topt.tridiagonal_solve %0, %2, %1, %100 no_pivoting : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<i32>)
    %factor, %info_2 = topt.cholesky %100 lower : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<i32>)
    %lu, %pivots, %info_3 = topt.lu %100 : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xi32>, tensor<i32>)
    %136 = topt.triangular_solve %100, %100 left_side lower unit_diagonal transpose_a = none : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %137 = topt.triangular_solve %100, %100 transpose_a = transpose : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %138 = topt.triangular_solve %100, %100 left_side transpose_a = adjoint : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %139 = topt.while (%101) : (tensor<f32>) -> tensor<f32> cond(%arg1: tensor<f32>) {
      %143 = topt.constant dense<1.000000e+02> : tensor<f32>
      %144 = topt.compare lt %arg1, %143 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      topt.yield %144 : tensor<i1>
    } body(%arg1: tensor<f32>) {
      %143 = topt.constant dense<2.000000e+00> : tensor<f32>
      %144 = topt.mul %143, %arg1 : tensor<f32>
      %145 = topt.constant dense<1.000000e+00> : tensor<f32>
      %146 = topt.add %144, %145 : tensor<f32>
      topt.yield %146 : tensor<f32>
    }
    %140 = topt.case %102 : (tensor<i32>) -> tensor<3xf32> {
      %143 = topt.exp %0 : tensor<3xf32>
      topt.yield %143 : tensor<3xf32>
    }, {
      %143 = topt.neg %0 : tensor<3xf32>
      topt.yield %143 : tensor<3xf32>
    }
    %141 = topt.custom_call "first_parameter"(%0) [42] has_side_effect : (tensor<3xf32>) -> tensor<i64>
    %142 = topt.optimization_barrier %1 : (tensor<3xf32>) -> tensor<3xf32>
    %blob = topt.constant dense_resource<weights> : tensor<3xf32>
    %called = call @negate(%blob) : (tensor<3xf32>) -> tensor<3xf32> loc("model.py":1:2)
    return %56, %70, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %91, %92, %93, %next_state, %output, %next_state_0, %output_1, %96, %97, %103, %104, %105, %108, %112, %113, %114, %115, %116, %118, %119, %values, %indices, %120, %123, %125, %127, %128, %126, %129, %132, %133, %135, %x, %info, %factor, %info_2, %lu, %pivots, %info_3, %136, %137, %138, %139, %140, %141, %142, %called : tensor<150xf32>, tensor<30xi32>, tensor<24xi1>, tensor<3xi8>, tensor<3xi16>, tensor<3xi64>, tensor<3xui8>, tensor<3xui16>, tensor<3xui32>, tensor<3xui64>, tensor<3xf16>, tensor<3xf64>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f64>>, tensor<3xf32>, tensor<150xi1>, tensor<9xi1>, tensor<2xui64>, tensor<3xui32>, tensor<2xui64>, tensor<3xui32>, tensor<?x3xf32>, tensor<1x?xf32>, tensor<3x3xf32>, tensor<5xf32>, tensor<2x2xf32>, tensor<3x3xf32>, tensor<2x4xf32>, tensor<2x3x4xf32>, tensor<3xf32>, tensor<2x5xf32>, tensor<3x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x2xf32>, tensor<3x2xi32>, tensor<2x3x3xf32>, tensor<1x5x2xf32>, tensor<2x6x3xf32>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>, tensor<2xcomplex<f32>>, tensor<3xf32>, tensor<3x3xf32>, tensor<3x4x4xf32>, tensor<2x2xf32>, tensor<3x3xf32>, tensor<i32>, tensor<3x3xf32>, tensor<i32>, tensor<3x3xf32>, tensor<3xi32>, tensor<i32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<f32>, tensor<3xf32>, tensor<i64>, tensor<3xf32>, tensor<3xf32>
  }
  func.func private @negate(%x: tensor<3xf32>) -> tensor<3xf32> {
    %y = topt.neg %x : tensor<3xf32>
    return %y : tensor<3xf32>
  }
}

{-#
  dialect_resources: { builtin: { weights: "0x040000000000803F0000004000004040" } }
#-}
