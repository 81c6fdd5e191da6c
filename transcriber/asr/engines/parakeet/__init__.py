"""NVIDIA's Parakeet TDT, converted from its published checkpoint to ONNX."""
