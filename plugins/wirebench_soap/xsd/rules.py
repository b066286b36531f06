"""Which keys of an object go together, and which exclude each other, in JSON Schema's words."""

from wirebench_core.model.contract import Schema
from wirebench_soap.xsd.model import Group, Particle, is_optional, keys_of

_SPELLED_OUT_KEYS = 20_000
"""Each branch of a choice names the keys of the others. Past this many, only the XSD checks."""


def presence(group: Group) -> Schema:
    """The rules for one occurrence of a group."""
    if group.kind == "choice":
        return _choice(group, may_be_empty=False)
    required: list[str] = []
    others: list[Schema] = []
    for member in group.members:
        if member.min_occurs or not member.key:
            rules = _rules(member)
            required += rules.pop("required", ())
            others += [rules] if rules else []
    joined: Schema = {"required": required} if required else {}
    if len(others) > 1:
        return joined | {"allOf": others}
    return joined | others[0] if others else joined


def _rules(particle: Particle) -> Schema:
    if particle.key or not isinstance(particle, Group):
        return {} if is_optional(particle) else {"required": [particle.key]}
    if particle.kind == "choice":
        return _choice(particle, may_be_empty=particle.min_occurs == 0)
    rules = presence(particle)
    if particle.min_occurs or not rules:
        return rules
    return {"anyOf": [rules, _without(keys_of(particle))]}


def _choice(choice: Group, *, may_be_empty: bool) -> Schema:
    keys = [key for member in choice.members for key in keys_of(member)]
    distinct = list(dict.fromkeys(keys))
    if all(member.key for member in choice.members):
        branches = [{"required": [key]} for key in distinct]
        if may_be_empty or any(map(is_optional, choice.members)):
            return {"oneOf": [*branches, _without(distinct)]}
        return {"oneOf": branches}
    if len(distinct) * len(choice.members) > _SPELLED_OUT_KEYS:
        return {}
    alternatives = []
    for member in choice.members:
        own = set(keys_of(member))
        alternatives.append(_rules(member) | _without([key for key in distinct if key not in own]))
    return {"anyOf": [*alternatives, _without(distinct)] if may_be_empty else alternatives}


def _without(keys: list[str]) -> Schema:
    return {"properties": dict.fromkeys(keys, False)}
