"""Where an element is in a message: its path, and its line and column."""

from contextlib import suppress
from xml.parsers import expat

from lxml import etree

from wirebench_core.toolbox.xmlnames import local_name
from wirebench_core.toolbox.xmltext import Element as Node

_LEADING = "\ufeff \t\r\n"


def path_of(node: Node) -> str:
    """Local names from the root, each with `[n]` if its siblings share it."""
    steps = []
    for element in (node, *node.iterancestors()):
        tag = str(element.tag)
        local = local_name(tag)
        before = len(list(element.itersiblings(tag, preceding=True)))
        is_repeated = before or next(element.itersiblings(tag), None) is not None
        steps.append(f"{local}[{before + 1}]" if is_repeated else local)
    return "/" + "/".join(reversed(steps))


def positions(text: str, root: Node, nodes: set[Node]) -> dict[Node, tuple[int, int]]:
    """The line and column, from 1, of each node's `<`. libxml2 keeps no columns; expat has them."""
    markup = text.lstrip(_LEADING)
    skipped = text[: len(text) - len(markup)].lstrip("\ufeff").split("\n")
    elements = root.iter(etree.Element)
    found: dict[Node, tuple[int, int]] = {}
    parser = expat.ParserCreate("utf-8")

    def start(_name: str, _attributes: object) -> None:
        node = next(elements, None)
        if node is not None and node in nodes:
            line = parser.CurrentLineNumber
            shift = len(skipped[-1]) if line == 1 else 0
            found[node] = (line + len(skipped) - 1, parser.CurrentColumnNumber + shift + 1)

    parser.StartElementHandler = start
    with suppress(expat.ExpatError):
        parser.Parse(markup.encode(errors="replace"), True)
    return found
