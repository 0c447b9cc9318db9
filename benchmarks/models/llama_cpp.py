"""A Llama model's weights as a GGUF file, and llama.cpp's speed on it."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

import gguf
import numpy as np

import tensor_opt
from peak import THREADS

KINDS = {"int8": gguf.GGMLQuantizationType.Q8_0, "int4": gguf.GGMLQuantizationType.Q4_0}


def convert(folder: Path, width: str, path: Path) -> None:
    """For timing only: it has no vocabulary, and its rotated halves are not interleaved."""
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for stored, array in tensor_opt.load_safetensors(folder / "model.safetensors").items():
        name, wide = names.get_name(stored, [".weight"]), array.astype(np.float32)
        if array.ndim == 1:
            writer.add_tensor(name, wide)
            continue
        # As in llama.cpp's own files, the matrix that chooses the token has eight bits.
        kind = KINDS[width if name.startswith("blk.") else "int8"]
        writer.add_tensor(name, gguf.quantize(wide, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def measure(path: Path, tokens: int) -> float:
    """Tokens a second, with the better of its two kinds of attention."""
    flags = f"-p 0 -n {tokens} -t {THREADS} -r 1 -fa 0,1 -o json".split()
    done = subprocess.run(["llama-bench", "-m", path, *flags], capture_output=True, check=True)
    return max(result["avg_ts"] for result in json.loads(done.stdout))
