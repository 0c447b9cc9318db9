from collections.abc import Sequence
from typing import overload

import numpy.typing

import tensor_opt._native

def zero(
    builder: tensor_opt._native.Builder, dtype: numpy.typing.DTypeLike
) -> tensor_opt._native.Op: ...
def one(
    builder: tensor_opt._native.Builder, dtype: numpy.typing.DTypeLike
) -> tensor_opt._native.Op: ...
def scalar_like(prototype: tensor_opt._native.Op, value: float) -> tensor_opt._native.Op: ...
@overload
def iota(
    builder: tensor_opt._native.Builder, dtype: numpy.typing.DTypeLike, size: int
) -> tensor_opt._native.Op: ...
@overload
def iota(
    builder: tensor_opt._native.Builder,
    dtype: numpy.typing.DTypeLike,
    shape: Sequence[int],
    dimension: int,
) -> tensor_opt._native.Op: ...
def rng_bit_generator(
    algorithm: str,
    state: tensor_opt._native.Op,
    shape: Sequence[int],
    dtype: numpy.typing.DTypeLike,
) -> list[tensor_opt._native.Op]: ...
def abs(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def acos(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def acosh(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def asin(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def asinh(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def atan(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def atanh(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def bessel_i1e(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def cbrt(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def ceil(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def clz(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def cos(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def cosh(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def digamma(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def erf(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def erf_inv(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def erfc(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def exp(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def expm1(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def floor(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def imag(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def is_finite(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def lgamma(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def log(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def log1p(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def logistic(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def neg(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def bitwise_not(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def popcnt(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def real(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def round(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def round_even(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def rsqrt(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def sign(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def sin(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def sinh(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def sqrt(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def tan(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def tanh(operand: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def add(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def bitwise_and(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def atan2(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def complex(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def div(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def max(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def min(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def mul(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def mulhi(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def next_after(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def bitwise_or(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def polygamma(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def pow(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def rem(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def shift_left(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def shift_right_arithmetic(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def shift_right_logical(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def sub(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def bitwise_xor(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def zeta(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def eq(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def ne(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def lt(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def le(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def gt(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def ge(
    lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op, broadcast_dimensions: Sequence[int] = ()
) -> tensor_opt._native.Op: ...
def compare(
    lhs: tensor_opt._native.Op,
    rhs: tensor_opt._native.Op,
    direction: str,
    broadcast_dimensions: Sequence[int] = (),
    total_order: bool = False,
) -> tensor_opt._native.Op: ...
def select(
    predicate: tensor_opt._native.Op,
    on_true: tensor_opt._native.Op,
    on_false: tensor_opt._native.Op,
) -> tensor_opt._native.Op: ...
def clamp(
    min: tensor_opt._native.Op, operand: tensor_opt._native.Op, max: tensor_opt._native.Op
) -> tensor_opt._native.Op: ...
def convert_element_type(
    operand: tensor_opt._native.Op, dtype: numpy.typing.DTypeLike
) -> tensor_opt._native.Op: ...
def bitcast_convert_type(
    operand: tensor_opt._native.Op, dtype: numpy.typing.DTypeLike
) -> tensor_opt._native.Op: ...
def reduce_precision(
    operand: tensor_opt._native.Op, exponent_bits: int, mantissa_bits: int
) -> tensor_opt._native.Op: ...
def broadcast(
    operand: tensor_opt._native.Op, leading_sizes: Sequence[int]
) -> tensor_opt._native.Op: ...
def broadcast_in_dim(
    operand: tensor_opt._native.Op, shape: Sequence[int | None], dimensions: Sequence[int]
) -> tensor_opt._native.Op: ...
def reshape(
    operand: tensor_opt._native.Op, shape: Sequence[int | None]
) -> tensor_opt._native.Op: ...
def get_dimension_size(operand: tensor_opt._native.Op, dimension: int) -> tensor_opt._native.Op: ...
def dynamic_broadcast_in_dim(
    operand: tensor_opt._native.Op,
    shape: Sequence[int | tensor_opt._native.Op],
    dimensions: Sequence[int],
) -> tensor_opt._native.Op: ...
def dynamic_reshape(
    operand: tensor_opt._native.Op, shape: Sequence[int | tensor_opt._native.Op]
) -> tensor_opt._native.Op: ...
def transpose(
    operand: tensor_opt._native.Op, permutation: Sequence[int]
) -> tensor_opt._native.Op: ...
def reverse(operand: tensor_opt._native.Op, dimensions: Sequence[int]) -> tensor_opt._native.Op: ...
def concat_in_dim(
    operands: Sequence[tensor_opt._native.Op], dimension: int
) -> tensor_opt._native.Op: ...
def pad(
    operand: tensor_opt._native.Op,
    value: tensor_opt._native.Op,
    low: Sequence[int],
    high: Sequence[int],
    interior: Sequence[int] = (),
) -> tensor_opt._native.Op: ...
def slice(
    operand: tensor_opt._native.Op,
    start: Sequence[int],
    limit: Sequence[int | None],
    strides: Sequence[int] = (),
) -> tensor_opt._native.Op: ...
def slice_in_minor_dims(
    operand: tensor_opt._native.Op, start: Sequence[int], limit: Sequence[int | None]
) -> tensor_opt._native.Op: ...
def dynamic_slice(
    operand: tensor_opt._native.Op, start: Sequence[tensor_opt._native.Op], sizes: Sequence[int]
) -> tensor_opt._native.Op: ...
def dynamic_update_slice(
    operand: tensor_opt._native.Op,
    update: tensor_opt._native.Op,
    start: Sequence[tensor_opt._native.Op],
) -> tensor_opt._native.Op: ...
def gather(
    operand: tensor_opt._native.Op,
    start_indices: tensor_opt._native.Op,
    slice_sizes: Sequence[int],
    *,
    offset_dims: Sequence[int] = (),
    collapsed_slice_dims: Sequence[int] = (),
    start_index_map: Sequence[int] = (),
    index_vector_dim: int = 0,
    operand_batching_dims: Sequence[int] = (),
    start_indices_batching_dims: Sequence[int] = (),
    indices_are_sorted: bool = False,
) -> tensor_opt._native.Op: ...
@overload
def reduce(
    input: tensor_opt._native.Op,
    init: tensor_opt._native.Op,
    combiner: tensor_opt._native.Computation,
    dimensions: Sequence[int],
) -> tensor_opt._native.Op: ...
@overload
def reduce(
    input: Sequence[tensor_opt._native.Op],
    init: Sequence[tensor_opt._native.Op],
    combiner: tensor_opt._native.Computation,
    dimensions: Sequence[int],
) -> list[tensor_opt._native.Op]: ...
@overload
def reduce_window(
    input: tensor_opt._native.Op,
    init: tensor_opt._native.Op,
    combiner: tensor_opt._native.Computation,
    window_sizes: Sequence[int],
    *,
    strides: Sequence[int] = (),
    padding_low: Sequence[int] = (),
    padding_high: Sequence[int] = (),
    base_dilations: Sequence[int] = (),
    window_dilations: Sequence[int] = (),
) -> tensor_opt._native.Op: ...
@overload
def reduce_window(
    input: Sequence[tensor_opt._native.Op],
    init: Sequence[tensor_opt._native.Op],
    combiner: tensor_opt._native.Computation,
    window_sizes: Sequence[int],
    *,
    strides: Sequence[int] = (),
    padding_low: Sequence[int] = (),
    padding_high: Sequence[int] = (),
    base_dilations: Sequence[int] = (),
    window_dilations: Sequence[int] = (),
) -> list[tensor_opt._native.Op]: ...
@overload
def scan(
    input: tensor_opt._native.Op,
    init: tensor_opt._native.Op,
    combiner: tensor_opt._native.Computation,
    dimension: int,
    reverse: bool = False,
) -> tensor_opt._native.Op: ...
@overload
def scan(
    input: Sequence[tensor_opt._native.Op],
    init: Sequence[tensor_opt._native.Op],
    combiner: tensor_opt._native.Computation,
    dimension: int,
    reverse: bool = False,
) -> list[tensor_opt._native.Op]: ...
@overload
def scatter(
    input: tensor_opt._native.Op,
    indices: tensor_opt._native.Op,
    updates: tensor_opt._native.Op,
    combiner: tensor_opt._native.Computation,
    *,
    update_window_dims: Sequence[int] = (),
    inserted_window_dims: Sequence[int] = (),
    scatter_dims_to_operand_dims: Sequence[int] = (),
    index_vector_dim: int = 0,
    input_batching_dims: Sequence[int] = (),
    scatter_indices_batching_dims: Sequence[int] = (),
    indices_are_sorted: bool = False,
    unique_indices: bool = False,
) -> tensor_opt._native.Op: ...
@overload
def scatter(
    input: Sequence[tensor_opt._native.Op],
    indices: tensor_opt._native.Op,
    updates: Sequence[tensor_opt._native.Op],
    combiner: tensor_opt._native.Computation,
    *,
    update_window_dims: Sequence[int] = (),
    inserted_window_dims: Sequence[int] = (),
    scatter_dims_to_operand_dims: Sequence[int] = (),
    index_vector_dim: int = 0,
    input_batching_dims: Sequence[int] = (),
    scatter_indices_batching_dims: Sequence[int] = (),
    indices_are_sorted: bool = False,
    unique_indices: bool = False,
) -> list[tensor_opt._native.Op]: ...
def select_and_scatter(
    operand: tensor_opt._native.Op,
    select: tensor_opt._native.Computation,
    window_sizes: Sequence[int],
    source: tensor_opt._native.Op,
    init: tensor_opt._native.Op,
    scatter: tensor_opt._native.Computation,
    *,
    strides: Sequence[int] = (),
    padding_low: Sequence[int] = (),
    padding_high: Sequence[int] = (),
) -> tensor_opt._native.Op: ...
def sort(
    inputs: Sequence[tensor_opt._native.Op],
    comparator: tensor_opt._native.Computation,
    dimension: int = -1,
    is_stable: bool = False,
) -> list[tensor_opt._native.Op]: ...
def top_k(operand: tensor_opt._native.Op, k: int) -> list[tensor_opt._native.Op]: ...
def call(
    builder: tensor_opt._native.Builder,
    computation: tensor_opt._native.Computation,
    operands: Sequence[tensor_opt._native.Op],
) -> list[tensor_opt._native.Op]: ...
def while_loop(
    condition: tensor_opt._native.Computation,
    body: tensor_opt._native.Computation,
    inits: Sequence[tensor_opt._native.Op],
) -> list[tensor_opt._native.Op]: ...
def conditional(
    selector: tensor_opt._native.Op,
    branches: Sequence[tensor_opt._native.Computation],
    operands: Sequence[tensor_opt._native.Op],
) -> list[tensor_opt._native.Op]: ...
def custom_call(
    builder: tensor_opt._native.Builder,
    callee: str,
    operands: Sequence[tensor_opt._native.Op],
    results: Sequence[tuple[Sequence[int | None], numpy.typing.DTypeLike]],
    *,
    parameters: Sequence[int] = (),
    has_side_effect: bool = False,
) -> list[tensor_opt._native.Op]: ...
def optimization_barrier(
    operands: Sequence[tensor_opt._native.Op],
) -> list[tensor_opt._native.Op]: ...
def dot(lhs: tensor_opt._native.Op, rhs: tensor_opt._native.Op) -> tensor_opt._native.Op: ...
def dot_general(
    lhs: tensor_opt._native.Op,
    rhs: tensor_opt._native.Op,
    *,
    lhs_contracting: Sequence[int] = (),
    rhs_contracting: Sequence[int] = (),
    lhs_batch: Sequence[int] = (),
    rhs_batch: Sequence[int] = (),
    dtype: numpy.typing.DTypeLike | None = None,
) -> tensor_opt._native.Op: ...
def convolution(
    input: tensor_opt._native.Op,
    kernel: tensor_opt._native.Op,
    *,
    strides: Sequence[int] = (),
    padding_low: Sequence[int] = (),
    padding_high: Sequence[int] = (),
    base_dilations: Sequence[int] = (),
    window_dilations: Sequence[int] = (),
    input_dimensions: Sequence[int] = (),
    kernel_dimensions: Sequence[int] = (),
    output_dimensions: Sequence[int] = (),
    window_reversal: Sequence[bool] = (),
    feature_group_count: int = 1,
    batch_group_count: int = 1,
    dtype: numpy.typing.DTypeLike | None = None,
) -> tensor_opt._native.Op: ...
def fft(
    operand: tensor_opt._native.Op, kind: str, lengths: Sequence[int]
) -> tensor_opt._native.Op: ...
@overload
def matrix_band_part(
    input: tensor_opt._native.Op, num_lower: int, num_upper: int
) -> tensor_opt._native.Op: ...
@overload
def matrix_band_part(
    input: tensor_opt._native.Op, num_lower: tensor_opt._native.Op, num_upper: tensor_opt._native.Op
) -> tensor_opt._native.Op: ...
def diag(
    input: tensor_opt._native.Op, batch_dims: int = 0, offset: int = 0
) -> tensor_opt._native.Op: ...
def diag_part(
    input: tensor_opt._native.Op, batch_dims: int = 0, offset: int = 0
) -> tensor_opt._native.Op: ...
def tridiagonal_solve(
    lower: tensor_opt._native.Op,
    main: tensor_opt._native.Op,
    upper: tensor_opt._native.Op,
    rhs: tensor_opt._native.Op,
    pivoting: bool = True,
) -> list[tensor_opt._native.Op]: ...
def thomas_solve(
    lower: tensor_opt._native.Op,
    main: tensor_opt._native.Op,
    upper: tensor_opt._native.Op,
    rhs: tensor_opt._native.Op,
) -> tensor_opt._native.Op: ...
def cholesky(a: tensor_opt._native.Op, lower: bool) -> list[tensor_opt._native.Op]: ...
def lu(a: tensor_opt._native.Op) -> list[tensor_opt._native.Op]: ...
def triangular_solve(
    a: tensor_opt._native.Op,
    b: tensor_opt._native.Op,
    left_side: bool,
    lower: bool,
    unit_diagonal: bool = False,
    transpose_a: str = "none",
) -> tensor_opt._native.Op: ...
