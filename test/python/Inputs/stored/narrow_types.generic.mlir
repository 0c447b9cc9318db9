"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?xf32>) -> tensor<60xf32>, sym_name = "main"}> ({
  ^bb0(%arg0: tensor<?xf32>):
    %0 = "topt.reshape"(%arg0) : (tensor<?xf32>) -> tensor<4xf32>
    %1 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xi2>
    %2 = "topt.constant"() <{value = dense<[-2, -1, 0, 1]> : tensor<4xi2>}> : () -> tensor<4xi2>
    %3 = "topt.add"(%1, %2) : (tensor<4xi2>, tensor<4xi2>) -> tensor<4xi2>
    %4 = "topt.convert"(%3) : (tensor<4xi2>) -> tensor<4xf32>
    %5 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xi4>
    %6 = "topt.constant"() <{value = dense<[-2, -1, 0, 1]> : tensor<4xi4>}> : () -> tensor<4xi4>
    %7 = "topt.add"(%5, %6) : (tensor<4xi4>, tensor<4xi4>) -> tensor<4xi4>
    %8 = "topt.convert"(%7) : (tensor<4xi4>) -> tensor<4xf32>
    %9 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xui2>
    %10 = "topt.constant"() <{value = dense<[0, 1, 2, 3]> : tensor<4xui2>}> : () -> tensor<4xui2>
    %11 = "topt.add"(%9, %10) : (tensor<4xui2>, tensor<4xui2>) -> tensor<4xui2>
    %12 = "topt.convert"(%11) : (tensor<4xui2>) -> tensor<4xf32>
    %13 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xui4>
    %14 = "topt.constant"() <{value = dense<[0, 1, 2, 3]> : tensor<4xui4>}> : () -> tensor<4xui4>
    %15 = "topt.add"(%13, %14) : (tensor<4xui4>, tensor<4xui4>) -> tensor<4xui4>
    %16 = "topt.convert"(%15) : (tensor<4xui4>) -> tensor<4xf32>
    %17 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xf4E2M1FN>
    %18 = "topt.constant"() <{value = dense<[5.000000e-01, 1.000000e+00, 2.000000e+00, 4.000000e+00]> : tensor<4xf4E2M1FN>}> : () -> tensor<4xf4E2M1FN>
    %19 = "topt.add"(%17, %18) : (tensor<4xf4E2M1FN>, tensor<4xf4E2M1FN>) -> tensor<4xf4E2M1FN>
    %20 = "topt.convert"(%19) : (tensor<4xf4E2M1FN>) -> tensor<4xf32>
    %21 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xf6E2M3FN>
    %22 = "topt.constant"() <{value = dense<[5.000000e-01, 1.000000e+00, 2.000000e+00, 4.000000e+00]> : tensor<4xf6E2M3FN>}> : () -> tensor<4xf6E2M3FN>
    %23 = "topt.add"(%21, %22) : (tensor<4xf6E2M3FN>, tensor<4xf6E2M3FN>) -> tensor<4xf6E2M3FN>
    %24 = "topt.convert"(%23) : (tensor<4xf6E2M3FN>) -> tensor<4xf32>
    %25 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xf6E3M2FN>
    %26 = "topt.constant"() <{value = dense<[5.000000e-01, 1.000000e+00, 2.000000e+00, 4.000000e+00]> : tensor<4xf6E3M2FN>}> : () -> tensor<4xf6E3M2FN>
    %27 = "topt.add"(%25, %26) : (tensor<4xf6E3M2FN>, tensor<4xf6E3M2FN>) -> tensor<4xf6E3M2FN>
    %28 = "topt.convert"(%27) : (tensor<4xf6E3M2FN>) -> tensor<4xf32>
    %29 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xf8E3M4>
    %30 = "topt.constant"() <{value = dense<[5.000000e-01, 1.000000e+00, 2.000000e+00, 4.000000e+00]> : tensor<4xf8E3M4>}> : () -> tensor<4xf8E3M4>
    %31 = "topt.add"(%29, %30) : (tensor<4xf8E3M4>, tensor<4xf8E3M4>) -> tensor<4xf8E3M4>
    %32 = "topt.convert"(%31) : (tensor<4xf8E3M4>) -> tensor<4xf32>
    %33 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xf8E4M3>
    %34 = "topt.constant"() <{value = dense<[5.000000e-01, 1.000000e+00, 2.000000e+00, 4.000000e+00]> : tensor<4xf8E4M3>}> : () -> tensor<4xf8E4M3>
    %35 = "topt.add"(%33, %34) : (tensor<4xf8E4M3>, tensor<4xf8E4M3>) -> tensor<4xf8E4M3>
    %36 = "topt.convert"(%35) : (tensor<4xf8E4M3>) -> tensor<4xf32>
    %37 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xf8E4M3B11FNUZ>
    %38 = "topt.constant"() <{value = dense<[5.000000e-01, 1.000000e+00, 2.000000e+00, 4.000000e+00]> : tensor<4xf8E4M3B11FNUZ>}> : () -> tensor<4xf8E4M3B11FNUZ>
    %39 = "topt.add"(%37, %38) : (tensor<4xf8E4M3B11FNUZ>, tensor<4xf8E4M3B11FNUZ>) -> tensor<4xf8E4M3B11FNUZ>
    %40 = "topt.convert"(%39) : (tensor<4xf8E4M3B11FNUZ>) -> tensor<4xf32>
    %41 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xf8E4M3FN>
    %42 = "topt.constant"() <{value = dense<[5.000000e-01, 1.000000e+00, 2.000000e+00, 4.000000e+00]> : tensor<4xf8E4M3FN>}> : () -> tensor<4xf8E4M3FN>
    %43 = "topt.add"(%41, %42) : (tensor<4xf8E4M3FN>, tensor<4xf8E4M3FN>) -> tensor<4xf8E4M3FN>
    %44 = "topt.convert"(%43) : (tensor<4xf8E4M3FN>) -> tensor<4xf32>
    %45 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xf8E4M3FNUZ>
    %46 = "topt.constant"() <{value = dense<[5.000000e-01, 1.000000e+00, 2.000000e+00, 4.000000e+00]> : tensor<4xf8E4M3FNUZ>}> : () -> tensor<4xf8E4M3FNUZ>
    %47 = "topt.add"(%45, %46) : (tensor<4xf8E4M3FNUZ>, tensor<4xf8E4M3FNUZ>) -> tensor<4xf8E4M3FNUZ>
    %48 = "topt.convert"(%47) : (tensor<4xf8E4M3FNUZ>) -> tensor<4xf32>
    %49 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xf8E5M2>
    %50 = "topt.constant"() <{value = dense<[5.000000e-01, 1.000000e+00, 2.000000e+00, 4.000000e+00]> : tensor<4xf8E5M2>}> : () -> tensor<4xf8E5M2>
    %51 = "topt.add"(%49, %50) : (tensor<4xf8E5M2>, tensor<4xf8E5M2>) -> tensor<4xf8E5M2>
    %52 = "topt.convert"(%51) : (tensor<4xf8E5M2>) -> tensor<4xf32>
    %53 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xf8E5M2FNUZ>
    %54 = "topt.constant"() <{value = dense<[5.000000e-01, 1.000000e+00, 2.000000e+00, 4.000000e+00]> : tensor<4xf8E5M2FNUZ>}> : () -> tensor<4xf8E5M2FNUZ>
    %55 = "topt.add"(%53, %54) : (tensor<4xf8E5M2FNUZ>, tensor<4xf8E5M2FNUZ>) -> tensor<4xf8E5M2FNUZ>
    %56 = "topt.convert"(%55) : (tensor<4xf8E5M2FNUZ>) -> tensor<4xf32>
    %57 = "topt.convert"(%0) : (tensor<4xf32>) -> tensor<4xf8E8M0FNU>
    %58 = "topt.constant"() <{value = dense<[5.000000e-01, 1.000000e+00, 2.000000e+00, 4.000000e+00]> : tensor<4xf8E8M0FNU>}> : () -> tensor<4xf8E8M0FNU>
    %59 = "topt.add"(%57, %58) : (tensor<4xf8E8M0FNU>, tensor<4xf8E8M0FNU>) -> tensor<4xf8E8M0FNU>
    %60 = "topt.convert"(%59) : (tensor<4xf8E8M0FNU>) -> tensor<4xf32>
    %61 = "topt.concatenate"(%4, %8, %12, %16, %20, %24, %28, %32, %36, %40, %44, %48, %52, %56, %60) <{dimension = 0 : i64}> : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<60xf32>
    "func.return"(%61) : (tensor<60xf32>) -> ()
  }) : () -> ()
}) : () -> ()

