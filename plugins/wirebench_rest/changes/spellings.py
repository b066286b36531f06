"""How a parameter or a form's field is written, found by writing values with the real codec."""

from wirebench_contract_diff.wire import Fact
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.media import media_type
from wirebench_rest.codecs import styles
from wirebench_rest.codecs.encoding import OCTETS, form_fields
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.wire import Media, Style

_KIND = "parameter-changed"
_SCALARS = {"string", "number", "integer", "boolean"}


def style_facts(style: Style, location: str, shape: Shape) -> tuple[Fact, ...]:
    """Only the values that the schema allows count, so `explode` means nothing for a string."""

    def written(value: Json) -> str:
        if location in ("path", "header"):
            return styles.single("name", value, style, str)
        if location == "form":
            pairs = form_fields({"name": value}, {"name": style})
        else:
            pairs = styles.pairs("name", value, style, str)
        return "&".join(map("=".join, pairs))

    facts = []
    types = shape.types or {"string", "array", "object"}
    if "array" in types:
        facts.append(Fact("form of a list", written(["a", "b"]), kind=_KIND))
    if "object" in types:
        facts.append(Fact("form of an object", written({"a": 1, "b": 2}), kind=_KIND))
    scalar = shape if types & _SCALARS else shape.items
    is_text = "string" in (scalar.types or {"string"})
    if types & {*_SCALARS, "array"}:
        one: Json = "a" if is_text else 1
        text = written(one if scalar is shape else [one]).replace("1", "a")
        facts.append(Fact("form of one value", text, kind=_KIND))
        if is_text and scalar.keyword("enum") is None:
            is_split = scalar is not shape and written(["a", "b"]) in (
                written([f"a{mark}b"]) for mark in ",.| \t"
            )
            whole = ("whole",) * (not is_split)
            facts.append(
                Fact("delimiter in a text", "an item's end" if is_split else "text", whole, _KIND)
            )
    if location in ("query", "form"):
        has_reserved = bool(types & {"object"}) or is_text
        facts += [_flag("allowReserved", is_set=style.allow_reserved)] * has_reserved
        facts.append(_flag("allowEmptyValue", is_set=style.allow_empty))
    return tuple(facts)


def form_facts(media: Media, name: str, shape: Shape) -> tuple[Fact, ...]:
    style = media.encodings.get(name, Style(content_type="*/*"))
    if media.kind == "form":
        is_usual = style.content_type in ("*/*", "text/plain")
        return style_facts(Style(content_type="text/plain") if is_usual else style, "form", shape)
    item = shape.items if "array" in shape.types else shape
    if style.content_type is None and not item.is_bytes:
        return (
            *style_facts(style, "form", shape),
            _part_type(["text/plain"] if "object" not in item.types else ["none"]),
        )
    usual = item.keyword("contentMediaType") or (
        "*/*"
        if item.is_bytes or not item.types
        else "application/json"
        if "object" in item.types
        else "text/plain"
    )
    first = usual if style.content_type in (None, "*/*") else style.content_type
    lists = [Fact("form of a list", "name=a&name=b", kind=_KIND)] * ("array" in shape.types)
    return (*lists, _part_type([first or usual, *style.other_types]))


def _part_type(declared: list[str]) -> Fact:
    names = sorted({media_type(name).name for name in declared})
    is_open = not {"*/*", OCTETS}.isdisjoint(names)
    return Fact("media type", ", ".join(names), "all" if is_open else tuple(names), "part-changed")


def _flag(name: str, *, is_set: bool) -> Fact:
    return Fact(f"value of {name}", str(is_set).lower(), (name,) * is_set, _KIND)
