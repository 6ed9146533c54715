"""The benchmark's models, each with one seeded input. DETR and MobileNet have random weights."""

from collections.abc import Callable
from typing import Any

import torch
import transformers
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.nn import functional

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Network(torch.nn.Module):  # type: ignore[misc]
    """A model with positional inputs and one output, as a .pte file has."""

    def __init__(self, model: Any, call: Callable[..., torch.Tensor], *inputs: torch.Tensor):
        super().__init__()
        self.model, self.call, self.inputs = model, call, inputs
        self.eval()

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.call(self.model, *inputs)


def _pretrained(kind: str, name: str, attention: str, **changes: int) -> Any:
    return getattr(transformers, kind).from_pretrained(
        name, attn_implementation=attention, dtype=torch.float32, **changes
    )


def random_tokens(count: int) -> torch.Tensor:
    return torch.randint(1000, 20000, (1, count), generator=torch.Generator().manual_seed(0))


def _images(count: int) -> torch.Tensor:
    return functional.interpolate(torch.randn(count, 3, 28, 28), 224, mode="bilinear")


def minilm(attention: str) -> Network:
    def embed(model: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states = model(tokens, attention_mask=mask).last_hidden_state
        weights = mask.unsqueeze(-1).float()
        return functional.normalize((states * weights).sum(1) / weights.sum(1))

    model = _pretrained("AutoModel", "sentence-transformers/all-MiniLM-L6-v2", attention)
    return Network(model, embed, random_tokens(128), (torch.arange(128) < 100).long()[None])


def whisper(attention: str) -> Network:
    def transcribe(model: Any, spectrogram: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
        return model(spectrogram, decoder_input_ids=tokens, use_cache=False).logits

    layers = {"encoder_layers": 2, "decoder_layers": 2}
    model = _pretrained("AutoModelForSpeechSeq2Seq", "openai/whisper-tiny", attention, **layers)
    return Network(model, transcribe, torch.randn(1, 80, 3000) / 2, random_tokens(32))


def vit(attention: str) -> Network:
    model = _pretrained("AutoModelForImageClassification", "google/vit-base-patch16-224", attention)
    return Network(model, lambda model, image: model(image).logits, _images(1))


def detr(attention: str) -> Network:
    """Its published configuration would need the timm library for the ResNet-50."""
    config = transformers.DetrConfig(
        backbone_config=transformers.ResNetConfig(out_features=["stage4"]),
        encoder_layers=2,
        decoder_layers=2,
        attn_implementation={"": attention, "backbone_config": "eager"},
    )
    model = transformers.DetrForObjectDetection(config)
    return Network(model, lambda model, image: model(image).logits, _images(1))


def dinov2(attention: str) -> Network:
    model = _pretrained("AutoModel", "facebook/dinov2-small", attention, num_hidden_layers=4)
    return Network(model, lambda model, image: model(image).pooler_output, _images(1))


def t5(attention: str) -> Network:
    def translate(model: Any, source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return model(source, decoder_input_ids=target, use_cache=False).logits

    layers = {"num_layers": 2, "num_decoder_layers": 2}
    model = _pretrained("AutoModelForSeq2SeqLM", "google-t5/t5-small", attention, **layers)
    return Network(model, translate, random_tokens(128), random_tokens(32))


def wav2vec2(attention: str) -> Network:
    name = "facebook/wav2vec2-base-960h"
    model = _pretrained("AutoModelForCTC", name, attention, num_hidden_layers=2)
    return Network(model, lambda model, sound: model(sound).logits, torch.randn(1, 32000))


def mobilenet(_attention: str) -> Network:
    model = transformers.MobileNetV2ForImageClassification(transformers.MobileNetV2Config())
    # Without statistics of their own, the norms would let the activations fade to nothing.
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    model.train()(_images(2))
    return Network(model, lambda model, image: model(image).logits, _images(1))


def smollm(attention: str) -> Network:
    def prefill(model: Any, tokens: torch.Tensor) -> torch.Tensor:
        return model(tokens, use_cache=False, logits_to_keep=1).logits

    model = _pretrained("AutoModelForCausalLM", SMOLLM, attention)
    return Network(model, prefill, random_tokens(128))


def _classify(weights: Any, image: torch.Tensor) -> torch.Tensor:
    def convolve(x: torch.Tensor, name: str, norm: str, stride: int = 1) -> torch.Tensor:
        kernel = getattr(weights, f"{name}_weight")
        parts = ("running_mean", "running_var", "weight", "bias")
        y = functional.conv2d(x, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        return functional.batch_norm(y, *(getattr(weights, f"{norm}_{part}") for part in parts))

    x = functional.max_pool2d(convolve(image, "conv1", "bn1", 2).relu(), 3, 2, 1)
    for block in (f"layer{layer}_{number}" for layer in range(1, 5) for number in range(2)):
        shrinks = hasattr(weights, f"{block}_downsample_0_weight")
        y = convolve(x, f"{block}_conv1", f"{block}_bn1", 1 + shrinks).relu()
        if shrinks:
            x = convolve(x, f"{block}_downsample_0", f"{block}_downsample_1", 2)
        x = (x + convolve(y, f"{block}_conv2", f"{block}_bn2")).relu()
    features = functional.adaptive_avg_pool2d(x, 1).flatten(1)
    return functional.linear(features, weights.fc_weight, weights.fc_bias)


def resnet(_attention: str) -> Network:
    weights = torch.nn.Module()
    path = hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    for name, tensor in load_file(path).items():
        weights.register_parameter(name.replace(".", "_"), torch.nn.Parameter(tensor, False))
    return Network(weights, _classify, _images(1))


def _quantized(network: Network, is_dynamic: bool) -> Network:
    from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as xnnpack
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    config = xnnpack.get_symmetric_quantization_config(is_per_channel=True, is_dynamic=is_dynamic)
    quantizer = xnnpack.XNNPACKQuantizer().set_global(config)
    observed = prepare_pt2e(torch.export.export(network, network.inputs).module(), quantizer)
    observed(*network.inputs)
    network.model, network.call = convert_pt2e(observed), lambda model, *inputs: model(*inputs)
    return network


def resnet_int8(attention: str) -> Network:
    return _quantized(resnet(attention), is_dynamic=False)


def minilm_int8(attention: str) -> Network:
    return _quantized(minilm(attention), is_dynamic=True)
