// RUN: tensor-opt %s --topt-cpu-lower-math | FileCheck %s
// RUN: tensor-opt %s --topt-cpu-lower-math=model=avx512 | FileCheck %s --check-prefix=AVX512
// RUN: tensor-opt %s --topt-cpu-lower-math="model=sse fma=false" | FileCheck %s --check-prefix=SSE
// RUN: tensor-opt %s --topt-cpu-lower-math=model=neon | FileCheck %s --check-prefix=OTHER

// CHECK-LABEL: func @inline_where_there_is_fma
// CHECK-NOT: {{call|math.exp}}
// CHECK: math.fma {{.*}} : vector<16xf32>
// CHECK-NOT: {{call|math.exp}}
// CHECK: return
// SSE-LABEL: func @inline_where_there_is_fma
// SSE-COUNT-4: llvm.call @_ZGVbN4v_expf
func.func @inline_where_there_is_fma(%x: vector<16xf32>) -> vector<16xf32> {
  %y = math.exp %x : vector<16xf32>
  return %y : vector<16xf32>
}

// CHECK-LABEL: func @a_call_for_each_register
// CHECK: vector.shuffle {{.*}} [0, 1, 2, 3]
// CHECK: llvm.call @_ZGVdN4vv_atan2
// CHECK: vector.shuffle {{.*}} [4, 5, 5, 5]
// CHECK: llvm.call @_ZGVdN4vv_atan2
// CHECK: vector.shuffle {{.*}} [0, 1, 2, 3, 6, 7]
// AVX512: llvm.call @_ZGVeN8vv_atan2
// OTHER-COUNT-6: llvm.call @atan2(
func.func @a_call_for_each_register(%y: vector<6xf64>, %x: vector<6xf64>) -> vector<6xf64> {
  %angle = math.atan2 %y, %x : vector<6xf64>
  return %angle : vector<6xf64>
}

// CHECK-LABEL: func @scalars_call_libm
// CHECK-NEXT: llvm.call @expm1f(
func.func @scalars_call_libm(%x: f32) -> f32 {
  %y = math.expm1 %x : f32
  return %y : f32
}

// CHECK-LABEL: func @only_huge_angles_call
// CHECK: vector.reduction <or>
// CHECK-NEXT: scf.if
// CHECK-NEXT: llvm.call @_ZGVdN8v_sinf
func.func @only_huge_angles_call(%x: vector<8xf32>) -> vector<8xf32> {
  %y = math.sin %x : vector<8xf32>
  return %y : vector<8xf32>
}

// CHECK-LABEL: func @constant_exponents
// CHECK: llvm.call @powf
// CHECK: math.sqrt
// CHECK-COUNT-2: arith.divf
// CHECK-NEXT: return
func.func @constant_exponents(%x: f32) -> (f32, f32) {
  %simple = arith.constant -1.5 : f32
  %large = arith.constant 9.0 : f32
  %a = math.powf %x, %simple fastmath<afn> : f32
  %b = math.powf %x, %large fastmath<afn> : f32
  return %a, %b : f32, f32
}

// CHECK-LABEL: func @relu
// CHECK: arith.cmpf ole
// CHECK-NEXT: arith.select
// CHECK-NEXT: return
// OTHER-LABEL: func @relu
// OTHER: arith.maximumf
func.func @relu(%x: vector<8xf32>) -> vector<8xf32> {
  %zero = arith.constant dense<0.0> : vector<8xf32>
  %y = arith.maximumf %zero, %x : vector<8xf32>
  return %y : vector<8xf32>
}

// CHECK-LABEL: func @conversions
// CHECK: arith.truncf {{.*}} : vector<8xf64> to vector<8xf32>
// CHECK: arith.bitcast {{.*}} : vector<8xi16> to vector<8xbf16>
// CHECK: arith.sitofp {{.*}} : i32 to f64
// CHECK: arith.bitcast {{.*}} : i16 to bf16
// CHECK: arith.truncf {{.*}} : f32 to f16
func.func @conversions(%x: vector<8xf64>, %i: i32, %y: f32) -> (vector<8xbf16>, bf16, f16) {
  %a = arith.truncf %x : vector<8xf64> to vector<8xbf16>
  %b = arith.sitofp %i : i32 to bf16
  %c = arith.truncf %y : f32 to f16
  return %a, %b, %c : vector<8xbf16>, bf16, f16
}

// CHECK-LABEL: func @bf16_moves_as_integers
// CHECK: scf.if {{.*}} -> (vector<8xi16>)
// CHECK-NEXT: arith.select {{.*}} : vector<8xi1>, vector<8xi16>
// CHECK: arith.bitcast {{.*}} : vector<8xi16> to vector<8xbf16>
// CHECK-NEXT: return
func.func @bf16_moves_as_integers(%p: i1, %mask: vector<8xi1>, %x: vector<8xbf16>, %y: vector<8xbf16>) -> vector<8xbf16> {
  %result = scf.if %p -> vector<8xbf16> {
    %mixed = arith.select %mask, %x, %y : vector<8xi1>, vector<8xbf16>
    scf.yield %mixed : vector<8xbf16>
  } else {
    scf.yield %x : vector<8xbf16>
  }
  return %result : vector<8xbf16>
}

// Another copy may read its exponent from memory.
// CHECK-LABEL: func @an_exponent_that_only_became_constant
// CHECK: llvm.call @powf
func.func @an_exponent_that_only_became_constant(%x: f32) -> f32 {
  %three = arith.constant 3.0 : f32
  %y = math.powf %x, %three : f32
  return %y : f32
}

// CHECK-LABEL: func @a_scalar_gets_the_code_of_vectors
// CHECK-COUNT-2: llvm.call @_ZGVdN8v_acoshf
func.func @a_scalar_gets_the_code_of_vectors(%x: f32, %y: vector<8xf32>) -> (f32, vector<8xf32>) {
  %a = math.acosh %x : f32
  %b = math.acosh %y : vector<8xf32>
  return %a, %b : f32, vector<8xf32>
}

// CHECK-LABEL: func @independent_functions_take_turns
// CHECK: math.absf %arg0
// CHECK-NEXT: math.absf %arg1
func.func @independent_functions_take_turns(%x: f32, %y: f32) -> (f32, f32) {
  %a = math.tanh %x : f32
  %b = math.tanh %y : f32
  return %a, %b : f32, f32
}

// CHECK-LABEL: func @a_function_of_another_waits
// CHECK: %[[INNER:.*]] = math.copysign
// CHECK-NEXT: math.absf %[[INNER]]
func.func @a_function_of_another_waits(%x: f32) -> f32 {
  %a = math.tanh %x : f32
  %b = math.tanh %a : f32
  return %b : f32
}
