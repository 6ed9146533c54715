"""What a user of tools/generate_text sees."""

import re
import sys

import generate_text
import numpy as np
import pytest
import tiny_gguf as tiny
from gguf import GGMLQuantizationType as Type, GGUFReader
from gguf_file import ModelError, ModelFile
from vocabulary import Vocabulary


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.gguf"


@pytest.fixture
def run(path, monkeypatch, capfd):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["generate_text", "--model", str(path), *words])
        generate_text.main()
        return capfd.readouterr().out

    return run


def test_an_answer_stops_at_the_end_of_the_context(path, run, monkeypatch):
    monkeypatch.setattr(Vocabulary, "decode", lambda _, tokens: ("x" for _ in tokens))
    tiny.write(path, {"llama.context_length": 8}, {"output": (len(tiny.TOKENS), tiny.WIDTH)})
    assert run("otter", "--tokens", "1000") == "x" * 8 + "\n"
    assert run("otter", "--tokens", "3") == "xxx\n"
    for prompt, count in ("", 0), ("a b c d e", 9):
        with pytest.raises(SystemExit, match=f"has {count} tokens; the model takes from 1 to 8"):
            run(prompt)


def test_digest_and_time(path, run, monkeypatch):
    tiny.write(path, types=[Type.Q4_0, Type.Q8_0])
    best = run("--digest")
    monkeypatch.setenv("LUTRA_MAX_ISA", "scalar")
    digests = re.findall(r"^\w{16}", best + run("--digest"), re.MULTILINE)
    assert len(digests) == 6 and len(set(digests)) == 1
    assert digests[0] not in run("otter", "--digest")
    assert len(re.findall(r"\d ms", run("--time", "--threads", "1"))) == 4


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"architecture": "qwen2"}, "its architecture is qwen2"),
        ({"shapes": {"blk.1.attn_q.bias": (96,)}}, "not supported: blk.1.attn_q.bias"),
        ({"shapes": {"blk.1.ffn_up": None}}, "no tensor blk.1.ffn_up.weight"),
        ({"shapes": {"output": (5, 64)}}, r"output.weight is \[5, 64\]"),
        ({"fields": {"llama.expert_count": 8}}, "mixture of experts"),
        ({"fields": {"split.count": 2}}, "split model"),
        ({"fields": {"llama.rope.scaling.type": "yarn"}}, "the yarn method"),
        ({"fields": {"llama.rope.scaling.factor": 4.0}}, "the linear method"),
        ({"fields": {"llama.rope.dimension_count": 26}}, "cannot turn 26"),
        ({"fields": {"llama.rope.freq_base": float("nan")}}, "freq_base is nan"),
        ({"fields": {"llama.block_count": None}}, "no llama.block_count"),
        ({"fields": {"llama.block_count": 0}}, "block_count is 0"),
        ({"fields": {"llama.attention.head_count_kv": 3}}, "cannot share 3"),
        ({"fields": {"llama.attention.head_count_kv": [2, 2]}}, "of type list"),
        ({"fields": {"tokenizer.ggml.model": "bert"}}, "tokenizer is bert"),
        ({"fields": {"tokenizer.ggml.pre": "tekken"}}, "pre-tokenizer is tekken"),
        ({"fields": {"tokenizer.ggml.merges": ["x y"]}}, "merges tokens that it does not have"),
        ({"fields": {"tokenizer.ggml.eos_token_id": 999}}, "eos_token_id is 999"),
        ({"fields": {"tokenizer.chat_template": "{{ raise_exception('no') }}"}}, "fails: no"),
    ],
)
def test_refusals(path, run, changes, words):
    tiny.write(path, **changes)
    with pytest.raises(SystemExit, match=f"model.gguf: .*{words}"):
        run()


def test_a_type_that_lutra_does_not_have(path, run):
    tiny.write(path)
    GGUFReader(path, "r+").tensors[0].field.parts[-2][0] = Type.I32
    with pytest.raises(SystemExit, match="token_embd.weight is I32, which is not supported"):
        run()


def test_a_missing_or_cut_file(path, run):
    with pytest.raises(SystemExit, match="No such file"):
        run()
    tiny.write(path)
    whole = path.read_bytes()
    for size in 0, 3, 30, 2000, len(whole) // 2, len(whole) - 1:
        path.write_bytes(whole[:size])
        with pytest.raises(SystemExit, match="it is damaged"):
            run()


def test_weights_that_are_not_numbers(path, run, capfd):
    tiny.write(path)
    GGUFReader(path, "r+").tensors[1].data[0] = np.nan
    with pytest.raises(SystemExit):
        run()
    assert "NaN" in capfd.readouterr().err


def test_a_damaged_header_is_refused_or_harmless(path):
    tiny.write(path)
    whole, header = path.read_bytes(), int(GGUFReader(path).data_offset)
    random, refused = np.random.default_rng(0), 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[random.integers(header)] = random.integers(256)
        path.write_bytes(damaged)
        try:
            Vocabulary(ModelFile(path)).prompt("otter")
        except ModelError:
            refused += 1
    assert refused > 200
