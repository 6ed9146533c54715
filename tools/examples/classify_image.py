"""Classifies an image with ResNet-18, on Lutra alone.

It needs the packages lutra, huggingface_hub, safetensors and pillow.
It downloads the model, which is 47 MB.
"""

import argparse
from collections.abc import Callable
from typing import Any

import lutra
import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image, ImageOps
from safetensors.numpy import load_file

Array = np.ndarray[Any, Any]
MODEL = "timm/resnet18.a1_in1k"


def load_resnet() -> Callable[[Array], Array]:
    """The model takes [batch, height, width, 3], and gives a logit for each of 1,000 classes."""
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))

    def convolution(name: str, norm: str, stride: int, activation: str | None) -> lutra.Conv2d:
        """The batch norm after it becomes part of its weight and its bias."""
        gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        weight = weights[f"{name}.weight"].transpose(0, 2, 3, 1) * gain[:, None, None, None]
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
        padding = weight.shape[1] // 2
        return lutra.Conv2d(weight, bias, stride=stride, padding=padding, activation=activation)

    stem, blocks = convolution("conv1", "bn1", 2, "relu"), []
    for name in (f"layer{stage}.{block}" for stage in range(1, 5) for block in range(2)):
        shrinks = f"{name}.downsample.0.weight" in weights
        first = convolution(f"{name}.conv1", f"{name}.bn1", 1 + shrinks, "relu")
        second = convolution(f"{name}.conv2", f"{name}.bn2", 1, None)
        skip = f"{name}.downsample.0", f"{name}.downsample.1", 2, None
        blocks.append((first, second, convolution(*skip) if shrinks else None))
    head = lutra.Linear(weights["fc.weight"], weights["fc.bias"])

    def run(images: Array) -> Array:
        x = lutra.max_pool(stem(images), 3, 2, 1)
        for first, second, shortcut in blocks:
            x = second(first(x), residual=shortcut(x) if shortcut else x)
            lutra.clip(x, min=0, out=x)
        logits: Array = head(lutra.mean(x, (1, 2)))
        return logits

    return run


def prepare(image: Image.Image) -> Array:
    """A batch of one, with the size and the normalization that the model was trained on."""
    upright = ImageOps.exif_transpose(image).convert("RGB")
    pixels = np.asarray(ImageOps.fit(upright, (224, 224), Image.Resampling.BICUBIC))
    return np.array(
        (pixels[None] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225], np.float32
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image")
    try:
        images = prepare(Image.open(parser.parse_args().image))
    except OSError as error:
        parser.error(str(error))
    for share, number in zip(*lutra.topk(lutra.softmax(load_resnet()(images)[0]), 5), strict=True):
        print(f"{share:6.1%}  ImageNet class {number}")
