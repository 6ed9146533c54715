"""Pretrained CNNs as lists of steps, with the tensors that PyTorch computes for one photograph.

Batch norms are folded into the convolutions, and the classifier is a convolution too. In the int8
form, each tensor is quantized over its own range, and each weight by output channel.
"""

import functools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
MODELS = {
    "ResNet-18": "timm/resnet18.a1_in1k",
    "ResNet-50": "timm/resnet50.a1_in1k",
    "MobileNetV2": "timm/mobilenetv2_100.ra_in1k",
}


@dataclass(eq=False)
class Tensor:
    # As [1, height, width, channels].
    values: Array
    scale: float
    zero_point: int

    @staticmethod
    def of(values: Array) -> "Tensor":
        low, high = min(float(values.min()), 0), max(float(values.max()), 0)
        scale = float(np.float32((high - low) / 255))
        return Tensor(np.ascontiguousarray(values), scale, round(-128 - low / scale))

    def codes(self) -> Array:
        steps = np.rint(self.values / self.scale) + self.zero_point
        return np.array(steps.clip(-128, 127), np.int8)


@dataclass(eq=False)
class Step:
    # "convolution", "add", "max_pool" (3 x 3, of stride 2) or "mean" (of all pixels).
    kind: str
    inputs: list[Tensor]
    output: Tensor
    # The result is clamped from 0 to this, unless it is None. In int8, the codes' range does that.
    limit: float | None = None
    # As [out, height, width, in / groups]. The padding is half of the window.
    weight: Array = field(default_factory=lambda: np.zeros((0,) * 4))
    bias: Array = field(default_factory=lambda: np.zeros(0))
    stride: int = 1
    groups: int = 1

    @property
    def size(self) -> int:
        return int(self.weight.shape[1])

    @property
    def bounds(self) -> tuple[float, float]:
        return (-math.inf, math.inf) if self.limit is None else (0.0, self.limit)

    @functools.cached_property
    def int8(self) -> tuple[Array, Array, Array]:
        """The weight's codes and scales, and the bias."""
        # The floor keeps the bias of a dead channel within int32.
        least = abs(self.bias) / self.inputs[0].scale / 2**23 + 1e-12
        scales = np.array(np.maximum(abs(self.weight).max((1, 2, 3)) / 127, least), np.float32)
        codes = np.array(np.rint(self.weight / scales[:, None, None, None]), np.int8, order="C")
        return codes, scales, np.array(np.rint(self.bias / scales / self.inputs[0].scale), np.int32)


def convolve(x: Array, weight: Array, bias: Array, stride: int, groups: int) -> Array:
    import torch

    image, kernel = (torch.from_numpy(each).permute(0, 3, 1, 2) for each in (x, weight))
    padding = weight.shape[1] // 2
    y = torch.conv2d(image, kernel, torch.from_numpy(bias), stride, padding, 1, groups)
    return np.asarray(y.permute(0, 2, 3, 1))


class _Builder:
    def __init__(self, weights: dict[str, Array]) -> None:
        self.weights = weights
        self.steps: list[Step] = []

    def _add(self, kind: str, inputs: list[Tensor], y: Array, **fields: Any) -> Tensor:
        limit = fields.get("limit")
        output = Tensor.of(y if limit is None else y.clip(0, limit))
        if kind in ("max_pool", "mean"):
            output.scale, output.zero_point = inputs[0].scale, inputs[0].zero_point
        self.steps.append(Step(kind, inputs, output, **fields))
        return output

    def layer(self, x: Tensor, weight: Array, bias: Array, stride: int, limit: Any) -> Tensor:
        weight, groups = np.ascontiguousarray(weight), x.values.shape[3] // weight.shape[3]
        fields = {"weight": weight, "bias": bias, "stride": stride, "groups": groups}
        y = convolve(x.values, weight, bias, stride, groups)
        return self._add("convolution", [x], y, limit=limit, **fields)

    def convolution(self, x: Tensor, name: str, norm: str, stride: int, limit: Any) -> Tensor:
        w = self.weights
        gain = w[f"{norm}.weight"] / np.sqrt(w[f"{norm}.running_var"] + 1e-5)
        weight = w[f"{name}.weight"].transpose(0, 2, 3, 1) * gain[:, None, None, None]
        bias = w[f"{norm}.bias"] - w[f"{norm}.running_mean"] * gain
        return self.layer(x, weight, bias, stride, limit)

    def add(self, a: Tensor, b: Tensor, limit: float | None) -> Tensor:
        return self._add("add", [a, b], a.values + b.values, limit=limit)

    def max_pool(self, x: Tensor) -> Tensor:
        padded = np.pad(x.values, ((0, 0), (1, 1), (1, 1), (0, 0)), constant_values=-np.inf)
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
        return self._add("max_pool", [x], windows[:, ::2, ::2].max((4, 5)))

    def classify(self, x: Tensor, name: str) -> list[Step]:
        x = self._add("mean", [x], x.values.mean((1, 2), keepdims=True))
        weight, bias = (self.weights[f"{name}.{part}"] for part in ("weight", "bias"))
        self.layer(x, weight[:, None, None], bias, 1, None)
        return self.steps

    def blocks(self, prefix: str, key: str) -> list[str]:
        names = [name.removesuffix(key) for name in self.weights if name.endswith(key)]
        return sorted(name for name in names if name.startswith(prefix))


def _resnet(net: _Builder, x: Tensor) -> list[Step]:
    x = net.max_pool(net.convolution(x, "conv1", "bn1", 2, math.inf))
    for block in net.blocks("layer", ".conv1.weight"):
        count = 2 + (f"{block}.conv3.weight" in net.weights)
        stride = 2 if block.endswith(".0") and block != "layer1.0" else 1
        shortcut = y = x
        if f"{block}.downsample.0.weight" in net.weights:
            names = f"{block}.downsample.0", f"{block}.downsample.1"
            shortcut = net.convolution(x, *names, stride, None)
        for i in range(1, count + 1):
            names, limit = (f"{block}.conv{i}", f"{block}.bn{i}"), math.inf if i < count else None
            y = net.convolution(y, *names, stride if i == count - 1 else 1, limit)
        x = net.add(y, shortcut, math.inf)
    return net.classify(x, "fc")


def _mobilenet(net: _Builder, x: Tensor) -> list[Step]:
    x = net.convolution(x, "conv_stem", "bn1", 2, 6.0)
    for block in net.blocks("blocks", ".conv_dw.weight"):
        parts = ["dw", "pw"] if block == "blocks.0.0" else ["pw", "dw", "pwl"]
        stride, y = 2 if block[-3:] in ("1.0", "2.0", "3.0", "5.0") else 1, x
        for i, part in enumerate(parts, 1):
            names, limit = (f"{block}.conv_{part}", f"{block}.bn{i}"), 6.0
            y = net.convolution(
                y, *names, stride if part == "dw" else 1, limit if i < len(parts) else None
            )
        x = net.add(y, x, None) if y.values.shape == x.values.shape else y
    return net.classify(net.convolution(x, "conv_head", "bn2", 1, 6.0), "classifier")


def photograph() -> Array:
    """One of scikit-learn's samples, by danielbuechele (CC BY 2.0), as the models take it."""
    from sklearn.datasets import load_sample_image

    pixels = load_sample_image("flower.jpg")[None, 101:325, 208:432] / 255
    return np.array((pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225], np.float32)


@functools.cache
def load(name: str) -> list[Step]:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    net = _Builder(load_file(hf_hub_download(MODELS[name], "model.safetensors")))
    return (_resnet if name.startswith("ResNet") else _mobilenet)(net, Tensor.of(photograph()))
