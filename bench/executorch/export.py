"""usage: export.py MODEL EXPORT PATH

Writes the program to PATH, and its inputs beside it.
"""

import gc
import sys
from pathlib import Path
from typing import Any

import networks
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import (
    XnnpackDynamicallyQuantizedPartitioner,
    XnnpackPartitioner,
)
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower


def main(model: str, export: str, path: Path) -> None:
    # Exporting makes millions of objects, and collecting them takes much of its time.
    gc.set_threshold(1_000_000)
    torch.fx.config.do_not_emit_stack_traces = True
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    options: dict[str, Any] = {}
    is_llama = export.startswith("llama")
    if is_llama:
        import llama

        program, inputs = llama.export(is_quantized=model == "smollm_8da4w")
        options["compile_config"] = EdgeCompileConfig(_check_ir_validity=False)
        if model == "smollm_8da4w":
            options["partitioner"] = [
                XnnpackDynamicallyQuantizedPartitioner(),
                XnnpackPartitioner(),
            ]
    else:
        network = getattr(networks, model)("eager" if export == "eager" else "sdpa")
        program, inputs = torch.export.export(network, network.inputs), network.inputs
    if export.endswith("helper"):
        from lutra_executorch.export import lower

        edge = lower(program, **options)
    else:
        options.setdefault("partitioner", [XnnpackPartitioner()])
        edge = to_edge_transform_and_lower(program, **options)
    torch.save(inputs, path.with_suffix(".pt"))
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        config = ExecutorchBackendConfig(do_quant_fusion_and_const_prop=is_llama)
        edge.to_executorch(config).write_to_file(file)
    unfinished.rename(path)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
