"""With this, `wirebench run smoke.todo` reports each line as a request yet to be written."""

from wirebench_core.hookspecs import hookimpl
from wirebench_runner.hookspecs import CollectionFormat, CollectionRun, Step


def open_list(bench, path, options):
    if path.suffix != ".todo":
        return None
    steps = [Step(path.stem, line, reason="To do.") for line in path.read_text().splitlines()]
    return CollectionRun(path.stem, None, steps, iter(steps))


@hookimpl
def wirebench_collection_formats():
    return [CollectionFormat("todo", open_list)]
