"""Reads a GGUF file, checks that it is a model that the decoder can run, and describes it."""

from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from gguf import GGMLQuantizationType as Type, GGUFReader, GGUFValueType

FLOATS = {Type.F32: "fp32", Type.F16: "fp16", Type.BF16: "bf16"}
BLOCKS = (
    "Q4_0",
    "Q4_1",
    "Q5_0",
    "Q5_1",
    "Q8_0",
    "Q4_K",
    "Q5_K",
    "Q6_K",
    "IQ4_NL",
    "IQ4_XS",
    "MXFP4",
)
# Lutra's names for the types.
TYPES = FLOATS | {Type[name]: name.lower() for name in BLOCKS}

T = TypeVar("T")


class ModelError(Exception):
    """Says why a file cannot be run."""


class _Reader(GGUFReader):  # type: ignore[misc]
    """The package's own reader trusts a file's lengths, and a wrong one can use up all memory."""

    LONGEST_LIST = 1 << 21

    def _get(self, offset: int, dtype: Any, count: int = 1, override_order: Any = None) -> Any:
        if self.byte_order != "I":
            raise ModelError("its byte order is not this machine's")
        if int(offset) + int(count) * np.dtype(dtype).itemsize > self.data.size:
            raise ValueError("it ends too soon")
        return np.frombuffer(self.data, dtype, int(count), int(offset))

    def _get_field_parts(self, offset: int, kind: int) -> Any:
        is_list = int(kind) == GGUFValueType.ARRAY
        if is_list and self._get(offset + 4, np.uint64)[0] > self.LONGEST_LIST:
            raise ValueError("a list in it is too long")
        return super()._get_field_parts(offset, kind)


class ModelFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._reader = _Reader(path)
        except OSError as error:
            raise ModelError(error.strerror) from None
        except (ValueError, LookupError, ArithmeticError, RecursionError) as error:
            raise ModelError(f"it is damaged, or is no GGUF file: {error}") from None
        architecture = self.get("general.architecture", str)
        if architecture != "llama":
            raise ModelError(f"its architecture is {architecture}, and only llama is supported")
        if self.get("split.count", int, 1) > 1:
            raise ModelError("it is one part of a split model; join the parts first")
        self.context = self._size("context_length")
        self.tokens = self.get_list("tokenizer.ggml.tokens", str)
        self.vocabulary = len(self.tokens)
        self._unused = {tensor.name: tensor for tensor in self._reader.tensors}
        # What read_model in input.c takes.
        self.description = " ".join(str(word) for word in self._describe()) + "\n"
        if self._unused:
            raise ModelError(f"it has a tensor that is not supported: {next(iter(self._unused))}")

    def has(self, key: str) -> bool:
        return key in self._reader.fields

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        if not self.has(key):
            if default is None:
                raise ModelError(f"it has no {key}")
            return default
        try:
            value = self._reader.fields[key].contents()
        except UnicodeDecodeError:
            raise ModelError(f"it is damaged: {key} is not UTF-8") from None
        if not isinstance(value, kind):
            raise ModelError(f"{key} is of type {type(value).__name__}, and not {kind.__name__}")
        return value

    def get_list(self, key: str, kind: type[T]) -> list[T]:
        values = self.get(key, list)
        if not all(isinstance(value, kind) for value in values):
            raise ModelError(f"{key} is not a list of {kind.__name__}")
        return values

    def _size(self, name: str, default: int | None = None) -> int:
        size = self.get(f"llama.{name}", int, default)
        if not 0 < size < 2**31:
            raise ModelError(f"it is damaged: llama.{name} is {size}")
        return size

    def _float_bits(self, name: str, default: float | None = None) -> int:
        number = self.get(f"llama.{name}", float, default)
        if not 0 < number < 1e38:
            raise ModelError(f"it is damaged: llama.{name} is {number}")
        return int(np.float32(number).view(np.uint32))

    def _tensor(self, name: str, *shape: int) -> str:
        name += ".weight"
        if name not in self._unused:
            raise ModelError(f"it has no tensor {name}")
        tensor = self._unused.pop(name)
        # GGUF lists the innermost extent first.
        actual = tensor.shape.tolist()[::-1]
        if actual != list(shape):
            raise ModelError(f"{name} is {actual}, but the model's sizes make it {list(shape)}")
        if tensor.tensor_type not in (TYPES if len(shape) == 2 else [Type.F32]):
            raise ModelError(f"{name} is {tensor.tensor_type.name}, which is not supported")
        if tensor.data_offset % 4 != 0:
            raise ModelError(f"it is damaged: {name} is not aligned")
        return f"{TYPES[tensor.tensor_type]} {tensor.data_offset}"

    def _refuse_variants(self) -> None:
        if self.get("llama.expert_count", int, 0) != 0:
            raise ModelError("it is a mixture of experts, which is not supported")
        scaling = self.get("llama.rope.scaling.type", str, "linear")
        factors = {
            self.get(f"llama.rope.{key}", float, 1.0) for key in ("scaling.factor", "scale_linear")
        }
        if scaling != "none" and (scaling != "linear" or not factors <= {0, 1}):
            raise ModelError(f"it scales RoPE by the {scaling} method, which is not supported")

    def _describe(self) -> list[object]:
        self._refuse_variants()
        width, hidden = self._size("embedding_length"), self._size("feed_forward_length")
        layers, heads = self._size("block_count"), self._size("attention.head_count")
        key_heads = self._size("attention.head_count_kv", heads)
        head_width = self._size("attention.key_length", width // heads)
        rotary = self._size("rope.dimension_count", head_width)
        if heads % key_heads != 0:
            raise ModelError(f"its {heads} heads cannot share {key_heads} heads of keys")
        if rotary % 2 != 0 or rotary > head_width:
            raise ModelError(f"RoPE cannot turn {rotary} of a head's {head_width} channels")

        words: list[object] = [self.vocabulary, width, hidden, layers, head_width, heads, key_heads]
        words += [rotary, self._float_bits("rope.freq_base", 10000.0)]
        words.append(self._float_bits("attention.layer_norm_rms_epsilon"))
        # Beside the error of quantized weights, that of a 16-bit cache is small.
        has_floats = all(tensor.tensor_type in FLOATS for tensor in self._reader.tensors)
        words.append("fp32" if has_floats else "fp16")
        has_divisors = "rope_freqs.weight" in self._unused
        words += [1, self._tensor("rope_freqs", rotary // 2)] if has_divisors else [0]
        embedding = self._tensor("token_embd", self.vocabulary, width)
        is_tied = "output.weight" not in self._unused
        words += [
            embedding,
            embedding if is_tied else self._tensor("output", self.vocabulary, width),
        ]
        words.append(self._tensor("output_norm", width))
        shapes = layer_shapes(width, hidden, heads * head_width, key_heads * head_width)
        for layer in range(layers):
            words += [self._tensor(f"blk.{layer}.{name}", *shape) for name, shape in shapes.items()]
        return words


def layer_shapes(width: int, hidden: int, queries: int, keys: int) -> dict[str, tuple[int, ...]]:
    """A layer's tensors, in the order in which input.c reads them."""
    return {
        "attn_norm": (width,),
        "attn_q": (queries, width),
        "attn_k": (keys, width),
        "attn_v": (keys, width),
        "attn_output": (width, queries),
        "ffn_norm": (width,),
        "ffn_gate": (hidden, width),
        "ffn_up": (hidden, width),
        "ffn_down": (width, hidden),
    }
