"""What the policies around one operation ask of a client."""

from collections.abc import Sequence

from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.binding import Demands
from wirebench_soap.security.protection import Protection
from wirebench_soap.wsdl.policies import (
    ADDRESSING,
    MTOM,
    Alternative,
    Policies,
    UnreadablePolicyError,
)
from wirebench_soap.wsdl.security_policy import protection_of


def demands_of(
    policies: Policies, shared: Sequence[Node], request: Sequence[Node], response: Sequence[Node]
) -> Demands:
    """`shared` are the service, port, binding and operation; the others, each one's messages."""
    try:
        asked = policies.alternatives([*shared, *request])
        if asked == [()]:
            return Demands()
        replies = policies.alternatives([*shared, *response] if response else [])
    except UnreadablePolicyError as error:
        return Demands(security=(Protection(unsupported=(str(error),)),))
    offers = [(each, protection_of(each, _paired(each, replies))) for each in asked if each]
    offers += [((), Protection())] * (() in asked)
    offers = [offer for offer in offers if not offer[1].unsupported] or offers
    tags = {each.name: each.namespace for each in offers[0][0]}
    addressing = next((tags[name] for name in ADDRESSING if name in tags), None)
    security = tuple(dict.fromkeys(protection for _, protection in offers))
    return Demands(
        addressing and ("2004/08" if "/2004/08/" in addressing else "2005/08"),
        any(name in tags for name in MTOM),
        security if security != (Protection(),) else (),
    )


def _paired(request: Alternative, replies: list[Alternative]) -> Alternative:
    """The response's alternative that made the same choices."""
    chosen = set(request)
    return max(replies, key=lambda reply: len(chosen.intersection(reply)))
