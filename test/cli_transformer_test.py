#!/usr/bin/python3
"""Softmax, the norms, RoPE and sampling in the lutra tool, against NumPy."""

import unittest

import numpy as np
from cli_case import ToolCase, bf16

RANDOM = np.random.default_rng(1)
X, RESIDUAL = RANDOM.normal(size=(2, 2, 3, 5, 8)).astype(np.float32)
WEIGHT, BIAS = RANDOM.normal(size=(2, 8)).astype(np.float32)
ANGLES = RANDOM.uniform(0, 6, (3, 4)).astype(np.float32)


def softmax(x, axis=-1):
    powers = np.exp(x.astype(np.float64))
    return np.float32(powers / powers.sum(axis, keepdims=True))


def rms(x, epsilon):
    return x / np.sqrt(np.mean(x * x, -1, keepdims=True) + epsilon)


def rope(x, angles, first, second):
    turned = (x[..., first] + 1j * x[..., second]) * np.exp(1j * angles[:, None])
    result = x.copy()
    result[..., first], result[..., second] = turned.real, turned.imag
    return result


class TransformerTest(ToolCase):
    def test_softmax(self):
        self.expect_close(softmax(X), "softmax", X)
        self.expect_close(np.log(softmax(X / 4, 1)), "log_softmax --axis 1 --scale 0.25", X)
        self.expect_close(softmax(np.where(np.tri(5, 8, 3), X, -np.inf)), "softmax --causal", X)
        both = "--input-quantization 0.25,0 --output-quantization 0.00390625,-128"
        self.expect(np.int8([127, -128, -128]), f"softmax {both}", np.int8([120, -100, -100]))
        self.expect_refusal("axis", "softmax --causal --axis 0", X)
        self.expect_refusal("scale", "softmax --scale nan", X)

    def test_softmax_takes_a_mask(self):
        self.save(kept=BIAS > 0, added=BIAS, wide=np.float64(BIAS), none=np.zeros(8, bool))
        self.expect_close(softmax(np.where(BIAS > 0, X, -np.inf)), "softmax --mask kept.npy", X)
        for name in "added", "wide":
            self.expect_close(softmax(2 * X + BIAS), f"softmax --scale 2 --mask {name}.npy", X)
        self.expect(X * np.nan, "softmax --mask none.npy", X)
        self.expect(X * 0, "softmax --mask none.npy --masked-rows-zero", X)
        self.save(kept=[True, False, True], added=bf16([0, -np.inf, 0]))
        for name in "kept", "added":
            command = f"softmax --input-type bf16 --mask {name}.npy"
            self.expect(bf16([0.5, 0, 0.5]), command, bf16([1, 2, 1]))
        self.expect_refusal("broadcast", "softmax --mask kept.npy", X)
        self.expect_refusal("other.npy: No such file", "softmax --mask other.npy", X)

    def test_norms(self):
        small = X / 300
        self.expect_close(rms(small - small.mean(-1, keepdims=True), 1e-5), "layer_norm", small)
        self.expect_close(rms(small, 1e-5), "rms_norm", small)
        self.expect_close(rms(X, 0.5), "rms_norm --epsilon 0.5", X)
        self.expect_close(X / np.linalg.norm(X, axis=-1, keepdims=True), "l2_norm", X / 1e9)
        self.expect(X[:0], "layer_norm", X[:0])

    def test_norms_take_more_arrays(self):
        self.save(r=RESIDUAL, w=WEIGHT, b=BIAS, wide=np.float64(WEIGHT))
        command = "rms_norm --residual r.npy --weight w.npy --bias b.npy --sum s.npy"
        self.expect_close(rms(X + RESIDUAL, 1e-5) * WEIGHT + BIAS, command, X)
        np.testing.assert_array_equal(np.load(self.folder / "s.npy"), X + RESIDUAL, strict=True)
        self.expect_close(rms(X, 1e-5) * WEIGHT, "rms_norm --weight wide.npy --input-type fp32", X)
        cases = {
            "layer_norm --weight r.npy": "its shape is [2, 3, 5, 8], but must be [8]",
            "layer_norm --residual w.npy": "its shape is [8], but must be [2, 3, 5, 8]",
            "layer_norm --bias wide.npy": "one datatype",
            "layer_norm --epsilon -1": "epsilon",
            "layer_norm --sum out.npy": "both outputs",
            "layer_norm --axis 0": "--axis does not apply",
            "abs --sum s.npy": "--sum does not apply",
        }
        for command, words in cases.items():
            self.expect_refusal(words, command, X)
        self.expect_refusal("no dimensions", "l2_norm", "1")

    def test_norms_take_fp32_weights(self):
        self.save(w=np.float32([1, 2]), b=np.float16([0, 0]))
        for command in "rms_norm --weight w.npy", "rms_norm --weight w.npy --bias b.npy":
            self.expect(np.float16([0.8485, 2.263]), command, np.float16([3, 4]))

    def test_rope_takes_tables_for_each_sequence(self):
        x, angles = np.float32([1, 0, 1, 0]).reshape(2, 1, 1, 2), np.float32([[[0]], [[5]]])
        tables, turned = np.stack([np.cos(angles), np.sin(angles)]), [np.cos(5), np.sin(5)]
        self.expect_close(np.reshape([1, 0, *turned], x.shape), "rope", x, *tables)
        self.expect_close(np.reshape(turned * 2, x.shape), "rope", x, *tables[:, 1:])
        self.expect_refusal("[2, 1, 1], but must be [1, 1, 1]", "rope", x[0], *tables)

    def test_rope(self):
        tables = np.stack([np.cos(ANGLES), np.sin(ANGLES)])
        self.expect_close(rope(X, ANGLES, np.s_[:4], np.s_[4:]), "rope", X, *tables)
        expected = rope(X[0], ANGLES[:, :2], np.s_[0:4:2], np.s_[1:4:2])
        self.expect_close(expected, "rope --interleaved", X[0], *np.float64(tables[..., :2]))
        self.expect_refusal("[tokens, heads, channels]", "rope", X[0, 0], *tables)
        # As transformers has them.
        self.expect_refusal("[3, 8], but must be [3, 4]", "rope", X, *np.tile(tables, 2))
        self.expect_refusal("[2, 4], but must be [3, 4]", "rope", X, *tables[:, :2])
        self.expect_refusal("that of the cosines", "rope", X, tables[0], tables[1, :, :2])

    def test_samples(self):
        draws = RANDOM.uniform(size=X.shape[:-1])
        order = np.argsort(-X)
        running = np.take_along_axis(softmax(X / 0.5), order, -1).cumsum(-1)
        places = (running > draws[..., None]).argmax(-1, keepdims=True)
        tokens = np.int32(np.take_along_axis(order, places, -1)[..., 0])
        self.expect(tokens, "sample --temperature 0.5", X, draws)
        self.expect(np.int32(X.argmax(-1)), "sample --temperature 0", X, "0.9")
        logits = np.log(np.float32([0.125, 0.5, 0.125, 0.25]))
        last_kept = {"": 2, " --top-k 3": 0, " --top-p 0.6": 3, " --min-p 0.6": 1}
        for option, token in last_kept.items():
            self.expect(np.int32(token), "sample" + option, logits, "0.99")

    def test_names_what_is_wrong_with_a_sampling(self):
        self.expect_refusal("one draw for each row", "sample", X, np.zeros(30))
        self.expect_refusal("draws", "sample", X, "1")
        self.expect_refusal("top_p", "sample --top-p 90", X, "0")
        self.expect_refusal("--top-k", "sample --top-k -1", X, "0")
        self.expect_refusal("NaN", "sample", X * np.nan, "0")


if __name__ == "__main__":
    unittest.main()
