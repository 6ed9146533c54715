"""Turns text into tokens and back, with a GGUF file's own tokenizer and chat template."""

from collections.abc import Iterable, Iterator
from typing import NoReturn

from gguf import TokenType
from gguf_file import ModelError, ModelFile
from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import AddedToken, Regex, Tokenizer, decoders, normalizers, pre_tokenizers
from tokenizers.models import BPE

# How Llama 3 cuts a text into the words that BPE takes.
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# SentencePiece's sign for a space.
SPACE = "\u2581"


def _byte_level(file: ModelFile, ids: dict[str, int]) -> Tokenizer:
    """The kind of GPT-2, Llama 3 and SmolLM."""
    style = file.get("tokenizer.ggml.pre", str, "default")
    cuts = {
        "gpt-2": [],
        "smollm": [pre_tokenizers.Digits(individual_digits=True)],
        "llama-bpe": [pre_tokenizers.Split(Regex(LLAMA3_WORDS), "isolated")],
    }
    if style not in cuts:
        raise ModelError(f"its pre-tokenizer is {style}; those supported are {', '.join(cuts)}")
    merges = [merge.partition(" ")[::2] for merge in file.get_list("tokenizer.ggml.merges", str)]
    if not all(left in ids and right in ids and left + right in ids for left, right in merges):
        raise ModelError("it is damaged: the tokenizer merges tokens that it does not have")
    is_llama3 = style == "llama-bpe"
    tokenizer = Tokenizer(BPE(ids, merges, ignore_merges=is_llama3))
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=not is_llama3)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*cuts[style], to_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def _sentence_piece(file: ModelFile, ids: dict[str, int]) -> Tokenizer:
    """The kind of Llama 2 and Mistral. It first joins the neighbours that make the best token."""
    scores = file.get_list("tokenizer.ggml.scores", float)
    if len(scores) != file.vocabulary:
        raise ModelError("it is damaged: the tokens and their scores differ in number")
    merges = [
        (token[:cut], token[cut:])
        for token in sorted(ids, key=lambda token: -scores[ids[token]])
        for cut in range(1, len(token))
        if token[:cut] in ids and token[cut:] in ids
    ]
    tokenizer = Tokenizer(BPE(ids, merges, byte_fallback=True))
    prefix = SPACE if file.get("tokenizer.ggml.add_space_prefix", bool, True) else ""
    tokenizer.normalizer = normalizers.Sequence(
        [*map(normalizers.Prepend, prefix), normalizers.Replace(" ", SPACE)]
    )
    tokenizer.decoder = decoders.Sequence([decoders.Replace(SPACE, " "), decoders.ByteFallback()])
    return tokenizer


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


class Vocabulary:
    def __init__(self, file: ModelFile) -> None:
        self._file = file
        kind = file.get("tokenizer.ggml.model", str)
        builders = {"gpt2": _byte_level, "llama": _sentence_piece}
        if kind not in builders:
            raise ModelError(f"its tokenizer is {kind}; those supported are {', '.join(builders)}")
        self._tokenizer = builders[kind](file, {token: i for i, token in enumerate(file.tokens)})
        types = file.get_list("tokenizer.ggml.token_type", int)
        if len(types) != file.vocabulary:
            raise ModelError("it is damaged: the tokens and their types differ in number")
        self._tokenizer.add_tokens(
            [
                AddedToken(token, special=of_token != TokenType.USER_DEFINED, normalized=False)
                for token, of_token in zip(file.tokens, types, strict=True)
                if of_token in (TokenType.CONTROL, TokenType.UNKNOWN, TokenType.USER_DEFINED)
            ]
        )
        is_usual = kind == "llama" or file.get("tokenizer.ggml.pre", str) == "llama-bpe"
        adds_start = file.get("tokenizer.ggml.add_bos_token", bool, is_usual)
        self._start = self._special("bos") if adds_start else []
        # The ends of a text, of a turn and of a message.
        self.ends = self._special("eos") + self._special("eot") + self._special("eom")

    def _special(self, name: str) -> list[int]:
        """That token, if the file names one."""
        key = f"tokenizer.ggml.{name}_token_id"
        if not self._file.has(key):
            return []
        token = self._file.get(key, int)
        if not 0 <= token < self._file.vocabulary:
            raise ModelError(f"it is damaged: {key} is {token}")
        return [token]

    def _as_chat(self, message: str) -> str:
        # The template is a program from the file.
        sandbox = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        specials = {
            f"{name}_token": self._file.tokens[token]
            for name in ("bos", "eos")
            for token in self._special(name)
        }
        try:
            text: str = sandbox.from_string(self._file.get("tokenizer.chat_template", str)).render(
                messages=[{"role": "user", "content": message}],
                add_generation_prompt=True,
                raise_exception=_refuse,
                **specials,
            )
        except (TemplateError, TypeError, ArithmeticError) as error:
            raise ModelError(f"its chat template fails: {error}") from None
        return text

    def encode(self, text: str) -> list[int]:
        tokens: list[int] = self._tokenizer.encode(text).ids
        return tokens if tokens[:1] == self._start else self._start + tokens

    def prompt(self, message: str) -> list[int]:
        """A model without a chat template is given the message as the start of a text."""
        is_for_chat = self._file.has("tokenizer.chat_template")
        return self.encode(self._as_chat(message) if is_for_chat else message)

    def decode(self, tokens: Iterable[int]) -> Iterator[str]:
        """The text of each token as it comes. Half a character waits for its other half."""
        stream = decoders.DecodeStream(skip_special_tokens=True)
        return (stream.step(self._tokenizer, token) or "" for token in tokens)
