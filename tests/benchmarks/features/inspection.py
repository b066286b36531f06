"""The inspection tools and commands, with a mock as the app."""

from contextlib import contextmanager
from functools import partial

from tests.benchmarks import report
from tests.benchmarks.agents import StdioAgent
from tests.benchmarks.features.cases import Case, has
from tests.benchmarks.features.samples import LARGE, SMALL
from tests.benchmarks.lab import mocking

HEADINGS = ("Feature", "Small, command", "Small, tool", "Large, command", "Large, tool")
ROUNDS = 5


def inspection(lab):
    with (
        _inspected(lab, SMALL, "Rest/GET /pets") as small,
        _inspected(lab, LARGE, "Rest/GET /app") as large,
    ):
        for name in small:
            costs = lab.in_turn(ROUNDS, *small[name], *large[name])
            yield (f"`{name}`", *(report.duration(cost.seconds) for cost in costs))


@contextmanager
def _inspected(lab, size, action):
    """For each tool, a job that runs its command and one that calls it."""
    root = lab.project(Rest=lab.corpus / size.openapi)
    with mocking(lab.command("mock", root, "Rest", "--inspect")) as (_, url):
        server = lab.command("mcp", "--project", root, "--allow-send", "--on-demand")

        def command(case):
            words = ("nwire", case.command, *case.words, "--url", url, "--json")
            return lab.wirebench(*words, cwd=root).showing(case.check)

        with StdioAgent(["env", f"NWIRE_INSPECT_URL={url}", *server]) as agent:
            yield {
                case.tool: (
                    partial(command, case),
                    partial(agent.call, case.tool, case.arguments, case.check),
                )
                for case in _cases(action)
            }


def _cases(action):
    yield Case("manifest", (), has("url"), "manifest")
    search = {"search": action}
    yield Case("list-actions", ("--search", action), has("actions"), "list_actions", search)
    yield Case("dispatch-action", (action,), has("ok"), "dispatch_action", {"action": action})
    yield Case("recent-events", (), has("events"), "recent_events")
    yield Case("recent-telemetry", (), has("records"), "recent_telemetry")
