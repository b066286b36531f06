"""A parcel carrier's SOAP service on spyne, and three chores."""

import secrets

import spyne
from spyne import Integer, Unicode

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.depot import serve
from tests.benchmarks.learning.chores.memory import InMemory


class Rate(spyne.ComplexModel):
    __namespace__ = "urn:carrier"
    code = Unicode
    cents = Integer
    days = Integer


class Event(spyne.ComplexModel):
    __namespace__ = "urn:carrier"
    receipt = Unicode
    parcel = Unicode
    place = Unicode


class Carrier(InMemory):
    def __init__(self, folder, stack):
        self.data = data = {}
        drafts = {}

        class Service(spyne.ServiceBase):
            @spyne.rpc(Unicode, _returns=spyne.Array(Rate))
            def quote(ctx, parcel):  # noqa: N805
                return [Rate(**row) for row in data["rates"].get(parcel, [])]

            @spyne.rpc(Unicode, Unicode, _returns=Unicode)
            def buy(ctx, parcel, code):  # noqa: N805
                data["labels"].append((parcel, code))
                return f"label-{secrets.token_hex(4)}"

            @spyne.rpc(Unicode, _returns=Unicode)
            def openManifest(ctx, depot):  # noqa: N802, N805
                drafts[manifest := secrets.token_hex(6)] = (depot, [])
                return manifest

            @spyne.rpc(Unicode, Unicode, Integer(gt=0), _returns=Unicode)
            def addParcel(ctx, manifest, parcel, grams):  # noqa: N802, N805
                drafts[manifest][1].append({"parcel": parcel, "grams": grams})
                return "added"

            @spyne.rpc(Unicode, Integer, Integer, _returns=Unicode)
            def closeManifest(ctx, manifest, count, grams):  # noqa: N802, N805
                data["manifests"].append((*drafts.pop(manifest), count, grams))
                return "closed"

            @spyne.rpc(Unicode, _returns=Event)
            def nextEvent(ctx, account):  # noqa: N802, N805
                return next((Event(**row) for row in data["events"][account]), None)

            @spyne.rpc(Unicode, Unicode, _returns=Unicode)
            def setPlace(ctx, parcel, place):  # noqa: N802, N805
                data["places"][parcel] = place
                return "saved"

            @spyne.rpc(Unicode, _returns=Unicode)
            def acknowledge(ctx, receipt):  # noqa: N805
                for rows in data["events"].values():
                    rows[:] = [row for row in rows if row["receipt"] != receipt]
                return "removed"

        self.source = [serve(stack, Service, "urn:carrier")]


def some_rates(server, case):
    rates = {}
    for parcel in case.names():
        count = case.when("one-rate", 1, case.randint(2, 4))
        prices = case.sample(range(*case.when("dear", (800, 1300), (300, 999))), count)
        rates[case.marked(parcel)] = [
            {"code": code, "cents": cents, "days": case.randint(1, 6)}
            for code, cents in zip(case.names(count), prices, strict=True)
        ]
    server.fill(rates=rates, labels=[])
    return {"parcels": [*rates, *case.when("missing", ["nosuch"], [])]}


def cheapest(rates):
    return min(rates, key=lambda row: row["cents"])["code"]


def labelled(state, parcels):
    state["labels"] += [(parcel, cheapest(state["rates"][parcel])) for parcel in parcels]


@chore("Carrier", some_rates, labelled, "one-rate", "dear", "missing")
def buy_labels(do, parcels):
    """Buy the cheapest label for each parcel."""
    for parcel in parcels:
        rates = do("quote", parcel=parcel).body["quoteResult"]["Rate"]
        do("buy", parcel=parcel, code=cheapest(rates))


def a_pickup(server, case):
    server.fill(manifests=[])
    parcels = [{"parcel": case.marked(n), "grams": case.randint(50, 9000)} for n in case.names()]
    extra = {"twice": parcels[:1], "refused": [{"parcel": case.name(), "grams": 0}]}
    return {"depot": case.name(), "parcels": parcels + extra.get(case.kind, [])}


def manifested(state, depot, parcels):
    state["manifests"].append((depot, parcels, len(parcels), sum(r["grams"] for r in parcels)))


@chore("Carrier", a_pickup, manifested, "twice", "refused", "marks")
def send_manifest(do, depot, parcels):
    """Open a manifest, add the parcels, and close it with their count and weight."""
    manifest = do("openManifest", depot=depot).body["openManifestResult"]
    for row in parcels:
        do("addParcel", manifest=manifest, **row)
    grams = sum(row["grams"] for row in parcels)
    do("closeManifest", manifest=manifest, count=len(parcels), grams=grams)


def some_events(server, case):
    account, parcels = case.name(), case.when("same-parcel", [case.name()] * 6, case.names())
    events = [
        {"receipt": case.randbytes(6).hex(), "parcel": parcel, "place": case.marked(case.text())}
        for parcel in parcels
    ]
    server.fill(events={account: events}, places={})
    return {"account": account}


def drained(state, account):
    state["places"] |= {row["parcel"]: row["place"] for row in state["events"][account]}
    state["events"][account] = []


@chore("Carrier", some_events, drained, "empty", "same-parcel", "marks")
def drain_events(do, account):
    """Take tracking events from a queue until it is empty. Save and acknowledge each."""
    while event := (do("nextEvent", account=account).body or {}).get("nextEventResult"):
        do("setPlace", parcel=event["parcel"], place=event["place"])
        do("acknowledge", receipt=event["receipt"])
