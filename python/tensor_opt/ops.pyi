from collections.abc import Sequence
from typing import overload

import numpy.typing

import tensor_opt

def zero(builder: tensor_opt.Builder, dtype: numpy.typing.DTypeLike) -> tensor_opt.Op: ...
def one(builder: tensor_opt.Builder, dtype: numpy.typing.DTypeLike) -> tensor_opt.Op: ...
def scalar_like(prototype: tensor_opt.Op, value: float) -> tensor_opt.Op: ...
@overload
def iota(
    builder: tensor_opt.Builder, dtype: numpy.typing.DTypeLike, size: int
) -> tensor_opt.Op: ...
@overload
def iota(
    builder: tensor_opt.Builder, dtype: numpy.typing.DTypeLike, shape: Sequence[int], dimension: int
) -> tensor_opt.Op: ...
def rng_bit_generator(
    algorithm: str, state: tensor_opt.Op, shape: Sequence[int], dtype: numpy.typing.DTypeLike
) -> list[tensor_opt.Op]: ...
def abs(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def acos(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def acosh(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def asin(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def asinh(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def atan(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def atanh(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def bessel_i1e(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def cbrt(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def ceil(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def clz(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def cos(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def cosh(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def digamma(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def erf(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def erf_inv(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def erfc(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def exp(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def exp2(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def expm1(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def floor(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def imag(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def is_finite(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def lgamma(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def log(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def log1p(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def log2(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def logistic(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def neg(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def bitwise_not(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def popcnt(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def real(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def round(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def round_even(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def rsqrt(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def sign(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def sin(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def sinh(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def sqrt(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def tan(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def tanh(operand: tensor_opt.Op) -> tensor_opt.Op: ...
def add(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def bitwise_and(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def atan2(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def complex(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def div(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def max(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def min(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def mul(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def mulhi(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def next_after(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def bitwise_or(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def polygamma(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def pow(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def rem(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def shift_left(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def shift_right_arithmetic(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def shift_right_logical(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def sub(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def bitwise_xor(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def zeta(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def eq(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def ne(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def lt(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def le(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def gt(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def ge(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    broadcast_dimensions: Sequence[int] = (),
) -> tensor_opt.Op: ...
def compare(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    direction: str,
    broadcast_dimensions: Sequence[int] = (),
    total_order: bool = False,
) -> tensor_opt.Op: ...
def select(
    predicate: tensor_opt.Op,
    on_true: tensor_opt.Op | numpy.typing.ArrayLike,
    on_false: tensor_opt.Op | numpy.typing.ArrayLike,
) -> tensor_opt.Op: ...
def clamp(
    min: tensor_opt.Op | numpy.typing.ArrayLike,
    operand: tensor_opt.Op | numpy.typing.ArrayLike,
    max: tensor_opt.Op | numpy.typing.ArrayLike,
) -> tensor_opt.Op: ...
def fma(
    lhs: tensor_opt.Op | numpy.typing.ArrayLike,
    rhs: tensor_opt.Op | numpy.typing.ArrayLike,
    addend: tensor_opt.Op | numpy.typing.ArrayLike,
) -> tensor_opt.Op: ...
def convert_element_type(
    operand: tensor_opt.Op, dtype: numpy.typing.DTypeLike
) -> tensor_opt.Op: ...
def bitcast_convert_type(
    operand: tensor_opt.Op, dtype: numpy.typing.DTypeLike
) -> tensor_opt.Op: ...
def reduce_precision(
    operand: tensor_opt.Op, exponent_bits: int, mantissa_bits: int
) -> tensor_opt.Op: ...
def broadcast(operand: tensor_opt.Op, leading_sizes: Sequence[int]) -> tensor_opt.Op: ...
def broadcast_in_dim(
    operand: tensor_opt.Op, shape: Sequence[int | None], dimensions: Sequence[int]
) -> tensor_opt.Op: ...
def reshape(operand: tensor_opt.Op, shape: Sequence[int | None]) -> tensor_opt.Op: ...
def transpose(operand: tensor_opt.Op, permutation: Sequence[int]) -> tensor_opt.Op: ...
def reverse(operand: tensor_opt.Op, dimensions: Sequence[int]) -> tensor_opt.Op: ...
def concat_in_dim(operands: Sequence[tensor_opt.Op], dimension: int) -> tensor_opt.Op: ...
def pad(
    operand: tensor_opt.Op,
    value: tensor_opt.Op,
    low: Sequence[int],
    high: Sequence[int],
    interior: Sequence[int] = (),
) -> tensor_opt.Op: ...
def slice(
    operand: tensor_opt.Op,
    start: Sequence[int],
    limit: Sequence[int | None],
    strides: Sequence[int] = (),
) -> tensor_opt.Op: ...
def slice_in_minor_dims(
    operand: tensor_opt.Op, start: Sequence[int], limit: Sequence[int | None]
) -> tensor_opt.Op: ...
def dynamic_slice(
    operand: tensor_opt.Op, start: Sequence[tensor_opt.Op], sizes: Sequence[int]
) -> tensor_opt.Op: ...
def dynamic_update_slice(
    operand: tensor_opt.Op, update: tensor_opt.Op, start: Sequence[tensor_opt.Op]
) -> tensor_opt.Op: ...
def gather(
    operand: tensor_opt.Op,
    start_indices: tensor_opt.Op,
    slice_sizes: Sequence[int],
    *,
    offset_dims: Sequence[int] = (),
    collapsed_slice_dims: Sequence[int] = (),
    start_index_map: Sequence[int] = (),
    index_vector_dim: int = 0,
    operand_batching_dims: Sequence[int] = (),
    start_indices_batching_dims: Sequence[int] = (),
    indices_are_sorted: bool = False,
) -> tensor_opt.Op: ...
def get_dimension_size(operand: tensor_opt.Op, dimension: int) -> tensor_opt.Op: ...
def dynamic_broadcast_in_dim(
    operand: tensor_opt.Op, shape: Sequence[int | tensor_opt.Op], dimensions: Sequence[int]
) -> tensor_opt.Op: ...
def dynamic_reshape(
    operand: tensor_opt.Op, shape: Sequence[int | tensor_opt.Op]
) -> tensor_opt.Op: ...
def dynamic_iota(
    builder: tensor_opt.Builder,
    dtype: numpy.typing.DTypeLike,
    shape: Sequence[int | tensor_opt.Op],
    dimension: int,
) -> tensor_opt.Op: ...
def dynamic_rng_bit_generator(
    algorithm: str,
    state: tensor_opt.Op,
    shape: Sequence[int | tensor_opt.Op],
    dtype: numpy.typing.DTypeLike,
) -> list[tensor_opt.Op]: ...
def dynamic_pad(
    operand: tensor_opt.Op,
    value: tensor_opt.Op,
    low: Sequence[int | tensor_opt.Op],
    high: Sequence[int | tensor_opt.Op],
    interior: Sequence[int | tensor_opt.Op] = (),
) -> tensor_opt.Op: ...
def sized_slice(
    operand: tensor_opt.Op,
    start: Sequence[tensor_opt.Op],
    sizes: Sequence[int | tensor_opt.Op],
    strides: Sequence[int] = (),
) -> tensor_opt.Op: ...
def dynamic_gather(
    operand: tensor_opt.Op,
    start_indices: tensor_opt.Op,
    shape: Sequence[int | tensor_opt.Op],
    *,
    offset_dims: Sequence[int] = (),
    collapsed_slice_dims: Sequence[int] = (),
    start_index_map: Sequence[int] = (),
    index_vector_dim: int = 0,
    operand_batching_dims: Sequence[int] = (),
    start_indices_batching_dims: Sequence[int] = (),
) -> tensor_opt.Op: ...
def shape_assertion(
    condition: tensor_opt.Op, message: str, values: Sequence[tensor_opt.Op] = ()
) -> None: ...
@overload
def reduce(
    input: tensor_opt.Op,
    init: tensor_opt.Op,
    combiner: tensor_opt.Computation,
    dimensions: Sequence[int],
) -> tensor_opt.Op: ...
@overload
def reduce(
    input: Sequence[tensor_opt.Op],
    init: Sequence[tensor_opt.Op],
    combiner: tensor_opt.Computation,
    dimensions: Sequence[int],
) -> list[tensor_opt.Op]: ...
@overload
def reduce_window(
    input: tensor_opt.Op,
    init: tensor_opt.Op,
    combiner: tensor_opt.Computation,
    window_sizes: Sequence[int],
    *,
    strides: Sequence[int] = (),
    padding_low: Sequence[int] = (),
    padding_high: Sequence[int] = (),
    base_dilations: Sequence[int] = (),
    window_dilations: Sequence[int] = (),
) -> tensor_opt.Op: ...
@overload
def reduce_window(
    input: Sequence[tensor_opt.Op],
    init: Sequence[tensor_opt.Op],
    combiner: tensor_opt.Computation,
    window_sizes: Sequence[int],
    *,
    strides: Sequence[int] = (),
    padding_low: Sequence[int] = (),
    padding_high: Sequence[int] = (),
    base_dilations: Sequence[int] = (),
    window_dilations: Sequence[int] = (),
) -> list[tensor_opt.Op]: ...
@overload
def scan(
    input: tensor_opt.Op,
    init: tensor_opt.Op,
    combiner: tensor_opt.Computation,
    dimension: int,
    reverse: bool = False,
) -> tensor_opt.Op: ...
@overload
def scan(
    input: Sequence[tensor_opt.Op],
    init: Sequence[tensor_opt.Op],
    combiner: tensor_opt.Computation,
    dimension: int,
    reverse: bool = False,
) -> list[tensor_opt.Op]: ...
@overload
def scatter(
    input: tensor_opt.Op,
    indices: tensor_opt.Op,
    updates: tensor_opt.Op,
    combiner: tensor_opt.Computation,
    *,
    update_window_dims: Sequence[int] = (),
    inserted_window_dims: Sequence[int] = (),
    scatter_dims_to_operand_dims: Sequence[int] = (),
    index_vector_dim: int = 0,
    input_batching_dims: Sequence[int] = (),
    scatter_indices_batching_dims: Sequence[int] = (),
    indices_are_sorted: bool = False,
    unique_indices: bool = False,
) -> tensor_opt.Op: ...
@overload
def scatter(
    input: Sequence[tensor_opt.Op],
    indices: tensor_opt.Op,
    updates: Sequence[tensor_opt.Op],
    combiner: tensor_opt.Computation,
    *,
    update_window_dims: Sequence[int] = (),
    inserted_window_dims: Sequence[int] = (),
    scatter_dims_to_operand_dims: Sequence[int] = (),
    index_vector_dim: int = 0,
    input_batching_dims: Sequence[int] = (),
    scatter_indices_batching_dims: Sequence[int] = (),
    indices_are_sorted: bool = False,
    unique_indices: bool = False,
) -> list[tensor_opt.Op]: ...
def select_and_scatter(
    operand: tensor_opt.Op,
    select: tensor_opt.Computation,
    window_sizes: Sequence[int],
    source: tensor_opt.Op,
    init: tensor_opt.Op,
    scatter: tensor_opt.Computation,
    *,
    strides: Sequence[int] = (),
    padding_low: Sequence[int] = (),
    padding_high: Sequence[int] = (),
) -> tensor_opt.Op: ...
def sort(
    inputs: Sequence[tensor_opt.Op],
    comparator: tensor_opt.Computation,
    dimension: int = -1,
    is_stable: bool = False,
) -> list[tensor_opt.Op]: ...
def top_k(operand: tensor_opt.Op, k: int) -> list[tensor_opt.Op]: ...
def call(
    builder: tensor_opt.Builder,
    computation: tensor_opt.Computation,
    operands: Sequence[tensor_opt.Op],
) -> list[tensor_opt.Op]: ...
def while_loop(
    condition: tensor_opt.Computation, body: tensor_opt.Computation, inits: Sequence[tensor_opt.Op]
) -> list[tensor_opt.Op]: ...
def conditional(
    selector: tensor_opt.Op,
    branches: Sequence[tensor_opt.Computation],
    operands: Sequence[tensor_opt.Op],
) -> list[tensor_opt.Op]: ...
def custom_call(
    builder: tensor_opt.Builder,
    callee: str,
    operands: Sequence[tensor_opt.Op],
    results: Sequence[tuple[Sequence[int | None], numpy.typing.DTypeLike]],
    *,
    parameters: Sequence[int] = (),
    has_side_effect: bool = False,
) -> list[tensor_opt.Op]: ...
def optimization_barrier(operands: Sequence[tensor_opt.Op]) -> list[tensor_opt.Op]: ...
def dot(lhs: tensor_opt.Op, rhs: tensor_opt.Op) -> tensor_opt.Op: ...
def dot_general(
    lhs: tensor_opt.Op,
    rhs: tensor_opt.Op,
    *,
    lhs_contracting: Sequence[int] = (),
    rhs_contracting: Sequence[int] = (),
    lhs_batch: Sequence[int] = (),
    rhs_batch: Sequence[int] = (),
    dtype: numpy.typing.DTypeLike | None = None,
) -> tensor_opt.Op: ...
def convolution(
    input: tensor_opt.Op,
    kernel: tensor_opt.Op,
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
) -> tensor_opt.Op: ...
def fft(operand: tensor_opt.Op, kind: str, lengths: Sequence[int]) -> tensor_opt.Op: ...
@overload
def matrix_band_part(input: tensor_opt.Op, num_lower: int, num_upper: int) -> tensor_opt.Op: ...
@overload
def matrix_band_part(
    input: tensor_opt.Op, num_lower: tensor_opt.Op, num_upper: tensor_opt.Op
) -> tensor_opt.Op: ...
def diag(input: tensor_opt.Op, batch_dims: int = 0, offset: int = 0) -> tensor_opt.Op: ...
def diag_part(input: tensor_opt.Op, batch_dims: int = 0, offset: int = 0) -> tensor_opt.Op: ...
def tridiagonal_solve(
    lower: tensor_opt.Op,
    main: tensor_opt.Op,
    upper: tensor_opt.Op,
    rhs: tensor_opt.Op,
    pivoting: bool = True,
) -> list[tensor_opt.Op]: ...
def thomas_solve(
    lower: tensor_opt.Op, main: tensor_opt.Op, upper: tensor_opt.Op, rhs: tensor_opt.Op
) -> tensor_opt.Op: ...
def cholesky(a: tensor_opt.Op, lower: bool) -> list[tensor_opt.Op]: ...
def lu(a: tensor_opt.Op) -> list[tensor_opt.Op]: ...
def triangular_solve(
    a: tensor_opt.Op,
    b: tensor_opt.Op,
    left_side: bool,
    lower: bool,
    unit_diagonal: bool = False,
    transpose_a: str = "none",
) -> tensor_opt.Op: ...
