"""Writes Bruno's `assert` rows as the tests that they stand for."""

import json
import re
from collections.abc import Mapping

from wirebench_importers.conversion.variables import VARIABLE
from wirebench_importers.saved import Row

_CHAINS = {
    "eq": "to.equal(%s)",
    "neq": "to.not.equal(%s)",
    "gt": "to.be.above(%s)",
    "gte": "to.be.at.least(%s)",
    "lt": "to.be.below(%s)",
    "lte": "to.be.at.most(%s)",
    "in": "to.be.oneOf([%s])",
    "notIn": "to.not.be.oneOf([%s])",
    "contains": "to.include(%s)",
    "notContains": "to.not.include(%s)",
    "length": "to.have.lengthOf(%s)",
    "matches": "to.match(%s)",
    "notMatches": "to.not.match(%s)",
    "startsWith": "to.startWith(%s)",
    "endsWith": "to.endWith(%s)",
    "between": "to.be.at.least(%s).and.at.most(%s)",
    "isEmpty": "to.be.empty",
    "isNotEmpty": "to.not.be.empty",
    "isNull": "to.be.null",
    "isUndefined": "to.be.undefined",
    "isDefined": "to.not.be.undefined",
    "isTruthy": "to.be.true",
    "isFalsy": "to.be.false",
    "isJson": "to.be.json",
    "isNumber": "to.be.a('number')",
    "isString": "to.be.a('string')",
    "isBoolean": "to.be.a('boolean')",
    "isArray": "to.be.an('array')",
}
_BARE = re.compile(r"true|false|null|undefined|-?(?:0|[1-9]\d*)(?:\.\d+)?")


def test_of(row: Row, local: Mapping[str, str]) -> str:
    """`local` has the variables of the request and its folders, which a project does not keep."""
    operator, _, operand = row.value.strip().partition(" ")
    if operator not in _CHAINS:
        operator, operand = "eq", row.value
    operand = VARIABLE.sub(lambda used: local.get(used[1], used[0]), operand)
    chain, operand = _CHAINS[operator], operand.strip()
    listed = [_value(each) for each in operand.removeprefix("[").removesuffix("]").split(",")]
    if operator == "between":
        chain %= (listed[0], listed[-1])
    elif operator in ("in", "notIn"):
        chain %= ", ".join(listed)
    elif "match" in chain:
        chain %= _pattern(operand)
    elif "%s" in chain:
        chain %= _value(operand)
    title = json.dumps(f"{row.name}: {row.value.strip()}".replace("{{", "").replace("}}", ""))
    return f"test({title}, () => expect({row.name}).{chain});"


def _value(text: str) -> str:
    text = text.strip()
    if _BARE.fullmatch(text):
        return text
    quoted = json.dumps(_unquoted(text), ensure_ascii=False)
    if "{{" not in text:
        return quoted
    return f"operand({quoted})" if text == _unquoted(text) else f"bru.interpolate({quoted})"


def _pattern(operand: str) -> str:
    source = operand[1:-1] if operand[:1] == operand[-1:] == "/" else _unquoted(operand)
    if "{{" in source:
        return f"new RegExp(bru.interpolate({json.dumps(source)}))"
    return "/" + re.sub(r"\\.|/", lambda m: m[0] if m[0] != "/" else r"\/", source or "(?:)") + "/"


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "\"'" else text
