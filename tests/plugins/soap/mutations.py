"""Small random changes to a message, and whether we and lxml then judge it alike."""

from copy import deepcopy

from lxml import etree

from tests.plugins.soap.contracts import XSI
from wirebench_core.model.exchange import Message
from wirebench_soap.checking.validation import validate

TEXTS = ["", "x", "1", "01", "2", "-1", "300", "1.5", "true", "2030-01-01", "a b", "x" * 300]
NEW_ATTRIBUTES = ["stray", "{urn:x}stray"]
NEW_TAGS = ["stray", "{urn:x}stray"]


def mutate(root, chance, types=()):
    """Change something in an element. `types` are values for `xsi:type`, with their prefixes."""
    nodes = list(root.iter(etree.Element))
    node, other = chance.choice(nodes), chance.choice(nodes)
    attributes = sorted({key for each in nodes for key in each.attrib if XSI not in key})
    changes = [
        lambda: setattr(node, "text", chance.choice([*TEXTS, other.text])),
        lambda: node.set(chance.choice(attributes + NEW_ATTRIBUTES), chance.choice(TEXTS)),
        lambda: node.attrib and node.attrib.pop(chance.choice(node.keys())),
        lambda: node.set(f"{{{XSI}}}nil", "true") or emptied(node),
        lambda: emptied(node),
        lambda: etree.SubElement(node, chance.choice(NEW_TAGS)),
    ]
    if types:
        changes.append(lambda: node.set(f"{{{XSI}}}type", chance.choice(types)))
    if node is not root:
        parent = node.getparent()
        changes += [
            lambda: parent.remove(node),
            lambda: node.addnext(deepcopy(node)),
            lambda: parent.insert(chance.randrange(len(parent)), node),
            lambda: setattr(node, "tag", other.tag),
            lambda: setattr(node, "tag", etree.QName(node).localname),
        ]
    chance.choice(changes)()


def emptied(node):
    node.text = None
    del node[:]


def verdicts(contract, operation, judge, document, direction="request"):
    """Our problems with an envelope, and lxml's with the elements in its Body."""
    text = etree.tostring(document, encoding="unicode")
    ours = validate(contract, operation, Message.of_text(text), direction)
    assert ours.checked
    theirs = [
        error.message
        for element in etree.fromstring(text).iterfind("{*}Body/*")
        if not judge.validate(element)
        for error in judge.error_log
    ]
    return [problem.message for problem in ours.problems], theirs
