// RUN: tensor-opt %s --topt-convert-to-linalg --topt-lower-to-upstream --split-input-file --verify-diagnostics

func.func @unknown_size(%x: tensor<?xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{'topt.top_k' op needs known sizes to be lowered, but has 'tensor<?xf32>'}}
  %values, %indices = topt.top_k %x k = 2 : (tensor<?xf32>) -> (tensor<2xf32>, tensor<2xi32>)
  return %values : tensor<2xf32>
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
