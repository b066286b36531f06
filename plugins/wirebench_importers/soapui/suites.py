"""The sequences of a project: its cases, its suites' scripts, and chains of cases."""

from collections import Counter
from collections.abc import Generator, Iterator

from wirebench_core.model.collection import CollectedFiles
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmltext import Element
from wirebench_importers.soapui import config
from wirebench_importers.soapui.cases import Cases, inputs_of, script_step
from wirebench_importers.soapui.config import name_of, present
from wirebench_importers.soapui.outline import Case
from wirebench_importers.soapui.properties import Flow, Property
from wirebench_importers.soapui.report import Scripts

_BEFORE = {
    "afterLoadScript": "Load script",
    "beforeRunScript": "Set-up script",
    "setupScript": "Set-up script",
}
_AFTER = {"afterRunScript": "Tear-down script", "tearDownScript": "Tear-down script"}


class Sequences:
    def __init__(self, cases: Cases, project: Element) -> None:
        self._cases, self._project = cases, project
        self._order = 0
        counts = Counter(case.name.casefold() for case in cases.outline.cases)
        self._names = {
            case: case.name if counts[case.name.casefold()] == 1 else case.where.replace("/", " - ")
            for case in cases.outline.cases
        }

    def files(self) -> Iterator[CollectedFiles]:
        every = self._cases.outline.cases
        chained = self._chained([case for case in every if case.is_enabled])
        first = yield from self._scripts(self._project, _BEFORE, "set-up")
        for suite in config.children(self._project, "testSuite"):
            second = yield from self._scripts(suite, _BEFORE, "set-up")
            for case in (case for case in every if case.suite is suite):
                if chained and case is chained[0]:
                    yield self._chain(chained)
                yield self._case(case, first + second, is_chained=case in chained)
            yield from self._scripts(suite, _AFTER, "tear-down")
        yield from self._scripts(self._project, _AFTER, "tear-down")

    def _case(self, case: Case, set_up: list[JsonObject], *, is_chained: bool) -> CollectedFiles:
        made = self._cases.converted(case)
        keys = made.keys | {"steps": [*set_up, *made.keys.get("steps", ())]}
        head = present(
            id=case.id,
            enabled=None if case.is_enabled and not is_chained else False,
            tags=[name_of(case.suite)],
        )
        return self._file(self._names[case], head | keys, made.scripts)

    def _scripts(
        self, owner: Element, keys: dict[str, str], kind: str
    ) -> Generator[CollectedFiles, None, list[JsonObject]]:
        """Each case uses a set-up, so that none is sent without it. Returns the step for that."""
        report = self._cases.report
        scripts, named = Scripts(report), [(n, config.script(owner, k)) for k, n in keys.items()]
        handlers = config.children(owner, "eventHandlers") if kind == "set-up" else []
        named += [
            (name_of(e), config.script(e, "script")) for e in handlers if config.is_enabled(e)
        ]
        with report.at(name_of(owner)):
            steps = [script_step(report, scripts, name, code) for name, code in named if code]
        if not steps:
            return []
        name, own = f"{name_of(owner)} {kind}", new_id()
        runs = kind == "tear-down" and config.is_enabled(owner)
        yield self._file(name, {"id": own, "enabled": runs, "steps": steps}, scripts)
        return [{"name": name, "use": own}]

    def _chained(self, cases: list[Case]) -> list[Case]:
        """From the first case that leaves a value for a later one, to the last that reads one."""
        writers: dict[Property, int] = {}
        places: list[int] = []
        for at, case in enumerate(cases):
            made = self._cases.converted(case)
            places += (n for e in made.flow.inputs if e in writers for n in (writers[e], at))
            writers |= {each: at for each in made.outputs if each.is_shared}
        return cases[min(places) : max(places) + 1] if places else []

    def _chain(self, cases: list[Case]) -> CollectedFiles:
        flow, steps = Flow(), []
        for case in cases:
            made = self._cases.converted(case)
            given = {each.key: flow.read(each) for each in made.flow.inputs if each.is_shared}
            steps.append(present(name=self._names[case], use=case.id, **{"with": given}))
            for each in made.outputs:
                flow.write(each)
        keys = present(
            description="These test cases pass properties to each other, so they run as one.",
            tags=list(dict.fromkeys(name_of(case.suite) for case in cases)),
            settings={"stopOnFailure": False},
            inputs=inputs_of(flow),
            steps=steps,
        )
        owner = cases[0].suite if cases[0].suite is cases[-1].suite else self._project
        return self._file(name_of(owner), keys, Scripts(self._cases.report))

    def _file(self, name: str, keys: JsonObject, scripts: Scripts) -> CollectedFiles:
        self._order += 1
        content = {"name": name, "order": self._order, **keys}
        files: dict[str, JsonObject | str] = {".sequence.yaml": content, **scripts.files(".groovy")}
        return CollectedFiles(folder="sequences", name=name, files=files)
