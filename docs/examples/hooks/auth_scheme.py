"""An auth scheme: `auth: {type: ticket, realm: shop, ticketEnv: TICKET}`.

The second hook lets `wirebench auth set Shop ticket --realm shop` write those keys. A scheme
that signs returns `Credentials(sign=function)`, whose function is like `wirebench_sign`.
"""

from typing import Annotated

from wirebench_auth.hookspecs import AuthSetup
from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.files import SecretVariable
from wirebench_core.model.verb import Input, about


class Ticket(Auth, frozen=True, kw_only=True, tag="ticket"):
    realm: str
    ticket_env: SecretVariable

    def credentials(self, send):
        ticket = send.secret(None, self.ticket_env, "the ticket")
        return Credentials(headers=[("X-Ticket", f"{self.realm}:{ticket}")])


class TicketOptions(Input, frozen=True, kw_only=True):
    realm: Annotated[str | None, about("ticket: the realm.")] = None


def plan_ticket(plan):
    keys = {"realm": plan.need("realm"), "ticketEnv": plan.variable("ticket_env")}
    plan.container_keys["auth"] = {"type": "ticket", **keys}


@hookimpl
def wirebench_auth_schemes():
    return [Ticket]


@hookimpl
def wirebench_auth_setups():
    return [AuthSetup("ticket", TicketOptions, plan_ticket)]
