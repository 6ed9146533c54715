"""usage: record_models.py FOLDER

Runs the models, and writes a folder for each that the benchmark's replay suite reads. Its `trace`
has a line for each operator: the name, the number of tensors, and for each of those, the output
last, its datatype, scale, zero point, rank and extents. Tensor t of line n is the file n.t.
"""

import sys
from collections.abc import Callable
from pathlib import Path

from models import distilgpt2, resnet18
from models.operations import Operation, Recorder
from sklearn.datasets import load_sample_image

DATATYPES = {"float32": 1, "int32": 4, "int8": 5, "uint8": 6}
PROMPT = (
    "An otter slid down the muddy bank at dawn, chased a trout through the cold water under the "
    "old stone bridge, and came up again by the reeds to eat its breakfast in the first light of "
    "a quiet winter morning. Further downstream, where the river widens and slows, a heron stood "
    "on one leg in the shallows and watched the mist lift from the fields. The miller, who had "
    "seen both of them every day for thirty years, opened the sluice, listened to the wheel begin"
    " to turn, and went back inside to put the kettle on the"
)


def write(folder: Path, run: Callable[[Recorder], object]) -> object:
    folder.mkdir()
    lines: list[str] = []

    def record(operation: Operation) -> None:
        tensors = [*operation.inputs, operation.output]
        words: list[object] = [operation.name, len(tensors)]
        for number, tensor in enumerate(tensors):
            data = tensor.data
            data.tofile(folder / f"{len(lines)}.{number}")
            words += [DATATYPES[data.dtype.name], tensor.scale, tensor.zero_point]
            words += [data.ndim, *data.shape]
        lines.append(" ".join(map(str, words)))

    result = run(record)
    (folder / "trace").write_text("\n".join(lines) + "\n")
    return result


def main() -> None:
    folder = Path(sys.argv[1])
    # A photograph from scikit-learn's samples, by danielbuechele (CC BY 2.0).
    image = load_sample_image("flower.jpg")[101:325, 208:432]
    print("ResNet-18 sees classes", write(folder / "resnet18", lambda to: resnet18.run(image, to)))
    best = write(folder / "distilgpt2", lambda to: int(distilgpt2.run(PROMPT, to).argmax()))
    print("DistilGPT2 goes on with", repr(distilgpt2.tokenizer().decode([best])))


if __name__ == "__main__":
    main()
