"""A rule for `lint`, an ignore rule for every golden, and a report for `import --update`.

A plugin that serves no protocol is asked about every kind. Its lint rules join the protocol's
own. Its comparison and its report replace the usual ones.
"""

from msgspec.structs import replace

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.findings import Defect
from wirebench_core.model.verb import Result
from wirebench_core.toolbox.diff import compare


@hookimpl
def wirebench_lint(source):
    if b"http://" in source.root.content:
        yield Defect(code="plain-http", message="Use https.")


@hookimpl
def wirebench_diff(expected, actual, rules):
    return compare(expected, actual, replace(rules, ignore=(*rules.ignore, "//requestId")))


class Added(Result, frozen=True, kw_only=True):
    new_operations: list[str]


@hookimpl
def wirebench_compare_contracts(old, new):
    return Added(new_operations=[key for key in new.operations if key not in old.operations])
