// RUN: tensor-opt --topt-import-ops --split-input-file --verify-diagnostics %s

func.func @element(%a: tensor<3x3xf64>) {
  // expected-error @+1 {{'lapack_sgeqrf_ffi' takes no elements of type f64}}
  %0:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%a) : (tensor<3x3xf64>) -> (tensor<3x3xf64>, tensor<3xf64>)
  return
}

// -----

func.func @rank(%a: tensor<3xf32>) {
  // expected-error @+1 {{needs a first operand of rank 2 or more, but has tensor<3xf32>}}
  %0:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%a) : (tensor<3xf32>) -> (tensor<3xf32>, tensor<f32>)
  return
}

// -----

func.func @operands(%a: tensor<4x3xf32>, %tau: tensor<4xf32>) {
  // expected-error @+1 {{needs operands (tensor<4x3xf32>, tensor<3xf32>), but has (tensor<4x3xf32>, tensor<4xf32>)}}
  %q = stablehlo.custom_call @lapack_sorgqr_ffi(%a, %tau) : (tensor<4x3xf32>, tensor<4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @results(%a: tensor<4x3xf32>) {
  // expected-error @+1 {{gives 'tensor<3xf32>', but is declared to give 'tensor<2xf32>'}}
  %0:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%a) : (tensor<4x3xf32>) -> (tensor<4x3xf32>, tensor<2xf32>)
  return
}

// -----

func.func @missing_option(%a: tensor<3x3xf32>) {
  // expected-error @+1 {{needs the attribute 'backend_config.uplo' to be an integer}}
  %0:2 = stablehlo.custom_call @lapack_spotrf_ffi(%a) : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<i32>)
  return
}

// -----

func.func @wrong_option(%a: tensor<3x3xf32>) {
  // expected-error @+1 {{needs 'uplo' to be the code of a letter in "LU", but it is 7}}
  %0:2 = stablehlo.custom_call @lapack_spotrf_ffi(%a) {mhlo.backend_config = {uplo = 7 : ui8}}
      : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<i32>)
  return
}

// -----

func.func @workspace(%d: tensor<3xf32>, %b: tensor<3x1xf32>) -> tensor<3xf32> {
  // expected-error @+1 {{leaves result 1 undefined, but it is used}}
  %0:5 = stablehlo.custom_call @lapack_sgtsv_ffi(%d, %d, %d, %b)
      : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x1xf32>)
      -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x1xf32>, tensor<i32>)
  return %0#1 : tensor<3xf32>
}
