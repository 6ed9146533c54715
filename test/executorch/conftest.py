import functools
import gc
import logging

import pytest
import torch


@pytest.fixture(scope="session", autouse=True)
def _quick_exports():
    """These halve the time that exporting takes. Every operator is defined by now."""
    utilities = torch._export.utils
    utilities._materialize_cpp_cia_ops = functools.cache(utilities._materialize_cpp_cia_ops)
    torch.fx.config.do_not_emit_stack_traces = True
    logging.disable(logging.INFO)
    gc.freeze()
    gc.set_threshold(200_000)


def pytest_addoption(parser):
    parser.addoption("--damaged", type=int, default=3000, help="how many damaged files to try")
