"""Runs XNNPACK's graphs on Lutra's backend, against PyTorch and against XNNPACK."""

import contextlib
import ctypes
import functools
import gc
import random
import re
import struct
import sys
import warnings
from unittest import mock

import lutra_executorch
import pytest
import torch
from executorch.backends.xnnpack import xnnpack_preprocess
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from executorch.backends.xnnpack.serialization import xnnpack_graph_schema as schema
from executorch.exir import EdgeCompileConfig, to_edge, to_edge_transform_and_lower
from executorch.exir.passes.external_constants_pass import delegate_external_constants_pass_unlifted
from executorch.extension.pybindings import portable_lib
from executorch.runtime import Runtime
from lutra_executorch import __main__ as command
from torch import nn
from torch.export import Dim
from torch.nn import functional
from torchao.quantization import Int8DynamicActivationIntxWeightConfig, PerAxis, PerGroup, quantize_
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

pytestmark = pytest.mark.filterwarnings("error:.*stays with")


class Model(nn.Module):
    """`function` gets the model, which has the layers, and then the inputs."""

    def __init__(self, function, **layers):
        super().__init__()
        self.function = function
        for name, layer in layers.items():
            setattr(self, name, layer)
        self.eval().requires_grad_(False)

    def forward(self, *inputs):
        return self.function(self, *inputs)


@contextlib.contextmanager
def on_each_graph(visit):
    """`visit` sees each of XNNPACK's graphs before it is serialized, and may change it."""
    serialize = xnnpack_preprocess.serialize_xnnpack_binary

    def visit_and_serialize(graph, constants):
        visit(graph)
        return serialize(graph, constants)

    with mock.patch.object(xnnpack_preprocess, "serialize_xnnpack_binary", visit_and_serialize):
        yield


def lower_stock(programs, **options):
    config = EdgeCompileConfig(_check_ir_validity=False)
    partitioner = [XnnpackPartitioner(**options)]
    return to_edge_transform_and_lower(programs, None, partitioner, None, config).to_executorch()


def export(model, inputs, dynamic=None, nodes="", **options):
    """The stock .pte file, which must have those nodes."""
    shapes = dynamic and {"inputs": dynamic}
    seen = set()
    with on_each_graph(lambda graph: seen.update(type(n.xnode_union) for n in graph.xnodes)):
        program = lower_stock(torch.export.export(model, inputs, dynamic_shapes=shapes), **options)
    assert not {name for name in nodes.split() if getattr(schema, f"XNN{name}") not in seen}
    return program.buffer


def load(file, **options):
    return Runtime.get().load_program(file, **options).load_method("forward")


def on_lutra(file):
    retargeted = lutra_executorch.retarget(file)
    assert b"LutraBackend" in retargeted and b"XnnpackBackend" not in retargeted
    return load(retargeted)


def assert_near(actual, expected, tolerance=1e-5):
    """Within that part of each output's largest element."""
    for number, (y, reference) in enumerate(zip(actual, expected, strict=True)):
        bound = tolerance * float(reference.abs().max())
        torch.testing.assert_close(y, reference, rtol=0, atol=bound, msg=f"{number}: {{}}".format)


def quantized(model, inputs, **options):
    quantizer = xnnpack_quantizer.XNNPACKQuantizer()
    quantizer.set_global(xnnpack_quantizer.get_symmetric_quantization_config(**options))
    observed = prepare_pt2e(torch.export.export(model, inputs).module(), quantizer)
    observed(*inputs)
    return convert_pt2e(observed)


@pytest.fixture(autouse=True)
def _registered():
    torch.manual_seed(0)
    lutra_executorch.register()


# ---- The nodes ----


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.float16, 2**-8)])
def test_each_elementwise_node(dtype, tolerance):
    def function(self, x, y):
        unary = torch.sigmoid, torch.floor, torch.ceil, torch.neg, torch.tanh, torch.exp, torch.sin
        more = torch.cos, functional.hardswish, functional.gelu, functional.relu6, torch.relu
        binary = torch.add, torch.sub, torch.mul, torch.div, torch.minimum, torch.maximum
        return [
            *(f(x) for f in unary + more),
            *(f(x.abs()) for f in (torch.sqrt, torch.rsqrt, torch.log)),
            *(f(x, y) for f in binary),
            x.pow(2),
            functional.gelu(x, approximate="tanh"),
            functional.leaky_relu(x, 0.25),
            (self.number - y).clamp(-0.5, 1),
            (x + y).relu().softmax(-1),
            self.prelu(x),
        ]

    number = nn.Parameter(torch.full([1, 1, 1], 0.75))
    model = Model(function, number=number, prelu=nn.PReLU(3)).to(dtype)
    model.prelu.weight.copy_(torch.randn(3))
    inputs = torch.randn(2, 3, 5, 19).to(dtype), torch.randn(5, 1).to(dtype)
    nodes = (
        "Sigmoid Floor Ceiling Negate Tanh Exp Sin Cos Hardswish Clamp Abs SquareRoot Log "
        "ReciprocalSquareRoot Add Subtract Multiply Div Minimum Maximum Square "
        "LeakyReLU Softmax PReLU"
    )
    # The partitioner takes no gelu in fp16.
    nodes += " Gelu ApproxGelu" if dtype == torch.float32 else ""
    method = on_lutra(export(model, inputs, nodes=nodes))
    assert_near(method.execute(inputs), model(*inputs), tolerance)


def test_views_of_views_and_what_reads_them():
    def function(_, x):
        y = x * 2
        heads = y.view(2, 6, 4, 16).transpose(1, 2)
        stacked = heads.reshape(8, 6, 16)
        return [
            y.view(12, 64),
            y.view(2, -1),
            x.clone(),
            y[:, 1:4, 16:48] + 1,
            y[1:].view(6, 8, 8).permute(2, 0, 1).view(2, 4, 48).relu(),
            y[:, 2:5].view(2, 3, 2, 32).transpose(0, 2).reshape(2, -1),
            torch.bmm(stacked, stacked.transpose(1, 2)),
            torch.bmm(y[:, :, 3:9].transpose(1, 2), y),
            heads.transpose(2, 3).softmax(-1),
            functional.pad(heads, (1, 2, 0, 3), value=-1.5),
            *(
                torch.cat([heads, x.view(2, 4, 6, 16), -heads, heads, heads][:n], n - 2)
                for n in (2, 3, 4, 5)
            ),
        ]

    model, x = Model(function), torch.randn(2, 6, 64)
    nodes = (
        "StaticReshape StaticTranspose StaticSlice StaticConstantPad BatchMatrixMultiply "
        "Concatenate2 Concatenate3 Concatenate4 Concatenate5"
    )
    assert_near(on_lutra(export(model, (x,), nodes=nodes)).execute([x]), model(x))


def image_model():
    def function(self, x):
        y = functional.max_pool2d(self.first(x).relu(), 3, 2, (1, 0), ceil_mode=True)
        y = (y + self.block(functional.pad(y, (1, 0, 0, 1)))).relu()
        padded = functional.pad(y, (0, 0, 1, 0), value=0.5)
        z = functional.hardswish(self.grouped(functional.relu6(self.depthwise(padded))))
        return [
            self.transposed(y),
            functional.avg_pool2d(z, (2, 3), 1, 1, count_include_pad=False),
            functional.interpolate(z, (7, 5), mode="bilinear"),
            functional.interpolate(y, (9, 4), mode="bilinear", align_corners=True),
            self.last(z.mean((2, 3), keepdim=True).flatten(1)),
            self.line(x.flatten(2)),
        ]

    return Model(
        function,
        first=nn.Conv2d(3, 8, (3, 2), (1, 2), (2, 1), (2, 1)),
        block=nn.Conv2d(8, 8, (4, 2), padding=(1, 0), bias=False),
        depthwise=nn.Conv2d(8, 16, (3, 2), padding=1, groups=8),
        grouped=nn.Conv2d(16, 6, 1, groups=2),
        transposed=nn.ConvTranspose2d(8, 6, (3, 2), 2, (1, 0), (0, 1)),
        last=nn.Linear(6, 5),
        line=nn.Conv1d(3, 4, 5, 3),
    )


IMAGE_NODES = (
    "Conv2d DepthwiseConv2d ConvTranspose2d MaxPooling2d AvgPooling2d GlobalAvgPooling2d "
    "StaticResizeBilinear2D StaticConstantPad FullyConnected"
)


@functools.cache
def image_program(**quantization):
    model, x = image_model(), torch.randn(2, 3, 14, 19)
    exported = quantized(model, (x,), **quantization) if quantization else model
    return model, exported, x, export(exported, (x,), nodes=IMAGE_NODES)


def test_each_image_node():
    model, _, x, file = image_program()
    assert_near(on_lutra(file).execute([x]), model(x))


def assert_as_close_as_xnnpack(file, model, x, tolerance):
    actual, stock = on_lutra(file).execute([x]), load(file).execute([x])
    assert_near(actual, stock, tolerance)
    # Over all the outputs, since in a small one a few codes decide it.
    ours, theirs, exact = (torch.cat([y.flatten() for y in ys]) for ys in (actual, stock, model(x)))
    assert (ours - exact).norm() <= 1.1 * (theirs - exact).norm()
    return actual


@pytest.mark.parametrize(
    "options",
    [
        {"is_per_channel": False},
        {"is_per_channel": True},
        {"is_per_channel": True, "is_dynamic": True},
    ],
    ids=str,
)
def test_a_quantized_image_model(options):
    model, in_pytorch, x, file = image_program(**options)
    two_codes = 2 / 127
    actual = assert_as_close_as_xnnpack(file, model, x, two_codes)
    # PyTorch would choose one dynamic scale for the whole batch.
    if "is_dynamic" not in options:
        assert_near(actual, in_pytorch(x), two_codes)


@pytest.mark.parametrize(
    ("granularity", "width"), [(PerGroup(32), 96), (PerAxis(0), 96), (PerAxis(0), 37)], ids=str
)
def test_4_bit_weights(granularity, width):
    model = Model(lambda self, x: [self.layer(x)], layer=nn.Linear(width, 21))
    x = torch.randn(2, 7, width) + 1
    exact = model(x)
    if width % 2 == 0:
        quantize_(model, Int8DynamicActivationIntxWeightConfig(torch.int4, granularity))
    else:
        limits = {"weight_qmin": -8, "weight_qmax": 7}
        model = quantized(model, (x,), is_per_channel=True, is_dynamic=True, **limits)
    types = set()

    def note_types(graph):
        types.update(xnn_tensor(value).datatype.name[-4:] for value in graph.xvalues)

    with on_each_graph(note_types):
        file = export(model, (x,), nodes="Convert FullyConnected")
    assert "int4" in types
    # At an odd width, XNNPACK's range for a row may take in the start of the next.
    assert_as_close_as_xnnpack(file, lambda _: exact, x, 1e-3 if width % 2 == 0 else 1e-2)


def xnn_tensor(value):
    return getattr(value.xvalue_union, "tensor_value", value.xvalue_union)


def test_weights_that_are_transposed_or_not_constant():
    def function(self, x):
        return torch.addmm(self.bias, x, self.matrix), x @ self.matrix, self.layer(x).relu()

    matrix, bias = nn.Parameter(torch.randn(9, 20)), nn.Parameter(torch.randn(20))
    model, x = Model(function, matrix=matrix, bias=bias, layer=nn.Linear(9, 4)), torch.randn(5, 9)
    for options in {}, {"force_non_static_weights_for_f32_linear": True}:
        method = on_lutra(export(model, (x,), nodes="FullyConnected", **options))
        assert_near(method.execute([x]), model(x))


# ---- Plans ----


def block_model(width=48):
    def function(self, x):
        gate = self.gate(x)
        y = x + self.down(gate * gate.sigmoid() * functional.gelu(self.up(x)))
        # More inputs and steps than one fused operator takes.
        for row in self.rows:
            y = ((y * row).tanh() - x).abs()
        return y, self.last(y).tanh() + y

    return Model(
        function,
        gate=nn.Linear(width, 2 * width),
        up=nn.Linear(width, 2 * width),
        down=nn.Linear(2 * width, width),
        last=nn.Linear(width, width),
        rows=nn.ParameterList(torch.rand(width) for _ in range(9)),
    )


def test_no_bit_depends_on_fusion_shapes_or_threads():
    model, x = block_model(), torch.randn(1, 300, 48)
    dynamic = ({1: Dim("length", max=300)},)
    fused = on_lutra(export(model, (x[:, :9].clone(),), dynamic))
    # With no delegate, each operator runs alone on one of Lutra's kernels.
    alone = to_edge(torch.export.export(model, (x,))).to_executorch()
    expected = load(alone.buffer).execute([x])
    assert_near(expected, model(x))
    # No method on XNNPACK is in use, which would keep the old pool.
    for threads, length in (1, 300), (3, 300), (3, 1), (2, 77), (2, 77), (1, 2):
        portable_lib._unsafe_reset_threadpool(threads)
        actual = fused.execute([x[:, :length].clone()])
        assert_near(actual, [y[:, :length] for y in expected], 0)


def test_channels_last_arguments_of_any_size():
    model = Model(lambda self, x: [self.layer(x).relu()], layer=nn.Conv2d(3, 5, 3))

    def images(height):
        return torch.randn(2, 3, height, 7).contiguous(memory_format=torch.channels_last)

    method = on_lutra(export(model, (images(6),), ({2: Dim("height", min=4, max=20)},)))
    for x in images(20), images(4):
        assert_near(method.execute([x]), model(x))


def bytes_in_use():
    class Totals(ctypes.Structure):
        _fields_ = [("counts", ctypes.c_size_t * 10)]

    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Totals
    counts = mallinfo().counts
    # Mapped, and on the heap.
    return counts[4] + counts[7]


def test_methods_share_packed_weights_and_free_the_originals(tmp_path):
    model, size = nn.Linear(1024, 2048).requires_grad_(False), 4 * 1024 * 2048
    inputs = {"prefill": torch.randn(5, 1024), "decode": torch.randn(1, 1024)}
    file = lower_stock({name: torch.export.export(model, (x,)) for name, x in inputs.items()})
    (tmp_path / "model.pte").write_bytes(lutra_executorch.retarget(file.buffer))
    before = bytes_in_use()
    program = Runtime.get().load_program(tmp_path / "model.pte")
    methods = {name: program.load_method(name) for name in inputs}
    assert size < bytes_in_use() - before < 1.2 * size
    for name, x in inputs.items():
        assert_near(methods[name].execute([x]), [model(x)])
    del program, methods
    assert bytes_in_use() - before < 0.2 * size


# ---- Retargeting ----


def test_a_program_with_a_weight_file(tmp_path, capfd):
    model, x = block_model(), torch.randn(3, 48)
    tagged = torch.export.export(model, (x,)).module()
    delegate_external_constants_pass_unlifted(tagged, lambda _: "weights")
    program = lower_stock(torch.export.export(tagged, (x,)))
    program.write_tensor_data_to_file(tmp_path)
    (tmp_path / "model.pte").write_bytes(lutra_executorch.retarget(program.buffer))
    with pytest.raises(RuntimeError):
        load(tmp_path / "model.pte")
    assert "Lutra cannot load a delegate: FullyConnected: the constant" in capfd.readouterr().err
    method = load(tmp_path / "model.pte", data_path=tmp_path / "weights.ptd")
    assert_near(method.execute([x]), model(x))


def run_command(*arguments):
    with mock.patch.object(sys, "argv", ["lutra-retarget", *map(str, arguments)]):
        command.main()


def test_the_command_says_what_stays_and_leaves_its_input_alone(tmp_path, capsys):
    def add_a_flag(graph):
        # One that tells XNNPACK's threads to rest, and changes no result.
        if isinstance(graph.xnodes[0].xnode_union, schema.XNNTanh):
            graph.xnodes[0].xnode_union.flags = 16

    model, x = Model(lambda _, x: [x.exp().cumsum(0).tanh()]), torch.randn(4) - 2
    with on_each_graph(add_a_flag):
        file = export(model, (x,))
    source, target, again = (tmp_path / name for name in ("in.pte", "out.pte", "again.pte"))
    source.write_bytes(file)
    run_command(source, target)
    stays = "delegate 1 of forward stays with XnnpackBackend: Tanh: Lutra lacks one of its flags"
    assert capsys.readouterr().out == f"{stays}\n1 of 2 delegates run on Lutra\n"
    assert_near(load(target).execute([x]), model(x))
    with pytest.warns(RuntimeWarning, match=stays):
        assert lutra_executorch.retarget(source) == target.read_bytes()
    run_command(target, again)
    assert again.read_bytes() == target.read_bytes()

    (tmp_path / "link.pte").symlink_to(source)
    with pytest.raises(SystemExit, match="would replace the input"):
        run_command(source, tmp_path / "link.pte")
    assert source.read_bytes() == file
    for junk in b"", b"not a program", file[:200]:
        source.write_bytes(junk)
        with pytest.raises(SystemExit, match=r"empty|not a \.pte file"):
            run_command(source, tmp_path / "never.pte")
        with pytest.raises(ValueError, match=r"not a \.pte file"):
            lutra_executorch.retarget(junk)
    assert len(list(tmp_path.iterdir())) == 4


# ---- Damage ----


def damaged(file, start, end, choices):
    """With up to three changes of a bit, a byte or a word."""
    copy = bytearray(file)
    for _ in range(choices.choice([1, 1, 2, 3])):
        place, kind = choices.randrange(start, end - 4), choices.randrange(4)
        if kind == 0:
            copy[place] ^= 1 << choices.randrange(8)
        elif kind == 1:
            copy[place & ~1] = choices.randrange(50)
        else:
            word = choices.choice([0, 1, choices.randrange(40), 2**16, 2**31 - 1, 2**31, 2**32 - 1])
            struct.pack_into("<I", copy, place & ~3, word)
    return bytes(copy)


@pytest.mark.parametrize("options", [{}, {"is_per_channel": True}], ids=str)
def test_a_damaged_payload_is_an_error_and_never_a_crash(options, request):
    *_, x, file = image_program(**options)
    file, choices = lutra_executorch.retarget(file), random.Random(1)
    starts = [match.start() - 4 for match in re.finditer(b"XH00", file)]
    ends = [start + sum(struct.unpack_from("<II", file, start + 10)) for start in starts]
    count, errors = request.config.getoption("damaged"), 0
    for _ in range(count):
        ((start, end),) = choices.choices(
            list(zip(starts, ends, strict=True)), [b - a for a, b in zip(starts, ends, strict=True)]
        )
        try:
            load(damaged(file, start, end, choices)).execute([x])
        except RuntimeError:
            errors += 1
    # Some bytes are padding, and some changes give another valid graph.
    assert count / 2 < errors < count


def test_retargeting_a_damaged_program_changes_only_names(request):
    file, choices = export(nn.Sigmoid(), (torch.ones(3),)), random.Random(2)
    outcomes = set()
    warnings.simplefilter("ignore")
    for _ in range(request.config.getoption("damaged")):
        before = damaged(file, 0, len(file), choices)
        try:
            after = lutra_executorch.retarget(before)
        except ValueError:
            outcomes.add("refused")
            continue
        outcomes.add("left" if after == before else "changed")
        assert after.replace(b"\x0c\0\0\0LutraBackend\0\0", b"\x0e\0\0\0XnnpackBackend") == before
    assert outcomes == {"refused", "left", "changed"}
