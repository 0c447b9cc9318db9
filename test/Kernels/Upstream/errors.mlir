// What the pipelines cannot compile of a host's ops, they refuse at its place.

// RUN: tensor-opt %s --topt-cpu-pipeline --allow-unregistered-dialect --split-input-file --verify-diagnostics -o /dev/null
// RUN: tensor-opt %s --topt-cpu-pipeline -O0 --allow-unregistered-dialect --split-input-file --verify-diagnostics -o /dev/null
// RUN: tensor-opt %s --topt-gpu-pipeline --allow-unregistered-dialect --split-input-file --verify-diagnostics -o /dev/null

func.func @tosa(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{failed to legalize operation 'tosa.custom'}}
  %0 = tosa.custom %x {operator_name = "f", domain_name = "d", implementation_attrs = ""} : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @size_is_data(%x: tensor<index>) -> tensor<?xf32> {
  %n = tensor.extract %x[] : tensor<index>
  // expected-error @+1 {{whose sizes do not follow from those of the arguments}}
  %0 = tensor.empty(%n) : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @wrong_cast(%x: tensor<4xf32>) -> tensor<5xf32> {
  %0 = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  // expected-error @+1 {{are cast incompatible}}
  %1 = tensor.cast %0 : tensor<?xf32> to tensor<5xf32>
  return %1 : tensor<5xf32>
}

// -----

func.func @shapes_differ(%x: tensor<4xf32>, %y: tensor<5xf32>) -> tensor<4xf32> {
  %0 = shape.shape_of %x : tensor<4xf32> -> tensor<1xindex>
  %1 = shape.shape_of %y : tensor<5xf32> -> tensor<1xindex>
  // expected-error @+1 {{does not hold for the sizes of the arguments}}
  %2 = shape.cstr_eq %0, %1 : tensor<1xindex>, tensor<1xindex>
  return %x : tensor<4xf32>
}

// -----

func.func @unknown_dialect(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'host.op' op is not one that code can be generated for}}
  %0 = "host.op"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @unknown_scalar_op(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.map ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) (%e: f32, %out: f32) {
    // expected-error @+1 {{'host.op' op is not one that code can be generated for}}
    %1 = "host.op"(%e) : (f32) -> f32
    linalg.yield %1 : f32
  }
  return %0 : tensor<4xf32>
}

// -----

func.func @unknown_rank(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{code is generated for known ranks only, but 'math.exp' has the type 'tensor<*xf32>'}}
  %0 = math.exp %x : tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @buffers(%x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{the program must be on tensors, not on buffers, but 'linalg.copy' has the type 'memref<4xf32>'}}
  linalg.copy ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
func.func @encoding(%a: tensor<4x4xf32, #csr>, %x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{a tensor must be dense, with no encoding}}
  %0 = linalg.matvec ins(%a, %x : tensor<4x4xf32, #csr>, tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @narrow_elements(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @+1 {{elements must be i1, i8 to i64, index, f16, bf16, f32, f64, or complex of f32 or f64, but 'arith.trunci' has the type 'tensor<4xi4>'}}
  %0 = arith.trunci %x : tensor<4xi32> to tensor<4xi4>
  %1 = arith.extsi %0 : tensor<4xi4> to tensor<4xi32>
  return %1 : tensor<4xi32>
}

// -----

// expected-error @+1 {{but @vector_elements takes 'tensor<4xvector<2xf32>>'}}
func.func @vector_elements(%x: tensor<4xvector<2xf32>>) -> tensor<4xvector<2xf32>> {
  return %x : tensor<4xvector<2xf32>>
}

// -----

func.func @unsigned(%x: tensor<4xsi8>) -> tensor<2xsi8> {
  // expected-error @+1 {{integers must be signless}}
  %0 = tensor.extract_slice %x[0] [2] [1] : tensor<4xsi8> to tensor<2xsi8>
  return %0 : tensor<2xsi8>
}

// -----

func.func @too_large(%x: f32) -> tensor<4000000000x4000000000x4xf32> {
  // expected-error @+1 {{sizes that multiply to 2^48}}
  %0 = tensor.empty() : tensor<4000000000x4000000000x4xf32>
  return %0 : tensor<4000000000x4000000000x4xf32>
}

// -----

func.func @short_resource() -> tensor<4xf32> {
  // expected-error @+1 {{needs 16 bytes, but the resource 'short' has 4}}
  %0 = arith.constant dense_resource<short> : tensor<4xf32>
  return %0 : tensor<4xf32>
}
{-# dialect_resources: { builtin: { short: "0x0400000000000040" } } #-}

// -----

func.func @missing_resource() -> tensor<4xf32> {
  // expected-error @+1 {{needs 16 bytes, but the resource 'missing' has 0}}
  %0 = arith.constant dense_resource<missing> : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @rounding_mode(%x: tensor<4xf32>) -> tensor<4xbf16> {
  // expected-error @+1 {{can round only to_nearest_even}}
  %0 = arith.truncf %x toward_zero : tensor<4xf32> to tensor<4xbf16>
  return %0 : tensor<4xbf16>
}

// -----

func.func @undefined_init(%a: tensor<4x4xf32>, %x: tensor<4xf32>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  // expected-error @+1 {{reads an init that is a tensor.empty}}
  %0 = linalg.matvec ins(%a, %x : tensor<4x4xf32>, tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// The first and the last point are in range.
func.func @map_leaves_its_operand(%x: tensor<4xf32>, %y: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @+1 {{may leave dimension 0 of operand 0, which has the size 4}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i - j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<4xf32>) outs(%y : tensor<4x4xf32>) {
  ^bb0(%e: f32, %out: f32):
    linalg.yield %e : f32
  } -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// -----

func.func @read_past_the_end(%x: tensor<4xf32>) -> tensor<4xf32> {
  %one = arith.constant 1 : index
  %0 = tensor.generate {
  ^bb0(%i: index):
    %next = arith.addi %i, %one : index
    // expected-error @+1 {{reaches index 4 of dimension 0, which has the size 4}}
    %e = tensor.extract %x[%next] : tensor<4xf32>
    tensor.yield %e : f32
  } : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @slice_past_the_end(%x: tensor<4xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  %at = arith.constant 2 : index
  // expected-error @+1 {{reaches index 8 of dimension 0, which has the size 8}}
  %0 = tensor.insert_slice %x into %y[%at] [4] [2] : tensor<4xf32> into tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

func.func @unknown_stride(%x: tensor<8xf32>, %y: tensor<2xf32>, %n: tensor<index>) -> tensor<8xf32> {
  %stride = tensor.extract %n[] : tensor<index>
  // expected-error @+1 {{must have constant strides}}
  %0 = tensor.insert_slice %y into %x[0] [2] [%stride] : tensor<2xf32> into tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

func.func @tensor_in_a_body(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tensor.generate {
  ^bb0(%i: index):
    // expected-error @+1 {{has a tensor in the body of a linalg op}}
    %part = tensor.extract_slice %x[%i] [1] [1] : tensor<4xf32> to tensor<f32>
    %e = tensor.extract %part[] : tensor<f32>
    tensor.yield %e : f32
  } : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @softmax_of_integers(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @+1 {{'linalg.softmax' op is not one that code can be generated for}}
  %0 = linalg.softmax dimension(0) ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// -----

// expected-error @+1 {{must have one block}}
func.func @blocks(%x: tensor<4xf32>) -> tensor<4xf32> {
  cf.br ^next
^next:
  return %x : tensor<4xf32>
}

// -----

func.func private @elsewhere(tensor<4xf32>) -> tensor<4xf32>
func.func @call_with_no_body(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{names a function with no body}}
  %0 = call @elsewhere(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

module {
  // expected-error @+1 {{code must be in a func.func of the outermost module}}
  module @inner {
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      return %x : tensor<4xf32>
    }
  }
}
