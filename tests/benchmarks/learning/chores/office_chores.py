"""Four chores on Django REST framework. Each follows its data and its right end state."""

from datetime import date, timedelta

from tests.benchmarks.learning.chores.chore import chore


def every(do, table, **query):
    body = do(f"GET /{table}/", query=query).body
    rows = body["results"]
    while body["next"]:
        body = do(f"GET /{table}/", query=query | {"limit": 5, "offset": len(rows)}).body
        rows = rows + body["results"]
    return rows


def new_members(server, case, count):
    server.clear()
    return [
        server.add("members", email=f"{n}@example.test", name=case.text())
        for n in case.names(count)
    ]


def some_subscriptions(server, case):
    server.clear()
    today = date(2026, 1, 1) + timedelta(case.randrange(300))
    rows = case.spread(("active", -1), ("active", 1), ("active", -1), ("cancelled", -1))
    rows += {"today": [("active", 0)], "paused": [("paused", -1)]}.get(case.kind, [])
    for status, sign in rows:
        ends = today + timedelta(sign * case.randint(1, 60))
        server.add("subscriptions", account=case.name(), status=status, ends=ends)
    return {"today": today.isoformat()}


def expired(state, today):
    for row in state["subscriptions"]:
        if row["status"] == "active" and row["ends"] < date.fromisoformat(today):
            row["status"] = "expired"


@chore("Office", some_subscriptions, expired, "empty", "today", "paused")
def expire_subscriptions(do, today):
    """Expire the active subscriptions that ended before a day."""
    for row in every(do, "subscriptions"):
        if row["status"] == "active" and row["ends"] < today:
            do("PATCH /subscriptions/{id}/", path={"id": row["id"]}, body={"status": "expired"})


def a_roster(server, case):
    members = new_members(server, case, case.size)
    staying = [row for row, stays in zip(members, case.spread(1, 0, 1), strict=True) if stays]
    people = [{"email": row.email, "name": row.name} for row in staying]
    for name in case.names(case.size // 2):
        people.append({"email": f"{name}@example.test", "name": case.marked(case.text())})
    case.shuffle(people)
    return {"people": people * case.when("twice", 2, 1)}


def synced(state, people):
    members, listed = state["members"], {row["email"]: row["name"] for row in people}
    for email, (name, _) in members.items():
        members[email] = (name, email in listed)
    for email, name in listed.items():
        members.setdefault(email, (name, True))


@chore("Office", a_roster, synced, "empty", "twice", "marks")
def sync_roster(do, people):
    """Create the members that a roster adds, and deactivate those that it lacks."""
    members = every(do, "members")
    for person in people:
        if person["email"] not in {row["email"] for row in members}:
            do("POST /members/", body=person)
    for row in members:
        if row["email"] not in {person["email"] for person in people}:
            do("PATCH /members/{id}/", path={"id": row["id"]}, body={"active": False})


def some_urgent(server, case):
    members = new_members(server, case, max(case.size, 3))
    on_call, other = case.sample(members, 2)
    wanted = ("open", "urgent", None)
    skipped = ("open", "normal", None), ("open", "urgent", other), ("closed", "urgent", None)
    rows = case.spread(wanted, skipped[0], wanted, skipped[1], wanted, skipped[2])
    for status, priority, owner in rows + case.when("low", [("open", "low", None)], []):
        fields = {"status": status, "priority": priority, "owner": owner}
        server.add("tickets", subject=case.text(), queue=case.choice(("web", "app")), **fields)
    return {"on_call": case.when("missing", "nosuch@example.test", on_call.email)}


def escalated(state, on_call):
    for row in state["tickets"]:
        if (row["status"], row["priority"], row["owner_id"]) == ("open", "urgent", None):
            row["owner_id"] = state["ids"][on_call]


@chore("Office", some_urgent, escalated, "empty", "missing", "low")
def escalate_tickets(do, on_call):
    """Give the open, urgent tickets that nobody owns to whoever is on call."""
    (member,) = (row for row in every(do, "members") if row["email"] == on_call)
    for row in every(do, "tickets"):
        if (row["status"], row["priority"], row["owner"]) == ("open", "urgent", None):
            do("PATCH /tickets/{id}/", path={"id": row["id"]}, body={"owner": member["id"]})


def some_queues(server, case):
    owners, (queue, other) = new_members(server, case, case.size), case.names(2)
    queue = case.marked(queue)
    rows = case.spread((queue, "open"), (other, "open"), (queue, "open"), (queue, "closed"))
    case.shuffle(owners)
    owners = case.when("unowned", [None, None, None, *owners[3:]], owners)
    for (name, status), owner in zip(rows, owners, strict=True):
        fields = {"queue": name, "status": status, "owner": owner}
        server.add("tickets", subject=case.text(), priority="normal", **fields)
    return {"queue": queue}


def owners_named(state, queue):
    rows = [row for row in state["tickets"] if (row["queue"], row["status"]) == (queue, "open")]
    return [email for email, n in state["ids"].items() if any(r["owner_id"] == n for r in rows)]


@chore("Office", some_queues, owners_named, "empty", "unowned", "marks")
def owners_report(do, queue):
    """Find whom to chase about the open tickets of a queue."""
    for row in every(do, "tickets"):
        if (row["queue"], row["status"]) == (queue, "open"):
            do("GET /members/{id}/", path={"id": row["owner"]})
