"""The features through each front. A row times a small and a large sample, warm and empty."""

import sys
from contextlib import ExitStack
from functools import partial

from tests.benchmarks import report
from tests.benchmarks.agents import StdioAgent
from tests.benchmarks.features.cases import Case, cases, has
from tests.benchmarks.features.samples import LARGE, SMALL, order, sample
from tests.benchmarks.lab import mocking
from tests.benchmarks.measuring import Cost, process, timed

HEADINGS = ("Feature", "Small", "Small, empty cache", "Large", "Large, empty cache")
ROUNDS = 3


def commands(lab):
    with sample(lab, SMALL) as small, sample(lab, LARGE) as large:
        for pair in zip(cases(small), cases(large), strict=True):
            jobs = map(partial(_command, lab), (small, large), pair)
            yield _row(lab, _title(pair[0].command, pair[0]), *jobs)
    for words, expected in (
        ("--help", "Commands"),
        ("demo", "shop_get_product"),
        ("workflow demo", "submitted"),
    ):
        (cost,) = lab.in_turn(ROUNDS, partial(_plain_command, lab, words, expected))
        yield (f"`{words}`", report.duration(cost.seconds), "", "", "")


def tools(lab):
    with (
        sample(lab, SMALL) as small,
        sample(lab, LARGE) as large,
        StdioAgent(_server(lab, small)) as small_agent,
        StdioAgent(_server(lab, large)) as large_agent,
    ):
        for pair in zip(_tool_cases(small), _tool_cases(large), strict=True):
            jobs = map(partial(_tool, lab), (small, large), (small_agent, large_agent), pair)
            yield _row(lab, _title(pair[0].tool, pair[0]), *jobs)
        jobs = map(partial(_recording, lab), (small, large), (small_agent, large_agent))
        yield _row(lab, "`wireframe_step`, then `wireframe_record_done`", *jobs)


def other_fronts(lab):
    with sample(lab, SMALL) as small, sample(lab, LARGE) as large:
        for title, front in (
            ("`mcp`, spawn to `tools/list`", _mcp_start),
            ("`mock` of the OpenAPI, spawn to listening", partial(_mock_start, name="Rest")),
            ("`mock` of the WSDL, spawn to listening", partial(_mock_start, name="Soap")),
            ("`pytest --wirebench`, the suite", _pytest),
            ("Python: import, open and `call`", _python_script),
        ):
            yield _row(lab, title, front(lab, small), front(lab, large))
        costs = lab.in_turn(15, _python_call(small), _python_call(large))
        small_time, large_time = (report.duration(cost.seconds) for cost in costs)
        yield ("Python: a further `call`", small_time, "", large_time, "")


def _row(lab, title, small, large):
    jobs = [partial(job, empty_cache=empty) for job in (small, large) for empty in (False, True)]
    for warm in jobs[::2]:
        warm()
    costs = lab.in_turn(ROUNDS, *jobs, warm_up=False)
    return (title, *(report.duration(cost.seconds) for cost in costs))


def _title(name, case):
    return f"`{name}`, {case.note}" if case.note else f"`{name}`"


def _command(lab, project, case):
    def job(empty_cache):
        case.before()
        words = (*case.command.split(), *case.words, "--json")
        options = {"cwd": project.root, "input": case.typed, "exit_codes": case.exit_codes}
        return lab.wirebench(*words, empty_cache=empty_cache, **options).showing(case.check)

    return job


def _plain_command(lab, words, expected):
    return lab.wirebench(*words.split()).showing(expected)


def _server(lab, project, empty_cache=False):
    flags = ("--allow-send", "--allow-write", "--on-demand")
    flags += ("--files", lab.corpus, "--files", lab.scratch)
    return lab.command("mcp", "--project", project.root, *flags, empty_cache=empty_cache)


def _tool_cases(project):
    inputs = order(7, project.size.order_lines)
    learned = Case("", (), has("reachedGoal"), "workflow_order", inputs)
    return [*(case for case in cases(project) if case.tool), learned]


def _session(lab, project, agent, work):
    """Warm, `work` alone in a running server. With an empty cache, a server's start too."""

    def job(empty_cache):
        if not empty_cache:
            return work(agent)
        with StdioAgent(_server(lab, project, empty_cache=True)) as new:
            return Cost(new.start.seconds + work(new).seconds)

    return job


def _tool(lab, project, running, case):
    def work(agent):
        case.before()
        return agent.call(case.tool, case.arguments, case.check)

    return _session(lab, project, running, work)


def _recording(lab, project, running):
    def work(agent):
        name = {"protocol": "other"}
        step = {**name, "target": "Shop", "command": "shop_files"}
        arguments = {"path": {"id": project.reply}}
        sent = agent.call("wireframe_step", {**step, "arguments": arguments}, has("ok"))
        kept = agent.call("wireframe_record_done", name, has("steps", 1))
        return Cost(sent.seconds + kept.seconds)

    return _session(lab, project, running, work)


def _mcp_start(lab, project):
    def job(empty_cache):
        with StdioAgent(_server(lab, project, empty_cache)) as agent:
            assert "call" in agent.tools
            return agent.start

    return job


def _mock_start(lab, project, name):
    def job(empty_cache):
        command = lab.command("mock", project.root, name, empty_cache=empty_cache)
        with ExitStack() as stack:
            return timed(lambda: stack.enter_context(mocking(command)), all)

    return job


def _pytest(lab, project):
    def job(empty_cache):
        words = ("-q", "-p", "no:cacheprovider", "--wirebench", project.root, "-k", "Suite/")
        done = process(*lab.cache(empty_cache), sys.executable, "-m", "pytest", *words)
        return done.showing(f"{project.size.requests} passed")

    return job


def _python_script(lab, project):
    script = (
        "from wirebench_core import Workbench\n"
        f"with Workbench({str(project.root)!r}) as bench:\n"
        f"    print(bench.call('shop_files', {{'path': {{'id': {project.reply!r}}}}})['result'])"
    )
    return lambda empty_cache: process(
        *lab.cache(empty_cache), sys.executable, "-c", script
    ).showing("Customer 1")


def _python_call(project):
    call = partial(project.bench.call, "shop_files", {"path": {"id": project.reply}})
    return partial(timed, call, lambda called: called["result"]["items"])
