"""Values that a task works out, and rows that it means. A run must send what the task would."""

import json
import re
from collections import Counter
from datetime import date, timedelta

import pytest

from tests.plugins.workflows.ledger import Ledger, bills, encoded, inputs_for, read, taught

TASKS = []


def task(perform):
    TASKS.append(perform)
    return perform


def unpaid(send):
    return [row for row in bills(send) if row["status"] == "open"]


def later(day, days):
    return (date.fromisoformat(day) + timedelta(days)).isoformat()


@task
def total_of_two_tests(send, client):
    send("create", total=sum(row["amount"] for row in unpaid(send) if row["client"] == client))


@task
def total_of_products(send):
    send("create", total=sum(row["amount"] * row["copies"] for row in bills(send)))


@task
def three_terms(send, price):
    for row in bills(send):
        send("edit", id=row["id"], total=row["amount"] * row["copies"] + price)


@task
def capped(send, limit):
    for row in bills(send):
        send("edit", id=row["id"], refund=min(row["amount"], limit))


@task
def least_that_is_enough(send, limit):
    rows = [row for row in bills(send) if row["amount"] > limit]
    send("edit", id=min(rows, key=lambda row: row["amount"])["id"])


@task
def oldest_of_a_client(send, client):
    rows = [row for row in bills(send) if row["client"] == client]
    send("edit", id=min(rows, key=lambda row: row["due"])["id"])


@task
def all_but_the_newest(send, client, keep):
    rows = [row for row in bills(send) if row["client"] != client]
    for row in sorted(rows, key=lambda row: row["due"])[:-keep]:
        send("delete", id=row["id"])


@task
def a_total_for_each_client(send):
    totals = Counter()
    for row in unpaid(send):
        totals[row["client"]] += row["amount"]
    for client, total in sorted(totals.items()):
        send("create", client=client, total=total)


@task
def bills_by_client(send):
    rows = bills(send)
    for client in send("clients")["response"]:
        send("create", client=client["id"])
        for row in rows:
            if row["client"] == client["name"]:
                send("edit", id=row["id"], client=client["id"])


@task
def ids_in_order(send):
    send("create", ids=[row["id"] for row in sorted(unpaid(send), key=lambda row: row["due"])])


@task
def summary(send, title):
    every = bills(send)
    rows = [row for row in every if row["status"] == "open"]
    lines = "".join(f"- {row['title']} (#{row['id']})\n" for row in rows)
    total = sum(row["amount"] for row in rows)
    send("create", text=f"# {title}\n\n{lines}\nOpen: {len(rows)} of {len(every)}, for {total}")


@task
def mentions(send, people):
    send("create", text="Please look, " + ", ".join(f"@{name}" for name in people) + ".")


@task
def checklist(send):
    marks = {"open": " ", "paid": "x"}
    send("create", text="\n".join(f"- [{marks[r['status']]}] {r['title']}" for r in bills(send)))


@task
def tally(send):
    counts = sorted(Counter(row["client"] for row in bills(send)).items())
    send("create", rows=[{"client": client, "bills": count} for client, count in counts])


@task
def table(send):
    send(
        "create", text="title,amount\n" + "".join(f"{r['title']},{r['id']}\n" for r in bills(send))
    )


@task
def branch_name(send, title, days):
    send("create", name=f"fix/{days}-" + re.sub("[^a-z0-9]+", "-", title.lower()))


@task
def next_release(send):
    *start, last = max(tuple(map(int, row["release"][1:].split("."))) for row in bills(send))
    send("create", name="v{}.{}.{}".format(*start, last + 1))


@task
def postponed(send, days):
    for row in bills(send):
        send("edit", id=row["id"], due=later(row["due"], days))


@task
def due_in_a_month(send, day):
    send("create", due=later(day, 30) + "T00:00:00Z")


@task
def weekly(send, day, days):
    for week in range(days):
        send("create", title=f"Week {week + 1}", day=later(day, 7 * week))


@task
def new_file(send, title):
    send("create", content=encoded(f"# {title}\n\nTo be written.\n"))


@task
def new_version(send, version):
    text = re.sub('version = ".*"', f'version = "{version}"', read(send, "app.ini"))
    send("edit", content=encoded(text))


@task
def new_line(send, key):
    send("edit", content=encoded(read(send, "app.ini") + f"{key} = on\n"))


@task
def new_setting(send, key, title):
    settings = json.loads(read(send, "app.json")) | {key: title}
    send("edit", content=encoded(json.dumps(settings, indent=2) + "\n"))


@task
def imported(send):
    for line in read(send, "bills.csv").splitlines()[1:]:
        title, amount = line.split(",")
        send("create", title=title, amount=int(amount))


@task
def dealt(send, people):
    for at, row in enumerate(unpaid(send)):
        send("edit", id=row["id"], owner=people[at % len(people)])


@task
def in_order(send, people):
    for name in sorted(people):
        send("create", name=name)


@task
def merged_names(send, people):
    send("edit", names=sorted([row["name"] for row in send("clients")["response"]] + people))


@task
def by_case(send, key):
    for row in bills(send):
        send("edit", id=row["id"], owner=key if row["status"] == "open" else row["client"])


@task
def if_affordable(send, price):
    if send("account")["response"]["balance"] > price:
        send("create", price=price)
    else:
        send("edit", wanted=price)


@task
def prerelease(send, version):
    send("edit", version=version)
    send("create", name=version, early="-rc" in version)


@task
def one_operation_twice(send, version):
    row = send("clients")["response"][0]
    if "-rc" in version:
        send("edit", id=row["id"], note=version)
    send("edit", id=row["id"], draft=False)


@task
def some_rows_changed(send):
    rows = [row | {"status": "filed"} if row["status"] == "paid" else row for row in bills(send)]
    send("edit", bills=rows)


@task
def appended_or_started(send, key):
    found = send("notes")
    send("edit", text=(found["response"]["text"] if found["ok"] else "name\n") + f"{key}\n")


@task
def encoded_in_a_rare_branch(send, title):
    send("edit" if send("notes")["ok"] else "create", content=encoded(title))


@task
def more_copies_than_spares(send):
    rows = [row for row in bills(send) if row["copies"] > row["spare"]]
    send("create", lines=[{"id": row["id"], "quantity": row["copies"]} for row in rows])


@pytest.mark.parametrize("perform", TASKS)
def test_five_recordings_teach_it(simulate, perform):
    simulation, report = taught(simulate, perform)
    assert (report["passed"], report.get("notes")) == (True, None), report.get("advice")

    score = simulation.score([100, 101])

    assert (score.wrong, score.escalated, score.reached) == ([], [], 2), report["outline"]


def stop_of(simulate, perform, change=lambda ledger: None, **inputs):
    """Why a run stops on changed data or inputs. It must not have written."""

    class Changed(Ledger):
        def __init__(self, seed):
            super().__init__(seed)
            if seed == 100:
                change(self)

    simulation, _ = taught(simulate, perform, Changed)
    ran = simulation.run(100, simulation.inputs(100, 0) | inputs)
    assert (ran["reachedGoal"], ran["writes"]) == (False, [])
    return ran["reason"]["message"]


def test_no_total_is_sent_for_no_rows_if_no_recording_had_none(simulate):
    assert "is filled" in stop_of(simulate, total_of_two_tests, client="nobody")


def test_a_name_in_another_case_is_neither_taken_nor_skipped(simulate):
    client = inputs_for(100, ["client"])["client"].upper()

    assert "another case" in stop_of(simulate, total_of_two_tests, client=client)


def test_a_comma_is_not_written_into_a_table(simulate):
    assert "one, two" in stop_of(simulate, table, lambda it: it.bills[9].update(title="one, two"))


def test_rows_that_tie_stop_the_run(simulate):
    def tie(ledger):
        ledger.bills = [row | {"due": "2020-01-01"} for row in ledger.bills]

    assert "several rows" in stop_of(simulate, oldest_of_a_client, tie)


def test_a_text_is_not_replaced_in_a_second_place(simulate):
    def quoted(ledger):
        ledger.settings["needs"] = f"other {ledger.version}"

    assert "do not tell" in stop_of(simulate, new_version, quoted)


def test_nothing_is_created_twice_for_a_name_that_is_listed_twice(simulate):
    assert "comes twice" in stop_of(simulate, in_order, people=["ann", "bob", "ann"])


def test_a_row_with_a_flag_that_no_recording_had_is_not_written(simulate):
    class Flagged(Ledger):
        def on_bills(self):
            return {"bills": [row | {"archived": self.seed == 100} for row in self.bills]}

    ran = taught(simulate, postponed, Flagged)[0].run(100, {"days": 3})

    assert ("item.archived" in ran["reason"]["message"], ran["writes"]) == (True, [])


def test_the_first_row_is_not_taken_if_no_recording_had_a_second(simulate):
    class Search(Ledger):
        def on_bills(self):
            return {"bills": self.bills[: 1 + (self.seed == 100)]}

    def note(send):
        send("create", text=f"Paid {bills(send)[0]['id']}")

    simulation, _ = taught(simulate, note, Search)

    assert "count of" in simulation.run(100, {})["reason"]["message"]
    assert simulation.run(101, {})["reachedGoal"]


def test_a_filter_that_the_service_ignores_stops_the_run(simulate):
    class Lenient(Ledger):
        def on_bills(self, client):
            return {"bills": [row for row in self.bills if row["client"] == client] or self.bills}

    def clear(send, client):
        for row in send("bills", client=client)["response"]["bills"]:
            send("delete", id=row["id"])

    simulation, _ = taught(simulate, clear, Lenient)
    ran = simulation.run(100, {"client": "nobody"})

    assert ('rows with "nobody"' in ran["reason"]["message"], ran["writes"]) == (True, [])
    assert simulation.score([100]).reached == 1


def test_a_text_with_the_value_in_other_words_is_not_taken_for_the_one_meant(simulate):
    class Alerts(Ledger):
        def on_bills(self):
            self.bills[2]["title"] = f"Job key{self.seed}{'-arm' * (self.seed == 100)} fails"
            return {"bills": self.bills}

    def mend(send, key):
        for row in bills(send):
            if row["title"] == f"Job {key} fails":
                send("edit", id=row["id"])

    class Anywhere(Alerts):
        def on_bills(self):
            rows = super().on_bills()["bills"]
            return {"bills": rows[self.seed % 3 :] + rows[: self.seed % 3]}

    score = taught(simulate, mend, Anywhere)[0].score([100, 101])

    assert (score.wrong, score.reached) == ([], 1)


def test_what_ends_a_chain_of_records_does_not_end_it_at_its_start(simulate):
    class Staff(Ledger):
        safe = frozenset({"person"})

        def on_person(self, path):
            level = path["id"] // 1000
            allowance = (
                900 + self.seed if level > 1 + self.seed % 2 or self.seed == 100 else 10 + level
            )
            return {"id": path["id"], "boss": path["id"] + 1000, "allowance": allowance}

    def claim(send, days, price):
        row = send("person", path={"id": days})["response"]
        while row["id"] == days or row["allowance"] < price:
            row = send("person", path={"id": row["boss"]})["response"]
        send("create", approver=row["id"])

    score = taught(simulate, claim, Staff)[0].score([100, 101])

    assert (score.wrong, score.reached) == ([], 2)
