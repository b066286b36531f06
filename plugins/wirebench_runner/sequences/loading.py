"""Finds sequences, and ties their steps to the project before anything is sent."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from wirebench_core.errors import ProjectError, UsageError, WirebenchError, near_names
from wirebench_core.model.request import Request
from wirebench_core.project.layout import sibling_order
from wirebench_core.project.reading import YamlFile, misnamed
from wirebench_core.project.selection import find_item
from wirebench_core.toolbox.slugs import Slugs
from wirebench_core.workbench import Workbench
from wirebench_runner.sequences.discretion import require_discreet
from wirebench_runner.sequences.files import VERSION, SequenceFile, StepFile
from wirebench_runner.sequences.steps import FOLDER, GOLDENS, SUFFIX, Keys, Sequence, Step
from wirebench_runner.sequences.values import placeholders_in
from wirebench_runner.sequences.wiring import check_wiring

MAX_SIZE = 10_000
MAX_NESTING = 16

_Found = tuple[YamlFile, SequenceFile]


class Library:
    """A project's sequences. One is tied, and its mistakes refused, only when it is asked for."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._project = bench.project
        self._tied: dict[Path, Sequence] = {}
        self._depth = 0
        self._open: list[Path] = []

    def choose(self, names: Iterable[str] = ()) -> list[Sequence]:
        """The named sequences, in project order. With no names, each that has a step to send."""
        if self._unreadable:
            raise next(iter(self._unreadable.values()))
        named = {name: {file.path for file, _ in self._named(name)} for name in names}
        wanted = {path for paths in named.values() for path in paths}
        by_name = {path for name, paths in named.items() if name != "*" for path in paths}
        chosen = [
            self._tie(file, spec)
            for file, spec in self._found
            if (file.path in wanted or not wanted)
            and (spec.enabled or file.path in by_name)
            and any(step.enabled for step in (*spec.steps, *spec.teardown))
        ]
        if wanted and not chosen:
            raise UsageError("empty-selection", "No chosen sequence has an enabled step. Add one.")
        return chosen

    def usable(self) -> list[Sequence]:
        """Those with no mistake, so that one which was not asked for stops no run."""
        found, errors = [], dict(self._unreadable)
        for file, spec in self._found:
            try:
                found.append(self._tie(file, spec))
            except WirebenchError as error:
                errors[file.path] = error
        for path, problem in errors.items():
            warning = f"The sequence in {path.name} is left out. {problem.message}"
            if warning not in self._bench.console.warnings:
                self._bench.console.warn(warning)
        return found

    def names(self) -> dict[Path, str]:
        """Each sequence's name by its file, whether or not it has a mistake."""
        broken = {path: path.name.removesuffix(SUFFIX) for path in self._unreadable}
        return {file.path: spec.name for file, spec in self._found} | broken

    def get(self, name: str) -> Sequence:
        first, *others = self._named(name)
        if others:
            raise UsageError(
                "item-ambiguous",
                f"'{name}' fits both {first[0].path.name} and {others[0][0].path.name}. "
                "Name the file.",
            )
        return self._tie(*first)

    def files_called(self, name: str) -> list[Path]:
        return [file.path for file, spec in self._found if _is_called(name, file, spec)]

    def check(self, slug: str, text: str) -> Sequence:
        """Refuse a text that would be wrong as `sequences/<slug>.sequence.yaml`."""
        path = self._project.root / FOLDER / (slug + SUFFIX)
        self._tied.clear()
        try:
            return self._tie(*self._read(YamlFile(path, text)))
        finally:
            self._tied.clear()

    @property
    def _found(self) -> list[_Found]:
        return self._files[0]

    @property
    def _unreadable(self) -> dict[Path, WirebenchError]:
        return self._files[1]

    @cached_property
    def _files(self) -> tuple[list[_Found], dict[Path, WirebenchError]]:
        root, reader = self._project.root, self._project.reader
        folder, found, errors = root / FOLDER, [], dict[Path, WirebenchError]()
        paths = set(folder.glob(f"[!.]*{SUFFIX}"))
        others = {*folder.rglob("[!.]*.[yY]*[lL]"), *root.glob(f"[!.]*{SUFFIX}")}
        for other in sorted(others - paths):
            is_golden = any(part.endswith(GOLDENS) for part in other.relative_to(root).parts)
            if not is_golden and reader.has_any_key(other, ["steps"]):
                proper = f"{FOLDER}/{other.stem.removesuffix('.sequence')}{SUFFIX}"
                errors[other] = misnamed(other, proper)
        for goldens in folder.glob(f"*{GOLDENS}"):
            if not goldens.with_name(goldens.stem + SUFFIX).exists():
                reader.warn(f"{goldens} belongs to no sequence. Rename it to match, or delete it.")
        for path in sorted(paths):
            try:
                found.append(self._read(reader.open(path)))
            except WirebenchError as error:
                errors[path] = error
        return sorted(found, key=lambda each: sibling_order(each[1].order, each[1].name)), errors

    def _read(self, file: YamlFile) -> _Found:
        file.require_version("version", VERSION)
        spec = self._project.reader.read(file, SequenceFile)
        slug = file.path.name.removesuffix(SUFFIX)
        return file, replace(spec, id=spec.id or slug, name=spec.name or slug)

    def _named(self, name: str) -> list[_Found]:
        named = [each for each in self._found if _is_called(name, *each)]
        for path, error in self._unreadable.items():
            # Its own name is not known, so it may be the one that is meant.
            if not named or path.name.casefold() in (name.casefold(), (name + SUFFIX).casefold()):
                raise error
        if not named:
            known = ", ".join(spec.name for _, spec in self._found)
            advice = f"It has: {known}." if known else f"Add {FOLDER}/NAME{SUFFIX}."
            raise UsageError(
                "sequence-not-found", f"The project has no sequence '{name}'. {advice}"
            )
        return named

    def _tie(self, file: YamlFile, spec: SequenceFile) -> Sequence:
        if file.path in self._open:
            chain = " > ".join(path.name.removesuffix(SUFFIX) for path in (*self._open, file.path))
            raise UsageError("invalid-input", f"A sequence cannot use itself: {chain}.")
        if file.path not in self._tied:
            self._open.append(file.path)
            try:
                self._tied[file.path] = self._sequence(file, spec)
            finally:
                self._open.pop()
        return self._tied[file.path]

    def _sequence(self, file: YamlFile, spec: SequenceFile) -> Sequence:
        stems = Slugs()
        steps = self._steps(file, spec.steps, ("steps",), stems)
        teardown = self._steps(file, spec.teardown, ("finally",), stems)
        every = [*steps, *teardown]
        for step in every:
            every += step.body
        size = sum(step.used.size + 1 if step.used else 1 for step in every)
        if size > MAX_SIZE:
            problem = f"With its loops and what it uses, it has over {MAX_SIZE:,} steps. Split it."
            raise file.invalid(("steps",), problem)
        names = {*spec.inputs, *(name for step in every for name in step.gives)}
        names.update(step.spec.item for step in every if step.body)
        sequence = Sequence(
            source=file,
            spec=spec,
            steps=steps,
            teardown=teardown,
            names=frozenset(names),
            size=size,
        )
        if spec.masked:
            require_discreet(sequence)
        check_wiring(sequence)
        return sequence

    def _steps(
        self, file: YamlFile, specs: tuple[StepFile, ...], keys: Keys, stems: Slugs
    ) -> tuple[Step, ...]:
        if self._depth >= MAX_NESTING:
            raise file.invalid(keys, f"Loops and uses nest over {MAX_NESTING} deep. Flatten them.")
        _check_ids(file, specs, keys)
        self._depth += 1
        try:
            return tuple(
                self._step(file, spec, (*keys, at), stems) for at, spec in enumerate(specs)
            )
        finally:
            self._depth -= 1

    def _step(self, file: YamlFile, spec: StepFile, keys: Keys, stems: Slugs) -> Step:
        if spec.each is not None:
            body = self._steps(file, spec.steps, (*keys, "steps"), stems)
            return Step(spec=spec, keys=keys, name=spec.name or f"each {spec.item}", body=body)
        if spec.is_quiet or spec.todo:
            return Step(spec=spec, keys=keys, name=spec.name or spec.kind)
        step = Step(spec=spec, keys=keys, name=spec.request or spec.call or spec.use or "")
        try:
            step = self._with_subject(step)
        except WirebenchError as error:
            if isinstance(error, ProjectError) and (spec.enabled or spec.request):
                raise
            if spec.enabled:
                raise file.invalid((*keys, spec.kind), error.message) from None
        stem = stems.claim(spec.id or step.stem or "step")
        return replace(step, name=spec.name or step.name, stem=stem)

    def _with_subject(self, step: Step) -> Step:
        spec = step.spec
        if spec.use:
            used = self.get(spec.use)
            stem = used.file.name.removesuffix(SUFFIX)
            return replace(step, used=used, name=used.spec.name, stem=stem)
        if spec.call:
            target = self._bench.catalog.find(spec.call)
            return replace(step, target=target, name=target.entry.name, stem=target.entry.name)
        request = self._request(spec.request or "")
        body = request.spec.body_file(request.slug)
        sent = replace(request.spec, assertions=()), body and self._project.sibling(request, body)
        reads = frozenset(placeholders_in([sent, request.auth]))
        return replace(
            step, request=request, name=request.name, stem=request.slug, request_reads=reads
        )

    @cached_property
    def _by_id(self) -> dict[str, list[Request]]:
        found = defaultdict(list)
        for request in self._project.requests():
            found[request.id].append(request)
        return found

    def _request(self, reference: str) -> Request:
        found = self._by_id.get(reference, [])
        if len(found) > 1:
            paths = " and ".join(str(request.file) for request in found[:2])
            raise UsageError("item-ambiguous", f"{paths} both match. Give each an `id` of its own.")
        return found[0] if found else find_item(self._project, reference)


def _is_called(name: str, file: YamlFile, spec: SequenceFile) -> bool:
    short = name.replace("\\", "/").removeprefix("./").removeprefix(f"{FOLDER}/")
    is_its_file = short.removesuffix(SUFFIX) + SUFFIX == file.path.name
    is_its_name = spec.name.casefold() in (name.casefold(), short.casefold())
    return is_its_file or is_its_name or name in ("*", spec.id)


def _check_ids(file: YamlFile, steps: tuple[StepFile, ...], keys: Keys) -> None:
    """A `goto` stays in its own list of steps."""
    ids = [step.id for step in steps if step.id]
    for index, step in enumerate(steps):
        if ids.count(step.id) > 1:
            problem = f"Two steps have the id '{step.id}'. Change one."
            raise file.invalid((*keys, index, "id"), problem)
        targets: dict[Keys, str | None] = {("goto",): step.goto}
        targets |= {("branches", at, "step"): each.step for at, each in enumerate(step.branches)}
        for place, target in targets.items():
            if target is not None and target not in ids:
                problem = f"No step beside this one has the id '{target}'.{near_names(target, ids)}"
                raise file.invalid((*keys, index, *place), problem)
