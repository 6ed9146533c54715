"""Answers a prompt with SmolLM2-135M-Instruct. A BLAS does the matmuls, and Lutra all the rest."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import deserialize
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROGRAMS = Path("bazel-bin/tools/examples/generate_text")
# The model's own template, for one message.
CHAT = (
    "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face"
    "<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
)
END = "<|im_end|>"
MATRICES = {
    "query": "self_attn.q_proj",
    "key": "self_attn.k_proj",
    "value": "self_attn.v_proj",
    "attention_output": "self_attn.o_proj",
    "gate": "mlp.gate_proj",
    "up": "mlp.up_proj",
    "down": "mlp.down_proj",
}
NORMS = {"attention_norms": "input_layernorm", "feed_forward_norms": "post_attention_layernorm"}

Floats = NDArray[np.float32]


def matrices(checkpoint: Path) -> Iterator[tuple[str, Floats]]:
    """Each array that model.c reads, with its name."""
    config = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_bytes())
    stored = dict(deserialize(checkpoint.read_bytes()))

    def weight(name: str) -> Floats:
        tensor = stored[f"model.{name}.weight"]
        if tensor["dtype"] != "BF16":
            sys.exit(f"{checkpoint}: {name} is {tensor['dtype']}, and not BF16")
        # A bf16 is the high half of an fp32.
        bits = np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16
        return bits.view(np.float32).reshape(-1, tensor["shape"][-1])

    layers = range(config["num_hidden_layers"])
    yield "embedding", weight("embed_tokens")
    yield "final_norm", weight("norm")
    yield "epsilon", np.array([[config["rms_norm_eps"]]], np.float32)
    for name, theirs in NORMS.items():
        yield name, np.concatenate([weight(f"layers.{i}.{theirs}") for i in layers])
    for name, theirs in MATRICES.items():
        for i in layers:
            yield f"{name}.{i}", weight(f"layers.{i}.{theirs}")

    pairs = config["hidden_size"] // config["num_attention_heads"] // 2
    frequencies = (config["rope_theta"] ** (-np.arange(pairs) / pairs)).astype(np.float32)
    angles = np.outer(np.arange(config["max_position_embeddings"], dtype=np.float32), frequencies)
    yield "cosines", np.cos(angles)
    yield "sines", np.sin(angles)


def model_folder() -> Path:
    """Downloads the model and writes it as .npy files, unless that has been done."""
    checkpoint = Path(hf_hub_download(MODEL, "model.safetensors"))
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lutra")
    # The checkpoint's folder is named for the model's revision.
    folder = cache / f"smollm2-{checkpoint.parent.name[:8]}"
    if not folder.exists():
        print(f"writing the weights to {folder}", file=sys.stderr)
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as work:
            unfinished = Path(work, "model")
            unfinished.mkdir()
            for name, matrix in matrices(checkpoint):
                np.save(unfinished / f"{name}.npy", matrix)
            unfinished.rename(folder)
    return folder


def run(program: str, prompt: list[int], *arguments: object) -> Iterator[str]:
    """The lines that one of the C programs prints, as they come."""
    command = [str(word) for word in (PROGRAMS / program, model_folder(), *arguments)]
    with tempfile.TemporaryFile() as file:
        np.save(file, np.array(prompt, np.int32))
        file.seek(0)
        with subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, text=True) as process:
            yield from process.stdout or ()
    if process.returncode != 0:
        sys.exit(f"{program} failed with status {process.returncode}")


def transformers_tokens(message: str, most_tokens: int) -> list[int]:
    """The prompt's tokens and the greedy answer's, in fp32."""
    # Only --check installs it.
    from transformers import AutoModelForCausalLM, AutoTokenizer

    prompt = AutoTokenizer.from_pretrained(MODEL).apply_chat_template(
        [{"role": "user", "content": message}], add_generation_prompt=True, return_tensors="pt"
    )
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    [tokens] = model.generate(**prompt, max_new_tokens=most_tokens, do_sample=False)
    return [int(token) for token in tokens]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/generate_text", description=__doc__, allow_abbrev=False)
    parser.add_argument("prompt", nargs="?", default="Why do otters hold hands?")
    parser.add_argument("--tokens", type=int, default=64, help="the most to make (default: 64)")
    parser.add_argument("--seed", type=int, default=0, help="of the random draws (default: 0)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--temperature",
        type=float,
        default=0,
        help="above 0, sample with top-k 50 and top-p 0.9 (default: 0, the likeliest token)",
    )
    mode.add_argument("--check", action="store_true", help="compare the tokens with transformers'")
    mode.add_argument("--time", action="store_true", help="time Lutra beside loops in plain C")
    options = parser.parse_args()
    if options.tokens < 1:
        parser.error("--tokens must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    prompt = tokenizer.encode(CHAT.format(options.prompt)).ids
    if options.time:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        sys.stdout.writelines(run("time_operators", prompt))
        return

    answer, text = [], DecodeStream(skip_special_tokens=True)
    end = tokenizer.token_to_id(END)
    for line in run("generate", prompt, options.tokens, end, options.temperature, options.seed):
        answer.append(int(line))
        print(text.step(tokenizer, answer[-1]) or "", end="", flush=True)
    print()
    if options.check:
        theirs = transformers_tokens(options.prompt, options.tokens)
        if theirs != prompt + answer:
            sys.exit(f"The tokens differ.\nLutra:        {prompt + answer}\ntransformers: {theirs}")
        print(
            f"The prompt's {len(prompt)} tokens and the {len(answer)} new ones are transformers'."
        )


if __name__ == "__main__":
    main()
