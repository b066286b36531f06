"""Random values for a schema, and what it takes for two readings to be the same."""

from decimal import Decimal

from wirebench_core.schemas.keywords import allowed_values, meant_types
from wirebench_core.schemas.merge import flatten
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox import jsontext

TEXTS = ("a", "some words", "x/y:z", "a rather long text, of well over thirty characters")


def values(schema, definitions, chance, count):
    """The smallest, the fullest, and random ones. The caller drops those that its codec refuses."""
    yield sample(schema, definitions)
    yield sample(schema, definitions, optional="all")
    for _ in range(count):
        yield _random(schema, definitions, chance, 0)


def _random(schema, definitions, chance, depth):
    flat = flatten(schema, definitions)[0]
    if options := allowed_values(flat):
        return chance.choice(options)
    union = next((keyword for keyword in ("anyOf", "oneOf") if keyword in flat), None)
    if union and "properties" not in flat and "x-subtypes" not in flat:
        named = [branch for branch in flat[union] if "enum" in branch]
        return _random(chance.choice(named or flat[union]), definitions, chance, depth)
    kind = chance.choice(meant_types(flat) or ["string"])
    if kind == "object" and "x-subtypes" not in flat and depth < 8:
        return {
            name: _random(member, definitions, chance, depth + 1)
            for name, member in flat.get("properties", {}).items()
            if name in flat.get("required", ()) or chance.random() < 0.7 / (1 + depth / 4)
            if member is not False
        }
    if kind == "array":
        size = max(flat.get("minItems", 0), min(flat.get("maxItems", 3), chance.randint(1, 3)))
        return [_random(flat.get("items", {}), definitions, chance, depth + 1) for _ in range(size)]
    if kind == "integer":
        return chance.choice([flat.get("minimum", -7), flat.get("maximum", 2**40), 1, 1000])
    if kind == "number":
        return Decimal("2.5")
    if kind in ("boolean", "null"):
        return chance.random() < 0.7 if kind == "boolean" else None
    if kind == "string" and flat.keys().isdisjoint(("format", "pattern", "contentEncoding")):
        return chance.choice(TEXTS)
    return sample(flat, definitions)


def meaning(value):
    """Codecs show the same bytes as `1` or `"1"`, and as `x` or a list of just `x`."""
    if isinstance(value, dict):
        return {key: meaning(member) for key, member in value.items() if member != []}
    if isinstance(value, list):
        return meaning(value[0]) if len(value) == 1 else list(map(meaning, value))
    return jsontext.as_text(value)
