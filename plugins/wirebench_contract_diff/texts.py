"""Where scalars travel as text, as in a query, types can differ while the bytes do not."""

from wirebench_contract_diff.alternatives import Alternative, alternatives
from wirebench_contract_diff.differences import NARROWED, WIDENED, Difference, Found, Inner
from wirebench_core.schemas.keywords import allowed_values
from wirebench_core.toolbox import jsontext

Kinds = dict[str, list[Alternative]]
_SCALARS = {"string", "number", "boolean"}


def compare_as_text(old: Kinds, new: Kinds, *, is_repeatable: bool) -> list[Found] | None:
    """None if the text makes no difference to the comparison."""
    before, after = old.keys() - {"null"}, new.keys() - {"null"}
    if before == after or not before or not after:
        return None
    if is_repeatable and before <= _SCALARS and after == {"array"} and (items := _only_item(new)):
        single = {"anyOf": [alt.schema for kind in before for alt in old[kind]]}
        change = Difference("type-changed", WIDENED, "It may now be a list of such values.")
        # The default of one value is not that of an item.
        one, item = ({"allOf": [side], "default": None} for side in (single, items.schema))
        return [change, Inner("", one, item)]
    if not before | after <= _SCALARS:
        return None
    ours, theirs = _spellings(old), _spellings(new)
    if ours is not None and theirs is not None:
        return [Inner("", {"enum": ours}, {"enum": theirs})]
    if any(alt.is_unlimited for alt in new.get("string", ())):
        return [Difference("type-changed", WIDENED, "It may now be any text.")]
    if any(alt.is_unlimited for alt in old.get("string", ())):
        message = f"The type changed from string to {' or '.join(sorted(after))}."
        return [Difference("type-changed", NARROWED, message)]
    return None


def _only_item(kinds: Kinds) -> Alternative | None:
    """The items of a list of scalars that may have just one."""
    (first, *others), flat = kinds["array"], kinds["array"][0].flat
    if others or not flat.get("minItems", 0) <= 1 <= flat.get("maxItems", 1):
        return None
    if not flat.keys().isdisjoint(("prefixItems", "contains", "enum", "const")):
        return None
    items = Alternative(flat.get("items", True), first.definitions)
    return items if _SCALARS & alternatives(items.schema, items.definitions).keys() else None


def _spellings(kinds: Kinds) -> list[str] | None:
    texts = set()
    for kind in kinds.keys() - {"null"}:
        for alternative in kinds[kind]:
            values = allowed_values(alternative.flat)
            if values is None and kind != "boolean":
                return None
            texts |= set(map(jsontext.as_text, values or (True, False)))
    return sorted(texts)
