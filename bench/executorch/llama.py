"""SmolLM2 in ExecuTorch's own code for language models, exported as its export_llama does."""

import json
from pathlib import Path
from typing import Any

import torch
from executorch.examples.models.llama.llama_transformer import construct_transformer
from executorch.examples.models.llama.model_args import ModelArgs
from executorch.examples.models.llama.source_transformation import custom_kv_cache, sdpa
from executorch.extension.llm.export.export_passes import RemoveRedundantTransposes
from huggingface_hub import hf_hub_download
from networks import SMOLLM, Network, random_tokens
from safetensors.torch import load_file
from torch.export import Dim, ExportedProgram
from torchao.quantization import Int8DynamicActivationIntxWeightConfig, PerGroup, quantize_

PROMPT, CONTEXT, GROUP = 128, 1024, 32
# From the names of transformers to ExecuTorch's.
RENAMES = {
    "model.": "",
    "embed_tokens": "tok_embeddings",
    "input_layernorm": "attention_norm",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "feed_forward.w1",
    "mlp.down_proj": "feed_forward.w2",
    "mlp.up_proj": "feed_forward.w3",
    **{f"self_attn.{letter}_proj": f"attention.w{letter}" for letter in "qkvo"},
}


def _weights(head_size: int) -> dict[str, torch.Tensor]:
    weights = {}
    for name, tensor in load_file(hf_hub_download(SMOLLM, "model.safetensors")).items():
        for theirs, ours in RENAMES.items():
            name = name.replace(theirs, ours)
        if name.endswith(("wq.weight", "wk.weight")):
            # ExecuTorch's RoPE pairs neighbouring channels, where transformers pairs the halves.
            tensor = tensor.unflatten(0, (-1, 2, head_size // 2)).transpose(1, 2).flatten(0, 2)
        weights[name] = tensor
    return weights | {"output.weight": weights["tok_embeddings.weight"]}


def _model() -> Any:
    config = json.loads(Path(hf_hub_download(SMOLLM, "config.json")).read_text())
    model = construct_transformer(
        ModelArgs(
            dim=config["hidden_size"],
            hidden_dim=config["intermediate_size"],
            n_layers=config["num_hidden_layers"],
            n_heads=config["num_attention_heads"],
            n_kv_heads=config["num_key_value_heads"],
            vocab_size=config["vocab_size"],
            norm_eps=config["rms_norm_eps"],
            rope_theta=config["rope_theta"],
            max_seq_len=PROMPT + 1,
            max_context_len=CONTEXT,
            use_kv_cache=True,
            enable_dynamic_shape=True,
        )
    )
    model.load_state_dict(_weights(model.params.head_dim), strict=False)
    sdpa.replace_sdpa_with_custom_op(model)
    return custom_kv_cache.replace_kv_cache_with_custom_kv_cache(model)


def export(is_quantized: bool) -> tuple[ExportedProgram, tuple[torch.Tensor, ...]]:
    """The program takes up to 128 tokens and the first one's position, and has a KV cache."""
    inputs = random_tokens(PROMPT), torch.tensor([0])
    model = _model()
    if is_quantized:
        quantize_(model, Int8DynamicActivationIntxWeightConfig(torch.int4, PerGroup(GROUP)))
    network = Network(model, lambda model, tokens, start: model(tokens, {"input_pos": start}))
    shapes = {"inputs": ({1: Dim("tokens", max=PROMPT)}, None)}
    program = torch.export.export(network, inputs, dynamic_shapes=shapes).run_decompositions({})
    RemoveRedundantTransposes()(program.graph_module)
    return program, inputs
