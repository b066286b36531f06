"""Seeded schemas, each built around a value that is known to satisfy it."""

from decimal import Decimal

_PATTERNS = {
    "AB-1234": r"^[A-Z]{2}-\d{4}$",
    "x9": r"^(?!y)[a-z]\d?$",
    "me@here.org": r"^[\w.]+@\w+\.(com|org)$",
    "2020": r"\d{4}",
}


class Maker:
    def __init__(self, chance):
        self.chance = chance
        self.definitions = {}

    def pair(self, depth=3):
        """A schema, and a value that satisfies it."""
        makers = [self.number, self.string, self.listed]
        if depth:
            makers += [
                self.record,
                self.record,
                self.array,
                self.union,
                self.choice,
                self.extension,
            ]
        schema, value = self.chance.choice(makers)(depth - 1)
        if self.maybe(0.2):
            schema["examples"] = [self.chance.choice([value, "wrong", 3])]
        return (self.named(schema) if self.maybe() else schema), value

    def maybe(self, odds=0.3):
        return self.chance.random() < odds

    def some(self, **keywords):
        return {keyword: value for keyword, value in keywords.items() if self.maybe()}

    def named(self, schema):
        name = f"Type{len(self.definitions)}"
        self.definitions[name] = schema
        return {"$ref": f"#/$defs/{name}"}

    def number(self, _):
        step = self.chance.choice([1, 7, Decimal("0.25")])
        value = step * self.chance.randint(-50, 50)
        bounds = self.some(
            minimum=value,
            exclusiveMinimum=value - step,
            exclusiveMaximum=value + step,
            multipleOf=step,
        )
        return {"type": "integer" if isinstance(step, int) else "number", **bounds}, value

    def string(self, _):
        value = self.chance.choice(list(_PATTERNS))
        limits = self.some(minLength=len(value), maxLength=len(value), pattern=_PATTERNS[value])
        return {"type": ["string", "null"] if self.maybe() else "string", **limits}, value

    def listed(self, _):
        options = self.chance.sample(["red", "green", 4, True, None], 2)
        return {"enum": options, **self.some(**{"not": {"const": options[0]}})}, options[1]

    def record(self, depth, names="abcd"):
        pairs = {name: self.pair(depth) for name in self.chance.sample(names, 3)}
        first, second, _ = pairs
        schema = {
            "type": "object",
            "properties": {name: schema for name, (schema, _) in pairs.items()},
            "required": [name for name in pairs if self.maybe(0.5)],
            **self.some(minProperties=2, dependentRequired={first: [second]}),
        }
        return schema, {name: value for name, (_, value) in pairs.items()}

    def array(self, depth):
        item, value = self.pair(depth)
        size = self.chance.randint(1, 3)
        limits = self.some(minItems=size, maxItems=size)
        return {"type": "array", "items": item, **limits}, [value] * size

    def union(self, depth):
        pairs = [self.pair(depth), self.pair(depth)]
        return {"anyOf": [schema for schema, _ in pairs]}, self.chance.choice(pairs)[1]

    def choice(self, depth):
        schema, value = self.record(depth)
        schema["properties"]["other"] = self.pair(depth)[0]
        schema["oneOf"] = [{"required": ["other"]}, {"required": [next(iter(value))]}]
        schema["additionalProperties"] = False
        return schema, value

    def extension(self, depth):
        base, inherited = self.record(depth)
        own, added = self.record(depth, "wxyz")
        return {
            "allOf": [self.named(base), own],
            **self.some(unevaluatedProperties=False),
        }, inherited | added
