"""Finds the sequences that a change of a contract breaks."""

from collections.abc import Iterator

from wirebench_core.errors import WirebenchError
from wirebench_core.workbench import Workbench
from wirebench_runner.sequences.loading import Library
from wirebench_runner.sequences.steps import FOLDER, SUFFIX, Step


def affected_sequences(bench: Workbench, refs: set[str], requests: set[str]) -> Iterator[str]:
    """A step counts wherever it is: in a loop, under `finally`, or in a sequence that is used."""

    def is_affected(step: Step) -> bool:
        if target := step.target:
            return f"{target.container.slug}/{target.entry.key}" in refs
        return step.request is not None and step.request.path in requests

    library = Library(bench)
    for file in sorted((bench.project.root / FOLDER).glob(f"[!.]*{SUFFIX}")):
        try:
            sequence = library.get(file.name)
        except WirebenchError as error:
            bench.console.warn(
                f"The sequence '{file.name.removesuffix(SUFFIX)}' is skipped. {error}"
            )
            continue
        if any(map(is_affected, sequence.every_step())):
            yield sequence.spec.name
