"""An insurer's portal for brokers as a SOAP service on spyne, and three chores."""

import secrets

import spyne
from spyne import Integer, Unicode

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.depot import serve
from tests.benchmarks.learning.chores.memory import InMemory, items


class Offer(spyne.ComplexModel):
    __namespace__ = "urn:insurer"
    reference = Unicode
    premium = Integer


class Insurer(InMemory):
    def __init__(self, folder, stack):
        self.data = data = {}
        handles = {}

        def found(table, key):
            if key not in table:
                raise spyne.Fault("Client.NotFound", f"Not found: {key}")
            return table[key]

        def handle_for(value):
            handles[handle := secrets.token_hex(6)] = value
            return handle

        class Service(spyne.ServiceBase):
            @spyne.rpc(Unicode, _returns=spyne.Array(Unicode))
            def listExpiring(ctx, month):  # noqa: N802, N805
                return data["expiring"].get(month, [])

            @spyne.rpc(Unicode, _returns=Offer)
            def quoteRenewal(ctx, policy):  # noqa: N802, N805
                return Offer(reference=handle_for(policy), premium=found(data["premiums"], policy))

            @spyne.rpc(Unicode, _returns=Unicode)
            def acceptOffer(ctx, reference):  # noqa: N802, N805
                data["outcomes"].append((found(handles, reference), "renewed"))
                return "renewed"

            @spyne.rpc(Unicode, _returns=Unicode)
            def referPolicy(ctx, policy):  # noqa: N802, N805
                data["outcomes"].append((policy, "referred"))
                return "referred"

            @spyne.rpc(Unicode, Unicode, _returns=Unicode)
            def openClaim(ctx, policy, story):  # noqa: N802, N805
                found(data["premiums"], policy)
                data["claims"].append({"policy": policy, "story": story, "losses": []})
                return handle_for(data["claims"][-1])

            @spyne.rpc(Unicode, Unicode, Integer, _returns=Unicode)
            def addLoss(ctx, claim, item, cents):  # noqa: N802, N805
                found(handles, claim)["losses"].append({"item": item, "cents": cents})
                return "added"

            @spyne.rpc(Unicode, Unicode, _returns=Unicode)
            def attachPoliceReport(ctx, claim, number):  # noqa: N802, N805
                found(handles, claim)["police"] = number
                return "attached"

            @spyne.rpc(Unicode, _returns=Unicode)
            def submitClaim(ctx, claim):  # noqa: N802, N805
                found(handles, claim)["submitted"] = True
                return "submitted"

            @spyne.rpc(Unicode, Integer, _returns=Unicode)
            def reportMileage(ctx, plate, km):  # noqa: N802, N805
                found(data["mileage"], plate)
                if data["busy"][plate]:
                    data["busy"][plate] -= 1
                    raise spyne.Fault("Server.Busy", "The register is busy. Try again.")
                data["mileage"][plate] = km
                return "saved"

        self.source = [serve(stack, Service, "urn:insurer")]


def some_policies(server, case):
    month, limit = f"2026-{case.randint(1, 12):02}", case.randint(40, 90) * 1000
    signs = case.spread(-1, 1, -1) + case.when("at-limit", [0], [])
    rows = zip(map(case.marked, case.names(len(signs))), signs, strict=True)
    premiums = {policy: limit + sign * case.randint(1, 20000) for policy, sign in rows}
    server.fill(expiring={month: list(premiums)}, premiums=premiums, outcomes=[])
    return {"month": month, "limit": limit}


def renewed(state, month, limit):
    for policy in state["expiring"][month]:
        outcome = "renewed" if state["premiums"][policy] <= limit else "referred"
        state["outcomes"].append((policy, outcome))


@chore("Insurer", some_policies, renewed, "empty", "at-limit", "marks")
def renew_policies(do, month, limit):
    """Get an offer for each policy that expires. Accept it up to a limit, or else refer it."""
    for policy in items(do("listExpiring", month=month), "listExpiring", "string"):
        offer = do("quoteRenewal", policy=policy).body["quoteRenewalResult"]
        if offer["premium"] <= limit:
            do("acceptOffer", reference=offer["reference"])
        else:
            do("referPolicy", policy=policy)


def a_loss(server, case):
    policy = case.name()
    server.fill(premiums={policy: 50000}, claims=[])
    losses = [{"item": case.marked(n), "cents": case.randint(900, 90000)} for n in case.names()]
    return {
        "policy": case.when("missing", "nosuch", policy),
        "story": case.marked(case.text()),
        "losses": losses + case.when("twice", losses[:1], []),
        "police": "" if case.turn % 2 else f"PR-{case.randint(1000, 9999)}",
    }


def claimed(state, policy, story, losses, police):
    if policy not in state["premiums"]:
        raise LookupError(policy)
    claim = {"policy": policy, "story": story, "losses": losses, "submitted": True}
    state["claims"].append(claim | ({"police": police} if police else {}))


@chore("Insurer", a_loss, claimed, "missing", "twice", "marks")
def file_claim(do, policy, story, losses, police):
    """Open a claim, add each loss and the police report if there is one, and submit it."""
    claim = do("openClaim", policy=policy, story=story).body["openClaimResult"]
    for row in losses:
        do("addLoss", claim=claim, **row)
    if police:
        do("attachPoliceReport", claim=claim, number=police)
    do("submitClaim", claim=claim)


def some_readings(server, case):
    plates = case.names()
    busy = dict(zip(plates, case.spread(0, 1, 0, case.when("very-busy", 6, 2)), strict=True))
    server.fill(mileage={plate: case.randint(100, 9000) for plate in plates}, busy=busy)
    plates += case.when("missing", ["nosuch"], [])
    return {"readings": [{"plate": plate, "km": case.randint(10000, 90000)} for plate in plates]}


def reported(state, readings):
    for row in readings:
        if row["plate"] not in state["mileage"]:
            raise LookupError(row["plate"])
        state["mileage"][row["plate"]], state["busy"][row["plate"]] = row["km"], 0


@chore("Insurer", some_readings, reported, "empty", "very-busy", "missing")
def report_mileage(do, readings):
    """Report each vehicle's mileage, and try again while the register says that it is busy."""
    for row in readings:
        while do("reportMileage", **row).status != 200:
            pass
