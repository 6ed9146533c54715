#!/usr/bin/env python3
"""Writes logits.npy: DistilGPT2's scores for the token that follows one prompt.

Needs PYTHONPATH=bench, and: pip install huggingface_hub numpy safetensors 'tokenizers<1'
"""

from pathlib import Path

import numpy as np
from models import distilgpt2

PROMPT = "The otter slid down the muddy bank and into the"


def main() -> None:
    logits = distilgpt2.run(PROMPT, record=lambda operation: None)
    np.save(Path(__file__).with_name("logits.npy"), logits)
    for token in np.argsort(-logits)[:5]:
        print(token, repr(distilgpt2.tokenizer().decode([token])))


if __name__ == "__main__":
    main()
