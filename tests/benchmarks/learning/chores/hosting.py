"""A hosting firm's back office on Django REST framework, and five chores."""

from django.db import models

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.firm import Firm, action, filters, link, place_of
from tests.benchmarks.learning.chores.office import table, text
from tests.benchmarks.learning.chores.office_chores import every


class Hosting(Firm):
    def new_tables(self):
        number, email, flag = models.IntegerField, models.EmailField, models.BooleanField
        customer = table("Customer", email=email(), name=text(), plan=text())
        course = table("Course", code=text(), free=number())
        return {
            "customers": customer,
            "cards": table("Card", customer=link(customer), holder=text()),
            "sites": table("Site", customer=link(customer), domain=text(), status=text()),
            "flags": table("Flag", stage=text(), key=text(), enabled=flag()),
            "hosts": table(
                "Host", name=text(), pool=text(), serving=flag(), status=text(), boots=number()
            ),
            "courses": course,
            "bookings": table("Booking", course=link(course), email=email(), status=text()),
        }

    def new_views(self):
        return {
            "customers": filters(email="string"),
            "cards": filters(customer="integer"),
            "sites": filters(customer="integer") | action("suspend", "suspended"),
            "flags": filters(stage="string"),
            "hosts": filters(pool="string") | action("restart", "booting") | self.polled(),
            "courses": filters(code="string"),
            "bookings": filters(course="integer", status="string") | action("confirm", "confirmed"),
        }

    def advanced(self, row):
        was_booting = type(row).objects.get(id=row.id).status == "booting"
        row.boots += was_booting and row.status == "up"


def new_customers(server, case, count):
    server.clear()
    return [
        server.add("customers", email=f"{name}@example.test", name=case.text(), plan="basic")
        for name in case.names(count)
    ]


def a_leaver(server, case):
    leaver, other = case.sample(new_customers(server, case, 4), 2)
    owners = case.spread(leaver, other, leaver)
    for name, owner, status in zip(
        case.names(), owners, case.spread("live", "live", "parked"), strict=True
    ):
        server.add("sites", customer=owner, domain=name, status=case.when("trial", "trial", status))
    for owner in [other, *[leaver] * (case.turn % 3)]:
        server.add("cards", customer=owner, holder=case.text())
    return {"email": case.when("missing", "nosuch@example.test", leaver.email)}


def cancelled(state, email):
    place = place_of(state["customers"], email=email)
    state["customers"][place]["plan"] = "cancelled"
    state["cards"] = [row for row in state["cards"] if row["customer"] != place]
    for row in state["sites"]:
        if (row["customer"], row["status"]) == (place, "live"):
            row["status"] = "suspended"


@chore("Hosting", a_leaver, cancelled, "empty", "missing", "trial")
def cancel_customer(do, email):
    """Suspend a customer's live sites, delete their cards, and cancel their plan."""
    (customer,) = every(do, "customers", email=email)
    for row in every(do, "sites", customer=customer["id"]):
        if row["status"] == "live":
            do("POST /sites/{id}/suspend/", path={"id": row["id"]})
    for row in every(do, "cards", customer=customer["id"]):
        do("DELETE /cards/{id}/", path={"id": row["id"]})
    do("PATCH /customers/{id}/", path={"id": customer["id"]}, body={"plan": "cancelled"})


def some_upgrades(server, case):
    rows = case.sample(new_customers(server, case, case.size + 2), case.size)
    emails = [row.email for row in rows] + case.when("missing", ["nosuch@example.test"], [])
    emails += case.when("twice", emails[:1], [])
    return {"changes": [{"email": e, "plan": case.choice(("pro", "team", "free"))} for e in emails]}


def upgraded(state, changes):
    for row in changes:
        state["customers"][place_of(state["customers"], email=row["email"])]["plan"] = row["plan"]


@chore("Hosting", some_upgrades, upgraded, "empty", "missing", "twice")
def change_plans(do, changes):
    """Put each customer of a list, found by their address, on the plan that it names."""
    for row in changes:
        (customer,) = every(do, "customers", email=row["email"])
        do("PATCH /customers/{id}/", path={"id": customer["id"]}, body={"plan": row["plan"]})


def some_flags(server, case):
    server.clear()
    source, target = case.names(2)
    for key, kind in zip(case.names(), case.spread("differs", "same", "new"), strict=True):
        key, is_on = case.marked(key), case.random() < 0.5
        server.add("flags", stage=source, key=key, enabled=is_on)
        if kind != "new":
            server.add("flags", stage=target, key=key, enabled=is_on == (kind == "same"))
    server.add("flags", stage=target, key=case.name(), enabled=True)
    return {"source": source, "target": case.when("new-stage", case.name(), target)}


def promoted(state, source, target):
    known = {row["key"]: row for row in state["flags"] if row["stage"] == target}
    for row in [row for row in state["flags"] if row["stage"] == source]:
        if row["key"] in known:
            known[row["key"]]["enabled"] = row["enabled"]
        else:
            state["flags"].append(row | {"stage": target})


@chore("Hosting", some_flags, promoted, "empty", "new-stage", "marks")
def promote_flags(do, source, target):
    """Give one stage the feature flags of another: add what it lacks, and set what differs."""
    known = {row["key"]: row for row in every(do, "flags", stage=target)}
    for row in every(do, "flags", stage=source):
        old, value = known.get(row["key"]), {"enabled": row["enabled"]}
        if not old:
            do("POST /flags/", body={"stage": target, "key": row["key"]} | value)
        elif old["enabled"] != row["enabled"]:
            do("PATCH /flags/{id}/", path={"id": old["id"]}, body=value)


def a_pool(server, case):
    server.clear()
    pool, other = case.names(2)
    for name, each in zip(case.names(), case.spread(pool, pool, other), strict=True):
        server.add(
            "hosts", name=name, pool=each, serving=True, status="up", boots=case.randint(1, 40)
        )
        if each == pool:
            server.phases += ["booting"] * case.when("slow", 8, case.randint(0, 2)) + ["up"]
    if case.kind == "failed":
        server.phases[-1] = "failed"
    return {"pool": pool}


def restarted(state, pool):
    if "failed" in state["phases"]:
        raise LookupError(pool)
    state["phases"] = []
    for row in state["hosts"]:
        row["boots"] += row["pool"] == pool


@chore("Hosting", a_pool, restarted, "empty", "slow", "failed")
def rolling_restart(do, pool):
    """Take each host of a pool out of service, restart it, and put it back once it is up."""
    for row in every(do, "hosts", pool=pool):
        path = {"id": row["id"]}
        do("PATCH /hosts/{id}/", path=path, body={"serving": False})
        do("POST /hosts/{id}/restart/", path=path)
        while do("GET /hosts/{id}/", path=path).body["status"] == "booting":
            pass
        do("PATCH /hosts/{id}/", path=path, body={"serving": True})


def a_waiting_list(server, case):
    server.clear()
    free = {"full": 0, "roomy": case.size + 3}.get(case.kind, case.randint(1, case.size - 1))
    course, other = (server.add("courses", code=code, free=free) for code in case.names(2))
    rows = [(course, "waiting")] * case.size + [(course, "confirmed"), (other, "waiting")]
    case.shuffle(rows)
    for name, (each, status) in zip(case.names(len(rows)), rows, strict=True):
        server.add("bookings", course=each, email=f"{name}@example.test", status=status)
    return {"code": case.when("missing", "nosuch", course.code)}


def admitted(state, code):
    place = place_of(state["courses"], code=code)
    for row in state["bookings"]:
        if (row["course"], row["status"]) == (place, "waiting") and state["courses"][place]["free"]:
            row["status"] = "confirmed"
            state["courses"][place]["free"] -= 1


@chore("Hosting", a_waiting_list, admitted, "full", "roomy", "missing")
def fill_course(do, code):
    """Give a course's free seats to those who have waited longest, and note how many are left."""
    (course,) = every(do, "courses", code=code)
    rows = every(do, "bookings", course=course["id"], status="waiting")[: course["free"]]
    for row in rows:
        do("POST /bookings/{id}/confirm/", path={"id": row["id"]})
    do("PATCH /courses/{id}/", path={"id": course["id"]}, body={"free": course["free"] - len(rows)})
