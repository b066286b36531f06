"""Short ways to write JSON Schemas in tests."""

STRING = {"type": "string"}
INTEGER = {"type": "integer"}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def closed(*required, **properties):
    return {**record(*required, **properties), "additionalProperties": False}


def listed(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def family(*subtypes, base=None, selector="_type"):
    mapping = {name: ref(name)["$ref"] for name in subtypes}
    declared = {"property": selector, "mapping": mapping, "collapsed": selector == "_type"}
    if base:
        declared["base"] = ref(base)["$ref"]
    return {"anyOf": [ref(name) for name in (base, *subtypes) if name], "x-subtypes": declared}


PETS = {
    "AnyPet": family("Cat", "Dog", base="Pet"),
    "SomePet": family("Cat", "Dog"),
    "Pet": closed("name", name=STRING),
    "Cat": closed("_type", "lives", _type={"const": "Cat"}, name=STRING, lives=INTEGER),
    "Dog": closed("_type", _type={"const": "Dog"}, name=STRING, friend=ref("AnyPet")),
}
