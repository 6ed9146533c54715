"""usage: export.py MODEL EXPORT PATH

Writes the program to PATH, and its inputs beside it.
"""

import sys
from pathlib import Path

import networks
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower


def main(model: str, export: str, path: Path) -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    network = getattr(networks, model)("eager" if export == "eager" else "sdpa")
    program = torch.export.export(network, network.inputs)
    if export == "fused":
        from lutra_executorch.export import lower

        edge = lower(program)
    else:
        edge = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()])
    torch.save(network.inputs, path.with_suffix(".pt"))
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        edge.to_executorch().write_to_file(file)
    unfinished.rename(path)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
