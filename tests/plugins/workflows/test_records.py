"""Which records a task takes, and what it keeps of a field that it sets."""

import copy

import pytest

from tests.plugins.workflows.shapes import word
from tests.plugins.workflows.simulation import Shape


class Desk(Shape):
    safe = frozenset({"tickets"})
    inputs = staticmethod(lambda random, size: {"leaver": word(random), "heir": word(random) + "s"})
    on_edit = lambda self, **arguments: {}  # noqa: E731


def tickets(send, **query):
    return send("tickets", **query)["response"]


def handing_over(simulate, is_shared):
    class HandOver(Desk):
        def __init__(self, seed):
            super().__init__(seed)
            self.most = 2 * is_shared(seed)

        def on_tickets(self, user):
            others = ([self.new_id("u") for _ in range(min(at, self.most))] for at in range(3))
            people = ([{"login": login} for login in [*logins, user]] for logins in others)
            return [{"id": self.new_id("t"), "assignees": each} for each in people]

        @staticmethod
        def task(send, inputs):
            for row in tickets(send, user=inputs["leaver"]):
                kept = [u["login"] for u in row["assignees"] if u["login"] != inputs["leaver"]]
                send("edit", id=row["id"], assignees=[*kept, inputs["heir"]])

    simulation = simulate(HandOver)
    report = simulation.learn()
    assert report["passed"], (report["outline"], report["advice"])
    return simulation


def test_a_list_is_not_replaced_if_it_holds_what_no_recording_dropped(simulate):
    simulation = handing_over(simulate, lambda seed: seed == 101)

    score = simulation.score([100, 101])

    assert (score.wrong, score.reached) == ([], 1)
    assert [reason["code"] for reason in score.escalated] == ["ambiguous-value"]


def test_an_item_is_put_in_the_place_of_another(simulate):
    score = handing_over(simulate, lambda seed: True).score([100, 101])

    assert (score.wrong, score.escalated, score.reached) == ([], [], 2)


class ThreeFacts(Desk):
    inputs = staticmethod(lambda random, size: {})

    def on_tickets(self):
        kinds = [("open", "high", False)] * 3
        kinds += [("done", "high", False), ("open", "low", False), ("open", "high", True)]
        self.random.shuffle(kinds)
        return [{"id": self.new_id("t"), "status": a, "rank": b, "held": c} for a, b, c in kinds]

    @staticmethod
    def task(send, inputs):
        for row in tickets(send):
            if (row["status"], row["rank"], row["held"]) == ("open", "high", False):
                send("edit", id=row["id"])


class Echoes(Desk):
    """In the recordings, a size and a timestamp tell the same as the flag that decides."""

    inputs = staticmethod(lambda random, size: {})

    def __init__(self, seed):
        super().__init__(seed)
        self.is_recorded = seed < 100

    def on_tickets(self):
        def row(done):
            size = self.random.randint(1, 20) + 80 * done if self.is_recorded else 50
            year = 2020 + done if self.is_recorded else 2030
            changed = f"{year}-01-01T10:{self.random.randint(10, 59)}:00Z"
            return {"id": self.new_id("t"), "done": done, "size": size, "changed": changed}

        return [row(done) for done in self.random.sample([True, False] * 3, 6)]

    @staticmethod
    def task(send, inputs):
        for row in tickets(send):
            if not row["done"]:
                send("edit", id=row["id"])


class Retagging(Desk):
    """Each ticket holds a copy of the tag. In the runs, there is no ticket."""

    safe = frozenset({"tickets", "tags"})
    inputs = staticmethod(lambda random, size: {"tag": random.choice(["bug", "docs", "idea"])})
    on_drop = Desk.on_edit

    def __init__(self, seed):
        super().__init__(seed)
        self.count, names = 3 * (seed < 100), ["bug", "docs", "idea"]
        self.tags = [
            {"id": self.random.randint(1, 30) + 30 * at, "name": name}
            for at, name in enumerate(names)
        ]

    def on_tags(self):
        return self.tags

    def on_tickets(self):
        return [{"id": self.new_id("t"), "tags": self.tags} for _ in range(self.count)]

    @staticmethod
    def task(send, inputs):
        ids = {row["name"]: row["id"] for row in send("tags")["response"]}
        for row in tickets(send):
            send("edit", id=row["id"])
        send("drop", id=ids[inputs["tag"]])


@pytest.mark.parametrize("shape", [ThreeFacts, Echoes, Retagging])
def test_the_plain_facts_choose_the_records(simulate, shape):
    simulation = simulate(shape)
    report = simulation.learn()
    assert report["passed"], (report["outline"], report["advice"])

    score = simulation.score([100, 101])

    assert (score.wrong, score.escalated, score.reached) == ([], [], 2)


def outcome_of(simulation):
    """Why a run stops on the data of seed 101, after one on data like the recorded went well."""
    report = simulation.learn()
    assert report["passed"], (report["outline"], report["advice"])
    assert "stops unless" in " ".join(report["outline"])
    score = simulation.score([100, 101])
    assert (score.wrong, score.reached) == ([], 1)
    return score.escalated[0]["message"]


@pytest.mark.parametrize(
    ("place", "named"),
    [
        (lambda record: record, "authors"),
        (lambda record: record["settings"], "settings.authors"),
        (lambda record: record["notes"], "notes.authors"),
        (lambda record: record["rules"][-1], "authors"),
    ],
)
@pytest.mark.parametrize("is_whole", [True, False])
def test_a_record_is_not_written_back_without_a_new_field(simulate, place, named, is_whole):
    class Documents(Desk):
        inputs = staticmethod(lambda random, size: {"heir": f"user{random.randrange(9999)}"})

        def __init__(self, seed):
            super().__init__(seed)
            self.seed = seed

        def on_tickets(self):
            rules = [{"path": self.new_id("p"), "owner": "x"} for _ in range(1 + self.seed % 3)]
            settings = {"owner": self.new_id("u")}
            record = {"title": self.new_id("t"), "settings": settings, "notes": {}, "rules": rules}
            for part in (record, *rules):
                part["id"] = self.new_id("i")
            if self.seed == 101:
                place(record)["authors"] = ["Ada"]
            return record

        @staticmethod
        def task(send, inputs):
            record = copy.deepcopy(tickets(send))
            for part in (record["settings"], *record["rules"]):
                part["owner"] = inputs["heir"]
            for part in () if is_whole else (record, *record["rules"]):
                del part["id"]
            send("edit", body=record)

    simulation = simulate(Documents)
    if is_whole:
        simulation.learn()
        score = simulation.score([100, 101])
        assert (score.wrong, score.reached) == ([], 1 if named == "settings.authors" else 2)
    else:
        assert f"has the new field {named}." in outcome_of(simulation)


@pytest.mark.parametrize("is_sorted", [True, False])
@pytest.mark.parametrize(
    ("field", "wanted", "other"),
    [("name", "{}.log", "{}.csv"), ("name", "nightly-{}", "manual-{}"), ("kind", "log", "dump")],
)
def test_the_newest_row_is_not_taken_if_it_is_of_another_kind(
    simulate, field, wanted, other, is_sorted
):
    class Files(Desk):
        inputs = staticmethod(lambda random, size: {})

        def __init__(self, seed):
            super().__init__(seed)
            self.kinds = [other if seed == 101 else wanted, wanted, other, wanted, other]

        def on_tickets(self):
            ages = sorted(self.random.sample(range(100, 999), 5))
            rows = [
                {"id": self.new_id("f"), "age": age, field: kind.format(self.random.random())}
                for age, kind in zip(ages, self.kinds, strict=True)
            ]
            return rows if is_sorted else self.random.sample(rows, 5)

        @staticmethod
        def task(send, inputs):
            rows = [row for row in tickets(send) if wanted.strip("{}") in row[field]]
            send("edit", id=min(rows, key=lambda row: row["age"])["id"])

    assert field in outcome_of(simulate(Files))


@pytest.mark.parametrize("reads", [{"tickets"}, set()])
def test_a_queue_is_drained_though_that_takes_more_reads_than_a_poll_may(simulate, reads):
    class Queue(Desk):
        safe = frozenset(reads)
        inputs = staticmethod(lambda random, size: {})

        def __init__(self, seed):
            super().__init__(seed)
            self.waiting = [self.new_id("e") for _ in range(70 if seed > 99 else 2 + seed)]

        def on_tickets(self):
            return {"event": {"id": self.waiting[0]} if self.waiting else None}

        def on_edit(self, id):  # noqa: A002
            self.waiting.remove(id)
            return {}

        @staticmethod
        def task(send, inputs):
            while event := tickets(send)["event"]:
                send("edit", id=event["id"])

    simulation = simulate(Queue)
    assert simulation.learn()["passed"]

    score = simulation.score([100])

    assert (score.wrong, score.escalated, score.reached) == ([], [], 1)
