"""Pretrained models in NumPy, which record the operators between their matmuls."""
