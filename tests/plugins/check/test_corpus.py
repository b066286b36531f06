"""`check` of each public contract against the contract's own mock."""

import csv

import pytest

from wirebench_core.workbench import Workbench
from wirebench_mock.server import serving
from wirebench_mock.verbs import MockInput

pytestmark = pytest.mark.corpus

OPERATIONS, SENDS = 12, 120
"""About how many a contract gets, so that the largest ones do not take minutes."""


def crashes_of(file, folder):
    folder.mkdir()
    with Workbench(folder) as bench:
        bench.invoke("import", {"source": str(file), "name": "Service"})
        bench.reload()
        listed = bench.catalog.operations(bench.project.container("Service"))
        refs = [each.ref for each in listed if each.entry.has_tool]
        if not (refs := refs[:: len(refs) // OPERATIONS + 1]):
            return []
        with serving(bench, MockInput(quiet=True)) as urls:
            bench.invoke("env set", {"name": "mock", "endpoint": urls})
            bench.reload()
            cases = max(SENDS // len(refs), 1)
            options = {"environment": "mock", "writes": True, "seed": 1, "maxCases": cases}
            checked = bench.invoke("check", {**options, "selectors": refs, "quiet": True})
    errors = [(row["path"], row["error"]) for row in checked["requests"] if row.get("error")]
    return errors + [each for each in checked["findings"] if each["kind"] == "crash"]


@pytest.mark.timeout(900)
def test_no_contract_crashes_the_check_or_its_own_mock(corpus, tmp_path):
    with (corpus / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    entries = [row["entry"] for row in rows if row["kind"] in ("wsdl", "openapi")]
    crashes = {
        entry: crashes_of(corpus / entry, tmp_path / str(number))
        for number, entry in enumerate(entries)
    }
    assert len(crashes) > 70
    assert {entry: found for entry, found in crashes.items() if found} == {}
