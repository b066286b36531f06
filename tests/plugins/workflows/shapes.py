"""Services of many shapes, each with the task that is to be learned on it."""

import uuid
from decimal import Decimal
from urllib.parse import parse_qs, quote, urlsplit

from tests.plugins.workflows.simulation import Shape

WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "inlet", "kelp"]


def word(random):
    return f"{random.choice(WORDS)}{random.choice(WORDS)}"


def several(random, size, make):
    return [make() for _ in range(random.randint(1, size))]


class CursorPaging(Shape):
    """Pages by a cursor, and reminds the overdue invoices of each page."""

    safe = frozenset({"invoices"})

    def on_invoices(self, customer, cursor=None):
        if cursor is None:
            self.pages = self.random.randint(1, 4)
        self.pages -= 1
        states = ["overdue", *self.random.choices(["overdue", "paid"], k=2)]
        self.random.shuffle(states)
        rows = [{"id": self.new_id("inv"), "state": state} for state in states]
        return {"data": rows, "nextCursor": self.new_id("c") if self.pages else None}

    def on_remind(self, invoiceId, note):  # noqa: N803
        return 202, {"reminder": self.new_id("rem")}

    def on_close(self, customer, count):
        return {"status": "closed"}

    @staticmethod
    def inputs(random, size):
        return {"customer": word(random), "note": f"Pay by day {random.randint(1, 28)}"}

    @staticmethod
    def task(send, inputs):
        more, count = {}, 0
        while more is not None:
            page = send("invoices", customer=inputs["customer"], **more)["response"]
            for row in page["data"]:
                if row["state"] == "overdue":
                    send("remind", invoiceId=row["id"], note=inputs["note"])
                    count += 1
            more = page["nextCursor"] and {"cursor": page["nextCursor"]}
        send("close", customer=inputs["customer"], count=count)


class NumberedPages(Shape):
    """Reads all pages by number first, then archives each row. Ids are small numbers."""

    safe = frozenset({"tickets"})

    def __init__(self, seed):
        super().__init__(seed)
        self.rows = [
            {"id": n + 1, "title": word(self.random)} for n in range(self.random.randint(1, 8))
        ]

    def on_tickets(self, queue, page, perPage):  # noqa: N803
        rows = self.rows[(page - 1) * perPage : page * perPage]
        return {"items": rows, "page": page, "totalPages": -(-len(self.rows) // perPage)}

    def on_archive(self, id):  # noqa: A002
        return {"archived": True}

    def on_report(self, ids):
        return 201, {"id": 1}

    @staticmethod
    def inputs(random, size):
        return {"queue": word(random)}

    @staticmethod
    def task(send, inputs):
        rows, page, last = [], 0, 1
        while page < last:
            page += 1
            answer = send("tickets", queue=inputs["queue"], page=page, perPage=2)["response"]
            rows, last = rows + answer["items"], answer["totalPages"]
        for row in rows:
            send("archive", id=str(row["id"]))
        send("report", ids=[row["id"] for row in rows])


class OffsetPages(NumberedPages):
    """Pages by offset until the total is reached."""

    inputs = staticmethod(lambda random, size: {})

    def on_tickets(self, offset, limit):
        return {"results": self.rows[offset : offset + limit], "total": len(self.rows)}

    @staticmethod
    def task(send, inputs):
        offset, total = 0, 1
        while offset < total:
            answer = send("tickets", offset=offset, limit=3)["response"]
            for row in answer["results"]:
                send("archive", id=row["id"])
            offset, total = offset + 3, answer["total"]


class EmptyLastPage(OffsetPages):
    """Asks for pages until one is empty. The reply is a bare list."""

    def on_tickets(self, page):
        return self.rows[page * 3 : page * 3 + 3]

    @staticmethod
    def task(send, inputs):
        page = 0
        while rows := send("tickets", page=page)["response"]:
            for row in rows:
                send("archive", id=row["id"])
            page += 1


class LinkedPages(OffsetPages):
    """The next page's cursor stands percent-encoded in a URL."""

    def on_tickets(self, after="at=0"):
        start = int(after[3:])
        more = start + 2 < len(self.rows)
        link = f"/tickets?after={quote(f'at={start + 2}')}&size=2" if more else None
        return {"rows": self.rows[start : start + 2], "links": {"next": link}}

    @staticmethod
    def task(send, inputs):
        more = {}
        while more is not None:
            answer = send("tickets", **more)["response"]
            for row in answer["rows"]:
                send("archive", id=row["id"])
            link = answer["links"]["next"]
            more = link and {"after": parse_qs(urlsplit(link).query)["after"][0]}


class ExportJob(Shape):
    """A token, an id in a Location header, polling, and an id inside a longer string."""

    safe = frozenset({"job", "download"})
    made_up = frozenset({"idempotencyKey"})

    def on_login(self, user):
        self.token = self.new_id("token-of-some-length")
        return {"accessToken": self.token}

    def on_start(self, authorization, report, idempotencyKey):  # noqa: N803
        assert authorization == f"Bearer {self.token}"
        self.waits = ["queued", *["running"] * self.random.randint(0, 4)]
        return 202, None, {"location": f"/v2/jobs/{self.random.randint(1, 999)}/status"}

    def on_job(self, authorization, job):
        if self.waits:
            return {"state": self.waits.pop(0)}
        return {"state": "finished", "message": f"Stored as {self.new_id('file')}. Enjoy."}

    def on_download(self, name):
        return "rows"

    @staticmethod
    def inputs(random, size):
        return {"user": word(random), "report": word(random)}

    @staticmethod
    def task(send, inputs):
        bearer = "Bearer " + send("login", user=inputs["user"])["response"]["accessToken"]
        key = str(uuid.uuid4())
        started = send("start", authorization=bearer, report=inputs["report"], idempotencyKey=key)
        job = int(started["headers"]["location"].split("/")[3])
        while "message" not in (state := send("job", authorization=bearer, job=job)["response"]):
            pass
        send("download", name=f"exports/{state['message'].split()[2][:-1]}.csv")


class VersionedCart(Shape):
    """Each write needs the newest version; a conflict and a shortage say how to go on."""

    def on_open(self, owner):
        self.version = self.random.randint(1, 5)
        return 201, {"id": self.random.randint(1, 9), "version": self.version}

    def on_put(self, cartId, sku, qty, version):  # noqa: N803
        assert version == self.version
        if qty > 5:
            return 409, {"error": {"code": "SHORT", "available": self.random.randint(1, 5)}}
        self.version += 1
        return {"id": self.random.randint(1, 9), "version": self.version}

    def on_checkout(self, cartId, version):  # noqa: N803
        return {"status": "paid"}

    @staticmethod
    def inputs(random, size):
        line = lambda: {"product": word(random), "quantity": random.randint(1, 9)}  # noqa: E731
        return {"owner": word(random), "lines": several(random, size, line)}

    @staticmethod
    def task(send, inputs):
        last = cart = send("open", owner=inputs["owner"])["response"]
        for line in inputs["lines"]:
            same = {"cartId": cart["id"], "sku": line["product"], "version": last["version"]}
            last = send("put", qty=line["quantity"], **same)["response"]
            if "error" in last:
                last = send("put", qty=last["error"]["available"], **same)["response"]
        send("checkout", cartId=cart["id"], version=last["version"])


class OptionalSteps(Shape):
    """One step hangs on an input's presence, one on a flag, and one on a reply."""

    def on_book(self, guest, nights, note=None):
        return 201, {"booking": self.new_id("bk"), "deposit": self.chance(0.5)}

    def on_coupon(self, booking, code):
        return {"discount": self.random.randint(1, 30)}

    on_breakfast = on_deposit = on_confirm = lambda self, booking: {"booking": booking}

    @staticmethod
    def inputs(random, size):
        extras = {"coupon": word(random).upper(), "note": f"Room {random.randint(1, 99)}"}
        return {
            "guest": word(random),
            "nights": random.randint(1, 9),
            "breakfast": random.random() < 0.5,
            **{key: value for key, value in extras.items() if random.random() < 0.5},
        }

    @staticmethod
    def task(send, inputs):
        given = {key: inputs[key] for key in ("guest", "nights", "note") if key in inputs}
        booked = send("book", **given)["response"]
        if "coupon" in inputs:
            send("coupon", booking=booked["booking"], code=inputs["coupon"])
        if inputs["breakfast"]:
            send("breakfast", booking=booked["booking"])
        if booked["deposit"]:
            send("deposit", booking=booked["booking"])
        send("confirm", booking=booked["booking"])


class Lookups(Shape):
    """Finds each named product in a catalogue, and ships by the cheapest quote."""

    safe = frozenset({"catalogue", "quotes"})

    def on_catalogue(self):
        numbers = self.random.sample(range(100, 999), len(WORDS))
        rows = [{"id": number, "name": name} for number, name in zip(numbers, WORDS, strict=True)]
        return {"products": self.random.sample(rows, len(rows))}

    def on_reserve(self, productId):  # noqa: N803
        return {"reservation": self.new_id("r")}

    def on_quotes(self):
        prices = self.random.sample(range(500, 2000), 3)
        return [{"quote": self.new_id("q"), "price": Decimal(each) / 100} for each in prices]

    def on_ship(self, quote, parcels):
        return {"status": "booked"}

    @staticmethod
    def inputs(random, size):
        return {"names": random.sample(WORDS, random.randint(1, size))}

    @staticmethod
    def task(send, inputs):
        ids = {row["name"]: row["id"] for row in send("catalogue")["response"]["products"]}
        held = [send("reserve", productId=ids[name])["response"] for name in inputs["names"]]
        best = min(send("quotes")["response"], key=lambda each: each["price"])
        parcels = [{"hold": each["reservation"], "insured": True} for each in held]
        send("ship", quote=best["quote"], parcels=parcels)


class NestedLists(Shape):
    """A loop in a loop, and a step that only some items get."""

    def on_team(self, name):
        return 201, {"id": self.new_id("team")}

    def on_member(self, team, email):
        return 201, {"id": self.new_id("user")}

    def on_promote(self, user):
        return 204, None

    def on_publish(self, team):
        return 204, None

    @staticmethod
    def inputs(random, size):
        member = lambda: {"email": f"{word(random)}@example.test", "admin": random.random() < 0.4}  # noqa: E731
        team = lambda: {"name": word(random), "members": several(random, size, member)}  # noqa: E731
        return {"teams": several(random, size, team)}

    @staticmethod
    def task(send, inputs):
        for team in inputs["teams"]:
            made = send("team", name=team["name"])["response"]["id"]
            for member in team["members"]:
                user = send("member", team=made, email=member["email"])["response"]["id"]
                if member["admin"]:
                    send("promote", user=user)
            send("publish", team=made)


class OneEndpoint(Shape):
    """An RPC whose `method` says what is done, with errors under a 200, over an object's keys."""

    def on_rpc(self, method, params):
        if method == "set" and self.chance(0.3):
            return {"error": {"code": "BUSY"}}
        return {"result": self.new_id("tx") if method == "begin" else "fine"}

    @staticmethod
    def inputs(random, size):
        return {
            "settings": dict(several(random, size, lambda: (word(random), random.randint(1, 99))))
        }

    @staticmethod
    def task(send, inputs):
        transaction = send("rpc", method="begin", params=[])["response"]["result"]
        for key, value in inputs["settings"].items():
            while not send("rpc", method="set", params=[transaction, key, value])["ok"]:
                pass
        send("rpc", method="commit", params=[transaction])


class Triage(Shape):
    """Each row of a reply goes one of two ways, and the same read comes before and after."""

    safe = frozenset({"inbox"})

    def on_inbox(self):
        kinds = self.random.choices(["spam", "question"], k=self.random.randint(2, 5))
        return {"mails": [{"id": self.new_id("m"), "kind": kind} for kind in kinds]}

    def on_answer(self, mail, text):
        return {"sent": True}

    def on_delete(self, mail):
        return 204, None

    def on_logout(self):
        return 204, None

    @staticmethod
    def inputs(random, size):
        return {"signature": word(random)}

    @staticmethod
    def task(send, inputs):
        for mail in send("inbox")["response"]["mails"]:
            if mail["kind"] == "spam":
                send("delete", mail=mail["id"])
            else:
                send(
                    "answer",
                    mail=mail["id"],
                    text=f"About {mail['id']}: yes.\n{inputs['signature']}",
                )
        send("inbox")
        send("logout")


class Transfer(Shape):
    """One read in two roles, a challenge that an error brings, and a wait for a number."""

    safe = frozenset({"account", "progress"})

    def on_account(self, name):
        return {"iban": self.new_id("DE"), "balance": self.random.randint(1, 999)}

    def on_transfer(self, debit, credit, amount, challenge=None):
        if challenge is None and self.chance(0.5):
            return 428, {"detail": f"Confirm with challenge {self.new_id('ch')} first"}
        self.left = self.random.randint(1, 4)
        return 201, {"id": self.new_id("t")}

    def on_confirm(self, challenge):
        return {"proof": self.new_id("p")}

    def on_progress(self, id):  # noqa: A002
        self.left -= 1
        return {"remaining": self.left}

    def on_receipt(self, id):  # noqa: A002
        return 201, {}

    @staticmethod
    def inputs(random, size):
        return {
            "from": word(random),
            "to": word(random),
            "amount": Decimal(random.randint(1, 9999)) / 100,
        }

    @staticmethod
    def task(send, inputs):
        debit, credit = (send("account", name=inputs[key])["response"] for key in ("from", "to"))
        order = {"debit": debit["iban"], "credit": credit["iban"], "amount": str(inputs["amount"])}
        made = send("transfer", **order)["response"]
        if "detail" in made:
            proof = send("confirm", challenge=made["detail"].split()[3])["response"]["proof"]
            made = send("transfer", challenge=proof, **order)["response"]
        while send("progress", id=made["id"])["response"]["remaining"]:
            pass
        send("receipt", id=made["id"])


class DrainedQueue(Shape):
    """Takes the head of a queue until there is none, and logs in again when the token runs out."""

    def __init__(self, seed):
        super().__init__(seed)
        self.left = self.random.randint(2, 6)

    def on_login(self):
        self.token = self.new_id("token-of-some-length")
        return {"token": self.token}

    def on_pull(self, token):
        assert token == self.token
        if self.chance(0.2):
            return 401, {"error": "expired"}
        self.left -= 1
        return {"receipt": self.new_id("rc")} if self.left else (204, None)

    def on_ack(self, receipt):
        return 204, None

    @staticmethod
    def inputs(random, size):
        return {}

    @staticmethod
    def task(send, inputs):
        token = send("login")["response"]["token"]
        while (pulled := send("pull", token=token))["response"]:
            if pulled["ok"]:
                send("ack", receipt=pulled["response"]["receipt"])
            else:
                token = send("login")["response"]["token"]


SHAPES = [
    CursorPaging,
    NumberedPages,
    OffsetPages,
    EmptyLastPage,
    LinkedPages,
    ExportJob,
    VersionedCart,
    OptionalSteps,
    Lookups,
    NestedLists,
    OneEndpoint,
    Triage,
    Transfer,
    DrainedQueue,
]
