"""`workflow demo`: the whole cycle on the `ops` terminal, through the same verbs as the tools."""

import tempfile
from pathlib import Path

from wirebench_core.project.writing import create_project
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_workflows import verbs
from wirebench_workflows.results import Demonstrated


def _order(customer: str, items: dict[str, int], **fields: str) -> JsonObject:
    return {
        "customer": customer,
        "items": [{"sku": sku, "quantity": quantity} for sku, quantity in items.items()],
        "fields": [{"name": name, "value": value} for name, value in fields.items()],
    }


_RECORDED = (
    _order("acme", {"SKU-11": 2}, country="DE"),
    _order("bolt", {"SKU-23": 1, "SKU-30": 4}, country="FR", carrier="DHL"),
    _order("cove", {"SKU-42": 3, "SKU-57": 1, "SKU-68": 6}, country="nl"),
    _order("dune", {"SKU-70": 5, "SKU-81": 2}, carrier="ups", country="SE", dock="B4"),
    _order("echo", {"SKU-94": 1, "SKU-15": 7}, dock="A1", country="IT"),
)
_NEW = _order("fern", {"SKU-26": 9, "SKU-37": 1, "SKU-48": 2, "SKU-50": 3}, country="pt", gate="G7")


def demonstrate(outer: Workbench) -> Demonstrated:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        create_project(root)
        with Workbench(root, history_dir=Path(folder, "history"), plugins=outer.plugins) as bench:
            recordings = [record_order(bench, "ops", order) for order in _RECORDED]
            report = bench.perform(verbs.compile_, {"protocol": "ops"})
            run = {"protocol": "ops", "inputs": _NEW}
            return Demonstrated(
                recordings=recordings,
                compile=report,
                run=bench.perform(verbs.run, {**run, "goal": "submitted"}),
                escalation=bench.perform(verbs.run, {**run, "goal": "refunded"}),
            )


def record_order(bench: Workbench, name: str, order: JsonObject) -> list[str]:
    """Place an order step by step, as an agent would. Returns the commands that it took."""
    commands = []

    def send(line: str) -> JsonObject:
        stepped = bench.perform(verbs.step, {"protocol": name, "target": "ops", "command": line})
        commands.append(stepped.command)
        reply: JsonObject = stepped.response
        return reply

    send("LOGIN")
    started = send(f"START_ORDER {order['customer']}")
    for item in order["items"]:
        if substitute := send(f"ADD_ITEM {item['sku']} {item['quantity']}").get("substitute"):
            send(f"SUBSTITUTE {substitute}")
    for field in order["fields"]:
        send(f"SET_FIELD {field['name']} {field['value']}")
    send("REVIEW")
    while "suggestion" in (fault := send("VALIDATE")):
        send(f"CORRECT {fault['field']} {fault['suggestion']}")
    submitted = send(f"SUBMIT {started['order']}")
    send(f"FINALIZE {submitted['confirmation']}")
    bench.perform(verbs.record_done, {"protocol": name, "goal": "submitted", "inputs": order})
    return commands
