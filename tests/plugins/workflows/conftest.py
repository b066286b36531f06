from types import ModuleType

import pytest

from tests.plugins.workflows.simulation import Simulation
from wirebench_core.hookspecs import hookimpl
from wirebench_core.project.writing import create_project
from wirebench_core.workbench import Workbench


@pytest.fixture
def bench(project):
    create_project(project)
    with Workbench(project) as opened:
        yield opened


@pytest.fixture
def simulate(bench):
    """Makes a shape the target `service`, through the hook of a plugin."""

    def start(shape):
        simulation = Simulation(bench, shape)
        plugin = ModuleType("simulated")
        plugin.wirebench_targets = hookimpl(lambda: [simulation.target])
        bench.plugins.add("simulated", plugin)
        return simulation

    return start
