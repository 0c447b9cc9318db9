"""Arrays: making, sharing, donating and deleting them."""

import gc
import weakref

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest


def aligned(count, offset=0):
    raw = np.zeros(4 * count + 128, np.uint8)
    start = -raw.ctypes.data % 64 + offset
    return raw[start : start + 4 * count].view(np.float32)


def test_the_platform():
    assert jax.default_backend() == "tensor_opt"
    assert jax.devices("cpu") == jax.devices()


@pytest.mark.parametrize(
    "dtype",
    "bool int8 uint16 int32 uint64 float16 bfloat16 float32 float64 complex128 "
    "int4 uint2 float8_e4m3fn float4_e2m1fn".split(),
)
def test_every_type_and_order_goes_there_and_back(dtype):
    x = (np.arange(24).reshape(2, 3, 4) % 3).astype(getattr(ml_dtypes, dtype, dtype))
    with jax.enable_x64(True):
        for given in x, x.T, x[::-1, :, ::2], x[:0], x[1, 1, 1], np.broadcast_to(x[0], (5, 3, 4)):
            got = np.asarray(jax.jit(jnp.flip)(jax.device_put(given)))
            assert got.dtype == x.dtype and np.array_equal(got, np.flip(given))


def test_numpy_is_shared_only_where_xla_would_share_it():
    shared, copied = aligned(100), aligned(100, offset=16)
    assert jax.device_put(shared).unsafe_buffer_pointer() == shared.ctypes.data
    assert jnp.asarray(shared, copy=False).shape == (100,)
    y = jax.device_put(copied)
    copied[:] = 7
    assert not y.any()


def test_shared_numpy_lives_as_long_as_its_array():
    x = aligned(100)
    alive, y = weakref.ref(x.base), jax.device_put(x)
    del x
    gc.collect()
    assert alive() is not None
    del y
    jnp.ones(1)  # jaxlib drops its references at its next call.
    gc.collect()
    assert alive() is None


def test_a_numpy_view_outlives_its_array():
    x = jnp.arange(5000.0) + 1
    view = np.asarray(x)
    assert view.ctypes.data == x.unsafe_buffer_pointer()
    x.delete()
    jnp.zeros(5000)
    assert x.is_deleted() and view[-1] == 5000
    with pytest.raises(RuntimeError, match="deleted"):
        x + 1


def test_dlpack_both_ways():
    x = jnp.arange(6.0) + 1
    assert np.from_dlpack(x).ctypes.data == x.unsafe_buffer_pointer()
    assert jnp.from_dlpack(x.astype(jnp.bfloat16)).tolist() == x.tolist()
    source = aligned(6).reshape(2, 3)
    source[:] = [[1, 2, 3], [4, 5, 6]]
    assert jnp.from_dlpack(source).unsafe_buffer_pointer() == source.ctypes.data
    assert (jnp.from_dlpack(source.T) + 0).tolist() == source.T.tolist()


def test_memory_stats_follow_the_arrays():
    def in_use():
        return jax.devices()[0].memory_stats()["bytes_in_use"]

    gc.collect()
    before = in_use()
    x = jax.device_put(np.ones(1000, np.float32))
    assert in_use() == before + 4000
    x.delete()
    assert in_use() == before


def test_memory_kinds():
    host = jax.sharding.SingleDeviceSharding(jax.devices()[0], memory_kind="pinned_host")
    y = jax.jit(lambda x: x + 1, out_shardings=host)(jnp.ones(2))
    assert y.sharding.memory_kind == "pinned_host" and np.asarray(y).tolist() == [2, 2]


bump = jax.jit(lambda x: x.at[0].add(1), donate_argnums=0)


def test_a_donated_array_is_updated_in_place():
    x = jnp.zeros(1000, np.float32)
    address, y = x.unsafe_buffer_pointer(), bump(x)
    assert x.is_deleted() and y.unsafe_buffer_pointer() == address and y[0] == 1
    assert bump.lower(y).compile().memory_analysis().alias_size_in_bytes == 4000


def test_a_donation_spares_what_others_can_see():
    x = jnp.zeros(1000)
    view = np.asarray(x)
    assert bump(x)[0] == 1 and view[0] == 0
    for lend in jax.device_put, jnp.from_dlpack, np.asarray:
        theirs = aligned(1000)
        assert bump(lend(theirs))[0] == 1 and theirs[0] == 0


def test_an_array_cannot_be_both_donated_and_used():
    x = jnp.ones(3)
    with pytest.raises(RuntimeError, match="arguments 0 and 1"):
        jax.jit(lambda a, b: a + b[::-1], donate_argnums=0)(x, x)
    assert x.tolist() == [1, 1, 1]


def test_mutable_references():
    counts = jax.new_ref(jnp.zeros(3, jnp.int32))

    @jax.jit
    def count(i):
        counts[i] += 1

    for i in 0, 2, 2:
        count(i)
    assert counts[...].tolist() == [1, 0, 2]
