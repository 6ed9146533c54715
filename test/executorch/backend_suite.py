"""A pytest plugin that gives ExecuTorch's backend suite its flows for XNNPACK, retargeted."""

import dataclasses

import lutra_executorch
from executorch.backends.test.harness.stages import StageType
from executorch.backends.test.suite import flow
from executorch.backends.test.suite.flows import xnnpack


class Tester(xnnpack.XnnpackTester):
    def serialize(self, *arguments):
        super().serialize(*arguments)
        stage = self.stages[StageType.SERIALIZE]
        stage.buffer = lutra_executorch.retarget(stage.buffer)
        return self


def _flows():
    theirs = [each for each in vars(xnnpack).values() if isinstance(each, flow.TestFlow)]
    names = [each.name.replace("xnnpack", "lutra") for each in theirs]
    return {
        name: dataclasses.replace(each, name=name, backend="lutra", tester_factory=Tester)
        for name, each in zip(names, theirs, strict=True)
    }


lutra_executorch.register()
flow.all_flows = _flows
