"""Compares retarget(), lower() and register() with PyTorch on seeded random programs.

Where the result is not PyTorch's, it must be what stock ExecuTorch gives: the same wrong values,
or an error where that has an error.
"""

import argparse
import collections
import functools
import gc
import logging
import multiprocessing
import os
import pickle
import sys
import warnings

import lutra_executorch
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import ExecutorchBackendConfig, to_edge, to_edge_transform_and_lower
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from executorch.runtime import Runtime
from lutra_executorch.export import lower
from random_programs import generate

# Of an output's largest element, by the dtype of x. In 16 bits it is 8 roundings.
TOLERANCES = {torch.float32: 1e-4, torch.float16: 2**-8, torch.bfloat16: 2**-5}
DISAGREES = "DISAGREES"


def lower_stock(exported):
    return to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])


# With register() alone there is no delegate, so that every operator reaches a kernel.
LOWERINGS = {"register()": to_edge, "retarget()": lower_stock, "lower()": lower}
SIGNS = {
    b"lutra::": "rewritten",
    b"LutraBackend": "on the backend",
    b"XnnpackBackend": "on XNNPACK",
}


def serialize(lowering, exported):
    """The .pte file, or the error."""
    # Without this pass, a file has no first value for a buffer that is mutated.
    config = ExecutorchBackendConfig(passes=[InitializedMutableBufferPass(["state"])])
    try:
        return lowering(exported).to_executorch(config).buffer
    except Exception as error:
        return f"{type(error).__name__}: {str(error)[:300]}"


def _run_in_child(file, calls, uses_lutra, pipe):
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stderr__.fileno())
    (lutra_executorch.register if uses_lutra else lutra_executorch.unregister)()
    try:
        method = Runtime.get().load_program(file).load_method("forward")
        results = [[y.clone() for y in method.execute(inputs)] for inputs in calls]
    except RuntimeError as error:
        results = str(error)
    pipe.send_bytes(pickle.dumps(results))


def run(file, calls, uses_lutra):
    """Each call's outputs, or the error. It forks, since ExecuTorch aborts on some programs."""
    if isinstance(file, str):
        return file
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_run_in_child, args=(file, calls, uses_lutra, sender))
    child.start()
    sender.close()
    try:
        return pickle.loads(receiver.recv_bytes())
    except EOFError:
        return "the process died"
    finally:
        child.join()


def agree(actual, expected, tolerance):
    if isinstance(actual, str) or isinstance(expected, str):
        return isinstance(actual, str) and isinstance(expected, str)
    for outputs, references in zip(actual, expected, strict=True):
        # A method's outputs start with the inputs that it mutates.
        for y, reference in zip(reversed(outputs), reversed(references), strict=False):
            if (y.dtype, y.shape) != (reference.dtype, reference.shape):
                return False
            bound = tolerance * float(reference.nan_to_num(0, 0, 0).abs().max())
            if not torch.allclose(y.float(), reference.float(), 0, bound, equal_nan=True):
                return False
    return True


def check(program, route):
    """The route in more detail, and how the program fared."""
    exported, expected = program.export(), program.run_eagerly()
    tolerance = TOLERANCES[program.calls[0][0].dtype]
    file = stock_file = serialize(LOWERINGS[route], exported)
    uses_helper = route == "lower()"
    if isinstance(file, bytes):
        file = lutra_executorch.retarget(file)
        for sign, words in SIGNS.items():
            route += f", {words}" if sign in file else ""
    actual = run(file, program.calls, uses_lutra=True)
    if agree(actual, expected, tolerance):
        return route, "agrees with PyTorch"
    if uses_helper:
        stock_file = serialize(lower_stock, exported)
    stock = run(stock_file, program.calls, uses_lutra=False)
    if agree(actual, stock, tolerance):
        return route, "fails as stock does" if isinstance(stock, str) else "is wrong as stock is"
    for name, results in ("PyTorch", expected), ("stock", stock), ("Lutra", actual):
        print(f"{name}:", results if isinstance(results, str) else results[-1][-1].flatten()[-8:])
    return route, DISAGREES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=36)
    parser.add_argument("--first", type=int, default=0, help="the first program's seed")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    lutra_executorch.register()
    # These halve the time that exporting takes. No operator is defined after this point.
    utilities = torch._export.utils
    utilities._materialize_cpp_cia_ops = functools.cache(utilities._materialize_cpp_cia_ops)
    torch.fx.config.do_not_emit_stack_traces = True
    gc.freeze()
    gc.set_threshold(200_000)

    totals = collections.Counter()
    for seed in range(options.first, options.first + options.count):
        program = generate(seed)
        # Lowering is slow, so each program takes one route. lower() needs something to rewrite.
        route = list(LOWERINGS)[seed % 3]
        if route == "lower()" and not program.has_norm_or_attention:
            route = "retarget()"
        route, outcome = check(program, route)
        totals[route, outcome] += 1
        if outcome == DISAGREES:
            print(f"seed {seed} disagrees through {route}\n{program}\n", flush=True)
        elif seed % 100 == 99:
            print(f"checked up to seed {seed}", flush=True)
    for (route, outcome), count in sorted(totals.items()):
        print(f"{count:5} {route}: {outcome}")
    sys.exit(any(outcome == DISAGREES for _, outcome in totals))


if __name__ == "__main__":
    main()
