"""`diff-contract` also names the team's scripts and lists that use a broken operation."""

from wirebench_core.hookspecs import hookimpl


@hookimpl
def wirebench_affected_workflows(bench, refs):
    for script in sorted(bench.project.root.glob("scripts/*.sh")):
        if any(ref in script.read_text() for ref in refs):
            yield script.name


@hookimpl
def wirebench_affected_sequences(bench, requests):
    for listed in sorted(bench.project.root.glob("lists/*.txt")):
        if requests.intersection(listed.read_text().splitlines()):
            yield listed.name
