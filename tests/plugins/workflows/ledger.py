"""A service with bills and a settings file, for tasks that work values out."""

import base64
import json
import random
from datetime import date, timedelta

from tests.plugins.workflows.simulation import Shape
from wirebench_core.toolbox.jsontext import plain

WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron"]


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def decoded(text):
    return base64.b64decode(text).decode()


def phrase(random):
    return " ".join(random.sample(WORDS, random.randint(2, 4)))


class Ledger(Shape):
    """It has 6 to 8 bills for the seeds that are recorded, and 40 for the others."""

    safe = frozenset({"bills", "file", "account", "clients", "notes"})
    on_edit = on_delete = on_create = lambda self, **arguments: {}

    def __init__(self, seed):
        super().__init__(seed)
        self.seed, draw = seed, self.random
        count = 6 + seed % 3 if seed < 100 else 40
        self.clients = [f"{word}{seed}" for word in draw.sample(WORDS, 3)]
        days, amounts = draw.sample(range(300), count), draw.sample(range(10, 990, 2), count)
        self.bills = [
            {
                "id": number,
                "title": f"{phrase(draw)} {number % 97}",
                "client": self.clients[at % 3],
                "status": ("open", "open", "paid", "open", "paid")[at % 5],
                "amount": amounts[at],
                "copies": draw.randint(1, 9),
                "due": (date(2020, 1, 1) + timedelta(days[at])).isoformat(),
                "release": f"v{seed % 3}.{number % 13}.{days[at]}",
            }
            for at, number in enumerate(draw.sample(range(1000, 9999), count))
        ]
        draw.shuffle(self.bills)
        for row in self.bills:
            row["spare"] = row["copies"] + draw.choice((-2, -1, 1, 2))
        self.version = f"{draw.randint(1, 9)}.{draw.randint(0, 30)}.{draw.randint(0, 30)}"
        self.settings = {word: phrase(draw) for word in draw.sample(WORDS, draw.randint(2, 4))}

    def on_bills(self):
        return {"bills": self.bills}

    def on_clients(self):
        return [{"id": 700 + 7 * at + self.seed, "name": it} for at, it in enumerate(self.clients)]

    def on_notes(self):
        lines = "".join(f"{word}\n" for word in self.settings)
        return {"text": f"name\n{lines}"} if self.seed % 2 else (404, {})

    def on_account(self):
        return {"balance": 300 + 200 * (self.seed % 2) + self.random.randint(0, 60)}

    def on_file(self, name):
        lines = [f"{key} = {value}\n" for key, value in self.settings.items()]
        table = "".join(f"{row['title']},{row['amount']}\n" for row in self.bills)
        texts = {
            "app.ini": "".join([lines[0], f'version = "{self.version}"\n', *lines[1:]]),
            "app.json": json.dumps(self.settings, indent=2) + "\n",
            "bills.csv": f"title,amount\n{table}",
        }
        return {"content": encoded(texts[name])}


def inputs_for(seed, names):
    ledger, draw = Ledger(seed), random.Random(seed)
    every = {
        "client": ledger.clients[seed % 2],
        "limit": sorted(row["amount"] for row in ledger.bills)[2] + 1,
        "price": draw.randint(400, 460),
        "keep": 1 + seed % 2,
        "days": draw.randint(2, 40),
        "day": f"2021-0{draw.randint(1, 9)}-1{draw.randint(0, 9)}",
        "title": phrase(draw).title(),
        "key": f"key{seed}",
        "version": f"{seed + 10}.0.{draw.randint(0, 9)}" + "-rc1" * (seed % 2),
        "people": [f"{word}{seed}x" for word in draw.sample(WORDS, 2 + seed % 3)],
    }
    return plain({name: every[name] for name in names})


def bills(send):
    return send("bills")["response"]["bills"]


def read(send, name):
    return decoded(send("file", name=name)["response"]["content"])


def taught(simulate, task, service=Ledger):
    """The simulation of a task, whose parameters after `send` name its inputs, and its report."""
    names = task.__code__.co_varnames[1 : task.__code__.co_argcount]
    perform = staticmethod(lambda send, inputs: task(send, **inputs))
    simulation = simulate(type("Task", (service,), {"task": perform}))
    simulation.inputs = lambda seed, size: inputs_for(seed, names)
    return simulation, simulation.learn()
