import pytest

from tests.plugins.workflows.simulation import Simulation
from wirebench_core.project.writing import create_project
from wirebench_core.workbench import Workbench


@pytest.fixture
def bench(project):
    create_project(project)
    with Workbench(project) as opened:
        yield opened


@pytest.fixture
def simulate(bench, monkeypatch):
    """Makes a shape the target `service`, as the hook of a plugin would."""

    def start(shape):
        simulation = Simulation(bench, shape)
        gather = bench.plugins.gather

        def with_service(hook, **arguments):
            added = [simulation.target] if hook == "wirebench_targets" else []
            return [*added, *gather(hook, **arguments)]

        monkeypatch.setattr(bench.plugins, "gather", with_service)
        return simulation

    return start
