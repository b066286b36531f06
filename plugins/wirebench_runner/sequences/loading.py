"""Finds sequences, and ties their steps to the project's requests before anything is sent."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.errors import ProjectError, UsageError, near_names
from wirebench_core.model.checks import Assertion
from wirebench_core.model.request import Request
from wirebench_core.project.layout import GOLDEN_SUFFIX, sibling_order
from wirebench_core.project.project import Project
from wirebench_core.project.reading import YamlFile, misnamed
from wirebench_core.project.selection import find_item
from wirebench_core.toolbox.slugs import Slugs
from wirebench_runner.results import Row, StepPlace
from wirebench_runner.sequences.files import VERSION, SequenceFile, StepFile

FOLDER = "sequences"
SUFFIX = ".sequence.yaml"
_GOLDENS = ".goldens"


class Step(Struct, frozen=True):
    spec: StepFile
    request: Request | None
    """None only for a disabled step whose request is gone."""

    @property
    def assertions(self) -> tuple[Assertion, ...]:
        inherits = self.request and self.spec.request_assertions
        own = self.request.spec.assertions if self.request and inherits else ()
        return own + self.spec.assertions


class Sequence(Struct, frozen=True):
    file: Path
    spec: SequenceFile
    steps: tuple[Step, ...]

    @property
    def path(self) -> str:
        return f"{FOLDER}/{self.spec.name}"

    def golden_of(self, index: int) -> Path:
        """Where a step's own golden is. Adding steps of other requests moves none."""
        stems = Slugs()
        names = (
            step.spec.id or (step.request.slug if step.request else "step") for step in self.steps
        )
        stem = [stems.claim(name) for name in names][index]
        folder = self.file.with_name(self.file.name.removesuffix(SUFFIX) + _GOLDENS)
        return folder / (stem + GOLDEN_SUFFIX)

    def unsent_rows(self, iteration: int | None) -> list[Row]:
        return [self._row(number, step, iteration) for number, step in enumerate(self.steps, 1)]

    def _row(self, number: int, step: Step, iteration: int | None) -> Row:
        request = step.request
        name = step.spec.name or (request.name if request else step.spec.request)
        return Row(
            path=f"{self.spec.name}/{name}",
            group=self.spec.name,
            name=name,
            protocol=request.container.kind if request else "unknown",
            outcome="skipped",
            unasserted=not step.assertions,
            assertions=(),
            iteration=iteration,
            sequence=StepPlace(
                id=self.spec.id,
                name=self.spec.name,
                step=number,
                step_id=step.spec.id,
                request=request.path if request else "",
            ),
        )


def choose_sequences(project: Project, names: Iterable[str]) -> list[Sequence]:
    """The named sequences, in project order. With no names, each that has a step to send."""
    paths = set((project.root / FOLDER).glob(f"[!.]*{SUFFIX}"))
    for other in sorted(set((project.root / FOLDER).rglob("[!.]*.[yY]*[lL]")) - paths):
        if project.reader.has_any_key(other, ["steps"]):
            raise misnamed(other, f"{FOLDER}/{other.stem.removesuffix('.sequence')}{SUFFIX}")
    found = [_read(project, path) for path in sorted(paths)]
    found.sort(key=lambda each: sibling_order(each[1].order, each[1].name))
    for goldens in (project.root / FOLDER).glob(f"*{_GOLDENS}"):
        if not goldens.with_name(goldens.stem + SUFFIX).exists():
            project.reader.warn(
                f"{goldens} belongs to no sequence. Rename it to match, or delete it."
            )
    wanted: set[YamlFile] = set()
    for name in names:
        named = [file for file, spec in found if _is_called(name, file, spec)]
        if not named:
            known = ", ".join(spec.name for _, spec in found)
            advice = f"It has: {known}." if known else f"Add {FOLDER}/NAME{SUFFIX}."
            raise UsageError(
                "sequence-not-found", f"The project has no sequence '{name}'. {advice}"
            )
        wanted.update(named)
    chosen = [
        _tied(project, file, spec)
        for file, spec in found
        if (file in wanted or not wanted) and any(step.enabled for step in spec.steps)
    ]
    if wanted and not chosen:
        raise UsageError("empty-selection", "No chosen sequence has an enabled step. Add one.")
    return chosen


def _read(project: Project, path: Path) -> tuple[YamlFile, SequenceFile]:
    file = project.reader.open(path)
    if isinstance(version := file.peek("version"), int) and version > VERSION:
        raise ProjectError(
            "project-format-too-new",
            f"{path} has version {version}, and this Wirebench reads up to {VERSION}. "
            "Upgrade Wirebench.",
        )
    spec = project.reader.read(file, SequenceFile)
    slug = path.name.removesuffix(SUFFIX)
    return file, replace(spec, id=spec.id or slug, name=spec.name or slug)


def _is_called(name: str, file: YamlFile, spec: SequenceFile) -> bool:
    slug = name.replace("\\", "/").removeprefix("./").removeprefix(f"{FOLDER}/")
    is_its_file = slug.removesuffix(SUFFIX) + SUFFIX == file.path.name
    return is_its_file or name in ("*", spec.id) or name.casefold() == spec.name.casefold()


def _tied(project: Project, file: YamlFile, spec: SequenceFile) -> Sequence:
    ids = [step.id for step in spec.steps if step.id]
    steps = []
    for index, step in enumerate(spec.steps):
        if ids.count(step.id) > 1:
            raise _invalid(file, (index, "id"), f"Two steps have the id '{step.id}'. Change one.")
        for at, branch in enumerate(step.branches):
            if branch.step is not None and branch.step not in ids:
                problem = f"No step has the id '{branch.step}'.{near_names(branch.step, ids)}"
                raise _invalid(file, (index, "branches", at, "step"), problem)
        try:
            steps.append(Step(step, _request(project, step.request)))
        except UsageError as error:
            if step.enabled:
                raise _invalid(file, (index, "request"), error.message) from None
            steps.append(Step(step, None))
    return Sequence(file.path, spec, tuple(steps))


def _request(project: Project, reference: str) -> Request:
    found = [request for request in project.requests() if request.id == reference]
    if len(found) > 1:
        paths = " and ".join(str(request.file) for request in found[:2])
        raise UsageError("item-ambiguous", f"{paths} both match. Give each an `id` of its own.")
    return found[0] if found else find_item(project, reference)


def _invalid(file: YamlFile, steps: tuple[str | int, ...], problem: str) -> ProjectError:
    return ProjectError("project-file-invalid", f"{file.place(('steps', *steps))}: {problem}")
