"""A list is whole: its pages are one step, in a recording and in a run."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Literal

from msgspec import structs

from wirebench_core.sending.paging import Signs, list_in, role_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.machine import values
from wirebench_workflows.machine.checks import Among
from wirebench_workflows.machine.composed import Pick
from wirebench_workflows.machine.computed import Plus
from wirebench_workflows.machine.driver import Action, Machine
from wirebench_workflows.machine.memory import DataError
from wirebench_workflows.machine.stored import Constant, Input, StepReply
from wirebench_workflows.recording import Recording, Step

_READS = re.compile(r"list|search|find|query|get", re.IGNORECASE)

Policy = Literal["page", "stop"] | None
"""What a run does about further pages: it reads them, stops, or has no use for them."""


def whole(pages: Sequence[Step]) -> Step:
    """The pages that a run has read, as one step. The last may only leave out its empty list."""
    first = pages[0]
    for number, page in enumerate(pages, 1):
        said = values.fields(page.reply["body"], "/body")
        is_blank = all(values.is_empty(it) or it == values.at(first.reply, at) for at, it in said)
        if not page.ok or not (is_blank or _lists(page).keys() & _lists(first)):
            answer = f"Page {number} of {first.ref} answered '{page.outcome}', with no items."
            raise DataError("more-pages", f"{answer} The list is not whole.")
    return _joined(pages)


def _joined(pages: Sequence[Step]) -> Step:
    """The first request, and the last reply with the items of all. A list on every page stays."""
    first = _lists(pages[0])
    reply = jsontext.plain([page for page in pages if _lists(page).keys() & first][-1].reply)
    for path, items in first.items():
        parts = [_lists(page).get(path, []) for page in pages]
        values.put(reply, path, items if parts.count(items) == len(parts) else [*chain(*parts)])
    return structs.replace(pages[0], reply=reply, pages="all")


def _lists(page: Step) -> dict[str, list[Json]]:
    """By path, the lists that may go on in the next page. Links and warnings do not."""
    fields = values.fields(page.reply["body"], "/body")
    return {path: value for path, value in fields if list_in({names.last_name(path): value})}


def folded(recording: Recording, unpaged: Collection[str]) -> Recording:
    """A recording with each list in one step. The pager cannot serve the targets in `unpaged`."""
    groups: list[list[Step]] = []
    latest: dict[str, list[Step]] = {}
    for step in recording.steps:
        pages = latest.get(step.ref)
        if step.target in unpaged or not pages or not _continues(pages, step):
            latest[step.ref] = [step]
            groups.append(latest[step.ref])
        elif step.ok:
            pages.append(step)
    steps = (_joined(pages) if len(pages) > 1 else _marked(pages[0], groups) for pages in groups)
    return structs.replace(recording, steps=tuple(steps))


def _continues(pages: Sequence[Step], step: Step) -> bool:
    """Whether a step asks for a later page of a list, in a way that the pager knows."""
    last, signs = pages[-1], _signs(pages[-1])
    if not last.ok or signs.items is None or not is_read(step):
        return False
    old, first, new = (dict(values.fields(each.arguments)) for each in (last, pages[0], step))
    changed = {path for path in old | new if {} != old.get(path) != new.get(path) != {}}
    roles = {_role(path) for path in changed}
    moved = [path for path in changed if _role(path) != "size"]
    starts_over = any(new.get(path) in (None, first.get(path)) for path in moved)
    if None in roles or not moved or starts_over:
        return False
    if not step.ok:
        return step.outcome.startswith(("400", "404", "416", "422")) and not goes_on(last)
    repeats = signs.items and (_signs(step).items or [])[:1] == signs.items[:1]
    return not repeats and ("number" in roles or goes_on(last))


def _marked(step: Step, groups: Sequence[Sequence[Step]]) -> Step:
    """Mark a step that was content with its first page, whether or not it asked for a size."""
    sizes = [value for path, value in values.fields(step.arguments) if _role(path) == "size"]
    items = _signs(step).items if sizes and step.ok and not step.pages else None
    if items and goes_on(step):
        return structs.replace(step, pages="first")
    if step.ok and not step.pages and goes_on(step):
        # A task may empty a list by reading its first page again and again.
        same = (g for g in groups if (g[0].ref, g[0].arguments) == (step.ref, step.arguments))
        return structs.replace(step, pages="unread") if all(goes_on(g[-1]) for g in same) else step
    is_full = items and values.same(sizes[0], len(items)) and not _signs(step).total
    return structs.replace(step, pages="full") if is_full else step


def taught(steps: Iterable[Step]) -> Literal["all", "first", "unread"] | None:
    """What the recordings of one step did about further pages. A page may be full by chance."""
    marks = {step.pages for step in steps}
    if "unread" in marks and "all" not in marks:
        return "unread"
    return "all" if "all" in marks else "first" if "first" in marks or marks == {"full"} else None


def goes_on(step: Step) -> bool:
    """Whether a reply says that its list has more pages."""
    signs = _signs(step)
    if signs.items is None or signs.has_more is not None:
        return bool(signs.has_more)
    counted = (signs.total or 0) > len(signs.items) or (signs.page_count or 0) > 1
    return bool(signs.next or "next" in signs.links or counted)


def stops_short(steps: Sequence[Step]) -> bool:
    """Whether the list of the last step has more pages than these steps have read."""
    alike = Recording(steps=tuple(step for step in steps if step.ref == steps[-1].ref))
    return goes_on(steps[-1]) and goes_on(folded(alike, ()).steps[-1])


def policy(machine: Machine, state: str, action: Action, first: Step) -> Policy:
    """What to do about the pages that may follow a reply."""
    later = [send for name in machine.reachable(state) if (send := machine.states[name].send)]
    if not (first.ok and _lists(first)) or _pages_itself(machine, action, first, later):
        return None
    paths, sources = _lists(first), list(machine.sources())

    def is_list(source: object) -> bool:
        if not isinstance(source, StepReply) or source.step != action.step:
            return False
        own = source.path.removeprefix("/*")
        return any(own == at or own.startswith((f"{at}/*", f"{at}/-1")) for at in paths)

    searches = (part for part in sources if isinstance(part, Among | Pick))
    if action.pages == "first" and not any(is_list(i) for part in searches for i in part.parts()):
        return None
    if action.pages == "unread" and any(is_list(loop.over) for loop in machine.loops.values()):
        return "stop"  # The recordings left those items alone, by design or by oversight.
    is_result = is_read(action) and all(map(is_read, later))
    if not is_result and not any(map(is_list, sources)):
        return None
    # A size that is an input may mean "only so many".
    sizes = (source for at, source in action.arguments.items() if _role(at) == "size")
    is_clear = action.pages in ("all", "first") or all(type(s) is Constant for s in sizes)
    return "page" if is_clear and is_read(action) else "stop"


def _pages_itself(machine: Machine, action: Action, first: Step, later: list[Action]) -> bool:
    """Whether the caller says which page to read, or the driver's own rules may read another."""
    numbers, comes_again = set(), any(other.step == action.step for other in later)
    alike = (other.arguments for other in machine.actions() if other.step == action.step)
    for path, source in (pair for arguments in alike for pair in arguments.items()):
        is_number = _role(path) == "number" and type(values.at(first.arguments, path)) is int
        for part in source.parts():
            is_own = isinstance(part, StepReply) and part.step == action.step
            moves_on = is_own or (is_number and isinstance(part, Plus))
            if (moves_on and comes_again) or (is_number and isinstance(part, Input)):
                return True
        if is_number and isinstance(source, Constant):
            numbers.add(source.value)
    return comes_again and len(numbers) > 1


def is_read(step: Step | Action) -> bool:
    """Whether an operation only reads. SOAP cannot say so but by a name such as `ListOrders`."""
    return step.safe or ("/" not in step.operation and bool(_READS.match(step.operation)))


def _role(path: str) -> str | None:
    return role_of(names.last_name(path))


def _signs(step: Step) -> Signs:
    headers: dict[str, Json] = dict(step.reply["headers"])
    if isinstance(links := headers.get("link"), dict):
        headers["link"] = ", ".join(f"<{url}>; rel={rel}" for rel, url in links.items())
    return Signs(list(headers.items()), step.reply["body"])
