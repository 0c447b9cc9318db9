// RUN: tensor-opt %s --topt-convert-to-linalg --topt-lower-to-upstream --split-input-file --verify-diagnostics

func.func @open_size_in_combiner(%x: tensor<?xf32>, %zero: tensor<f32>, %i: tensor<i32>) -> tensor<f32> {
  %y = topt.reduce %x inits(%zero) dimensions = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
      combiner(%a: tensor<f32>, %b: tensor<f32>) {
    // expected-error @+1 {{'topt.dynamic_slice' op is not supported inside a combiner or a comparator}}
    %one = topt.dynamic_slice %x[%i] sizes = [1] : (tensor<?xf32>, tensor<i32>) -> tensor<1xf32>
    %c = topt.reshape %one : (tensor<1xf32>) -> tensor<f32>
    topt.yield %c : tensor<f32>
  }
  return %y : tensor<f32>
}

// -----

func.func @open_lapack_call(%x: tensor<?x2x2x2xf32>) -> tensor<i32> {
  // expected-error @+1 {{'topt.custom_call' op is not as the importer writes a call of 'topt_lapack_open'}}
  %y = topt.custom_call "topt_lapack_open"(%x) [0, 0, 0] : (tensor<?x2x2x2xf32>) -> tensor<i32>
  return %y : tensor<i32>
}

// -----

func.func @library_call_in_combiner(%x: tensor<8xf32>, %zero: tensor<f32>) -> tensor<f32> {
  %y = topt.reduce %x inits(%zero) dimensions = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<f32>
      combiner(%a: tensor<f32>, %b: tensor<f32>) {
    // expected-error @+1 {{'topt.custom_call' op is not supported inside a combiner or a comparator}}
    %c = topt.custom_call "combine"(%a, %b) [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
    topt.yield %c : tensor<f32>
  }
  return %y : tensor<f32>
}

// -----

func.func @filter(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{the library function 'filter' has the name of another symbol}}
  %y = topt.custom_call "filter"(%x) [] : (tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
