"""Runs ExecuTorch's programs on Lutra: call register() before loading a program.

The backend and the kernels are in a second package, so that Lutra alone does not need PyTorch.
"""

try:
    from lutra_executorch import OperatorReport, register, report, retarget, unregister
except ModuleNotFoundError as error:
    if error.name != "lutra_executorch":
        raise
    raise ModuleNotFoundError(
        "lutra.executorch needs the package lutra-executorch. In a checkout of Lutra, run: "
        "pip install ./tools/executorch",
        name=error.name,
    ) from None

__all__ = ["OperatorReport", "register", "report", "retarget", "unregister"]
