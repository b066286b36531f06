"""Which operations hold which word. It is worked out once for a contract, and cached."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Struct

from wirebench_commands.saved_listing import StandIns
from wirebench_commands.search import cards
from wirebench_commands.search.cards import Card
from wirebench_commands.search.words import FILLERS, READS, Words, runs, stem, stems
from wirebench_core.contracts.catalog import Catalog, Listed
from wirebench_core.model.contract import Contract, OperationEntry, Schema
from wirebench_core.schemas.keywords import name_of
from wirebench_core.toolbox.jsontext import Json

PLACES = NAME, FIELD, DESCRIPTION = range(3)
"""Where a word may stand in an operation, the most telling first."""

_FIELD_DEPTH = 2
_SCHEMAS_READ = 300
_VALUES_READ = 30
_GROUPS = ("path", "query", "headers", "cookies", "body")


class Index(Struct, frozen=True):
    cards: list[Card]
    places: dict[str, dict[int, int]]
    """For a stem: the number of each card that holds it, and its best place there."""
    results: dict[str, list[int]]
    """For a stem: the cards that only read, and whose result has such a field."""
    compounds: dict[str, Words]
    """Words in a row as one stem, which `places` has too: `config map` under `configmap`."""
    initials: dict[str, list[str]]
    """The compounds that `vm` may stand for."""
    rarities: dict[str, float]
    """For each stem of a title or a path: 1 if one operation has it, and less the more do."""


def index(catalog: Catalog, operations: list[Listed]) -> Index:
    """Of all the operations of one container, or the saved requests that stand in for them."""
    container = operations[0].container
    if isinstance(operations, StandIns):
        if operations.search_index is None:
            operations.search_index = _index([each.entry for each in operations], None)
        return operations.search_index
    if not catalog.has_contract(container) or catalog.operations(container) is not operations:
        return _index([each.entry for each in operations], None)
    contract = catalog.contract(container)

    def cached() -> Index:
        make = partial(_encoded, [each.entry for each in operations], contract)
        content = catalog.cached(container, Path(__file__).parent, make)
        return msgspec.msgpack.decode(content, type=Index)

    return contract.once(Index, cached)


def _encoded(entries: list[OperationEntry], contract: Contract) -> bytes:
    return msgspec.msgpack.encode(_index(entries, contract))


def _index(entries: list[OperationEntry], contract: Contract | None) -> Index:
    paths = _telling([cards.nouns(entry) for entry in entries])
    deck = list(map(cards.card, entries, paths))
    places: dict[str, dict[int, int]] = defaultdict(dict)
    results: dict[str, list[int]] = defaultdict(list)
    compounds: dict[str, Words] = {}
    initials: dict[str, set[str]] = defaultdict(set)
    for number, (entry, path, card) in enumerate(zip(entries, paths, deck, strict=True)):
        joined = {
            stem("".join(run)): run for each in (*cards.titles(entry), *path) for run in runs(each)
        }
        for compound, run in joined.items():
            compounds[compound] = stems(" ".join(run))
            if FILLERS.isdisjoint(run):
                initials["".join(word[0] for word in run)].add(compound)
        names = " ".join([*chain(*cards.titles(entry)), entry.key, *entry.tags])
        held = (
            chain(stems(names), card.subject, *card.scope, joined),
            _fields(contract.operations[entry.key].input, contract.definitions) if contract else (),
            stems(cards.description(entry)),
        )
        for place, words in zip(PLACES, held, strict=True):
            for word in words:
                places[word].setdefault(number, place)
        if contract and card.action in READS:
            result = next(iter(contract.operations[entry.key].outputs.values()), None)
            for word in set(_fields(result, contract.definitions)):
                results[word].append(number)
    spread = Counter(
        word for card in deck for word in set(chain(*card.titles, *card.scope, card.subject))
    )
    return Index(
        cards=deck,
        places=dict(places),
        results=dict(results),
        compounds=compounds,
        initials={letters: sorted(each) for letters, each in initials.items()},
        rarities={
            word: math.log(1 + len(deck) / count, 1 + len(deck)) for word, count in spread.items()
        },
    )


def _telling(paths: list[list[Words]]) -> list[list[Words]]:
    """Without a prefix that nearly every path has, such as /rest/api."""
    counts = Counter(noun for path in paths for noun in set(path))
    shared = {noun for noun, count in counts.items() if count > max(0.9 * len(paths), 20)}
    return [[noun for noun in path if noun not in shared] or path[-1:] for path in paths]


def _fields(root: Json, definitions: Mapping[str, Schema]) -> Iterator[str]:
    """The stems of the nearest parameters and fields, and of the values that they may have."""
    pending: list[tuple[Json, int]] = [(root, 0)]
    for count, (schema, depth) in enumerate(pending):
        if count > _SCHEMAS_READ:
            return
        if not isinstance(schema, dict):
            continue
        for value in schema.get("enum", ())[:_VALUES_READ]:
            yield from stems(value) if isinstance(value, str) else ()
        alike = [schema.get("items")]
        alike += [each for key in ("allOf", "anyOf", "oneOf") for each in schema.get(key, ())]
        if "$ref" in schema:
            alike.append(definitions.get(name_of(schema["$ref"])))
        pending += [(each, depth) for each in alike if each]
        if depth < _FIELD_DEPTH:
            for name, member in schema.get("properties", {}).items():
                pending.append((member, depth + 1))
                # At the top, an object only groups arguments, as `query` and `body` do.
                if depth or name not in _GROUPS:
                    yield from stems(name)
