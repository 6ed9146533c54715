"""Makes one operator of each chain of elementwise fp32 operators."""

import torch
from torch.fx import Graph, Node

from lutra_executorch import _operators
from lutra_executorch._graph import are_alike, arguments, aten, emit, is_call, is_number, value

MOST_INPUTS = 8
# Half of Lutra's steps, since each link may need a constant.
MOST_LINKS = 16
# Left to itself, ExecuTorch makes several operators of each of these.
COMPOSITE = aten.silu.default, aten.hardswish.default


def _is_fp32(argument: object) -> bool:
    tensor = value(argument) if isinstance(argument, Node) else None
    return isinstance(tensor, torch.Tensor) and tensor.dtype == torch.float32


def _is_link(node: Node) -> bool:
    if is_call(node, *_operators.UNARY):
        return _is_fp32(node.args[0])
    if not is_call(node, *_operators.BINARY):
        return False
    a, b, *alpha = arguments(node)
    return _is_fp32(a) and (_is_fp32(b) or is_number(b)) and alpha in ([], [1])


def _inputs(chain: list[Node]) -> list[Node]:
    operands = (operand for link in chain for operand in link.all_input_nodes)
    return list(dict.fromkeys(operand for operand in operands if operand not in chain))


def _grow(last: Node) -> list[Node]:
    """Takes in each link whose result only the chain reads, and that is not broadcast."""
    chain = [last]
    while len(chain) < MOST_LINKS:
        for node in _inputs(chain):
            is_own = _is_link(node) and all(user in chain for user in node.users)
            if is_own and are_alike(node, last) and len(_inputs([node, *chain])) <= MOST_INPUTS:
                chain.append(node)
                break
        else:
            break
    return sorted(chain)


def _encode(chain: list[Node], inputs: list[Node]) -> tuple[list[int], list[float]]:
    numbers = {node: number for number, node in enumerate(inputs)}
    steps: list[int] = []
    constants: list[float] = []

    def add(*step: int) -> int:
        steps.extend(step)
        return len(inputs) + len(steps) // 4 - 1

    def number_of(operand: Node | float) -> int:
        if isinstance(operand, Node):
            return numbers[operand]
        constants.append(float(operand))
        return add(_operators.CONSTANT_STEP, 0, len(constants) - 1, 0)

    for link in chain:
        if link.target in _operators.BINARY:
            a, b = map(number_of, link.args[:2])
            numbers[link] = add(_operators.BINARY_STEP, _operators.BINARY[link.target], a, b)
        else:
            is_tanh = link.kwargs.get("approximate") == "tanh"
            unary = _operators.APPROXIMATE_GELU if is_tanh else _operators.UNARY[link.target]
            numbers[link] = add(_operators.UNARY_STEP, unary, numbers[link.args[0]], 0)
    return steps, constants


def fuse_chains(graph: Graph) -> None:
    fused = set()
    for node in list(reversed(graph.nodes)):
        if node in fused or not _is_link(node):
            continue
        chain = _grow(node)
        if len(chain) == 1 and node.target not in COMPOSITE:
            continue
        inputs = _inputs(chain)
        with graph.inserting_before(node):
            whole = emit(graph, _operators.elementwise, inputs, *_encode(chain, inputs))
        node.replace_all_uses_with(whole)
        for link in reversed(chain):
            fused.add(link)
            graph.erase_node(link)
