"""An agency's tables on Django REST framework, and four chores."""

from datetime import UTC, date, datetime, timedelta

from django.core.signals import request_started
from django.db import models

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.office import Office, table, text
from tests.benchmarks.learning.chores.office_chores import every
from tests.benchmarks.learning.chores.repo_chores import versions


class Agency(Office):
    def __init__(self, folder, stack):
        self.phases = []
        """What the next polls of a deployment find."""
        super().__init__(folder, stack)
        request_started.connect(self.advance)

    def advance(self, environ, **_):
        if self.phases and environ["REQUEST_METHOD"] == "GET":
            _, name, number, *_ = environ["PATH_INFO"].split("/")
            if name == "deployments" and number:
                self.tables[name].objects.filter(id=number).update(status=self.phases.pop(0))

    def new_tables(self):
        def link(model, **options):
            return models.ForeignKey(model, models.CASCADE, **options)

        number = models.IntegerField
        service = table("Service", name=text(), version=text())
        invoice = table("Invoice", client=text(), hours=number())
        room = table("Room", name=text(), seats=number())
        return {
            "services": service,
            "deployments": table(
                "Deployment", service=link(service), version=text(), status=text(default="queued")
            ),
            "invoices": invoice,
            "entries": table(
                "Entry", client=text(), hours=number(), invoice=link(invoice, null=True)
            ),
            "rooms": room,
            "bookings": table("Booking", room=link(room), day=models.DateField(), title=text()),
            "backups": table("Backup", database=text(), taken=models.DateTimeField()),
        }

    def state(self):
        """The rows by their place in their table, since a chore cannot know a new id."""
        state = self.rows()
        places = {row["id"]: place for place, row in enumerate(state["invoices"])}
        for row in state["entries"]:
            row["invoice_id"] = places.get(row["invoice_id"])
        for row in state["deployments"] + state["invoices"] + state["bookings"]:
            del row["id"]
        return state | {"phases": list(self.phases)}


def some_services(server, case):
    server.clear()
    version, *others = versions(case, case.size + 1)
    names = case.names()
    for name, old in zip(names, others, strict=True):
        server.add("services", name=name, version=old)
    end = case.when("cancelled", "cancelled", "failed" if case.turn % 2 else "healthy")
    server.phases = ["running"] * case.when("slow", 12, case.randint(1, 3)) + [end]
    return {"service": case.when("missing", "nosuch", case.choice(names)), "version": version}


def deployed(state, service, version):
    row, end = {each["name"]: each for each in state["services"]}[service], state["phases"][-1]
    state["phases"] = []
    state["deployments"].append({"service_id": row["id"], "version": version, "status": end})
    if end == "healthy":
        row["version"] = version
    else:
        back = {"service_id": row["id"], "version": row["version"], "status": "queued"}
        state["deployments"].append(back)


@chore("Agency", some_services, deployed, "missing", "cancelled", "slow")
def deploy(do, service, version):
    """Deploy and wait. Then note the new version, or else roll back to the old one."""
    row = {each["name"]: each for each in every(do, "services")}[service]
    job = do("POST /deployments/", body={"service": row["id"], "version": version}).body
    while job["status"] in ("queued", "running"):
        job = do("GET /deployments/{id}/", path={"id": job["id"]}).body
    if job["status"] == "healthy":
        do("PATCH /services/{id}/", path={"id": row["id"]}, body={"version": version})
    else:
        do("POST /deployments/", body={"service": row["id"], "version": row["version"]})


def some_hours(server, case):
    server.clear()
    client, other = map(case.marked, case.names(2))
    earlier = server.add("invoices", client=client, hours=case.randint(5, 40))
    rows = case.spread((client, None), (other, None), (client, None), (client, earlier))
    rows += [(client, None)] * bool(rows)
    for name, invoice in rows:
        server.add("entries", client=name, hours=case.randint(1, 9), invoice=invoice)
    if case.kind == "credit":
        server.add("entries", client=client, hours=-3)
    return {"client": client}


def billed(state, client):
    rows = [r for r in state["entries"] if (r["client"], r["invoice_id"]) == (client, None)]
    for row in rows:
        row["invoice_id"] = len(state["invoices"])
    if rows:
        state["invoices"].append({"client": client, "hours": sum(row["hours"] for row in rows)})


@chore("Agency", some_hours, billed, "empty", "credit", "marks")
def bill_hours(do, client):
    """Put a client's unbilled hours on one invoice."""
    rows = [r for r in every(do, "entries") if (r["client"], r["invoice"]) == (client, None)]
    if rows:
        body = {"client": client, "hours": sum(row["hours"] for row in rows)}
        invoice = do("POST /invoices/", body=body).body["id"]
        for row in rows:
            do("PATCH /entries/{id}/", path={"id": row["id"]}, body={"invoice": invoice})


def some_rooms(server, case):
    server.clear()
    sizes = [2 * n for n in case.sample(range(2, 4 + 2 * case.size), case.size)]
    for name, seats in zip(case.names(), sizes, strict=True):
        server.add("rooms", name=name, seats=seats)
    fitting = case.choice(sorted(sizes)[1:-1])
    people = {"exact": fitting, "too-many": max(sizes) + 1}.get(case.kind, fitting - 1)
    day = date(2026, 1, 1) + timedelta(case.randrange(300))
    return {"people": people, "day": day.isoformat(), "title": case.marked(case.text())}


def smallest_for(rooms, people):
    return sorted((row["seats"], row["id"]) for row in rooms if row["seats"] >= people)[0][1]


def booked(state, people, day, title):
    room = smallest_for(state["rooms"], people)
    state["bookings"].append({"room_id": room, "day": date.fromisoformat(day), "title": title})


@chore("Agency", some_rooms, booked, "exact", "too-many", "marks")
def book_room(do, people, day, title):
    """Book the smallest room that seats everyone."""
    room = smallest_for(every(do, "rooms"), people)
    do("POST /bookings/", body={"room": room, "day": day, "title": title})


def some_backups(server, case):
    server.clear()
    database, other = case.names(2)
    names = [database] * case.size + [other] * 2
    hours = sorted(case.sample(range(5000), len(names)))
    if case.kind == "unordered":
        case.shuffle(hours)
    for name, hour in zip(case.sample(names, len(names)), hours, strict=True):
        taken = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=hour)
        server.add("backups", database=name, taken=taken)
    keep = case.when("few", case.size + 2, case.randint(1, min(max(case.size - 1, 1), 4)))
    return {"database": database, "keep": keep}


def surplus(backups, database, keep):
    rows = [row for row in backups if row["database"] == database]
    return sorted(rows, key=lambda row: row["taken"])[:-keep]


def rotated(state, database, keep):
    for row in surplus(state["backups"], database, keep):
        state["backups"].remove(row)


@chore("Agency", some_backups, rotated, "empty", "few", "unordered")
def rotate_backups(do, database, keep):
    """Delete all but the newest backups of a database."""
    for row in surplus(every(do, "backups"), database, keep):
        do("DELETE /backups/{id}/", path={"id": row["id"]})
