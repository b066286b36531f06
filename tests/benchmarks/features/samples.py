"""A small and a large project, each with contracts, a suite, History, a golden and a workflow."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from tests.benchmarks import inputs, suites
from tests.benchmarks.lab import BANK_CODES, GITHUB, PETSTORE, WORKDAY, write
from tests.benchmarks.measuring import MEGABYTE
from wirebench_core.toolbox.ids import new_id
from wirebench_core.workbench import Workbench
from wirebench_workflows.demo import record_order

ITEM = "Shop/Page"
RECORDINGS = 5


@dataclass(frozen=True)
class Size:
    openapi: str
    rest_operation: str
    wsdl: str
    soap_operation: str
    reply_bytes: int
    requests: int
    entries: int
    order_lines: int


SMALL = Size(PETSTORE, "POST /pets", BANK_CODES, "getBank", 1000, 10, 10, 2)
LARGE = Size(
    GITHUB,
    "POST /repos/{owner}/{repo}/issues",
    WORKDAY,
    "Get_Customers",
    MEGABYTE,
    1000,
    10_000,
    50,
)


@dataclass(frozen=True)
class Sample:
    size: Size
    root: Path
    bench: Workbench
    openapi: Path
    wsdl: Path
    reply: str
    """The file that `ITEM` fetches."""
    earlier: str
    later: str
    """Two History entries of `ITEM`, three changes apart. The golden is of the later."""


@contextmanager
def sample(lab, size):
    openapi, wsdl = lab.corpus / size.openapi, lab.corpus / size.wsdl
    shop = lab.file("shop.json", inputs.openapi(lab.url, operations=4))
    root = lab.project(Rest=openapi, Soap=wsdl, Shop=shop)
    reply = f"{root.name}.json"
    request = f"url: /files/{reply}\nassertions: [{{type: status, equals: 200}}]"
    write(root, suites.our_api(lab.url, size.requests))
    write(root, {"apis/Shop/requests/Page.request.yaml": request})
    with Workbench(root) as bench:
        fill_history(bench, "Suite/Folder 0/Request 0", size.entries)
        page = inputs.page_of(size.reply_bytes)
        sends = []
        for version in (inputs.changed(page), page):
            (lab.served / reply).write_text(json.dumps(version))
            sends.append(bench.send(ITEM)["historyId"])
        bench.invoke("snapshot save", {"item": ITEM})
        for number in range(RECORDINGS):
            record_order(bench, "order", order(number, size.order_lines + number % 3))
        assert bench.invoke("workflow compile", {"protocol": "order"})["passed"]
        yield Sample(size, root, bench, openapi, wsdl, reply, *sends)


def fill_history(bench, item, entries):
    entry = bench.history.get(bench.send(item)["historyId"])
    for _ in range(1, entries):
        bench.history.add(structs.replace(entry, id=new_id()))


def order(number, lines):
    """The inputs of one pass through the built-in terminal's task."""
    items = [
        {"sku": f"SKU-{number + 1}{line:02}1", "quantity": 2 + number + line}
        for line in range(lines)
    ]
    fields = [{"name": f"dock{number}{n}", "value": f"B{number}{n}"} for n in range(1 + number % 3)]
    return {"customer": f"customer{number}", "items": items, "fields": fields}
