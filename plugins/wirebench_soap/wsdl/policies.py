"""WS-Policy: which policies are attached to a part of a WSDL, and their alternatives."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, product

from msgspec import Struct

from wirebench_core.toolbox.xmlnames import local_name, split_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.xsd.library import children

MAX_ALTERNATIVES = 256
ADDRESSING = ("UsingAddressing", "Addressing")
MTOM = ("OptimizedMimeSerialization", "MTOM")

_ATTACHED = ("Policy", "PolicyReference", *ADDRESSING, *MTOM)
_TRUE = ("true", "1")
_IDENTIFIER = re.compile(r"#wsdl11\.([\w.]+\([^)]*\))")


class Assertion(Struct, frozen=True, eq=False):
    """One demand, with one alternative of the policy that is nested in it."""

    name: str
    node: Node
    nested: "Alternative" = ()

    @property
    def namespace(self) -> str:
        return split_name(str(self.node.tag))[0]

    def get(self, *names: str) -> "Assertion | None":
        return next((each for each in self.nested if each.name in names), None)

    def attribute(self, name: str) -> str:
        return _attributes(self.node).get(name, "").strip()


Alternative = tuple[Assertion, ...]


class UnreadablePolicyError(Exception):
    """Its text completes "The policy asks for ..."."""


class Policies:
    def __init__(self, roots: Iterable[Node]) -> None:
        self._named: dict[str, Node] = {}
        self._attached: dict[str, list[Node]] = {}
        """`PolicyAttachment`s, by the WSDL element or the address that they apply to."""
        self._known: dict[Node, list[Alternative] | None] = {}
        """None while it is being read."""
        for root in roots:
            self._named |= dict(names_in(root))
            for attachment in root.iterchildren("{*}PolicyAttachment"):
                for scope in attachment.iterfind("{*}AppliesTo//*"):
                    text = (scope.text or "").strip()
                    found = _IDENTIFIER.search(text)
                    key = found[1] if found else text
                    self._attached.setdefault(key, []).append(attachment)

    def alternatives(self, subjects: Iterable[Node]) -> list[Alternative]:
        """The ways to meet the policies of all the subjects at once, without what is optional."""
        try:
            return _all(map(self._of_subject, subjects))
        except (UnreadablePolicyError, RecursionError) as error:
            self._known = {node: found for node, found in self._known.items() if found}
            if isinstance(error, RecursionError):
                raise UnreadablePolicyError("policies that nest too deeply") from None
            raise

    def _of_subject(self, subject: Node) -> list[Alternative]:
        """Kept, since each operation asks for its binding's, which has a child for each of them."""
        if subject not in self._known:
            self._known[subject] = _all(map(self._of, self._attached_to(subject)))
        return self._known[subject] or [()]

    def _attached_to(self, subject: Node) -> Iterator[Node]:
        holders = [subject]
        if self._attached:
            holders += [each for key in _keys(subject) for each in self._attached.get(key, ())]
        for holder in holders:
            yield from map(self._find, _policy_uris(holder))
            for name, child in children(holder):
                if name in _ATTACHED:
                    yield child

    def _find(self, uri: str) -> Node:
        found = self._named.get(uri, self._named.get(uri.rpartition("#")[2]))
        if found is None:
            raise UnreadablePolicyError(f"the policy '{uri}', which the contract does not hold")
        return found

    def _of(self, node: Node) -> list[Alternative]:
        if node not in self._known:
            self._known[node] = None
            self._known[node] = self._read(node)
        if (found := self._known[node]) is None:
            raise UnreadablePolicyError("a policy that refers to itself")
        return found

    def _read(self, node: Node) -> list[Alternative]:
        name, attributes = local_name(str(node.tag)), _attributes(node)
        is_optional = attributes.get("Optional") in _TRUE or attributes.get("Ignorable") in _TRUE
        if is_optional or attributes.get("required") in ("false", "0"):
            return [()]
        if name == "PolicyReference":
            return self._of(self._find(attributes.get("URI", "").strip()))
        members = (self._of(child) for _, child in children(node))
        if name in ("Policy", "All"):
            return _all(members)
        if name == "ExactlyOne":
            return _limited(chain.from_iterable(members)) or [()]
        nested = _all(map(self._of, node.iterchildren("{*}Policy")))
        return [(Assertion(name, node, each),) for each in nested]


def names_in(root: Node) -> Iterator[tuple[str, Node]]:
    """The ids and names by which a document's policies can be referred to."""
    for policy in root.iter("{*}Policy"):
        for attribute, value in _attributes(policy).items():
            if attribute in ("Id", "id", "Name"):
                yield value.strip(), policy


def references_in(root: Node) -> Iterator[str]:
    for reference in root.iter("{*}PolicyReference"):
        yield reference.get("URI", "").strip()
    for subject in root.iter(f"{{{names.WSDL}}}*"):
        yield from _policy_uris(subject)


def _policy_uris(node: Node) -> list[str]:
    is_possible = "PolicyURIs" in "".join(node.keys())
    return _attributes(node).get("PolicyURIs", "").split() if is_possible else []


def _keys(subject: Node) -> Iterator[str]:
    """Its WSDL 1.1 element identifier, such as `bindingOperation.input(B/Op)`, and any address."""
    steps = [subject, *subject.iterancestors()][-2::-1]
    kinds = [local_name(str(step.tag)) for step in steps]
    kind = kinds[-1] if len(kinds) == 1 or kinds[-1] == "port" else f"{kinds[0]}Operation"
    direction = f".{kinds[2]}" if len(kinds) > 2 else ""
    yield f"{kind}{direction}({'/'.join(step.get('name', '') for step in steps[:2])})"
    yield from (each.get("location", "-") for each in subject.iterchildren("{*}address"))


def _all(members: Iterable[list[Alternative]]) -> list[Alternative]:
    if not (demanding := [member for member in members if member != [()]]):
        return [()]
    return _limited(tuple(dict.fromkeys(chain(*chosen))) for chosen in product(*demanding))


def _limited(alternatives: Iterable[Alternative]) -> list[Alternative]:
    kept: list[Alternative] = []
    for alternative in alternatives:
        if len(kept) == MAX_ALTERNATIVES:
            raise UnreadablePolicyError(f"a choice among over {MAX_ALTERNATIVES} alternatives")
        kept.append(alternative)
    return kept


def _attributes(node: Node) -> dict[str, str]:
    return {local_name(name): value for name, value in node.items()}
