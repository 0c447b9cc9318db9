"builtin.module"() <{sym_name = "every_op"}> ({
  "func.func"() <{function_type = (tensor<?xf32>) -> (tensor<150xf32>, tensor<30xi32>, tensor<24xi1>, tensor<3xi8>, tensor<3xi16>, tensor<3xi64>, tensor<3xui8>, tensor<3xui16>, tensor<3xui32>, tensor<3xui64>, tensor<3xf16>, tensor<3xf64>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f64>>, tensor<3xf32>, tensor<150xi1>, tensor<9xi1>, tensor<2xui64>, tensor<3xui32>, tensor<2xui64>, tensor<3xui32>, tensor<?x3xf32>, tensor<1x?xf32>, tensor<3x3xf32>, tensor<5xf32>, tensor<2x2xf32>, tensor<3x3xf32>, tensor<2x4xf32>, tensor<2x3x4xf32>, tensor<3xf32>, tensor<2x5xf32>, tensor<3x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x2xf32>, tensor<3x2xi32>, tensor<2x3x3xf32>, tensor<1x5x2xf32>, tensor<2x6x3xf32>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>, tensor<2xcomplex<f32>>, tensor<3xf32>, tensor<3x3xf32>, tensor<3x4x4xf32>, tensor<2x2xf32>, tensor<3x3xf32>, tensor<i32>, tensor<3x3xf32>, tensor<i32>, tensor<3x3xf32>, tensor<3xi32>, tensor<i32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<f32>, tensor<3xf32>, tensor<i64>, tensor<3xf32>, tensor<3xf32>), sym_name = "main"}> ({
  ^bb0(%arg1: tensor<?xf32>):
    %1 = "topt.slice"(%arg1) <{limit = array<i64: 3>, start = array<i64: 0>, stride = array<i64: 1>}> : (tensor<?xf32>) -> tensor<3xf32>
    %2 = "topt.reverse"(%1) <{dimensions = array<i64: 0>}> : (tensor<3xf32>) -> tensor<3xf32>
    %3 = "topt.constant"() <{value = dense<2.000000e+00> : tensor<3xf32>}> : () -> tensor<3xf32>
    %4 = "topt.complex"(%1, %2) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xcomplex<f32>>
    %5 = "topt.abs"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %6 = "topt.acos"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %7 = "topt.asin"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %8 = "topt.asinh"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %9 = "topt.atan"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %10 = "topt.atanh"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %11 = "topt.bessel_i1e"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %12 = "topt.cbrt"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %13 = "topt.ceil"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %14 = "topt.cos"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %15 = "topt.cosh"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %16 = "topt.digamma"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %17 = "topt.erf"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %18 = "topt.erf_inv"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %19 = "topt.erfc"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %20 = "topt.exp"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %21 = "topt.expm1"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %22 = "topt.floor"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %23 = "topt.lgamma"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %24 = "topt.log"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %25 = "topt.log1p"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %26 = "topt.logistic"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %27 = "topt.neg"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %28 = "topt.round"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %29 = "topt.round_even"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %30 = "topt.rsqrt"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %31 = "topt.sign"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %32 = "topt.sin"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %33 = "topt.sinh"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %34 = "topt.sqrt"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %35 = "topt.tan"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %36 = "topt.tanh"(%1) : (tensor<3xf32>) -> tensor<3xf32>
    %37 = "topt.add"(%1, %2) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %38 = "topt.atan2"(%1, %2) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %39 = "topt.div"(%1, %2) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %40 = "topt.max"(%1, %2) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %41 = "topt.min"(%1, %2) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %42 = "topt.mul"(%1, %2) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %43 = "topt.next_after"(%1, %2) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %44 = "topt.pow"(%1, %2) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %45 = "topt.rem"(%1, %2) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %46 = "topt.sub"(%1, %2) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %47 = "topt.add"(%1, %3) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %48 = "topt.acosh"(%47) : (tensor<3xf32>) -> tensor<3xf32>
    %49 = "topt.polygamma"(%3, %1) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %50 = "topt.zeta"(%3, %1) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %51 = "topt.real"(%4) : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
    %52 = "topt.imag"(%4) : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
    %53 = "topt.reduce_precision"(%1) <{exponent_bits = 5 : i64, mantissa_bits = 0 : i64}> : (tensor<3xf32>) -> tensor<3xf32>
    %54 = "topt.clamp"(%2, %1, %3) : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %55 = "topt.compare"(%1, %2) <{direction = 2 : i32}> : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %56 = "topt.select"(%55, %1, %3) : (tensor<3xi1>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %57 = "topt.concatenate"(%5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %48, %49, %50, %51, %52, %53, %54, %56) <{dimension = 0 : i64}> : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<150xf32>
    %58 = "topt.bitcast"(%1) : (tensor<3xf32>) -> tensor<3xi32>
    %59 = "topt.iota"() <{dimension = 0 : i64}> : () -> tensor<3xi32>
    %60 = "topt.constant"() <{value = dense<[-7, 6, 100]> : tensor<3xi32>}> : () -> tensor<3xi32>
    %61 = "topt.clz"(%58) : (tensor<3xi32>) -> tensor<3xi32>
    %62 = "topt.popcnt"(%58) : (tensor<3xi32>) -> tensor<3xi32>
    %63 = "topt.not"(%58) : (tensor<3xi32>) -> tensor<3xi32>
    %64 = "topt.and"(%58, %60) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
    %65 = "topt.or"(%58, %60) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
    %66 = "topt.xor"(%58, %60) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
    %67 = "topt.mulhi"(%58, %60) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
    %68 = "topt.shift_left"(%60, %59) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
    %69 = "topt.shift_right_arithmetic"(%60, %59) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
    %70 = "topt.shift_right_logical"(%60, %59) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
    %71 = "topt.concatenate"(%61, %62, %63, %64, %65, %66, %67, %68, %69, %70) <{dimension = 0 : i64}> : (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> tensor<30xi32>
    %72 = "topt.compare"(%1, %2) <{direction = 0 : i32}> : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %73 = "topt.compare"(%1, %2) <{direction = 1 : i32}> : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %74 = "topt.compare"(%1, %2) <{direction = 3 : i32}> : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %75 = "topt.compare"(%1, %2) <{direction = 4 : i32}> : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %76 = "topt.compare"(%1, %2) <{direction = 5 : i32}> : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %77 = "topt.compare"(%1, %2) <{direction = 2 : i32, total_order}> : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %78 = "topt.is_finite"(%1) : (tensor<3xf32>) -> tensor<3xi1>
    %79 = "topt.concatenate"(%72, %73, %74, %75, %76, %55, %77, %78) <{dimension = 0 : i64}> : (tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>) -> tensor<24xi1>
    %80 = "topt.constant"() <{value = dense<[1, 0, 3]> : tensor<3xi8>}> : () -> tensor<3xi8>
    %81 = "topt.constant"() <{value = dense<[1, 0, 3]> : tensor<3xi16>}> : () -> tensor<3xi16>
    %82 = "topt.constant"() <{value = dense<[1, 0, 3]> : tensor<3xi64>}> : () -> tensor<3xi64>
    %83 = "topt.constant"() <{value = dense<[1, 0, 3]> : tensor<3xui8>}> : () -> tensor<3xui8>
    %84 = "topt.constant"() <{value = dense<[1, 0, 3]> : tensor<3xui16>}> : () -> tensor<3xui16>
    %85 = "topt.constant"() <{value = dense<[1, 0, 3]> : tensor<3xui32>}> : () -> tensor<3xui32>
    %86 = "topt.constant"() <{value = dense<[1, 0, 3]> : tensor<3xui64>}> : () -> tensor<3xui64>
    %87 = "topt.constant"() <{value = dense<[1.000000e+00, 0.000000e+00, 3.000000e+00]> : tensor<3xf16>}> : () -> tensor<3xf16>
    %88 = "topt.constant"() <{value = dense<[1.000000e+00, 0.000000e+00, 3.000000e+00]> : tensor<3xf64>}> : () -> tensor<3xf64>
    %89 = "topt.constant"() <{value = dense<[(1.000000e+00,0.000000e+00), (0.000000e+00,0.000000e+00), (3.000000e+00,0.000000e+00)]> : tensor<3xcomplex<f32>>}> : () -> tensor<3xcomplex<f32>>
    %90 = "topt.constant"() <{value = dense<[(1.000000e+00,0.000000e+00), (0.000000e+00,0.000000e+00), (3.000000e+00,0.000000e+00)]> : tensor<3xcomplex<f64>>}> : () -> tensor<3xcomplex<f64>>
    %91 = "topt.constant"() <{value = dense<[1.500000e+00, 0.000000e+00, 3.000000e+00]> : tensor<3xbf16>}> : () -> tensor<3xbf16>
    %92 = "topt.convert"(%91) : (tensor<3xbf16>) -> tensor<3xf32>
    %93 = "topt.constant"() <{value = dense<"0x49922449922449922449922449922449922409"> : tensor<150xi1>}> : () -> tensor<150xi1>
    %94 = "topt.constant"() <{value = dense<true> : tensor<9xi1>}> : () -> tensor<9xi1>
    %95 = "topt.constant"() <{value = dense<[1, 2]> : tensor<2xui64>}> : () -> tensor<2xui64>
    %96:2 = "topt.rng_bit_generator"(%95) <{algorithm = 0 : i32}> : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3xui32>)
    %97:2 = "topt.rng_bit_generator"(%95) <{algorithm = 1 : i32}> : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3xui32>)
    %98 = "topt.dimension_size"(%arg1) <{dimension = 0 : i64}> : (tensor<?xf32>) -> tensor<i64>
    %99 = "topt.dynamic_broadcast"(%1, %98) <{dimensions = array<i64: 1>}> : (tensor<3xf32>, tensor<i64>) -> tensor<?x3xf32>
    %100 = "topt.dynamic_reshape"(%arg1, %98) : (tensor<?xf32>, tensor<i64>) -> tensor<1x?xf32>
    %101 = "topt.broadcast"(%1) <{dimensions = array<i64: 1>}> : (tensor<3xf32>) -> tensor<3x3xf32>
    %102 = "topt.constant"() <{value = dense<[[9.000000e+00, 1.000000e+00, 2.000000e+00], [3.000000e+00, 7.000000e+00, 1.000000e+00], [1.000000e+00, 2.000000e+00, 8.000000e+00]]> : tensor<3x3xf32>}> : () -> tensor<3x3xf32>
    %103 = "topt.mul"(%101, %102) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %104 = "topt.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %105 = "topt.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %106 = "topt.transpose"(%103) <{permutation = array<i64: 1, 0>}> : (tensor<3x3xf32>) -> tensor<3x3xf32>
    %107 = "topt.pad"(%1, %104) <{high = array<i64: -1>, interior = array<i64: 1>, low = array<i64: 1>}> : (tensor<3xf32>, tensor<f32>) -> tensor<5xf32>
    %108 = "topt.slice"(%103) <{limit = array<i64: 3, 3>, start = array<i64: 0, 1>, stride = array<i64: 2, 1>}> : (tensor<3x3xf32>) -> tensor<2x2xf32>
    %109 = "topt.dynamic_slice"(%103, %105, %105) <{slice_sizes = array<i64: 1, 2>}> : (tensor<3x3xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
    %110 = "topt.neg"(%109) : (tensor<1x2xf32>) -> tensor<1x2xf32>
    %111 = "topt.dynamic_update_slice"(%103, %110, %105, %105) : (tensor<3x3xf32>, tensor<1x2xf32>, tensor<i32>, tensor<i32>) -> tensor<3x3xf32>
    %112 = "topt.iota"() <{dimension = 0 : i64}> : () -> tensor<24xf32>
    %113 = "topt.reshape"(%112) : (tensor<24xf32>) -> tensor<2x3x4xf32>
    %114 = "topt.constant"() <{value = dense<[[2], [0]]> : tensor<2x1xi32>}> : () -> tensor<2x1xi32>
    %115 = "topt.gather"(%113, %114) <{collapsed_slice_dims = array<i64: 1>, index_vector_dim = 1 : i64, indices_are_sorted, offset_dims = array<i64: 1>, operand_batching_dims = array<i64: 0>, slice_sizes = array<i64: 1, 1, 4>, start_index_map = array<i64: 1>, start_indices_batching_dims = array<i64: 0>}> : (tensor<2x3x4xf32>, tensor<2x1xi32>) -> tensor<2x4xf32>
    %116 = "topt.scatter"(%113, %114, %115) <{index_vector_dim = 1 : i64, indices_are_sorted, input_batching_dims = array<i64: 0>, inserted_window_dims = array<i64: 1>, scatter_dims_to_operand_dims = array<i64: 1>, scatter_indices_batching_dims = array<i64: 0>, unique_indices, update_window_dims = array<i64: 1>}> ({
    ^bb0(%arg16: tensor<f32>, %arg17: tensor<f32>):
      %166 = "topt.add"(%arg16, %arg17) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "topt.yield"(%166) : (tensor<f32>) -> ()
    }) : (tensor<2x3x4xf32>, tensor<2x1xi32>, tensor<2x4xf32>) -> tensor<2x3x4xf32>
    %117 = "topt.reduce"(%103, %104) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg14: tensor<f32>, %arg15: tensor<f32>):
      %165 = "topt.add"(%arg14, %arg15) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "topt.yield"(%165) : (tensor<f32>) -> ()
    }) : (tensor<3x3xf32>, tensor<f32>) -> tensor<3xf32>
    %118 = "topt.reduce_window"(%103, %104) <{base_dilations = array<i64: 1, 3>, padding_high = array<i64: 0, 2>, padding_low = array<i64: 1, 0>, window_dilations = array<i64: 2, 1>, window_dimensions = array<i64: 2, 1>, window_strides = array<i64: 1, 2>}> ({
    ^bb0(%arg12: tensor<f32>, %arg13: tensor<f32>):
      %164 = "topt.add"(%arg12, %arg13) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "topt.yield"(%164) : (tensor<f32>) -> ()
    }) : (tensor<3x3xf32>, tensor<f32>) -> tensor<2x5xf32>
    %119 = "topt.scan"(%103, %104) <{dimension = 1 : i64, reverse}> ({
    ^bb0(%arg10: tensor<f32>, %arg11: tensor<f32>):
      %163 = "topt.add"(%arg10, %arg11) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "topt.yield"(%163) : (tensor<f32>) -> ()
    }) : (tensor<3x3xf32>, tensor<f32>) -> tensor<3x3xf32>
    %120 = "topt.slice"(%2) <{limit = array<i64: 2>, start = array<i64: 0>, stride = array<i64: 1>}> : (tensor<3xf32>) -> tensor<2xf32>
    %121 = "topt.select_and_scatter"(%1, %120, %104) <{padding_high = array<i64: 0>, padding_low = array<i64: 1>, window_dimensions = array<i64: 2>, window_strides = array<i64: 2>}> ({
    ^bb0(%arg8: tensor<f32>, %arg9: tensor<f32>):
      %162 = "topt.compare"(%arg8, %arg9) <{direction = 5 : i32}> : (tensor<f32>, tensor<f32>) -> tensor<i1>
      "topt.yield"(%162) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg6: tensor<f32>, %arg7: tensor<f32>):
      %161 = "topt.add"(%arg6, %arg7) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "topt.yield"(%161) : (tensor<f32>) -> ()
    }) : (tensor<3xf32>, tensor<2xf32>, tensor<f32>) -> tensor<3xf32>
    %122 = "topt.sort"(%2) <{dimension = 0 : i64, is_stable}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %160 = "topt.compare"(%arg4, %arg5) <{direction = 2 : i32}> : (tensor<f32>, tensor<f32>) -> tensor<i1>
      "topt.yield"(%160) : (tensor<i1>) -> ()
    }) : (tensor<3xf32>) -> tensor<3xf32>
    %123:2 = "topt.top_k"(%103) <{k = 2 : i64}> : (tensor<3x3xf32>) -> (tensor<3x2xf32>, tensor<3x2xi32>)
    %124 = "topt.dot_general"(%113, %113) <{lhs_batching_dimensions = array<i64: 0>, lhs_contracting_dimensions = array<i64: 2>, rhs_batching_dimensions = array<i64: 0>, rhs_contracting_dimensions = array<i64: 2>}> : (tensor<2x3x4xf32>, tensor<2x3x4xf32>) -> tensor<2x3x3xf32>
    %125 = "topt.iota"() <{dimension = 0 : i64}> : () -> tensor<12xf32>
    %126 = "topt.reshape"(%125) : (tensor<12xf32>) -> tensor<2x3x2xf32>
    %127 = "topt.convolution"(%113, %126) <{batch_group_count = 2 : i64, feature_group_count = 1 : i64, input_dimensions = array<i64: 0, 1, 2>, kernel_dimensions = array<i64: 0, 1, 2>, lhs_dilation = array<i64: 3>, output_dimensions = array<i64: 0, 2, 1>, padding_high = array<i64: 2>, padding_low = array<i64: 1>, rhs_dilation = array<i64: 4>, window_reversal = array<i1: true>, window_strides = array<i64: 2>}> : (tensor<2x3x4xf32>, tensor<2x3x2xf32>) -> tensor<1x5x2xf32>
    %128 = "topt.reshape"(%126) : (tensor<2x3x2xf32>) -> tensor<6x1x2xf32>
    %129 = "topt.convolution"(%113, %128) <{batch_group_count = 1 : i64, feature_group_count = 3 : i64, input_dimensions = array<i64: 0, 1, 2>, kernel_dimensions = array<i64: 0, 1, 2>, lhs_dilation = array<i64: 1>, output_dimensions = array<i64: 0, 1, 2>, padding_high = array<i64: 0>, padding_low = array<i64: 0>, rhs_dilation = array<i64: 1>, window_reversal = array<i1: false>, window_strides = array<i64: 1>}> : (tensor<2x3x4xf32>, tensor<6x1x2xf32>) -> tensor<2x6x3xf32>
    %130 = "topt.fft"(%1) <{kind = 2 : i32, lengths = array<i64: 3>}> : (tensor<3xf32>) -> tensor<2xcomplex<f32>>
    %131 = "topt.fft"(%4) <{kind = 0 : i32, lengths = array<i64: 3>}> : (tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
    %132 = "topt.fft"(%4) <{kind = 1 : i32, lengths = array<i64: 3>}> : (tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
    %133 = "topt.fft"(%130) <{kind = 3 : i32, lengths = array<i64: 3>}> : (tensor<2xcomplex<f32>>) -> tensor<3xf32>
    %134 = "topt.constant"() <{value = dense<1> : tensor<i64>}> : () -> tensor<i64>
    %135 = "topt.constant"() <{value = dense<0> : tensor<i64>}> : () -> tensor<i64>
    %136 = "topt.band_part"(%103, %134, %135) : (tensor<3x3xf32>, tensor<i64>, tensor<i64>) -> tensor<3x3xf32>
    %137 = "topt.diag"(%103) <{batch_dims = 1 : i64, offset = -1 : i64}> : (tensor<3x3xf32>) -> tensor<3x4x4xf32>
    %138 = "topt.broadcast"(%103) <{dimensions = array<i64: 1, 2>}> : (tensor<3x3xf32>) -> tensor<2x3x3xf32>
    %139 = "topt.diag_part"(%138) <{batch_dims = 1 : i64, offset = 1 : i64}> : (tensor<2x3x3xf32>) -> tensor<2x2xf32>
    %140:2 = "topt.tridiagonal_solve"(%1, %3, %2, %103) <{no_pivoting}> : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<i32>)
    %141:2 = "topt.cholesky"(%103) <{lower}> : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<i32>)
    %142:3 = "topt.lu"(%103) : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xi32>, tensor<i32>)
    %143 = "topt.triangular_solve"(%103, %103) <{left_side, lower, transpose_a = 0 : i32, unit_diagonal}> : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %144 = "topt.triangular_solve"(%103, %103) <{transpose_a = 1 : i32}> : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %145 = "topt.triangular_solve"(%103, %103) <{left_side, transpose_a = 2 : i32}> : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %146 = "topt.while"(%104) ({
    ^bb0(%arg3: tensor<f32>):
      %158 = "topt.constant"() <{value = dense<1.000000e+02> : tensor<f32>}> : () -> tensor<f32>
      %159 = "topt.compare"(%arg3, %158) <{direction = 2 : i32}> : (tensor<f32>, tensor<f32>) -> tensor<i1>
      "topt.yield"(%159) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg2: tensor<f32>):
      %154 = "topt.constant"() <{value = dense<2.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %155 = "topt.mul"(%154, %arg2) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %156 = "topt.constant"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %157 = "topt.add"(%155, %156) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "topt.yield"(%157) : (tensor<f32>) -> ()
    }) : (tensor<f32>) -> tensor<f32>
    %147 = "topt.case"(%105) ({
      %153 = "topt.exp"(%1) : (tensor<3xf32>) -> tensor<3xf32>
      "topt.yield"(%153) : (tensor<3xf32>) -> ()
    }, {
      %152 = "topt.neg"(%1) : (tensor<3xf32>) -> tensor<3xf32>
      "topt.yield"(%152) : (tensor<3xf32>) -> ()
    }) : (tensor<i32>) -> tensor<3xf32>
    %148 = "topt.custom_call"(%1) <{callee = "first_parameter", has_side_effect, parameters = array<i64: 42>}> : (tensor<3xf32>) -> tensor<i64>
    %149 = "topt.optimization_barrier"(%2) : (tensor<3xf32>) -> tensor<3xf32>
    %150 = "topt.constant"() <{value = dense_resource<weights> : tensor<3xf32>}> : () -> tensor<3xf32>
    %151 = "func.call"(%150) <{callee = @negate}> : (tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%57, %71, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %92, %93, %94, %96#0, %96#1, %97#0, %97#1, %99, %100, %106, %107, %108, %111, %115, %116, %117, %118, %119, %121, %122, %123#0, %123#1, %124, %127, %129, %131, %132, %130, %133, %136, %137, %139, %140#0, %140#1, %141#0, %141#1, %142#0, %142#1, %142#2, %143, %144, %145, %146, %147, %148, %149, %151) : (tensor<150xf32>, tensor<30xi32>, tensor<24xi1>, tensor<3xi8>, tensor<3xi16>, tensor<3xi64>, tensor<3xui8>, tensor<3xui16>, tensor<3xui32>, tensor<3xui64>, tensor<3xf16>, tensor<3xf64>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f64>>, tensor<3xf32>, tensor<150xi1>, tensor<9xi1>, tensor<2xui64>, tensor<3xui32>, tensor<2xui64>, tensor<3xui32>, tensor<?x3xf32>, tensor<1x?xf32>, tensor<3x3xf32>, tensor<5xf32>, tensor<2x2xf32>, tensor<3x3xf32>, tensor<2x4xf32>, tensor<2x3x4xf32>, tensor<3xf32>, tensor<2x5xf32>, tensor<3x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x2xf32>, tensor<3x2xi32>, tensor<2x3x3xf32>, tensor<1x5x2xf32>, tensor<2x6x3xf32>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>, tensor<2xcomplex<f32>>, tensor<3xf32>, tensor<3x3xf32>, tensor<3x4x4xf32>, tensor<2x2xf32>, tensor<3x3xf32>, tensor<i32>, tensor<3x3xf32>, tensor<i32>, tensor<3x3xf32>, tensor<3xi32>, tensor<i32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<f32>, tensor<3xf32>, tensor<i64>, tensor<3xf32>, tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf32>) -> tensor<3xf32>, sym_name = "negate", sym_visibility = "private"}> ({
  ^bb0(%arg0: tensor<3xf32>):
    %0 = "topt.neg"(%arg0) : (tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%0) : (tensor<3xf32>) -> ()
  }) : () -> ()
}) : () -> ()

{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000803F0000004000004040"
    }
  }
#-}

