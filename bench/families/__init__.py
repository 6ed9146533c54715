"""The benchmark of masks, data movement, reductions, softmax, norms, RoPE and pooling."""
