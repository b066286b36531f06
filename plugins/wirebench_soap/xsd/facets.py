"""Apply the facets of an `xs:restriction` to a simple type."""

import re

from msgspec.structs import replace

from wirebench_soap.xsd import patterns
from wirebench_soap.xsd.library import Declaration, Library, children
from wirebench_soap.xsd.model import SimpleType

COUNTS = ("length", "minLength", "maxLength", "totalDigits", "fractionDigits")

_SUPERSEDED = {
    "length": ("minLength", "maxLength"),
    "minInclusive": ("minExclusive",),
    "minExclusive": ("minInclusive",),
    "maxInclusive": ("maxExclusive",),
    "maxExclusive": ("maxInclusive",),
}
_SINGLE = frozenset({*COUNTS, *_SUPERSEDED, "whiteSpace"})
_COUNT = re.compile("[0-9]{1,18}")


def restrict(base: SimpleType, restriction: Declaration, library: Library) -> SimpleType:
    facets = dict(base.facets)
    enumeration = []
    alternatives = []
    for kind, node in children(restriction.node):
        value = node.get("value")
        if value is None:
            continue
        if kind == "enumeration":
            is_name = base.builtin == "QName"
            enumeration.append(restriction.origin.resolve(value, node) if is_name else value)
        elif kind == "pattern":
            alternatives.append(_pattern(value, Declaration(node, restriction.origin), library))
        elif kind in COUNTS and not _COUNT.fullmatch(value.strip()):
            message = f"The {kind} '{value}' is no count, so it is not checked."
            library.drop(message, Declaration(node, restriction.origin), "invalid-schema")
        elif kind in _SINGLE:
            for other in _SUPERSEDED.get(kind, ()):
                facets.pop(other, None)
            facets[kind] = value.strip()
    # The patterns of one restriction are alternatives: without one, the rest would refuse too much.
    usable = [pattern for pattern in alternatives if pattern is not None]
    added = ("|".join(usable),) if usable and usable == alternatives else ()
    return replace(
        base,
        facets=facets,
        enumeration=tuple(dict.fromkeys(enumeration)) or base.enumeration,
        patterns=base.patterns + added,
    )


def _pattern(written: str, at: Declaration, library: Library) -> str | None:
    pattern = patterns.without_anchors(written)
    try:
        patterns.translate(pattern)
    except patterns.ForeignPatternError:
        message = f"The pattern {written} is not in XML Schema's dialect, so it is not checked."
        library.drop(message, at, "foreign-pattern")
        return None
    if pattern != written:
        message = f"XML Schema has no anchors, so the ^ and $ of {written} are taken as optional."
        library.report(message, at, "foreign-pattern")
    return pattern
