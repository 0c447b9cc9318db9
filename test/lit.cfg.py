"""Every .mlir file here is a test, apart from those in a folder named Inputs."""
# ruff: noqa: F821 (lit provides `config`)

import os
from pathlib import Path

import lit.formats

config.name = "TensorOpt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.environment["PATH"] = os.pathsep.join([*config.tool_directories, os.environ["PATH"]])
config.substitutions.append(("%libdir", config.library_directory))

plugin = Path(config.library_directory, "TensorOptPlugin.so")
if plugin.exists():
    config.available_features.add("plugin")
    loading = f"mlir-opt --load-dialect-plugin={plugin} --load-pass-plugin={plugin}"
    config.substitutions.append(("%mlir_opt_with_plugin", loading))
