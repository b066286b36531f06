"""Check an envelope against its operation, and say where each problem is."""

import re
from contextlib import suppress
from xml.parsers import expat

from lxml import etree

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Direction, Problem, Validation
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.binding import Binding, Payload
from wirebench_soap.checking.validator import Validator
from wirebench_soap.checking.violations import UNDECLARED, Violation, code_of, is_excused, readable
from wirebench_soap.codec import faults
from wirebench_soap.codec.encoded import LiteralForm
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.codec.messages import Content
from wirebench_soap.codec.references import References, reference_of
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import Element

_SYNTAX_POSITION = re.compile(r"line (\d+), column (\d+)")
_SHOWN = 5
_MAX_VIOLATIONS = 20 * limits.PROBLEMS
"""More are read than are shown, because SOAP excuses some, such as an XOP reference for bytes."""
_STOPPED_EARLY = (
    f"The check stopped after {_MAX_VIOLATIONS:,} findings, so the rest is not checked."
)
_LEADING = "\ufeff \t\r\n"


def validate(
    contract: Contract, operation: Operation, message: Message, direction: Direction
) -> Validation:
    binding = Binding.of(contract, operation)
    payload = binding.request if direction == "request" else binding.response
    if payload is None and not message.body.strip():
        return Validation(checked=True)
    try:
        envelope = Envelope.of(message)
        check = Check(contract, binding, envelope)
        if (fault := envelope.fault) is not None and direction == "response":
            check.fault(fault)
        elif payload is None:
            return Validation(checked=False, notes=("The operation is one-way.",))
        else:
            check.content(payload)
    except UsageError as error:
        at = _SYNTAX_POSITION.search(error.message)
        line, column = map(int, at.groups()) if at else (1, 1)
        problem = Problem(
            severity="error", code=error.code, message=error.message, line=line, column=column
        )
        return Validation(checked=True, problems=(problem,))
    return check.validation(message)


def request_problems(contract: Contract, operation: Operation, message: Message) -> list[str]:
    """The first ways in which a request that we wrote violates the contract.

    What the contract leaves undeclared is let through, or the operation could not be called at all.
    .NET, for one, describes any XML with a strict wildcard.
    """
    binding = Binding.of(contract, operation)
    check = Check(contract, binding, Envelope.of(message))
    check.content(binding.request)
    return check.first_problems(except_code=UNDECLARED)


class Check:
    """Collects what is wrong with one envelope."""

    def __init__(self, contract: Contract, binding: Binding, envelope: Envelope) -> None:
        self._contract = contract
        self._binding = binding
        self._envelope = envelope
        self._found: list[Violation] = []
        self._unchecked: dict[str, None] = {}
        if envelope.version.number != binding.version:
            self._report(
                envelope.root,
                "soap-version",
                f"This is SOAP {envelope.version.number}; the binding is SOAP {binding.version}.",
            )

    def content(self, payload: Payload, content: Content | None = None) -> None:
        content = content or Content.of(self._envelope, payload, Catalog.of(self._contract))
        for header, node in content.headers:
            self._element(header, node, content.origins)
        self._dangling_references(content.origins)
        holder = content.parts
        is_free = payload.encoded and payload is not self._binding.request
        found = self._envelope.body if holder is None else content.origins.get(holder, holder)
        if holder is None or (payload.wrapper not in (None, found.tag) and not is_free):
            self._report(found, "content", f"The Body must hold the element {payload.wrapper}.")
        else:
            self._element(Element(str(holder.tag), "", payload.parts), holder, content.origins)

    def fault(self, fault: Node) -> None:
        if not faults.summary(fault)["code"]:
            self._report(fault, "content", "The fault has no code.")
        elif fault.findtext("{*}Code", "").strip():
            self._report(fault, "content", "The fault's Code must hold its text in a Value.")
        detail = faults.detail_of(fault)
        declared = {element.tag: element for element in self._binding.faults}
        for node in () if detail is None else detail.iterchildren(etree.Element):
            element = declared.get(str(node.tag))
            if element and self._binding.request.encoded:
                literal = LiteralForm(self._envelope.root, Catalog.of(self._contract))
                self._element(element, literal.of_element(node, element.type), literal.origins)
            elif element:
                self._element(element, node, {})

    def first_problems(self, except_code: str = "") -> list[str]:
        """The first problems, each as a sentence that starts with its place."""
        found = [violation for violation in self._found if violation.code != except_code]
        shown = [f"{path_of(at.node)}: {at.message}" for at in found[:_SHOWN]]
        return shown + ["There are more problems."] * (len(found) > _SHOWN)

    def validation(self, message: Message) -> Validation:
        found = self._found[: limits.PROBLEMS + 1]
        nodes = {violation.node for violation in found}
        at = positions(message.text or "", self._envelope.root, nodes) if found else {}
        problems = tuple(
            Problem(
                severity="error",
                code=violation.code,
                message=violation.message,
                line=at[violation.node][0] if violation.node in at else violation.node.sourceline,
                column=at[violation.node][1] if violation.node in at else None,
                path=path_of(violation.node),
            )
            for violation in found
        )
        notes = tuple(self._unchecked)
        return Validation(checked=bool(problems) or not notes, problems=problems, notes=notes)

    def _report(self, node: Node, code: str, message: str) -> None:
        self._found.append(Violation(node, code, message))

    def _dangling_references(self, origins: dict[Node, Node]) -> None:
        """In the literal form of an encoded message, only these and cycles are still references."""
        references = [node for node in origins.values() if reference_of(node) is not None]
        targets = References(self._envelope.root).targets if references else {}
        for node in references:
            if reference_of(node) not in targets:
                self._report(node, "reference", f"No element has the id '{reference_of(node)}'.")

    def _element(self, declared: Element, node: Node, origins: dict[Node, Node]) -> None:
        encoded = bool(origins)
        validator = Validator.of(self._contract, declared, encoded=encoded)
        violations, unchecked = validator.check(node, _MAX_VIOLATIONS)
        self._unchecked |= dict.fromkeys(unchecked)
        if len(violations) >= _MAX_VIOLATIONS:
            self._unchecked[_STOPPED_EARLY] = None
        for violation in violations:
            if not is_excused(violation, is_encoded=encoded):
                origin = origins.get(violation.node, violation.node)
                self._report(origin, code_of(violation), readable(violation))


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
