"""Integers of 2 and 4 bits, and floats of 4 to 8, against ml_dtypes and XLA."""

import functools

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax

import tensor_opt
from harness import GPU, leaves, lower, run, run_tool
from tensor_opt import ops

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

INTEGERS = {"int4": "i4", "uint4": "ui4", "int2": "i2", "uint2": "ui2"}
FLOATS = {
    f"float{name[1]}_{name[2:].lower()}": name
    for name in (
        *("f8E4M3FN", "f4E2M1FN", "f8E5M2", "f8E4M3FNUZ", "f8E8M0FNU", "f8E3M4", "f8E4M3"),
        *("f8E4M3B11FNUZ", "f8E5M2FNUZ", "f6E2M3FN", "f6E3M2FN"),
    )
}
NAMES = INTEGERS | FLOATS
# One of each kind.
SOME = ["int4", "uint2", "float8_e4m3fn", "float4_e2m1fn", "float8_e5m2fnuz"]


def width(dtype):
    dtype = np.dtype(dtype)
    return (ml_dtypes.iinfo if dtype.name in INTEGERS else ml_dtypes.finfo)(dtype).bits


def every(dtype):
    return np.arange(2 ** width(dtype), dtype=np.uint8).view(dtype)


def pairs(dtype):
    return [x.ravel() for x in np.meshgrid(every(dtype), every(dtype))]


def sample(dtype, *shape, seed=0):
    """Random values other than NaN, infinities and -0."""
    values = every(dtype)
    wide = values.astype(float)
    values = values[np.isfinite(wide) & ((wide != 0) | ~np.signbit(wide))]
    return np.random.default_rng(seed).choice(values, shape)


def with_junk(array):
    """Sets bits above those of the type, which must not count."""
    if array.dtype.name not in NAMES:
        return array
    junk = np.random.default_rng(1).integers(256, size=array.shape) << width(array.dtype)
    return np.asarray(array.view(np.uint8) | junk.astype(np.uint8)).view(array.dtype)


def assert_same(got, want, label=""):
    """The same bits, but for those of a NaN."""
    want = np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), label
    bits = f"u{got.itemsize}"
    numbers = ~np.isnan(want.astype(float))
    np.testing.assert_array_equal(np.isnan(got.astype(float)), ~numbers, label)
    np.testing.assert_array_equal(got.view(bits)[numbers], want.view(bits)[numbers], label)


@pytest.fixture(params=["optimized", "O0", pytest.param("gpu", marks=pytest.mark.gpu)])
def check(request):
    """Compares a JAX function, or a text, with `expected` or else with XLA."""
    options = {"optimized": {}, "O0": {"optimize": False}, "gpu": {"target": GPU}}[request.param]

    def compare(program, *arguments, expected=None):
        if expected is None:
            expected = jax.jit(program)(*arguments)
        text = program if isinstance(program, str) else lower(program, *arguments)
        results = run(text, *map(with_junk, arguments), **options)
        for index, (got, want) in enumerate(zip(results, leaves(expected), strict=True)):
            assert_same(got, want, f"result {index}")

    return compare


@pytest.mark.parametrize("dtype", NAMES)
def test_every_value_widens(check, dtype):
    x = every(dtype)
    wide = x.astype(float)
    floats = [np.float32, np.float64, np.float16, ml_dtypes.bfloat16]
    whole = np.clip(np.nan_to_num(np.trunc(wide)), -(2**15), 2**15 - 1).astype(np.int16)
    check(
        lambda x: [x, *(x.astype(to) for to in [*floats, bool, np.int16])],
        x,
        expected=[x, *(wide.astype(to) for to in floats), wide != 0, whole],
    )


def round_once(x, dtype):
    """To the nearest value of `dtype`, by search: ml_dtypes takes f64 through f32."""
    values = every(dtype).astype(float)
    steps = values[np.isfinite(values) & ~np.signbit(values)]
    # The first value that overflows, by the same spacing.
    last = 2 * steps[-1] if dtype == "float8_e8m0fnu" else 2 * steps[-1] - steps[-2]
    steps = np.append(steps, last)
    wide = x.astype(np.longdouble)
    middles = (steps[:-1] + steps[1:]) / 2
    down, up = (np.searchsorted(middles, np.abs(wide), side) for side in ("left", "right"))
    nearest = steps[up if dtype == "float8_e8m0fnu" else np.where(down % 2, up, down)]
    nearest = np.where(np.isfinite(wide) & (wide != 0), np.copysign(nearest, wide), wide)
    return np.where(np.isnan(wide), np.nan, nearest).astype(np.float32).astype(dtype)


def around_boundaries(dtype, source):
    values = every(dtype).astype(float)
    values = np.unique(np.abs(values[np.isfinite(values)]))
    values = np.append(values, [values[-1] * 1.5, values[-1] * 2, 2 * values[-1] - values[-2]])
    values = np.unique(np.append(values, [0, 1e-310, 1e-45, 1e300]))
    points = np.concatenate([values, (values[:-1] + values[1:]) / 2])
    if np.dtype(source).kind in "iu":
        points = points[points < np.iinfo(source).max].astype(source)
        return np.concatenate([points - 1, points, points + 1, -points])
    points = np.append(points, [np.inf, np.nan]).astype(source)
    near = np.concatenate([np.nextafter(points, 0), points, np.nextafter(points, np.inf)])
    return np.concatenate([near, -near])


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_conversion_rounds_once(check, dtype):
    halves = np.arange(2**16, dtype=np.uint16)
    sources = [halves.view(np.float16), halves.view(ml_dtypes.bfloat16), np.array([False, True])]
    sources += [around_boundaries(dtype, source) for source in ("f4", "f8", "i4", "i8", "u8")]
    sources += [every("float8_e5m2"), every("float8_e8m0fnu"), every("int4")]
    wide = [x if x.dtype.kind in "iu" else x.astype(float) for x in sources]
    expected = [round_once(x, dtype) for x in wide]
    assert_same(expected[3], np.where(np.isnan(wide[3]), np.nan, sources[3]).astype(dtype))
    check(lambda *xs: [x.astype(dtype) for x in xs], *sources, expected=expected)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_wrap_around_and_floats_saturate(check, dtype):
    floats = np.append(np.arange(-20, 20, 0.25), [np.nan, np.inf, -np.inf, 1e9, -300])
    sources = np.arange(-300, 300), floats, floats.astype("f2"), np.array([False, True])
    check(lambda *xs: [x.astype(dtype) for x in xs], *sources, every("int4"), every("uint4"))


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_arithmetic_on_every_pair(check, dtype):
    def function(x, y):
        tests = [x < y, x == y, x != y, lax.is_finite(x)]
        return [x + y, x * y, x * y + x, -x, abs(x), lax.floor(x), x ** (y - y), *tests]

    x, y = pairs(dtype)
    a, b = x.astype("f4"), y.astype("f4")
    product = (a * b).astype(dtype).astype("f4")
    power = np.where(((b - b).astype(dtype).astype("f4") == 0) | (a == 1), 1, np.nan)
    numbers = [a + b, a * b, product + a, -a, abs(a), np.floor(a), power]
    tests = [a < b, a == b, a != b, np.isfinite(a)]
    check(function, x, y, expected=[*(z.astype(dtype) for z in numbers), *tests])


@pytest.mark.parametrize("dtype", FLOATS)
def test_nextafter_on_every_pair(check, dtype):
    x, y = pairs(dtype)
    a, b = x.astype(float), y.astype(float)
    values = every(dtype).astype(float)
    values = np.unique(values[~np.isnan(values)])
    place = np.searchsorted(values, a) + np.where(a < b, 1, -1)
    step = values[np.clip(place, 0, len(values) - 1)]
    step = np.where(step == 0, np.copysign(0, a), step)
    want = np.where(np.isnan(a) | np.isnan(b), np.nan, np.where(a == b, b, step))
    check(lax.nextafter, x, y, expected=want.astype(dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_arithmetic_on_every_pair(check, dtype):
    binary = [lax.add, lax.sub, lax.mul, lax.div, lax.rem, lax.max, lax.min, lax.lt, lax.eq]
    binary += [lax.bitwise_and, lax.bitwise_or, lax.bitwise_xor, lax.shift_left]
    unary = [lax.neg, lax.sign, lax.bitwise_not, lambda x: lax.integer_pow(x, 3)]
    x, y = pairs(dtype)
    check(lambda x, y: [f(x, y) for f in binary] + [f(x) for f in unary], x, y)

    # XLA counts and shifts some of these as bytes.
    bits = width(dtype)
    a, b = (z.view(np.uint8).astype(int) for z in (x, y))
    signed = a - (a >> (bits - 1) << bits)
    high = x.astype(int) * y.astype(int) >> bits
    zeros = np.array([bits - int(n).bit_length() for n in a])
    expected = [a >> b, signed >> b, high, np.bitwise_count(a), zeros]
    binary = [lax.shift_right_logical, lax.shift_right_arithmetic, lax.mulhi]
    check(
        lambda x, y: [*(f(x, y) for f in binary), lax.population_count(x), lax.clz(x)],
        x,
        y,
        expected=[z.astype(dtype) for z in expected],
    )


@pytest.mark.parametrize("dtype", SOME)
@pytest.mark.sample(2)
def test_data_movement_and_control_flow(check, dtype):
    constant = sample(dtype, 6, 70, seed=2)

    def function(x, y, i):
        table = constant.astype(x.dtype)
        return [
            x.T[::-1, 1:5:2].reshape(-1),
            lax.pad(jnp.concatenate([x, y, table]), x[0, 0], [(1, 2, 1), (-1, 0, 0)]),
            jnp.where(x < y, x, table),
            lax.dynamic_update_slice(x, lax.dynamic_slice(y, (i[0], i[1]), (2, 3)), (i[1], i[2])),
            x[i],
            x.at[i].set(y[:3]),
            x.at[i].max(y[:3]),
            jnp.tril(x),
            lax.iota(x.dtype, 4),
            lax.cond(i[0] > 2, lambda: x, lambda: y),
            lax.fori_loop(0, i[0], lambda _, z: lax.max(jnp.roll(z, 1), x), y),
            lax.scan(lambda carry, row: (row, carry), x[0], y),
            lax.sort((x, y), num_keys=2),
            lax.top_k(x, 3),
            lax.argmax(x, 1, np.int32),
            lax.reduce_min(x, (0,)),
            lax.cummax(x, 1),
        ]

    # XLA fails at some of these in the narrow types.
    x, y, i = sample(dtype, 6, 70), sample(dtype, 6, 70, seed=1), np.int32([4, 0, 3])
    wide = leaves(jax.jit(function)(x.astype("f4"), y.astype("f4"), i))
    expected = [z if z.dtype == np.int32 else z.astype(dtype) for z in wide]
    check(function, x, y, i, expected=expected)


@pytest.mark.parametrize("dtype", SOME)
def test_sums_and_products_round_once(check, dtype):
    rng = np.random.default_rng(0)
    x, y = (rng.integers(-2, 3, shape).astype(dtype) for shape in [(9, 40), (40, 20)])
    a, b = x.astype(int), y.astype(int)
    wide = np.int32 if dtype in INTEGERS else np.float32

    def function(x, y):
        products = [lax.dot(x, y, preferred_element_type=to) for to in (dtype, wide)]
        windows = lax.conv_general_dilated(x[None], y.T[None, :9, :3], (1,), "VALID")
        return [lax.reduce_sum(x, (1,)), lax.cumsum(x, 1), windows[0, 0], *products]

    windows = sum(np.correlate(row, taps) for row, taps in zip(a, b.T[:9, :3], strict=True))
    narrow = [z.astype(dtype) for z in (a.sum(1), a.cumsum(1), windows, a @ b)]
    check(function, x, y, expected=[*narrow, (a @ b).astype(wide)])


def test_products_of_two_kinds_of_float8(check):
    x, y = every("float8_e4m3fn")[1:127, None], every("float8_e5m2")[None, 129:252]
    presets = lax.DotAlgorithmPreset
    for algorithm in None, presets.ANY_F8_ANY_F8_F32, presets.ANY_F8_ANY_F8_F32_FAST_ACCUM:
        product = functools.partial(lax.dot, precision=algorithm, preferred_element_type="f4")
        # JAX refuses these algorithms for a CPU.
        text = jax.jit(product).trace(x, y).lower(lowering_platforms=("cuda",)).as_text()
        check(text, x, y, expected=x.astype("f4") * y.astype("f4"))


@pytest.mark.parametrize("dtype", ["int4", "uint2", "float4_e2m1fn", "float8_e4m3fn"])
def test_bitcasts_across_widths(check, dtype):
    others = "uint2", "int4", "int8", "float8_e3m4", "float16", "uint32", "int64"
    x = np.random.default_rng(0).choice(every(dtype), 96)
    bits = np.unpackbits(x.view("u1")[:, None], 1, width(dtype), "little")

    def regroup(to):
        size = width(to) if to in NAMES else 8
        words = np.packbits(bits.reshape(-1, size), 1, "little")
        return words.ravel().view(to)

    def there_and_back(x, to):
        ratio = (width(to) if to in NAMES else 8 * np.dtype(to).itemsize) // width(dtype)
        there = lax.bitcast_convert_type(x.reshape(-1, ratio) if ratio > 1 else x, to)
        return there.ravel(), lax.bitcast_convert_type(there, dtype).ravel()

    expected = [(regroup(to), x) for to in others]
    check(lambda x: [there_and_back(x, to) for to in others], x, expected=expected)


def test_what_only_text_can_say(check):
    text = """
    func.func @main(%x: tensor<?xf8E5M2>, %i: tensor<ui4>, %j: tensor<i4>, %p: tensor<4xi1>)
        -> (tensor<1xf8E5M2>, tensor<1xf8E5M2>, tensor<?xf8E5M2>, tensor<?xf8E5M2>, tensor<i4>,
            tensor<4xi1>, tensor<2xi4>) {
      %a = topt.dynamic_slice %x[%i] sizes = [1] : (tensor<?xf8E5M2>, tensor<ui4>) -> tensor<1xf8E5M2>
      %b = topt.dynamic_slice %x[%j] sizes = [1] : (tensor<?xf8E5M2>, tensor<i4>) -> tensor<1xf8E5M2>
      %c = topt.fma %x, %x, %x : tensor<?xf8E5M2>
      %d = stablehlo.reduce_precision %x, format = e5m2 : tensor<?xf8E5M2>
      %e = topt.bitcast %p : (tensor<4xi1>) -> tensor<i4>
      %f = topt.bitcast %j : (tensor<i4>) -> tensor<4xi1>
      %g = topt.constant dense_resource<pair> : tensor<2xi4>
      return %a, %b, %c, %d, %e, %f, %g : tensor<1xf8E5M2>, tensor<1xf8E5M2>, tensor<?xf8E5M2>,
          tensor<?xf8E5M2>, tensor<i4>, tensor<4xi1>, tensor<2xi4>
    }
    {-# dialect_resources: {builtin: {pair: "0x01000000FE03"}} #-}"""
    x = every("float8_e5m2")
    i, j, p = np.array(9, "uint4"), np.array(-3, "int4"), np.array([0, 1, 0, 1], bool)
    fused = round_once(x.astype(float) ** 2 + x.astype(float), "float8_e5m2")
    bits = np.array(-6, "int4"), np.array([1, 0, 1, 1], bool), np.array([-2, 3], "int4")
    check(text, x, i, j, p, expected=[x[9:10], x[:1], fused, x, *bits])


def test_a_type_without_infinity(check):
    text = """func.func @main(%x: tensor<16xf4E2M1FN>) -> tensor<16xi1> {
      %y = chlo.is_inf %x : tensor<16xf4E2M1FN> -> tensor<16xi1>
      return %y : tensor<16xi1>
    }"""
    check(text, every("float4_e2m1fn"), expected=np.zeros(16, bool))


def test_checks_compare_the_values():
    text = """func.func @main(%x: tensor<2xf8E4M3FN>) {
      check.expect_eq_const %x, dense<[1.5, -2.0]> : tensor<2xf8E4M3FN>
      return
    }"""
    run(text, np.array([1.5, -2], "float8_e4m3fn"))
    with pytest.raises(tensor_opt.ExecutionError, match=r"at \[1\] got 3, expected -2"):
        run(text, np.array([1.5, 3], "float8_e4m3fn"))


@pytest.mark.parametrize("dtype", SOME)
def test_the_builder(dtype):
    x, y = sample(dtype, 5), sample(dtype, 5, seed=1)
    builder = tensor_opt.Builder()
    ops.max(builder.parameter(0, (5,), np.dtype(dtype)), builder.constant(with_junk(y)))
    assert_same(tensor_opt.compile(builder.build().bytecode())(x), np.maximum(x, y).astype(dtype))


@pytest.mark.parametrize("dtype", SOME)
def test_jit_takes_numpy_and_jax_arrays(dtype):
    x = sample(dtype, 3, 5)
    function = tensor_opt.jit(lambda x: (x.T, x.astype("f4")))
    for results in function(x), function(jnp.asarray(x)), jax.jit(function)(x):
        for got, want in zip(leaves(results), (x.T, x.astype("f4")), strict=True):
            assert_same(got, want)


def identity(dtype):
    type = f"tensor<?x{NAMES[dtype]}>"
    return f"func.func @main(%x: {type}) -> {type} {{ return %x : {type} }}"


class Lender:
    """Offers an array through DLPack alone."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **request):
        return self.array.__dlpack__(**request)


@pytest.mark.parametrize("dtype", [name for name in FLOATS if name.startswith("float8")])
def test_dlpack_lends_8_bit_floats(dtype):
    x = every(dtype)
    assert_same(tensor_opt.compile(identity(dtype))(Lender(jnp.asarray(x))), x)


@pytest.mark.parametrize("dtype", NAMES)
def test_values_in_files_and_as_text(tmp_path, dtype):
    x, given, saved = every(dtype), tmp_path / "given.npy", tmp_path / "saved.npy"
    np.save(given, x)
    flags = "-", f"--input=@{given}"
    printed = run_tool("tensor-run", *flags, stdin=identity(dtype), check=True).stdout
    values = printed.removeprefix("result[0]: ").strip()
    np.testing.assert_array_equal(np.float32(values.partition("=")[2].split()), x.astype("f4"))
    flags = "-", f"--input={values}", f"--output=@{saved}"
    run_tool("tensor-run", *flags, stdin=identity(dtype), check=True)
    assert_same(np.load(saved).view(dtype), x)


@pytest.mark.parametrize(
    ("dtype", "word"),
    [
        ("int4", "8"),
        ("uint2", "4"),
        ("float4_e2m1fn", "nan"),
        ("float4_e2m1fn", "100"),
        ("float8_e4m3fn", "inf"),
        ("float8_e8m0fnu", "0"),
        ("float8_e8m0fnu", "-1"),
    ],
)
def test_text_that_is_no_value_of_the_type(dtype, word):
    done = run_tool("tensor-run", "-", f"--input=1x{NAMES[dtype]}={word}", stdin=identity(dtype))
    assert f"'{word}', which is not a value of {NAMES[dtype]}" in done.stderr


def test_a_file_in_fortran_order(tmp_path):
    x = np.arange(6).reshape(2, 3).astype(jnp.float8_e4m3fn)
    given, saved = tmp_path / "given.npy", tmp_path / "saved.npy"
    np.save(given, np.asfortranarray(x))
    text = jax.jit(lambda x: x.astype("f4")).lower(x).as_text()
    run_tool("tensor-run", "-", f"--input=@{given}", f"--output=@{saved}", stdin=text, check=True)
    np.testing.assert_array_equal(np.load(saved), [[0, 1, 2], [3, 4, 5]])
