"""The project's suites, cases and steps, with their properties, before any is converted."""

from dataclasses import dataclass, field

from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmltext import Element
from wirebench_importers.soapui.config import child, children, is_enabled, name_of, text
from wirebench_importers.soapui.messages import Message
from wirebench_importers.soapui.properties import Holder, Property

_REQUESTS = {
    "request": "config/request",
    "restrequest": "config/restRequest",
    "httprequest": "config",
}


@dataclass(eq=False)
class Step:
    element: Element
    number: int
    properties: Holder
    message: Message | None
    written: JsonObject = field(default_factory=dict)
    """A request's step in the sequence, once it is there. Later steps add transfers to it."""

    @property
    def name(self) -> str:
        return name_of(self.element)

    @property
    def kind(self) -> str:
        return self.element.get("type", "")

    @property
    def config(self) -> Element | None:
        return child(self.element, "config")


@dataclass(eq=False)
class Case:
    element: Element
    suite: Element
    levels: dict[str, Holder]
    steps: list[Step]
    id: str = field(default_factory=new_id)
    returned: dict[Property, None] = field(default_factory=dict)
    """Its properties that a case which runs it reads afterwards."""

    def __post_init__(self) -> None:
        self._by_name = {step.name: step for step in reversed(self.steps)}

    @property
    def name(self) -> str:
        return name_of(self.element)

    @property
    def where(self) -> str:
        return f"{name_of(self.suite)}/{self.name}"

    @property
    def is_enabled(self) -> bool:
        return is_enabled(self.element) and is_enabled(self.suite)

    def step(self, name: str) -> Step | None:
        return self._by_name.get(name.strip())

    def holder(self, name: str) -> Holder | None:
        """What a transfer names: a level, as `#TestCase#`, or a step that sends nothing."""
        step = self.step(name)
        return self.levels.get(name.strip("#")) if step is None else step.properties


class Outline:
    def __init__(self, project: Element, own: Holder) -> None:
        self.cases: list[Case] = []
        for suite in children(project, "testSuite"):
            shared = own.properties.holder(suite, f"{name_of(suite)}.", is_shared=True)
            for case in children(suite, "testCase"):
                local = own.properties.holder(case, f"{name_of(case)}.")
                levels = {"TestCase": local, "TestSuite": shared, "Project": own}
                steps = [_step(e, n, local) for n, e in enumerate(children(case, "testStep"))]
                self.cases.append(Case(case, suite, levels, steps))
        self._by_reference = {f"{name_of(c.suite)}#{c.name}": c for c in self.cases}
        self._by_reference |= {c.element.get("id", c.id): c for c in self.cases}
        for each in self.cases:
            for step in (step for step in each.steps if is_enabled(step.element)):
                self._note_writes(each, step)

    def target(self, step: Step) -> Case | None:
        """The case that a step runs."""
        return self._by_reference.get(text(step.config, "targetTestCase"))

    def _note_writes(self, case: Case, step: Step) -> None:
        for transfer in filter(is_enabled, children(step.config, "transfers")):
            name = text(transfer, "targetStep")
            receiver, holder = case.step(name), case.holder(name)
            if holder and not (receiver and receiver.message):
                holder.add(text(transfer, "targetType")).is_written = True
        if step.kind == "calltestcase" and (target := self.target(step)):
            local = target.levels["TestCase"]
            for name in returned_names(step):
                step.properties.add(name).is_written = local.add(name).is_written = True
                target.returned[local.add(name)] = None
            for own in step.properties.by_name.values():
                theirs = local.get(own.name)
                if theirs and (own.is_written or own.value != theirs.value):
                    theirs.is_written = True


def returned_names(step: Step) -> list[str]:
    return [each.text or "" for each in children(step.config, "returnProperties/entry")]


def _step(element: Element, number: int, case: Holder) -> Step:
    given = child(element, "config")
    holder = case.properties.holder(given, f"{case.prefix}{name_of(element)}.")
    path = _REQUESTS.get(element.get("type", ""))
    request = child(element, path) if path else None
    return Step(element, number, holder, None if request is None else Message.of(request))
