"""Picks the format of two bodies, compares them in it, and warns of rules that miss."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.toolbox import media
from wirebench_core.toolbox.diff import values
from wirebench_core.toolbox.diff.json_walk import JsonWalk
from wirebench_core.toolbox.diff.rules import Place, Rule, RuleBook, parse, without_index
from wirebench_core.toolbox.diff.walk import Findings, Node, Walk
from wirebench_core.toolbox.findings import Diff, Rules
from wirebench_core.toolbox.media import Body, Format
from wirebench_core.toolbox.xmlnames import local_name


def compare(expected: Body, actual: Body, rules: Rules, *, qnames: Collection[str] = ()) -> Diff:
    """Compare by meaning. A body that does not parse is compared as text, and `error` says why.

    `qnames` names, as `{namespace}local`, the XML elements and attributes besides `xsi:type`
    whose value is a QName.
    """
    if max(len(expected.body), len(actual.body)) > limits.MESSAGE_BYTES:
        raise UsageError(
            "too-large",
            f"A body is over {limits.MESSAGE_BYTES // limits.MIB} MiB, too large to compare. "
            "Ask the service for a smaller response.",
        )
    parsed = parse(rules)
    body_format = _format(expected, actual)
    if expected.text and expected.text == actual.text:
        expected = actual  # So that it is parsed once.
    if body_format == "text":
        return _as_text(expected, actual, parsed, None)
    for side, message in (("expected", expected), ("actual", actual)):
        try:
            getattr(message, body_format)
        except UsageError as error:
            cause = f"The {side} body is not {body_format.upper()}: {error.message}"
            return _as_text(expected, actual, parsed, cause)
    try:
        if body_format == "json":
            return _as_json(expected, actual, parsed)
        return _as_xml(expected, actual, parsed, qnames)
    except RecursionError:
        return _as_text(expected, actual, parsed, "The bodies are nested too deeply.")


def _format(expected: Body, actual: Body) -> Format:
    content_type = (expected.content_type or actual.content_type).lower()
    if "json" in content_type:
        return "json"
    if "xml" in content_type:
        return "xml"
    looks = media.format_of(expected.text or "")
    return looks if content_type or looks == media.format_of(actual.text or "") else "text"


def _as_json(expected: Body, actual: Body, rules: list[Rule]) -> Diff:
    walk = JsonWalk()
    book = RuleBook(rules + _masks(walk, expected.json, (), expected))
    findings = Findings()
    walk.compare(expected.json, actual.json, "", book.root, findings)
    tops = [(expected.json, book.root), (actual.json, book.root)]
    return findings.diff("json", warnings(walk, tops, book))


def _as_xml(expected: Body, actual: Body, rules: list[Rule], qnames: Collection[str]) -> Diff:
    from wirebench_core.toolbox.diff.xml_walk import XmlWalk

    walk = XmlWalk(qnames)
    book = RuleBook(rules + _masks(walk, expected.xml, ("*",), expected))
    findings = Findings()
    walk.roots(expected.xml, actual.xml, book.root, findings)
    if "html" in expected.content_type and not (findings.changes or findings.ignored):
        # In a page, the order of elements is part of its meaning.
        old, new = (
            " ".join(str(node.tag) for node in body.xml.iter("{*}*")) for body in (expected, actual)
        )
        if old != new:
            findings.note("/", book.root, old, new)
    roots = (expected.xml, actual.xml)
    tops = [(root, book.root.child(local_name(str(root.tag)))) for root in roots]
    return findings.diff("xml", warnings(walk, tops, book))


def _masks(walk: Walk[Node], root: Node, path: tuple[str, ...], expected: Body) -> list[Rule]:
    """Masked values cannot tell the items of a list apart, so pairing must know where they are."""
    if "redacted" not in (expected.text or ""):  # The brackets of a mask have many spellings.
        return []
    paths = set(masked_paths(walk, root, path))
    return [Rule("mask", "", masked, anywhere=False) for masked in paths]


def _as_text(expected: Body, actual: Body, rules: list[Rule], error: str | None) -> Diff:
    book = RuleBook(rules)
    findings = Findings()
    old, new = _text(expected), _text(actual)
    if old != new and values.fits_mask(old, new):
        findings.ignored += 1
    elif old != new:
        findings.note("/", book.root, old, new)
    warnings = [hides_everything(book.root.rules)] if book.root.ignored else []
    if error is None:
        warnings += names_nothing(rule for rule in rules if rule.segments)
    return findings.diff("text", warnings, error)


def _text(message: Body) -> str:
    if message.text is not None:
        return message.text.replace("\r\n", "\n")
    digest = hashlib.sha256(message.body).hexdigest()
    return f"(binary: {len(message.body)} bytes, SHA-256 {digest})"


def masked_paths(walk: Walk[Node], node: Node, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Where a document has a mask, with every index left open."""
    if values.has_mask(walk.text(node)):
        yield path
    for segment, child in walk.children(node):
        step = "*" if segment.isdigit() else without_index(segment)
        yield from masked_paths(walk, child, (*path, step) if step else path)


def warnings(walk: Walk[Node], tops: Sequence[tuple[Node, Place]], book: RuleBook) -> Iterator[str]:
    """Rules that leave nothing to compare, and rules that name nothing in either document.

    `tops` has the root node of each document, and its place.
    """
    if not any(_compares_something(walk, node, place) for node, place in tops):
        yield hides_everything(book.used())
    missing = set(book.rules) - set(book.used())
    for node, place in tops:
        _look_for(walk, node, place, missing)
    yield from names_nothing(rule for rule in book.rules if rule in missing)


def hides_everything(rules: Iterable[Rule]) -> str:
    named = ", ".join(f"'{rule.text}'" for rule in rules if rule.kind == "ignore")
    return (
        f"Ignoring {named} hides everything, so no value is compared. "
        "Name only the fields that vary."
    )


def names_nothing(rules: Iterable[Rule]) -> Iterator[str]:
    for rule in rules:
        if rule.kind != "mask":
            yield (
                f"The {rule.kind} rule '{rule.text}' matches nothing in either body. "
                "Correct its path, or remove it."
            )


def _compares_something(walk: Walk[Node], node: Node, place: Place) -> bool:
    if place.ignored:
        return False
    leaf = True
    for segment, child in walk.children(node):
        leaf = False
        if _compares_something(walk, child, place.child(segment)):
            return True
    return leaf or bool(walk.text(node))


def _look_for(walk: Walk[Node], node: Node, place: Place, missing: set[Rule]) -> None:
    missing.difference_update(place.rules)
    if missing.isdisjoint(place.pending):
        return
    for segment, child in walk.children(node):
        _look_for(walk, child, place.child(segment), missing)
        if not missing:
            return
