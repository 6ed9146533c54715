import pytest
import tiny_gguf as tiny
from gguf import TokenType
from gguf_file import ModelFile
from vocabulary import Vocabulary

PIECES = ["<s>", "</s>", "▁", "a", "b", "c", "ab", "bc", "▁a", "<0xC3>", "<0xA9>"]
SENTENCE_PIECE = {
    "tokenizer.ggml.model": "llama",
    "tokenizer.ggml.tokens": PIECES,
    "tokenizer.ggml.scores": [0.0] * 6 + [-2.0, -1.0, -3.0, 0.0, 0.0],
    "tokenizer.ggml.token_type": [TokenType.CONTROL.value] * 2 + [1] * 7 + [6] * 2,
}
LLAMA3 = {"tokenizer.ggml.pre": "llama-bpe"}
CHAT = "{{ bos_token }}{% for m in messages %}{{ m.content + eos_token }}{% endfor %}"


@pytest.mark.parametrize(
    ("fields", "text", "pieces", "decoded"),
    [
        ({}, "otter otter12é", "otter Ġotter 1 2 Ã ©", "otter otter12é"),
        ({"tokenizer.ggml.pre": "gpt-2"}, "1212</s>", "12 12 </s>", "1212"),
        # At most three digits make a word.
        (LLAMA3, "1212", "<s> 12 1 2", "1212"),
        (LLAMA3 | {"tokenizer.ggml.add_bos_token": False}, "otter", "otter", "otter"),
        (LLAMA3 | {"tokenizer.chat_template": CHAT}, "otter", "<s> otter </s>", "otter"),
        (SENTENCE_PIECE, "abc abé", "<s> ▁a bc ▁ ab <0xC3> <0xA9>", " abc abé"),
        (SENTENCE_PIECE | {"tokenizer.ggml.add_space_prefix": False}, "ab", "<s> ab", "ab"),
    ],
)
def test_text_to_tokens_and_back(tmp_path, fields, text, pieces, decoded):
    tiny.write(tmp_path / "m", fields)
    file = ModelFile(tmp_path / "m")
    vocabulary = Vocabulary(file)
    tokens = vocabulary.prompt(text)
    assert [file.tokens[token] for token in tokens] == pieces.split()
    assert "".join(vocabulary.decode(tokens)) == decoded
