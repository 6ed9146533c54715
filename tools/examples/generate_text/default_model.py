"""Downloads SmolLM2-135M-Instruct, and writes its weights unchanged as a GGUF file."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gguf import MODEL_ARCH, GGMLQuantizationType, GGUFWriter, TokenType, get_tensor_name_map
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import deserialize

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download_json(name: str) -> Any:
    return json.loads(Path(hf_hub_download(MODEL, name)).read_bytes())


def cached(name: str, write: Callable[[Path], object]) -> Path:
    """A file in the cache, which is written whole or not at all."""
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lutra", name)
    if not path.exists():
        print(f"writing {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as work:
            write(Path(work, name))
            Path(work, name).rename(path)
    return path


def _add_tokenizer(writer: GGUFWriter) -> None:
    tokenizer, settings = download_json("tokenizer.json"), download_json("tokenizer_config.json")
    ids = tokenizer["model"]["vocab"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types(
        [TokenType.CONTROL if i in special else TokenType.NORMAL for i in range(len(ids))]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(ids[settings["bos_token"]])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_chat_template(settings["chat_template"])


def write_model(path: Path, config: dict[str, Any], tensors: dict[str, NDArray[np.uint16]]) -> None:
    """With SmolLM2's tokenizer. The config is transformers', and the tensors are bf16."""
    writer = GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer)
    for name, bits in sorted(tensors.items()):
        if bits.ndim == 1:
            # GGUF's vectors are fp32, of which a bf16 is the high half.
            writer.add_tensor(name, (bits.astype(np.uint32) << 16).view(np.float32))
        else:
            writer.add_tensor(name, bits.view(np.uint8), raw_dtype=GGMLQuantizationType.BF16)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _convert(checkpoint: Path, path: Path) -> None:
    config = download_json("config.json")
    names = get_tensor_name_map(MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    pairs = config["hidden_size"] // config["num_attention_heads"] // 2
    tensors = {}
    for name, tensor in deserialize(checkpoint.read_bytes()):
        if tensor["dtype"] != "BF16":
            sys.exit(f"{checkpoint}: {name} is {tensor['dtype']}, and not BF16")
        bits, shape = np.frombuffer(tensor["data"], np.uint16), tensor["shape"]
        if "q_proj" in name or "k_proj" in name:
            # transformers' RoPE pairs the two halves of a head, and GGUF's pairs neighbours.
            bits = bits.reshape(-1, 2, pairs, shape[1]).swapaxes(1, 2).ravel()
        tensors[names.get_name(name, try_suffixes=[".weight"])] = bits.reshape(shape)
    write_model(path, config, tensors)


def default_model() -> Path:
    checkpoint = Path(hf_hub_download(MODEL, "model.safetensors"))
    # The checkpoint's folder is named for the model's revision.
    name = f"smollm2-{checkpoint.parent.name[:8]}.gguf"
    return cached(name, lambda path: _convert(checkpoint, path))
