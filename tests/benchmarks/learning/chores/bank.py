"""A bank's SOAP service on spyne, and three chores."""

import secrets

import spyne
from spyne import Boolean, Integer, Unicode

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.depot import serve
from tests.benchmarks.learning.chores.memory import InMemory, items


class Credit(spyne.ComplexModel):
    __namespace__ = "urn:bank"
    entry = Unicode
    reference = Unicode
    cents = Integer


class Bill(spyne.ComplexModel):
    __namespace__ = "urn:bank"
    number = Unicode
    cents = Integer


class Bank(InMemory):
    def __init__(self, folder, stack):
        self.data = data = {}
        batches = {}

        class Service(spyne.ServiceBase):
            @spyne.rpc(Unicode, _returns=Integer)
            def getBalance(ctx, account):  # noqa: N802, N805
                if account not in data["balances"]:
                    raise spyne.Fault("Client.UnknownAccount", f"No such account: {account}")
                return data["balances"][account]

            @spyne.rpc(Unicode, Unicode, Integer(gt=0), _returns=Unicode)
            def transfer(ctx, source, target, cents):  # noqa: N805
                data["balances"][target] += cents
                data["balances"][source] -= cents
                return secrets.token_hex(6)

            @spyne.rpc(Unicode, _returns=Unicode)
            def openBatch(ctx, account):  # noqa: N802, N805
                batches[batch := secrets.token_hex(6)] = (account, [])
                return batch

            @spyne.rpc(Unicode, _returns=Boolean)
            def verifyPayee(ctx, iban):  # noqa: N802, N805
                return iban in data["payees"]

            @spyne.rpc(Unicode, Unicode, Integer(gt=0), Unicode, _returns=Unicode)
            def addPayment(ctx, batch, iban, cents, memo):  # noqa: N802, N805
                batches[batch][1].append({"iban": iban, "cents": cents, "memo": memo})
                return "added"

            @spyne.rpc(Unicode, _returns=Unicode)
            def submitBatch(ctx, batch):  # noqa: N802, N805
                account, rows = batches.pop(batch)
                data["paid"] += [(account, row) for row in rows]
                return "submitted"

            @spyne.rpc(Unicode, _returns=spyne.Array(Credit))
            def listCredits(ctx, account):  # noqa: N802, N805
                return [Credit(**row) for row in data["credits"][account]]

            @spyne.rpc(Unicode, _returns=spyne.Array(Bill))
            def listOpenBills(ctx, account):  # noqa: N802, N805
                bills = data["bills"][account].items()
                return [
                    Bill(number=n, cents=cents) for n, cents in bills if n not in data["settled"]
                ]

            @spyne.rpc(Unicode, Unicode, _returns=Unicode)
            def settle(ctx, number, entry):  # noqa: N805
                data["settled"][number] = entry
                return "settled"

        self.source = [serve(stack, Service, "urn:bank")]


def some_balances(server, case):
    (savings, *accounts), floor = case.names(case.size + 1), 1000 * case.randint(20, 90)
    signs = case.spread(1, -1, 1)
    balances = {n: floor + s * case.randint(1, 15000) for n, s in zip(accounts, signs, strict=True)}
    if case.kind == "exact":
        balances[accounts[0]] = floor
    server.fill(balances=balances | {savings: case.randint(1000, 90000)})
    accounts += {"missing": ["nosuch"], "twice": accounts[:3]}.get(case.kind, [])
    return {"accounts": accounts, "savings": savings, "floor": floor}


def swept(state, accounts, savings, floor):
    for name in accounts:
        excess = max(state["balances"][name] - floor, 0)
        state["balances"][name] -= excess
        state["balances"][savings] += excess


@chore("Bank", some_balances, swept, "exact", "missing", "twice")
def sweep_accounts(do, accounts, savings, floor):
    """Move what each account holds above a floor to savings."""
    for name in accounts:
        held = do("getBalance", account=name).body["getBalanceResult"]
        if held > floor:
            do("transfer", source=name, target=savings, cents=held - floor)


def some_payees(server, case):
    payments = [
        {"iban": f"XX{number}", "cents": case.randint(900, 90000), "memo": case.marked(case.text())}
        for number in case.sample(range(10**11, 10**12), case.size)
    ]
    known = zip(payments, case.spread(True, False, True), strict=True)
    server.fill(payees={row["iban"] for row, is_known in known if is_known}, paid=[])
    if case.kind == "same-payee":
        payments += [row | {"memo": case.text()} for row in payments]
    return {"account": case.name(), "payments": payments}


def paid(state, account, payments):
    state["paid"] += [(account, row) for row in payments if row["iban"] in state["payees"]]


@chore("Bank", some_payees, paid, "empty", "same-payee", "marks")
def payment_run(do, account, payments):
    """Submit one batch of the payments whose payee the bank verifies."""
    batch = do("openBatch", account=account).body["openBatchResult"]
    for row in payments:
        if do("verifyPayee", iban=row["iban"]).body["verifyPayeeResult"]:
            do("addPayment", batch=batch, **row)
    do("submitBatch", batch=batch)


def a_statement(server, case):
    account, (unpaid, *numbers) = case.name(), map(case.marked, case.names(case.size + 1))
    bills, lines = {unpaid: case.randint(900, 90000)}, []
    kinds = case.spread("full", "short", "full", "unknown")
    for number, kind in zip(numbers, kinds, strict=True):
        cents = case.randint(900, 90000)
        lines.append({"entry": case.randbytes(5).hex(), "reference": number, "cents": cents})
        if kind != "unknown":
            gap = case.when("overpaid", -1, 1) * case.randint(1, 800)
            bills[number] = cents + gap * (kind == "short")
    case.shuffle(lines)
    server.fill(credits={account: lines}, bills={account: bills}, settled={})
    return {"account": account}


def matched(state, account):
    for row in state["credits"][account]:
        if state["bills"][account].get(row["reference"]) == row["cents"]:
            state["settled"][row["reference"]] = row["entry"]


@chore("Bank", a_statement, matched, "empty", "overpaid", "marks")
def match_credits(do, account):
    """Settle each open bill for which a credit has its number and its exact amount."""
    bills = items(do("listOpenBills", account=account), "listOpenBills", "Bill")
    for row in items(do("listCredits", account=account), "listCredits", "Credit"):
        if {"number": row["reference"], "cents": row["cents"]} in bills:
            do("settle", number=row["reference"], entry=row["entry"])
