"""What a search knows of each operation. It is worked out once for a contract, and cached."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Struct

from wirebench_commands.search.words import ACTIONS, Action, Words, is_plural, split, stem, stems
from wirebench_core.contracts.catalog import Catalog, Listed
from wirebench_core.model.contract import Contract, OperationEntry, Schema
from wirebench_core.schemas.keywords import name_of
from wirebench_core.toolbox.jsontext import Json

# How much a word counts by where it stands.
_IN_TITLE, _IN_PATH, _IN_FIELD, _IN_DESCRIPTION = 1.0, 0.9, 0.5, 0.35
_EDITED = 0.75
"""A field of an update is what people ask for, as in `change the default branch`."""

_DESCRIPTION_CHARACTERS = 600
_TITLE_CHARACTERS = 120
_FIELD_DEPTH = 2
_SCHEMAS_READ = 300
_VALUES_READ = 30

_MARKUP = re.compile(r"<[^<>]*>|\]\([^()]*\)")
_SENTENCE_END = re.compile(r"\.\s|\n\n")
_NOT_A_NOUN = re.compile(r"\{[^{}]*\}|\.(?:json|xml)$|^v?\d[\w.-]*$")
_ENDS_IN_VARIABLE = re.compile(r"\}(?:\.\w+)?/?$")
_BY_METHOD: dict[str, Action] = {"PUT": "update", "PATCH": "update", "DELETE": "delete"}


class Card(Struct, frozen=True, array_like=True):
    """One operation, in stems."""

    action: Action
    titles: tuple[Words, ...]
    subject: Words
    """What it acts on: the last noun of its path, or else its name without the verb."""
    scope: dict[str, float]
    """The other nouns of its path, each with the share of the contract's paths that lack it."""
    weights: dict[str, float]
    is_deprecated: bool


def cards(catalog: Catalog, operations: list[Listed]) -> list[Card]:
    """For all the operations of one container, or the saved requests that stand in for them."""
    container = operations[0].container
    if not catalog.has_contract(container) or catalog.operations(container) is not operations:
        return _cards([each.entry for each in operations], None)
    contract = catalog.contract(container)

    def cached() -> list[Card]:
        make = partial(_encoded, [each.entry for each in operations], contract)
        content = catalog.cached(container, Path(__file__).parent, make)
        return msgspec.msgpack.decode(content, type=list[Card])

    return contract.once(Card, cached)


def _encoded(entries: list[OperationEntry], contract: Contract) -> bytes:
    return msgspec.msgpack.encode(_cards(entries, contract))


def _cards(entries: list[OperationEntry], contract: Contract | None) -> list[Card]:
    nouns = [_nouns(entry) for entry in entries]
    counts = Counter(noun for each in nouns for noun in set(each))
    # A prefix that nearly every path has, such as /rest/api, tells none from another.
    shared = {noun for noun, count in counts.items() if count > max(0.9 * len(entries), 20)}
    spread = Counter(word for each in nouns for word in set(chain(*each)))
    oddity = {word: 1 - count / len(entries) for word, count in spread.items()}
    made = []
    for entry, own in zip(entries, nouns, strict=True):
        schema = contract.operations[entry.key].input if contract else {}
        fields = " ".join(_field_names(schema, contract.definitions if contract else {}))
        telling = [noun for noun in own if noun not in shared] or own[-1:]
        made.append(_card(entry, telling, fields, oddity))
    return made


def _nouns(entry: OperationEntry) -> list[Words]:
    path = str(entry.listing.get("path", ""))
    return [found for part in path.split("/") if (found := stems(_NOT_A_NOUN.sub("", part)))]


def headline(entry: OperationEntry) -> str:
    """The summary, or else the first sentence of the description."""
    return entry.summary or " ".join(_SENTENCE_END.split(_description(entry))[0].split())


def _description(entry: OperationEntry) -> str:
    return _MARKUP.sub(" ", entry.description[:_DESCRIPTION_CHARACTERS]).strip()


def _card(entry: OperationEntry, nouns: list[Words], fields: str, oddity: dict[str, float]) -> Card:
    description, summary = _description(entry), headline(entry)[:_TITLE_CHARACTERS]
    titles = tuple(filter(None, (stems(summary), stems(entry.name))))
    *outer, subject = nouns or [stems(entry.name)]
    if outer and all(word in ACTIONS for word in subject):
        subject = outer.pop() + subject  # As in /users/search.
    action = _action(entry, summary)
    weights: dict[str, float] = {}
    for weight, words in (
        (_IN_DESCRIPTION, stems(description)),
        (_IN_FIELD, stems(" ".join([entry.key, *entry.tags]))),
        (_EDITED if action == "update" else _IN_FIELD, chain(*map(stems, fields.split()))),
        (_IN_PATH, chain(*outer)),
        (_IN_TITLE, chain(*titles, subject)),
    ):
        weights |= dict.fromkeys(words, weight)
    return Card(
        action=action,
        titles=titles,
        subject=subject,
        scope={word: oddity[word] for word in chain(*outer) if word not in subject},
        weights=weights,
        is_deprecated="deprecated" in f"{summary} {description[:40]}".casefold(),
    )


def _action(entry: OperationEntry, summary: str) -> Action:
    """The method decides, except that a POST may do anything, and so its words do."""
    method, path = str(entry.listing.get("method", "")), str(entry.listing.get("path", ""))
    is_item = bool(_ENDS_IN_VARIABLE.search(path))
    # A name that only repeats the method, as in PostCustomers, says nothing.
    name = [word for at, word in enumerate(split(entry.name)) if at or word != method.lower()]
    verbs = (ACTIONS.get(stem(word)) for word in (*split(summary)[:1], *name[:2], *name[-1:]))
    said = next(filter(None, verbs), None)
    if entry.safe or said == "get":
        last = split(_NOT_A_NOUN.sub("", path.rstrip("/").rpartition("/")[2])) or name[1:]
        is_many = said == "list" or any(map(is_plural, last[-1:] if path else last))
        return "list" if is_many and not is_item else "get"
    if method in _BY_METHOD and (method, said) != ("PUT", "create"):
        return _BY_METHOD[method]
    if said or method != "POST":
        return said or "other"
    return "update" if is_item else "create" if is_plural(path.rstrip("/")) else "other"


def _field_names(root: Schema, definitions: Mapping[str, Schema]) -> Iterator[str]:
    """The names of the nearest parameters and fields, and the values that they may have."""
    pending: list[tuple[Json, int]] = [(root, 0)]
    for count, (schema, depth) in enumerate(pending):
        if count > _SCHEMAS_READ:
            return
        if not isinstance(schema, dict):
            continue
        yield from (each for each in schema.get("enum", ())[:_VALUES_READ] if isinstance(each, str))
        alike = [schema.get("items")]
        alike += [each for key in ("allOf", "anyOf", "oneOf") for each in schema.get(key, ())]
        if "$ref" in schema:
            alike.append(definitions.get(name_of(schema["$ref"])))
        pending += [(each, depth) for each in alike if each]
        if depth < _FIELD_DEPTH:
            for name, member in schema.get("properties", {}).items():
                pending.append((member, depth + 1))
                # At the top, an object only groups arguments, as `query` and `body` do.
                if depth or name not in ("path", "query", "headers", "cookies", "body"):
                    yield name
