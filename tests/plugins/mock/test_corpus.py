"""Every operation of the public contracts, called against the contract's own mock."""

import csv
import gc

import pytest

from wirebench_core.errors import WirebenchError
from wirebench_core.schemas.sample import sample
from wirebench_core.workbench import Workbench
from wirebench_mock.server import serving
from wirebench_mock.verbs import MockInput

pytestmark = pytest.mark.corpus

SAME_PATH = "Its path differs from another's only after a #, and the request fits both."
IMPOSSIBLE = "The contract wants a body that is both a string and an integer."
EXCEPTIONS = {
    ("box", "GET /shared_items#app_items"): SAME_PATH,
    ("box", "GET /shared_items#folders"): SAME_PATH,
    ("box", "GET /shared_items#web_links"): SAME_PATH,
    ("box", "POST /metadata_templates/schema#classifications"): SAME_PATH,
    ("schema-types-3-0", "PATCH /anything/quirks/polymorphism"): IMPOSSIBLE,
    ("schema-types-3-0", "PUT /anything/quirks/polymorphism"): IMPOSSIBLE,
    ("schema-types-3-1", "PATCH /anything/quirks/polymorphism"): IMPOSSIBLE,
    ("schema-types-3-1", "PUT /anything/quirks/polymorphism"): IMPOSSIBLE,
    ("stripe", "POST /v1/billing_portal/configurations"): (
        "The sample's required members are empty objects, which a form cannot spell."
    ),
}
"""By contract and operation: why the round trip cannot succeed."""


@pytest.fixture(autouse=True)
def calm_collector():
    """The pace that the command sets for itself, which suits a process full of contracts."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000, 20, 20)
    yield
    gc.set_threshold(*usual)


def fault_of(bench, target):
    """What went wrong in a call with sample arguments, if anything."""
    arguments = sample(target.operation.input, target.contract.definitions)
    try:
        called = bench.call(target.ref, arguments, environment="mock")
        verdict = bench.invoke("validate", {"historyId": called["historyId"]})
    except WirebenchError as error:
        return str(error)
    declared = list(target.operation.outputs)
    is_due = declared and declared[0] == str(called["status"])
    if not (called["ok"] or is_due) or called["status"] in (400, 415):
        return f"{called['status']} {called.get('fault') or called.get('result')}"
    return None if verdict["valid"] else str(verdict["problems"][0])


def faults_of(file, folder):
    """For each operation of a contract, by its key."""
    folder.mkdir()
    with Workbench(folder) as bench:
        bench.invoke("import", {"source": str(file), "name": "Service"})
        bench.reload()
        listed = bench.catalog.operations(bench.project.container("Service"))
        if not listed:
            return {}
        with serving(bench, MockInput(quiet=True)) as urls:
            bench.invoke("env set", {"name": "mock", "endpoint": urls})
            bench.reload()
            return {each.entry.key: fault_of(bench, bench.catalog.load(each)) for each in listed}


@pytest.mark.timeout(900)
def test_a_call_to_its_own_mock_gives_a_valid_reply(corpus, tmp_path):
    with (corpus / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    entries = [row["entry"] for row in rows if row["kind"] in ("wsdl", "openapi")]
    outcomes = {
        (entry.split("/")[1], key): fault
        for number, entry in enumerate(entries)
        for key, fault in faults_of(corpus / entry, tmp_path / str(number)).items()
    }
    failed = {key: fault for key, fault in outcomes.items() if fault}
    assert {key: fault for key, fault in failed.items() if key not in EXCEPTIONS} == {}
    assert failed.keys() == EXCEPTIONS.keys()
    assert len(outcomes) > 6000
    assert len(failed) <= 0.01 * len(outcomes)
