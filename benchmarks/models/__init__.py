"""Whole models, beside ONNX Runtime, PyTorch and llama.cpp. Needs requirements-models.txt."""
