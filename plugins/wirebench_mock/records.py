"""Where a collection's record is in an operation's request, and where it goes in the reply."""

from functools import cached_property

from msgspec import UNSET

from wirebench_core.model.mocking import Access, Given
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_mock.echo import Echo
from wirebench_mock.shapes import Place, Shape, plain, value_at

_WRITES = ("create", "replace", "update", "save")


class Records:
    """`settable` gathers the plain names of the members that the collection's clients may set."""

    def __init__(self, echo: Echo, access: Access, settable: set[str]) -> None:
        self.echo = echo
        self.access = access
        self._settable = settable
        self._source, self._given = self._unwrapped()
        if access.action in _WRITES:
            settable.update(map(plain, self._given.members))

    def _unwrapped(self) -> tuple[Place, Shape]:
        """The record is the body, unless that is a wrapper such as `{"book": ...}`."""
        place: Place = ()
        shape, noun = self.echo.body, plain("".join(self.access.collection[-1:])).rstrip("es")
        for _ in range(2):
            others = shape.members.keys() - {shape.name_for(self.access.key_name)}
            objects = [name for name in others if shape.members[name].members]
            named = [name for name in objects if plain(name).rstrip("esy") == noun.rstrip("iy")]
            if not (inner := named or objects * (len(others) == 1)):
                break
            place, shape = (*place, inner[0]), shape.members[inner[0]]
        return place, shape

    @cached_property
    def _target(self) -> tuple[Place, Shape] | None:
        """The object in the reply that is most like a record."""

        def likeness(at: tuple[Place, Shape]) -> int:
            shared = sum(plain(name) in self._settable for name in at[1].members)
            return shared + bool(at[1].key_field(self.access.key_name))

        best = max(self.echo.shape.places(), key=likeness)
        return best if likeness(best) else None

    @property
    def key_shape(self) -> Shape | None:
        shape = self._target[1] if self._target else None
        field = shape.key_field(self.access.key_name) if shape else None
        return shape.members[field] if shape and field else None

    @property
    def other_id(self) -> Shape | None:
        """The record's `id`, if its key is another member."""
        shape = self._target[1].members.get("id") if self._target else None
        return None if shape is self.key_shape else shape

    @property
    def defaults(self) -> JsonObject:
        members = self._given.members.items()
        return {name: one.flat["default"] for name, one in members if "default" in one.flat}

    def is_settable(self, name: str) -> bool:
        return self._given.name_for(name) is not None or not self._given.members

    def key_in(self, given: Given, *, is_new: bool = False) -> Json:
        """For a new record, a client with no key to give often sends 0 or an empty one."""
        if given.key_name in given.parameters:
            return given.parameters[given.key_name]
        holders = [((), self.echo.body), (self._source, self._given)]
        if (inner := self._given.members.get("metadata")) and self.access.key_name == "name":
            holders.append(((*self._source, "metadata"), inner))  # As in Kubernetes.
        for place, shape in holders:
            field = shape.key_field(self.access.key_name)
            key = value_at(given.body, (*place, field)) if field else UNSET
            if key not in (UNSET, None, *(0, "") * is_new):
                return key
        return UNSET

    def fields_in(self, given: Given) -> JsonObject | None:
        """None if the body is something else than an object, such as a list or a file."""
        body = {} if given.body is None else value_at(given.body, self._source)
        if not isinstance(body, dict):
            return {} if body is UNSET else None
        known = (self._target[1] if self._target else self._given).name_for
        # Such as the `userId` of `/users/{userId}/posts`.
        beside = {own: one for name, one in given.parameters.items() if (own := known(name))}
        if given.key_name not in given.parameters:
            beside.pop("id", None)
        return beside | {known(name) or name: one for name, one in body.items()}

    def key_field(self, record: JsonObject) -> str:
        shapes = (self._target[1] if self._target else self._given, self._given)
        fields = (shape.key_field(self.access.key_name) for shape in shapes)
        return next((field for field in fields if field in record), self.access.key_name)

    def with_key(self, record: JsonObject, key: Json) -> JsonObject:
        shape = self._target[1] if self._target else self._given
        field = shape.key_field(self.access.key_name) if shape.members else "id"
        return record | dict.fromkeys(filter(None, (field, self.access.key_name)), key)

    def completed(self, fields: JsonObject, key: Json) -> JsonObject:
        """With what the service itself adds, such as a date, so that it stays the same."""
        record = self.with_key(fields, key)
        if self._target is None:
            return record
        place, shape = self._target
        shown = self._shown(shape, value_at(self.echo.sample.value, place), record)
        return (shown if isinstance(shown, dict) else {}) | record

    def imagined(self, given: Given, key: Json) -> JsonObject:
        """A record of a collection that no operation adds to: the contract's sample."""
        sample = value_at(self.echo.sample.value, self._target[0]) if self._target else {}
        fields = self.fields_in(Given(None, given.parameters, given.key_name)) or {}
        return self.with_key((sample if isinstance(sample, dict) else {}) | fields, key)

    def reply_value(self, record: JsonObject, key: Json) -> Json:
        whole, value = self.echo.shape, self.echo.sample.value
        if self._target:
            place, shape = self._target
            shown = self._shown(shape, value_at(value, place), record)
            return shown if shown is UNSET else whole.with_value(value, place, shown)
        is_free = isinstance(value, dict) and not whole.members
        if is_free and self.access.action != "delete" and whole.fits(record):
            return record
        # The reply is one value, perhaps in wrappers: the new key, or whether it went well.
        place, shape, leaf = (), whole, value
        while isinstance(leaf, dict) and len(leaf) == 1 and leaf.keys() <= shape.members.keys():
            ((name, leaf),) = leaf.items()
            place, shape = (*place, name), shape.members[name]
        if isinstance(leaf, bool):
            answer = shape.filled(UNSET, True)
        elif isinstance(leaf, int | str) and self.access.action in ("create", "save"):
            answer = shape.filled(UNSET, key)
        else:
            return value
        return value if answer is UNSET else whole.with_value(value, place, answer)

    def row(self, shape: Shape, record: JsonObject) -> Json:
        """A record as an item of a list, which may be one of keys."""
        if shape.members:
            return self._shown(shape, UNSET, record)
        key = record.get(self.access.key_name, record.get("id"))
        return record if shape.fits(record) else shape.filled(UNSET, key)

    def _shown(self, shape: Shape, sample: Json, record: JsonObject) -> Json:
        """What a client could have set and did not is left out, where the schema allows."""
        base = {
            name: one
            for name, one in (sample.items() if isinstance(sample, dict) else ())
            if plain(name) not in self._settable
        }
        field = shape.key_field(self.access.key_name)
        if field and field not in record and self.access.key_name in record:
            record = record | {field: record[self.access.key_name]}
        if shape.flat.get("additionalProperties"):
            record = {
                n: one for n, one in record.items() if n == field or n != self.access.key_name
            }
        return shape.filled(base, record)


def merged(old: JsonObject, changes: JsonObject) -> JsonObject:
    """As in a JSON merge patch. A null stays, and is left out where a reply may not hold it."""
    return old | {
        name: merged(old[name], one) if type(one) is type(old.get(name)) is dict else one
        for name, one in changes.items()
    }
