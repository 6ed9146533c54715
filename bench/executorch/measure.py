"""Runs several programs in turns in this process, and times them and their operators."""

import collections
import multiprocessing
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import lutra_executorch
import torch
from executorch.devtools.etdump.serialize import deserialize_from_etdump_flatcc
from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401 (registers custom_sdpa)
from executorch.extension.pybindings import portable_lib
from executorch.runtime import Program, Runtime

WARMUP_ROUNDS = 2


Inputs = tuple[torch.Tensor, ...]


@dataclass
class Contender:
    path: Path
    uses_lutra: bool
    # These are run once and not timed, to fill a KV cache.
    earlier_inputs: list[Inputs]
    inputs: Inputs


@dataclass
class Result:
    """Times are in milliseconds."""

    # For each round.
    totals: list[float]
    # The same for the time in kernels, which is all that no delegate runs.
    in_kernels: list[float]
    # Medians.
    by_operator: dict[str, float]
    # The largest difference from the first program's output, over that output's largest magnitude.
    difference: float


def speedup(slow: list[float], quick: list[float]) -> float:
    """Round by round, since the machine's own speed drifts."""
    return statistics.median(a / b for a, b in zip(slow, quick, strict=True))


def _milliseconds_by_operator(program: Program, rounds: int) -> list[dict[str, float]]:
    """For each timed run, from ExecuTorch's own profiler."""
    with tempfile.TemporaryDirectory() as folder:
        program.write_etdump_result_to_file(f"{folder}/dump", f"{folder}/unused")
        dump = deserialize_from_etdump_flatcc(Path(folder, "dump").read_bytes())
    runs = []
    for block in [block for block in dump.run_data if block.name == "Execute"][-rounds:]:
        times: dict[str, float] = collections.defaultdict(float)
        inner = ""
        # A kernel's own event, which has its name, ends before the call's does.
        for event in (event.profile_event for event in block.events if event.profile_event):
            if event.name == "OPERATOR_CALL":
                name = inner.removeprefix("native_call_").split("::")[-1]
                times[name or "primitives"] += (event.end_time - event.start_time) / 1e6
            inner = "" if event.name in ("OPERATOR_CALL", "DELEGATE_CALL") else event.name or ""
        runs.append(times)
    return runs


def _peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024e-6


def _load_and_run(contender: Contender, results: "multiprocessing.SimpleQueue[object]") -> None:
    (lutra_executorch.register if contender.uses_lutra else lutra_executorch.unregister)()
    before, start = _peak_megabytes(), time.perf_counter()
    method = Runtime.get().load_program(contender.path).load_method("forward")
    milliseconds = 1e3 * (time.perf_counter() - start)
    method.execute(contender.inputs)
    results.put((milliseconds, _peak_megabytes() - before))


def footprint(contender: Contender) -> tuple[float, float]:
    """The milliseconds to load it, and the most megabytes that loading and one run add."""
    # A child would not have the other threads.
    portable_lib._unsafe_reset_threadpool(1)
    context = multiprocessing.get_context("fork")
    results, samples = context.SimpleQueue(), []
    for _ in range(3):
        child = context.Process(target=_load_and_run, args=(contender, results))
        child.start()
        child.join()
        if child.exitcode != 0:
            raise RuntimeError(f"{contender.path} did not run")
        samples.append(results.get())
    milliseconds, megabytes = map(statistics.median, zip(*samples, strict=True))
    return milliseconds, megabytes


def measure(
    contenders: Mapping[str, Contender], threads: int, rounds: int, tick: Callable[[], None]
) -> dict[str, Result]:
    # XNNPACK keeps the pool that it was loaded with, so no earlier method may be in use.
    portable_lib._unsafe_reset_threadpool(threads)
    programs, methods = {}, {}
    for name, contender in contenders.items():
        (lutra_executorch.register if contender.uses_lutra else lutra_executorch.unregister)()
        programs[name] = Runtime.get().load_program(contender.path, enable_etdump=True)
        methods[name] = programs[name].load_method("forward")
        for inputs in contender.earlier_inputs:
            methods[name].execute(inputs)
    totals, outputs, names = collections.defaultdict(list), {}, list(contenders)
    for number in range(WARMUP_ROUNDS + rounds):
        for name in names[:: -1 if number % 2 else 1]:
            start = time.perf_counter()
            (outputs[name],) = methods[name].execute(contenders[name].inputs, clone_outputs=False)
            totals[name].append(1e3 * (time.perf_counter() - start))
        tick()
    results, expected = {}, outputs[names[0]]
    for name in names:
        runs = _milliseconds_by_operator(programs[name], rounds)
        results[name] = Result(
            totals[name][WARMUP_ROUNDS:],
            [sum(run.values()) for run in runs],
            {operator: statistics.median(run[operator] for run in runs) for operator in runs[0]},
            float((outputs[name] - expected).abs().max() / expected.abs().max()),
        )
    return results
