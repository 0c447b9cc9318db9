"""Files of weights, as the safetensors library writes them."""

import json
import struct

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

import tensor_opt
from harness import assert_close, lower, run_tool

TYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64 complex64"


def write(path, header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
    return path


def test_every_type_is_read_and_none_may_be_written(tmp_path):
    arrays = {name: np.arange(6).reshape(2, 3).astype(name) for name in TYPES.split()}
    arrays |= {"bf16": np.arange(5).astype(ml_dtypes.bfloat16), "größe/0": np.array(2.5)}
    arrays |= {"empty": np.zeros((0, 4)), "large": np.arange(1 << 16)}
    safetensors.numpy.save_file(arrays, path := tmp_path / "ä b.safetensors", {"format": "pt"})
    loaded = tensor_opt.load_safetensors(path)
    assert loaded.keys() == arrays.keys()
    for name, array in arrays.items():
        assert_close(loaded[name], array, rtol=0)
        with pytest.raises(ValueError, match="WRITEABLE"):
            loaded[name].flags.writeable = True
    with open("/proc/self/maps") as maps:
        assert str(path) in maps.read()


@pytest.mark.parametrize("padding", range(4))
def test_a_header_of_any_length(tmp_path, padding):
    entry = {"x": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}}
    path = write(
        tmp_path / "w", json.dumps(entry).encode() + b" " * padding, struct.pack("2f", 1, 2)
    )
    x = tensor_opt.load_safetensors(path)["x"]
    assert x.flags.aligned
    assert x.tolist() == [1, 2]


def entry(**changes):
    return {"x": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]} | changes}


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (entry(shape=[4], data_offsets=[0, 16]), "array 'x': the file is cut short"),
        (entry(shape=[1]), "array 'x': its offsets do not span the 4 bytes"),
        (entry(data_offsets=[-8, 0]), "array 'x': its offsets"),
        (entry(shape=[-2]), "negative, or too large"),
        (entry(shape=[1 << 40] * 2), "negative, or too large"),
        (entry(dtype="F128"), "the type F128 is not supported"),
        (entry(shape="2"), "array 'x': expected array"),
        ([], "not a JSON object"),
        (b"{", "not JSON"),
        (b"[" * 100_000, "whole header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(tmp_path, header, message):
    with pytest.raises(ValueError, match=message):
        tensor_opt.load_safetensors(write(tmp_path / "w", header, bytes(8)))


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "cannot read"), (b"", "whole header"), (b"version https://git-lfs", "Git LFS")],
)
def test_other_files(tmp_path, content, message):
    if content is not None:
        (tmp_path / "w").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        tensor_opt.load_safetensors(tmp_path / "w")


def test_tensor_run(tmp_path):
    x = np.array([1, 2], np.float32)
    safetensors.numpy.save_file({"a.b": x}, path := tmp_path / "w.safetensors")

    def run(key):
        return run_tool("tensor-run", "-", f"--input=@{path}{key}", stdin=lower(lambda x: -x, x))

    assert run(":a.b").stdout.split() == ["result[0]:", "2xf32=-1", "-2"]
    assert "has no array 'c'; it has a.b" in run(":c").stderr
    assert "name one" in run("").stderr
