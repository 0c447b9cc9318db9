"""jax.numpy and jax.numpy.fft."""

import jax.numpy as jnp
import numpy as np

from sweep.table import NEWEST, NO_PROGRAM, NOT_UNDER_JIT, Table
from sweep.values import (
    CUBE,
    INDICES,
    MASK,
    MASK2,
    POSITIVE,
    REPEATED,
    SIGNED_UNIT,
    SORTED,
    SPECIAL,
    SQUARE,
    UNIT,
    WITH_NAN,
    M,
    N,
    V,
    W,
    X,
    Y,
    Z,
    i32,
)  # fmt: skip

table = Table(jnp)
add = table.add
table.only_in(NEWEST, "minmax top_k")

# Elementwise.
add("abs absolute arcsinh arctan asinh atan cbrt ceil cos cosh deg2rad degrees exp exp2 expm1", X)
add("fabs floor frexp i0 modf negative positive rad2deg radians reciprocal rint sign sin sinc", X)
add("sinh square tan tanh trunc", X)
add("spacing", X, gained="grad")
add("around round", X, 1)
add("acos arccos arcsin arctanh asin atanh", SIGNED_UNIT)
add("acosh arccosh", POSITIVE + 1)
add("log log10 log1p log2 sqrt", POSITIVE)
add("isfinite isinf isnan isneginf isposinf nan_to_num signbit", SPECIAL)
add("angle conj conjugate imag iscomplex isreal real", Z)
add("add arctan2 atan2 copysign divide divmod floor_divide fmod heaviside hypot logaddexp", X, Y)
add("logaddexp2 maximum minimum mod multiply remainder subtract true_divide", X, Y)
add("nextafter", X, Y, gained="grad")
add("fmax fmin", WITH_NAN, Y)
add("float_power pow power", POSITIVE, Y)
add("equal greater greater_equal less less_equal not_equal", X.round(), Y.round())
add("allclose array_equal array_equiv isclose", X, np.maximum(X, -3))
add("bitwise_count bitwise_invert bitwise_not invert", M)
add("bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor gcd lcm", M, N)
add("divmod left_shift power right_shift", M, N)
add("logical_and logical_or logical_xor", MASK, MASK2)
add("logical_not", MASK)
add("ldexp", X, N)
add("clip", X, -1, POSITIVE)
add("astype", X, jnp.int8)
add("where", MASK, X, Y)
add("select", [MASK, MASK2], [X, Y])
add("choose", N % 2, [X, Y], mode="clip")
add("piecewise", X, [MASK], [jnp.sin, jnp.exp])

# Reductions and scans.
add("amax amin argmax argmin average cumprod cumsum cumulative_prod cumulative_sum", X, axis=1)
add("diff gradient max mean median min prod ptp std sum trapezoid unwrap var", X, axis=1)
add("minmax", X, axis=1)
add("nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin", WITH_NAN, axis=1)
add("nanprod nanstd nansum nanvar", WITH_NAN, axis=1)
add("all any count_nonzero", X > -2, axis=0)
add("percentile nanpercentile", X, 100 * UNIT[0], axis=1)
add("quantile nanquantile", X, UNIT[0], axis=1)
add("corrcoef cov ediff1d trace", X)
add("bincount", REPEATED, V, length=6)
add("histogram histogram_bin_edges", X, 5)
add("histogram2d", V, W, 3)
add("histogramdd", X.T[:, :2], 3)

# Products and polynomials.
add("dot matmul", X, Y.T)
add("inner kron tensordot vdot vecdot", X, Y)
add("matvec", X, V)
add("vecmat", V, X.T)
add("cross", X[:, :3], Y[:, :3])
add("einsum", "abc,db,dc->ad", CUBE, X.T, Y.T[:, :1] * V[:6])
add("convolve correlate outer polyadd polymul polysub polyval", V, W[:4])
add("polydiv", V[:6], POSITIVE[0, :3] + 1)
add("poly polyder polyint vander", V[:5])
add("polyfit", V, W, 2, roundings=512)
add(
    "roots", V[:5], strip_zeros=False, via=lambda f, p, **k: jnp.sort(abs(f(p, **k))), roundings=512
)
add("interp", X, SORTED, W)

# Sorting, searching and sets.
add("argsort sort", X)
add("sort_complex", Z)
add("argpartition partition top_k", X, 3)
add("lexsort", [REPEATED, N[0]])
add("searchsorted", SORTED, X)
add("digitize", X, SORTED)
add("argwhere flatnonzero nonzero", MASK, size=30)
add("unique unique_all unique_counts unique_inverse unique_values", X.round(), size=12)
add("intersect1d setdiff1d setxor1d union1d", X.round()[0], Y.round()[0], size=8)
add("isin", M, N)

# Moving data.
add("array asarray atleast_1d atleast_2d atleast_3d copy diag diagonal flip fliplr flipud", X)
add("matrix_transpose ravel rot90 transpose tril triu unstack", X)
add("diag diagflat", V, -1)
add("append broadcast_arrays", X, V)
add("block column_stack concat concatenate dstack hstack stack vstack", [X, Y])
add("array_split dsplit hsplit split vsplit", CUBE, 2)
add("broadcast_to", V, (3, 11))
add("expand_dims rollaxis", CUBE, 2)
add("moveaxis swapaxes", CUBE, 0, 2)
add("permute_dims", CUBE, (1, 2, 0))
add("squeeze", X[:1])
add("reshape", X, (2, 22), order="F")
add("resize", X, (7, 9))
add("tile", X, (2, 3))
add("repeat", X, i32(2, 0, 1, 3), axis=0, total_repeat_length=6)
add("roll", X, np.int32(3), axis=1)
for mode in "constant", "edge", "linear_ramp", "mean", "reflect", "symmetric", "wrap":
    add("pad", X, ((1, 2), (3, 0)), mode)
add("meshgrid", V, W[:4])
add("ix_", INDICES, REPEATED)
add("take", X, INDICES, axis=1)
add("take_along_axis", X, N, axis=1)
add("put", V, INDICES, W[:3], inplace=False)
add("put_along_axis", X, np.tile(INDICES, (4, 1)), Y[:, :3], axis=1, inplace=False)
add("place", X, MASK, V, inplace=False)
add("fill_diagonal", X, V[:4], inplace=False)
add("compress extract", MASK[0], V, size=6)
add("delete", V, INDICES, assume_unique_indices=True)
add("insert", V, INDICES, W[:3])
add("packbits", MASK, axis=1)
add("unpackbits", M.astype(np.uint8), axis=1)
add("ravel_multi_index", (INDICES, INDICES), (4, 5), mode="wrap")
add("unravel_index", N, (3, 4))

# Making arrays.
add("arange bartlett blackman diag_indices eye hamming hanning identity tri", 11)
add("tril_indices triu_indices", 5)
add("kaiser", 11, 3.0)
add("mask_indices", 5, jnp.triu, size=15)
add("diag_indices_from tril_indices_from triu_indices_from", SQUARE)
add("empty indices ones zeros", (4, 11))
add("empty_like ones_like zeros_like", X)
add("full", (4, 11), V)
add("full_like", X, V[0])
add("geomspace linspace logspace", UNIT[0, 0], POSITIVE[0, 0], 11)
add("fromfunction", jnp.hypot, (4, 11))

# Functions of functions.
add("apply_along_axis", jnp.cumsum, 0, X)
add("apply_over_axes", jnp.sum, CUBE, (0, 2))
add("frompyfunc", X, via=lambda f, x: f(jnp.hypot, 2, 1).accumulate(x))
add("vectorize", X, V, via=lambda f, x, v: f(jnp.dot, signature="(n),(n)->()")(x, v))

table.leave_out(
    NO_PROGRAM,
    "array_repr array_str broadcast_shapes can_cast einsum_path get_printoptions iscomplexobj "
    "isdtype isrealobj isscalar issubdtype iterable ndim printoptions promote_types result_type "
    "set_printoptions shape size",
)
table.leave_out(
    NOT_UNDER_JIT, "from_dlpack frombuffer fromfile fromiter fromstring load save savez trim_zeros"
)

fft = Table(jnp.fft)
fft.add("fft fft2 fftn hfft ifft ifft2 ifftn irfft irfft2 irfftn", Z)
fft.add("fftshift ifftshift ihfft rfft rfft2 rfftn", X)
fft.add("fftfreq rfftfreq", 11)
