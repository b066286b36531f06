"""Puts values into a sample, as far as its schema lets them in."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import TypeAlias

from msgspec import UNSET

from wirebench_core.schemas.engine import Engine
from wirebench_core.schemas.keywords import SUBTYPES, UNIONS, Subschema, meant_types
from wirebench_core.schemas.merge import flatten
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.identifiers import snake, words_of
from wirebench_core.toolbox.jsontext import Json, JsonObject

Place: TypeAlias = tuple[str, ...]
"""The names that lead to a value."""

_WRAPPER_MEMBERS = 8
_WRAPPER_DEPTH = 3
_UNION_DEPTH = 2
_FEW_BRANCHES = 8
_KEY_WORDS = ("id", "pk", "key", "uuid", "guid")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """The same for `bookId`, `book_id` and `BookID`."""
    return snake(name).replace("_", "") or name


class Shape:
    """A schema, which is read only as far as a question needs."""

    def __init__(self, schema: Subschema, engine: Engine, unions: int = 0) -> None:
        self.schema = schema if isinstance(schema, dict) else {} if schema else {"not": {}}
        self._engine = engine
        self._unions = unions

    @cached_property
    def flat(self) -> JsonObject:
        return flatten(self.schema, self._engine.definitions)[0]

    @cached_property
    def branches(self) -> "list[Shape]":
        """Those of a union, each with what stands beside the union."""
        union = next((self.flat[keyword] for keyword in UNIONS if keyword in self.flat), ())
        rest = {key: rule for key, rule in self.flat.items() if key not in (*UNIONS, SUBTYPES)}
        return [
            Shape({"allOf": [rest, branch]}, self._engine, self._unions + 1)
            for branch in (union if self._unions < _UNION_DEPTH else ())
        ]

    @cached_property
    def members(self) -> "dict[str, Shape]":
        """Its properties, with those of its branches."""
        own = {
            name: Shape(member, self._engine)
            for name, member in self.flat.get("properties", {}).items()
        }
        for branch in self.branches:
            own = own | {name: one for name, one in branch.members.items() if name not in own}
        return own

    @cached_property
    def items(self) -> "Shape | None":
        if "items" in self.flat or "array" in (meant_types(self.flat) or ()):
            return Shape(self.flat.get("items", True), self._engine)
        return next((branch.items for branch in self.branches if branch.items), None)

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(self.flat.get("required", ()))

    @cached_property
    def least(self) -> Json:
        """A sample with nothing optional in it."""
        return sample(self.schema, self._engine.definitions)

    @cached_property
    def _is_valid(self) -> Callable[[Json], bool]:
        return self._engine.compile(self.flat).is_valid

    @cached_property
    def _by_plain_name(self) -> dict[str, str]:
        return {plain(name): name for name in self.members}

    def fits(self, value: Json) -> bool:
        try:
            return self._is_valid(value)
        except (ValueError, RecursionError):
            return False

    def name_for(self, name: str) -> str | None:
        """This object's own spelling of a member's name."""
        return name if name in self.members else self._by_plain_name.get(plain(name))

    def key_field(self, key_name: str) -> str | None:
        """The member that holds a record's key: for `petId`, that itself, or else `id`."""
        words = words_of(key_name)
        names = [key_name, "".join(words[1:]), *words[-1:]]
        names += ["number"] * (words[-1:] in (["index"], ["no"]))
        return next(filter(None, map(self.name_for, [*filter(None, names), *_KEY_WORDS])), None)

    def places(self, place: Place = ()) -> "Iterator[tuple[Place, Shape]]":
        """Itself, and if it may be a wrapper such as `{"data": ...}`, what it holds."""
        level = [(place, self)]
        for _ in range(_WRAPPER_DEPTH + 1):
            yield from level
            level = [
                ((*outer, name), member)
                for outer, shape in level
                if len(shape.members) <= _WRAPPER_MEMBERS and not (outer and shape.name_for("id"))
                for name, member in shape.members.items()
                if member.members or member.items
            ]

    def filled(self, base: Json, value: Json) -> Json:
        """`base` with as much of `value` in it as fits; `UNSET` if nothing does.

        With `UNSET` for `base`, only what the schema requires is added to the value.
        """
        if isinstance(value, dict) and self.members:
            return self._of_union(base, value) if self.branches else self._of_object(base, value)
        if isinstance(value, list) and self.items and self.items.members:
            value = [self.items.filled(UNSET, item) for item in value]
            return value if UNSET not in value and self.fits(value) else UNSET
        return next(filter(self.fits, _spellings(value)), UNSET)

    def overlaid(self, base: Json, value: JsonObject) -> JsonObject | None:
        """A quick `filled`. None unless all of `value` is declared, is flat, and fits."""
        is_plain = isinstance(base, dict) and value.keys() <= self._scalars and not self.branches
        return whole if is_plain and self.fits(whole := base | value) else None

    @cached_property
    def _scalars(self) -> set[str]:
        return {name for name, one in self.members.items() if not (one.members or one.items)}

    def _of_object(self, base: Json, value: JsonObject) -> Json:
        is_open = bool(self.flat.get("additionalProperties"))
        start = base if isinstance(base, dict) else {}
        taken = {}
        for name, member in value.items():
            own = self.name_for(name)
            if own and (own == name or own not in value):
                if isinstance(member, dict | list):
                    member = self.members[own].filled(start.get(own, UNSET), member)
                if member is not UNSET:
                    taken[own] = member
            elif is_open:
                taken[name] = member
        # Most often all of it fits, which one check shows.
        if self.required <= (whole := start | taken).keys() and self.fits(whole):
            return whole
        checked = {
            name: member if isinstance(member, dict | list) else shape.filled(UNSET, member)
            for name, member in taken.items()
            if (shape := self.members.get(name))
        }
        taken = {name: member for name, member in checked.items() if member is not UNSET}
        least = self.least if isinstance(self.least, dict) else {}
        return next(filter(self.fits, (least | start | taken, least | taken, taken)), UNSET)

    def _of_union(self, base: Json, value: JsonObject) -> Json:
        """The branch that keeps the most of the value."""
        names = {own: one for name, one in value.items() if (own := self.name_for(name))}
        if isinstance(base, dict) and not names:
            return base
        # Each branch that is tried costs a validator, and a type may have a hundred subtypes.
        is_own = isinstance(base, dict) and names.keys() <= base.keys()
        if is_own and len(self.branches) > _FEW_BRANCHES and self.fits(whole := base | names):
            return whole
        options = (
            branch.filled(base if base is not UNSET and branch.fits(base) else UNSET, value)
            for branch in self.branches
            if any(map(branch.name_for, names)) or (branch.members and not names)
        )
        return max(
            (option for option in options if option is not UNSET and self.fits(option)),
            key=lambda option: sum(option.get(name, UNSET) == one for name, one in value.items()),
            default=UNSET,
        )

    def with_value(self, base: Json, place: Place, value: Json) -> Json:
        """A copy of `base` with `value` at a place, or with nothing there if it is `UNSET`."""
        if not place:
            return value
        start = next((one for one in (base, self.least) if isinstance(one, dict)), {})
        inner = self.members[place[0]].with_value(start.get(place[0]), place[1:], value)
        return {name: one for name, one in (start | {place[0]: inner}).items() if one is not UNSET}


def value_at(value: Json, place: Place) -> Json:
    for name in place:
        value = value.get(name, UNSET) if isinstance(value, dict) else UNSET
    return value


def _spellings(value: Json) -> Iterator[Json]:
    """A key is often a string in a path and a number in a body, or the other way round."""
    yield value
    if type(value) is int:
        yield str(value)
    elif isinstance(value, str) and type(number := jsontext.parse_or_text(value)) is int:
        yield number
