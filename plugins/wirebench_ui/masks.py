"""Shows a request's credentials as masks, and puts them back into what a person has edited.

A credential goes back only to its own place, so that no edit can bring it into view.
"""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.request import Request
from wirebench_core.model.shown import MASK, MASK_IN_XML
from wirebench_core.redaction import Found, Masker
from wirebench_core.sending.operation_hints import marks_of_request
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.workbench import Workbench
from wirebench_ui.syntax import syntax_problem

ANY_MASK = re.compile(f"{MASK}|{MASK_IN_XML}|{quote(MASK)}", re.IGNORECASE)
_ESCAPES: dict[str, Callable[[str], str]] = {"json": jsontext.escape_string, "xml": html.escape}

_Place = tuple[str, ...]


class Masks:
    def __init__(self, bench: Workbench, request: Request) -> None:
        self._bench = bench
        self._marks = marks_of_request(bench.catalog, request)

    def masker(self) -> Masker:
        masker = self._bench.masker()
        masker.mark(self._marks)
        return masker

    def shown(self, value: Json) -> Json:
        return self.masker().settings(value)

    def shown_text(self, text: str) -> str:
        """A document in a string keeps its layout, which a save must not lose."""
        document = text.lstrip()
        (shown,) = self.masker().value([document])
        return text.removesuffix(document) + str(shown)

    def restored(self, edited: Json, original: Json) -> Json:
        """Keys of the request's file. A row's place is its name, so rows may come and go."""
        saved, typed = defaultdict(list), defaultdict(list)
        pairs = zip(_leaves(original), _leaves(self.shown(original)), strict=False)
        for (place, real), (_, shown) in pairs:
            saved[place].append((real, shown))
        for place, value in _leaves(edited):
            typed[place].append(value)

        def values_at(place: _Place) -> Iterator[Json]:
            # Of several rows with one name, only their order says which is which.
            is_sure = len(typed[place]) == len(saved[place])
            for at, value in enumerate(typed[place]):
                if not (isinstance(value, str) and ANY_MASK.search(value)):
                    yield value
                elif not is_sure:
                    raise _lost(f"'{place[-2] if place[-1] == 'value' else place[-1]}'")
                elif value == saved[place][at][1]:
                    yield saved[place][at][0]
                else:
                    yield self._restored_part(value, *saved[place][at], place)

        values = {place: values_at(place) for place in typed}
        return _rebuilt(edited, (), lambda place: next(values[place]))

    def _restored_part(self, value: str, real: Json, shown: Json, place: _Place) -> str:
        """A value that was edited around its mask, as a URL with a key in it."""
        if shown == MASK or not self._credentials(str(real)):
            raise _lost(f"'{place[-2] if place[-1] == 'value' else place[-1]}'")
        return self.restored_text(value, str(real), f"'{place[-1]}'")

    def restored_text(self, edited: str, original: str, what: str = "The body") -> str:
        saved = self._credentials(original) if ANY_MASK.search(edited) else []
        if not saved:
            return edited
        if body := self._put_back(edited, saved):
            return body
        if not syntax_problem(original) and (typo := syntax_problem(edited, like=original)):
            raise UsageError(typo.code, f"{what}, line {typo.line}: {typo.message}")
        raise _lost(what)

    def _put_back(self, edited: str, saved: list[Found]) -> str | None:
        stem = new_id()
        marked = ANY_MASK.sub(lambda mask: f"{stem}x{mask.start()}x", edited)
        markers = re.findall(rf"{stem}x\d+x", marked)
        typed = self._credentials(marked, markers)
        # With one added or removed, a place in a list could be another's.
        if [(it.path, it.name) for it in typed] != [(it.path, it.name) for it in saved]:
            return None
        by_marker = {item.value: credential for item, credential in zip(typed, saved, strict=True)}
        if not by_marker.keys() >= set(markers):
            return None
        escape = _ESCAPES.get(media.format_of(marked), str)

        def put_back(marker: re.Match[str]) -> str:
            credential = by_marker[marker[2]]
            if credential.is_number:
                return credential.value
            # In a body that is not well-formed, all stands at "/", and is as it was written.
            written = credential.value if credential.path == "/" else escape(credential.value)
            return marker[1] + written + marker[1]

        body = re.sub(rf'("?)({stem}x\d+x)\1', put_back, marked)
        hidden = {item.value for item in self._credentials(body)}
        return body if all(by_marker[marker].value in hidden for marker in markers) else None

    def _credentials(self, text: str, markers: Sequence[str] = ()) -> list[Found]:
        """What is masked in a text. A marker counts wherever it stands."""
        masker = self.masker()
        masker.sending_back([Found("", "known", marker) for marker in markers])
        masker.message(Message.of_text(text))
        return [found for found in masker.found if found.kind != "literal"]


def _leaves(node: Json) -> list[tuple[_Place, Json]]:
    found: list[tuple[_Place, Json]] = []
    _rebuilt(node, (), lambda place: None, found)
    return found


def _rebuilt(
    node: Json,
    place: _Place,
    value_at: Callable[[_Place], Json],
    seen: list[tuple[_Place, Json]] | None = None,
) -> Json:
    """A copy with another value at each place. `seen` gathers the old ones."""
    if isinstance(node, list):
        return [_rebuilt(item, place, value_at, seen) for item in node]
    if isinstance(node, dict):
        place += (str(node["name"]),) if "name" in node and "value" in node else ()
        return {key: _rebuilt(item, (*place, key), value_at, seen) for key, item in node.items()}
    if seen is not None:
        seen.append((place, node))
    return value_at(place)


def _lost(what: str) -> UsageError:
    return UsageError(
        "invalid-input",
        f"{what} holds a {MASK} whose saved value cannot be put back. "
        "Type the value or a ${secret:name} there, or reset the request.",
    )
