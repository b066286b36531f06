"""Turns a request as History keeps it into a draft that can be saved. No mask stays as a value."""

import re
from collections.abc import Callable
from itertools import count
from pathlib import Path
from secrets import randbelow

from msgspec import structs

from wirebench_core.errors import RefusedError
from wirebench_core.model.request import Container, Draft
from wirebench_core.model.shown import MASK, MASK_IN_XML, Entry, Unexpanded
from wirebench_core.project import layout
from wirebench_core.project.writing import literal
from wirebench_core.redaction import HANDLE
from wirebench_core.sending.secret_names import name_for
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.identifiers import snake, unused
from wirebench_core.toolbox.jsontext import Json, JsonObject

_HIDDEN = re.compile(rf"{MASK}|{MASK_IN_XML}|{HANDLE.pattern}")
_NAME_BEFORE = re.compile(r"""([\w-]+)["']?\s*[:=]\s*["']?$""")
_NAME_AFTER = re.compile(r"</(?:[\w.-]+:)?([\w.-]+)")
_CONTEXT = 80

_Keys = tuple[str | int, ...]


class References:
    """Names a secret for each value that History does not hold.

    The names start with the container's, so that another service's secret is never sent by chance.
    An agent chooses that name and the field's, so its names also tell where the value goes.
    """

    def __init__(self, container: Container, entry: Entry, *, for_agent: bool) -> None:
        sent = entry.unexpanded
        self._container = container
        self._for_agent = for_agent
        self._request: object = sent.operation_key
        if sent.arguments is None:
            self._request = [entry.method, sent.file, sent.fields.get("url")]
        self.names: list[str] = []

    def put_in(
        self, node: Json, spell: Callable[[str], str], key: str = "secret", keys: _Keys = ()
    ) -> Json:
        """Replace each mask by `spell(placeholder)`."""
        if isinstance(node, dict):
            row = node.get("name") if isinstance(node.get("name"), str) else None
            return {
                name: self.put_in(item, spell, row, (*keys, name, row))
                if row and name == "value" and isinstance(self._request, list)
                else self.put_in(item, spell, name, (*keys, name))
                for name, item in node.items()
            }
        if isinstance(node, list):
            return [self.put_in(item, spell, key, (*keys, at)) for at, item in enumerate(node)]
        if not isinstance(node, str):
            return node
        numbers = count()

        def reference(mask: re.Match[str]) -> str:
            label = _name_near(mask) or key
            if self._for_agent:
                place = (self._request, keys, node, next(numbers))
                name = name_for(self._container, key if keys else label, place)
            else:
                base = re.sub(r"^(?=\d)|^$", "_", snake(f"{self._container.slug} {label}"))
                name = unused(base, self.names, "_")
            self.names.append(name)
            return spell(f"${{secret:{name}}}")

        return _HIDDEN.sub(reference, node)


def _name_near(mask: re.Match[str]) -> str | None:
    before = mask.string[max(mask.start() - _CONTEXT, 0) : mask.start()]
    named = _NAME_AFTER.match(mask.string, mask.end()) or _NAME_BEFORE.search(before)
    return named[1] if named else None


def draft_of_call(
    arguments: JsonObject, references: References, generate: Callable[[JsonObject], Draft]
) -> Draft:
    """A protocol would escape a placeholder, so digits stand in for each until it is done."""
    placeholders: dict[str, str] = {}

    def stand_in(placeholder: str) -> str:
        digits = str(10**14 + randbelow(9 * 10**14))
        placeholders[digits] = placeholder
        return digits

    draft = generate(references.put_in(arguments, stand_in))
    text = jsontext.dump(literal([draft.fields, dict(draft.files)]))
    for digits, placeholder in placeholders.items():
        if digits not in text:
            raise RefusedError(
                "cannot-save",
                f"A masked value ({placeholder}) is sent in an encoded form, where no placeholder "
                "can stand. Write this request by hand.",
            )
        text = text.replace(digits, placeholder)
    fields, files = jsontext.parse(text)
    return structs.replace(draft, fields=fields, files=files)


def draft_of_saved(sent: Unexpanded, file: Path, references: References) -> Draft:
    """A copy of a saved request as it was sent, with its placeholders still unfilled."""
    stem = file.name.removesuffix(layout.REQUEST_SUFFIX)
    files = dict(sent.files)
    if sent.body is not None:
        files[_body_file(sent, file, stem)] = sent.body
    return Draft(
        fields=references.put_in(sent.fields, str),
        files={name: references.put_in(text, str) for name, text in files.items()},
        stem=stem,
    )


def _body_file(sent: Unexpanded, file: Path, stem: str) -> str:
    """The one sibling that the body which was passed to `send` took the place of."""
    own = re.compile(rf"{re.escape(stem)}\.(body\.)?\w+")
    beside = [each.name for each in file.parent.glob("*") if each.is_file()]
    names = set(sent.files) or set(filter(own.fullmatch, beside))
    if len(names) != 1:
        raise RefusedError(
            "cannot-save",
            "This send replaced the body of a request that has no body file of its own. "
            "Give the request a raw body, send it again, and save that.",
        )
    return names.pop()
