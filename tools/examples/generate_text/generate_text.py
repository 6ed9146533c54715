"""Answers a prompt with a language model of the Llama architecture, on Lutra alone."""

import argparse
import math
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from default_model import MODEL, default_model
from gguf_file import ModelError, ModelFile
from measurements import print_digests, print_times
from programs import MEASURE, generate
from vocabulary import Vocabulary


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
    parser.add_argument("--model", type=Path, help=f"a GGUF file (default: download {MODEL})")
    parser.add_argument("--tokens", type=int, default=64, help="the most to make (default: 64)")
    parser.add_argument("--seed", type=int, default=0, help="of the random draws (default: 0)")
    parser.add_argument(
        "--threads", type=int, default=len(os.sched_getaffinity(0)), help="(default: one a core)"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--temperature",
        type=float,
        default=0,
        help="above 0, sample with top-k 50 and top-p 0.9 (default: 0, the likeliest token)",
    )
    mode.add_argument("--check", action="store_true", help="compare the tokens with transformers'")
    mode.add_argument("--time", action="store_true", help="time the prefill and decoding")
    mode.add_argument("--digest", action="store_true", help="hash the logits after the prompt")
    parser.add_argument(
        "--program", type=shlex.split, help="for --digest: the command of another measure.c build"
    )
    options = parser.parse_args()
    if options.tokens < 1:
        parser.error("--tokens must be at least 1")
    if not 1 <= options.threads <= 1024:
        parser.error("--threads must be from 1 to 1024")
    if not 0 <= options.temperature < math.inf:
        parser.error("--temperature must be finite, and at least 0")
    if options.check and options.model:
        parser.error("--check is only for the default model")
    if options.program and not options.digest:
        parser.error("--program is only for --digest")
    return options


def answer(options: argparse.Namespace, file: ModelFile) -> None:
    vocabulary = Vocabulary(file)
    prompt = vocabulary.prompt(options.prompt)
    if not 0 < len(prompt) <= file.context:
        sys.exit(f"the prompt has {len(prompt)} tokens; the model takes from 1 to {file.context}")
    if options.digest:
        if not print_digests(file, prompt, options.program or MEASURE):
            sys.exit("The digests differ.")
        return

    made: list[int] = []

    def new_tokens() -> Iterator[int]:
        for token in generate(
            file,
            prompt,
            vocabulary.ends,
            threads=options.threads,
            # The last is not fed back, and so needs no room.
            most_tokens=min(options.tokens, file.context - len(prompt) + 1),
            temperature=options.temperature,
            seed=options.seed,
        ):
            made.append(token)
            yield token

    for text in vocabulary.decode(new_tokens()):
        print(text, end="", flush=True)
    print()
    if options.check:
        theirs = transformers_tokens(options.prompt, options.tokens)
        if theirs != prompt + made:
            sys.exit(f"The tokens differ.\nLutra:        {prompt + made}\ntransformers: {theirs}")
        print(f"The prompt's {len(prompt)} tokens and the {len(made)} new ones are transformers'.")


def main() -> None:
    options = parse_options()
    path = options.model or default_model()
    try:
        file = ModelFile(path)
        if options.time:
            print_times(file, options.threads)
        else:
            answer(options, file)
    except ModelError as error:
        sys.exit(f"{path}: {error}")


if __name__ == "__main__":
    main()
