"""Everyday tasks on a list of records. A run on more data must send what the task itself would."""

import pytest

from tests.plugins.workflows.simulation import Shape
from wirebench_core.toolbox.jsontext import plain

WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron"]


class Shelf(Shape):
    """A service with 5 to 7 books for the seeds that are recorded, and 40 for the others."""

    safe = frozenset({"books", "notes"})

    def __init__(self, seed):
        super().__init__(seed)
        numbers = self.random.sample(range(1000, 9999), 5 + seed % 3 if seed < 100 else 40)
        self.books = [
            {
                "id": number,
                "title": f"{self.random.choice(WORDS)} {at} old{number % 89}",
                "shelf": f"row{seed}{at % 3}",
                "stock": self.random.randint(1, 400),
            }
            for at, number in enumerate(numbers)
        ]
        self.random.shuffle(self.books)

    def on_books(self):
        return {"books": self.books}

    def on_notes(self, id):  # noqa: A002
        texts = [self.random.choice(["keep", "spam", "spam"]) for _ in range(id % 4)]
        return [{"id": self.new_id("n"), "text": f"{text} {self.new_id('x')}"} for text in texts]

    on_edit = on_delete = on_create = lambda self, **arguments: {}


def books(send):
    return send("books")["response"]["books"]


def negated(send, inputs):
    for book in books(send):
        send("edit", id=book["id"], change=-book["stock"])


def topped_up(send, inputs):
    for book in books(send):
        send("edit", id=book["id"], change=inputs["amount"] + 500 - book["stock"])


def multiplied(send, inputs):
    for book in books(send):
        send("edit", id=book["id"], stock=book["stock"] * inputs["amount"])


def discounted(send, inputs):
    for book in books(send):
        send("edit", id=book["id"], stock=book["stock"] * (100 - inputs["amount"]) // 100)


def crossed(send, inputs):
    for book in books(send):
        for tag in inputs["tags"]:
            send("create", book=book["id"], tag=tag)


def shouted(send, inputs):
    for book in books(send):
        send("edit", id=book["id"], title=book["title"].upper())


def replaced(send, inputs):
    for book in books(send):
        send("edit", id=book["id"], title=book["title"].replace(inputs["old"], inputs["new"]))


def numbered(send, inputs):
    for at, book in enumerate(sorted(books(send), key=lambda book: book["stock"]), 1):
        send("edit", id=book["id"], place=f"{inputs['new']}-{at}")


def deduplicated(send, inputs):
    seen = set()
    for book in books(send):
        if book["shelf"] in seen:
            send("delete", id=book["id"])
        seen.add(book["shelf"])


def pruned(send, inputs):
    for book in sorted(books(send), key=lambda book: -book["id"])[inputs["amount"] :]:
        send("delete", id=book["id"])


def listed(send, inputs):
    send("create", text="".join(f"- {book['title']} ({book['id']})\n" for book in books(send)))


def cleaned(send, inputs):
    for book in books(send):
        for note in send("notes", id=book["id"])["response"]:
            if note["text"].startswith("spam"):
                send("delete", id=note["id"])


def two_ways(send, inputs):
    for book in books(send):
        send("edit", id=book["id"], level="high" if book["stock"] > inputs["limit"] else "low")


def totalled(send, inputs):
    stocks = [book["stock"] for book in books(send) if book["shelf"] == inputs["shelf"]]
    send("create", total=sum(stocks))


def received(send, inputs):
    known = {book["title"]: book for book in books(send)}
    for line in inputs["lines"]:
        book = known[line["title"]]
        send("edit", id=book["id"], stock=book["stock"] + line["count"])


def counted(send, inputs):
    for book in books(send):
        send("edit", id=book["id"], change=inputs["limit"] - book["stock"])


def inputs_for(seed, names):
    shelf = Shelf(seed)
    lines = [{"title": each["title"], "count": each["id"] % 50} for each in shelf.books[::-2]]
    every = {"amount": 2 + seed % 2, "old": "old", "new": f"new{seed}", "lines": lines}
    every |= {"shelf": f"row{seed}1", "limit": shelf.books[seed % 5]["stock"]}
    every["tags"] = [f"{word}{seed}x" for word in WORDS[: 2 + seed % 3]]
    return plain({name: every[name] for name in names.split()})


def taught(simulate, task, names):
    simulation = simulate(type("Chore", (Shelf,), {"task": staticmethod(task)}))
    simulation.inputs = lambda seed, size: inputs_for(seed, names)
    return simulation, simulation.learn()


@pytest.mark.parametrize(
    ("task", "names"),
    [
        (negated, ""),
        (counted, "limit"),
        (multiplied, "amount"),
        (discounted, "amount"),
        (crossed, "tags"),
        (shouted, ""),
        (replaced, "old new"),
        (numbered, "new"),
        (deduplicated, ""),
        (pruned, "amount"),
        (listed, ""),
        (cleaned, ""),
        (two_ways, "limit"),
        (totalled, "shelf"),
        (received, "lines"),
    ],
)
def test_five_recordings_teach_a_chore(simulate, task, names):
    simulation, report = taught(simulate, task, names)
    assert (report["passed"], report.get("notes")) == (True, None)

    score = simulation.score(range(100, 103))

    assert (score.wrong, score.escalated, score.reached) == ([], [], 3)


def test_a_row_that_was_read_once_is_not_added_to_twice(simulate):
    simulation, _ = taught(simulate, received, "lines")

    ran = simulation.run(100, {"lines": inputs_for(100, "lines")["lines"] * 2})

    assert ("comes twice" in ran["reason"]["message"], ran["commands"]) == (True, [])


def test_a_formula_that_is_not_learned_is_not_guessed(simulate):
    _, report = taught(simulate, topped_up, "amount")

    assert not report["passed"] or "no source" in report["notes"][0]


@pytest.mark.parametrize(
    "reply",
    ["<html>Sign in</html>", {"failed": ["x"], "rejected": 0}, {"failed": [], "rejected": 1}],
)
def test_a_write_that_was_not_done_is_no_success(simulate, reply):
    class Shipping(Shape):
        answer = {"failed": [], "rejected": 0}
        inputs = staticmethod(lambda random, size: {})
        task = staticmethod(lambda send, inputs: send("ship"))

        def on_ship(self):
            return self.answer

    simulation = simulate(Shipping)
    simulation.learn()
    assert simulation.run(9, {})["reachedGoal"]
    Shipping.answer = reply

    assert simulation.run(9, {})["reason"]["code"] == "unseen-reply"
