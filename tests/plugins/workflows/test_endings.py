"""A run that reports its goal has done the whole task, and no more than it was asked."""

from decimal import Decimal

import pytest
from fastapi import FastAPI, HTTPException
from fastapi.responses import PlainTextResponse

from tests.plugins.workflows.simulation import Shape
from tests.plugins.workflows.tracker import WORDS, Teacher


class Desk:
    """Tickets in pages of four, each beside a list of users."""

    def __init__(self):
        self.app = FastAPI(title="Tracker")
        self.app.get("/tickets")(self.page)
        self.app.post("/tickets/{number}/close")(self.close)
        self.app.post("/validate")(lambda: self.log.append("validate") or {})
        self.app.post("/ship")(self.ship)
        self.users, self.second_page, self.is_signed_in = 1, None, True

    def fill(self, seed, size):
        self.tickets, self.log = [seed * 100 + number for number in range(size)], []
        return seed

    def page(self, page: int = 1):
        if page == 2 and self.second_page is not None:
            return self.second_page
        return {
            "tickets": [{"number": number} for number in self.tickets[page * 4 - 4 : page * 4]],
            "users": [{"login": f"user{page}x{each}"} for each in range(self.users)],
            "next_page": page + 1 if len(self.tickets) > page * 4 else None,
        }

    def close(self, number: int):
        self.log.append(number)
        return {}

    def ship(self, parcel: dict):
        if not self.is_signed_in:
            raise HTTPException(401, "Not authenticated")
        self.log.append(parcel)
        return {}


@pytest.fixture
def desk():
    return Desk()


@pytest.fixture
def teacher(cli, bench, serve, desk):
    cli.json("import", f"{serve.asgi(desk.app)}/openapi.json")
    return Teacher(bench, desk)


@pytest.fixture
def closer(teacher):
    def close_all(teacher, inputs):
        for ticket in teacher.send("GET /tickets")["response"]["tickets"]:
            teacher.send("POST /tickets/{number}/close", path=ticket)

    assert teacher.learn(close_all, sizes=(2, 3, 4, 3, 2))["passed"]
    return teacher


@pytest.mark.parametrize("users", [2, 6], ids=["on-the-last-page", "on-every-page"])
def test_a_longer_list_beside_the_items_does_not_hide_them(closer, desk, users):
    desk.fill(7, 9)
    desk.users = users

    assert (closer.invoke("run")["reachedGoal"], desk.log) == (True, desk.tickets)


@pytest.mark.parametrize(
    "page",
    [{"message": "Slow down"}, PlainTextResponse("Bad gateway", 502)],
    ids=["excuse", "text"],
)
def test_a_later_page_with_no_list_stops_the_run(closer, desk, page):
    desk.fill(7, 9)
    desk.second_page = page

    assert (closer.invoke("run")["reason"]["code"], desk.log) == ("more-pages", [])


def test_the_last_page_may_leave_out_its_empty_list(closer, desk):
    desk.fill(7, 5)
    desk.second_page = {}

    assert (closer.invoke("run")["reachedGoal"], desk.log) == (True, desk.tickets[:4])


def test_recordings_whose_last_write_was_always_refused_give_no_driver(teacher, desk):
    def task(teacher, inputs):
        teacher.send("POST /validate")
        teacher.send("POST /ship", body=inputs)

    desk.is_signed_in = False
    report = teacher.learn(task, lambda seed, _: {"to": WORDS[seed]})

    assert (report["failedGates"], report.get("version")) == (["unsafe"], None)
    assert report["advice"][0].startswith("Tracker/POST /ship ends the task with '401")


def test_a_step_of_a_loop_is_no_goal(closer, desk):
    desk.fill(7, 3)

    ran = closer.invoke("run", goal="closed")

    assert (ran["reachedGoal"], ran["reason"]["code"], desk.log) == (False, "unseen-goal", [])


def test_a_run_that_skips_the_step_to_stop_at_goes_no_further(teacher, desk):
    def task(teacher, inputs):
        if inputs["careful"]:
            teacher.send("POST /validate")
        teacher.send("POST /ship", body={"to": inputs["to"]})

    teacher.learn(task, lambda seed, _: {"careful": seed % 2 == 0, "to": WORDS[seed]})
    desk.fill(7, 0)

    skipped = teacher.invoke("run", goal="validated", inputs={"careful": False, "to": "Oslo"})
    made = teacher.invoke("run", goal="validated", inputs={"careful": True, "to": "Oslo"})

    assert (skipped["reason"]["code"], made["reachedGoal"]) == ("no-path", True)
    assert desk.log == ["validate"]


def test_a_null_that_the_recordings_sent_is_sent(teacher, desk):
    couriers = [{"courier": "ann"}, {"courier": None}, {}, {"courier": "bob"}, {"courier": None}]

    def task(teacher, inputs):
        teacher.send("POST /ship", body={"to": inputs["to"], "fast": True} | inputs)

    def inputs(seed, desk):
        return {"to": WORDS[seed], **(couriers[seed - 1] if seed <= len(couriers) else {})}

    assert teacher.learn(task, inputs, sizes=[0] * 6)["passed"]

    assert teacher.invoke("run", inputs={"to": "Oslo", "courier": None})["reachedGoal"]
    assert desk.log[-1] == {"to": "Oslo", "fast": True, "courier": None}


def test_a_dry_run_does_not_take_the_drivers_word_that_a_step_is_safe(closer, desk, cli):
    file = cli.project / "workflows" / "task.workflow.yaml"
    indent, line = next(
        (line[: line.index("operation:")], line)
        for line in file.read_text().splitlines()
        if "operation:" in line and "close" in line
    )
    file.write_text(file.read_text().replace(line, f"{line}\n{indent}safe: true"))
    desk.fill(7, 3)

    ran = closer.invoke("run", dryRun=True)

    assert (ran["wouldSend"]["arguments"], desk.log) == ({"path": {"number": 700}}, [])


@pytest.mark.parametrize("sign", ["hasMore", "total"])
def test_recordings_of_two_pages_do_not_make_a_list_end_at_the_second(simulate, sign):
    class Paged(Shape):
        safe = frozenset({"list"})

        def __init__(self, seed):
            super().__init__(seed)
            self.rows = [{"id": self.new_id("r")} for _ in range(4 + seed % 3 + seed // 10)]

        def on_list(self, page):
            signs = {"hasMore": len(self.rows) > page * 3, "total": len(self.rows)}
            return {"items": self.rows[page * 3 - 3 : page * 3], sign: signs[sign]}

        def on_close(self, id):  # noqa: A002
            return {}

        @staticmethod
        def inputs(generator, size):
            return {}

        @staticmethod
        def task(send, inputs):
            pages = [send("list", page=page)["response"]["items"] for page in (1, 2)]
            for row in (*pages[0], *pages[1]):
                send("close", **row)

    simulation = simulate(Paged)
    simulation.learn()

    assert simulation.run(7, {})["reachedGoal"]
    ran = simulation.run(90, {})
    assert (ran["reason"]["code"], ran["writes"]) == ("more-pages", [])


class Stamps(Shape):
    def on_open(self):
        return {}

    on_stamp = on_close = on_open

    @staticmethod
    def inputs(generator, size):
        return {"copies": generator.randrange(2, 9)}

    @staticmethod
    def task(send, inputs):
        for operation in ["open", *["stamp"] * inputs["copies"], "close"]:
            send(operation)


def test_a_count_above_the_limit_stops_the_run_before_any_write(simulate, cli):
    simulation = simulate(Stamps)
    simulation.learn()
    with (cli.project / "workflows" / "task.workflow.yaml").open("a") as file:
        file.write("  caps: {visits: 1000000}\n")

    ran = simulation.run(7, {"copies": 100_001})

    assert (ran["escalated"], ran["commands"]) == (True, [])
    assert ran["reason"] == {
        "code": "cap-reached",
        "message": "input.copies is 100001, and a loop makes 0 to 100,000 whole rounds.",
    }


@pytest.mark.parametrize("count", [12, "12", 12.0, Decimal("12.0"), "12.0"])
def test_a_count_gives_as_many_rounds_however_it_is_spelled(simulate, count):
    simulation = simulate(Stamps)
    simulation.learn()

    ran = simulation.run(7, {"copies": count})

    assert (ran["reachedGoal"], ran["commands"].count("stamp")) == (True, 12)
