"""ResNet-18 with qint8 activations, channels last. Each tensor is quantized over its own range.

The convolutions stay in float, as in a graph of quantize and dequantize nodes, and count as matmuls
together with their dequantized inputs and their batch norms.
"""

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from models.operations import Array, Operators, Recorder, Tensor, windows

MODEL = "timm/resnet18.a1_in1k"


def run(image: Array, record: Recorder) -> Array:
    """The five likeliest ImageNet classes of a uint8 image of shape [224, 224, 3]."""
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    ops = Operators(record)

    def convolve(x: Tensor, name: str, norm: str, stride: int = 1) -> Tensor:
        kernel = weights[f"{name}.weight"]
        y = np.tensordot(
            windows(x.reals(), kernel.shape[-1], stride), kernel, ((2, 3, 4), (1, 2, 3))
        )
        y = (y - weights[f"{norm}.running_mean"]) / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        return ops.quantized(
            "convert", Tensor(y * weights[f"{norm}.weight"] + weights[f"{norm}.bias"])
        )

    centred = ops.real(
        "subtract", ops.real("convert", Tensor(image, 1 / 255)), np.array([0.485, 0.456, 0.406])
    )
    x = ops.quantized(
        "convert", Tensor(ops.real("multiply", centred, 1 / np.array([0.229, 0.224, 0.225])))
    )
    x = ops.quantized("clamp", convolve(x, "conv1", "bn1", 2))
    x = ops.quantized("max_pooling", x)
    for block in (f"layer{layer}.{number}" for layer in range(1, 5) for number in range(2)):
        shrinks = f"{block}.downsample.0.weight" in weights
        y = ops.quantized("clamp", convolve(x, f"{block}.conv1", f"{block}.bn1", 1 + shrinks))
        y = convolve(y, f"{block}.conv2", f"{block}.bn2")
        if shrinks:
            x = convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = ops.quantized("clamp", ops.quantized("add", x, y))
    scores = weights["fc.weight"] @ ops.quantized("global_average", x).reals() + weights["fc.bias"]
    logits = ops.real("convert", ops.quantized("convert", Tensor(scores)))
    return ops.topk(ops.real("softmax", logits), 5)
