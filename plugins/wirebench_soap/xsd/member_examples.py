"""A sample for a list or a union with patterns, which JSON Schema applies only to a string."""

from collections.abc import Iterator, Mapping
from itertools import islice

from wirebench_core.schemas import sample_patterns
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox.jsontext import Json
from wirebench_soap.xsd import patterns, values
from wirebench_soap.xsd.model import SimpleType, Type
from wirebench_soap.xsd.unions import whole_schema

_TRIES = 16
_LONGEST = 256


def patterned(simple: SimpleType, types: Mapping[str, Type]) -> list[Json]:
    """One value that the members allow and whose text matches the patterns, if any is found."""

    def is_allowed(value: Json) -> bool:
        return patterns.allow(simple.patterns, values.lexical(value, simple, types, str))

    try:
        drafts = list(filter(is_allowed, _drafts(simple, types)))
    except ValueError:
        # A member has a sample that cannot be written, such as a number of too many digits.
        return []
    chosen = sample(whole_schema(simple, types) | {"examples": drafts}, {})
    return [chosen] if chosen in drafts else []


def _drafts(simple: SimpleType, types: Mapping[str, Type]) -> Iterator[Json]:
    """The members' own samples, then values made from the patterns."""
    for name in simple.members:
        value = sample(whole_schema(values.simple_type(name, types), types), {})
        if simple.builtin == "list":
            yield from ([value] * length for length in range(1, _TRIES))
        else:
            yield value
    parse = values.parser(simple, types)
    for pattern in filter(None, map(patterns.translate, simple.patterns)):
        for text in islice(sample_patterns.texts(pattern, 1, _LONGEST), _TRIES):
            yield parse(text, None)
