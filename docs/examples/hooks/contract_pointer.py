"""`wirebench import shop.link` imports the contract that the file names.

`auth choose` also offers the company's key for any REST API.
"""

from wirebench_auth.hookspecs import AuthOffer
from wirebench_core.hookspecs import hookimpl


@hookimpl
def wirebench_find_contract(source):
    if source.location.endswith(".link"):
        return source.read(source.root.content.decode(), source.root)
    return None


@hookimpl
def wirebench_auth_offers(kind, source):
    if kind == "rest":
        return [AuthOffer("gateway", {"type": "api-key", "name": "X-Gateway-Key", "in": "header"})]
    return []
