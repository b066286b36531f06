"""Every public collection imports with its count, into a project that loads. Nothing is sent."""

import csv

import pytest

from wirebench_core.model.request import BrokenRequest
from wirebench_core.workbench import Workbench
from wirebench_runner.sequences.loading import Library

pytestmark = pytest.mark.corpus


@pytest.mark.parametrize("kind", ["postman", "postman-environment", "bruno", "har", "curl"])
def test_each_file_imports_with_its_count(cli, corpus, monkeypatch, kind):
    with (corpus / "collections/MANIFEST.tsv").open(encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["kind"] == kind]
    assert rows
    found, expected = {}, {row["entry"]: int(row["requests"] or 0) for row in rows}
    for number, entry in enumerate(expected):
        (folder := cli.project / str(number)).mkdir()
        monkeypatch.chdir(folder)
        if (ran := cli("import", corpus / "collections" / entry)).code:
            found[entry] = ran.err
            continue
        with Workbench(folder) as bench:
            requests = list(bench.project.requests())
            broken = [each.error.message for each in requests if isinstance(each, BrokenRequest)]
            found[entry] = broken or len(requests)
            for file in folder.glob("sequences/*.sequence.yaml"):
                Library(bench).get(file.name)
    wrong = [f"{entry}: {count}" for entry, count in found.items() if count != expected[entry]]
    assert not wrong, "\n".join(wrong)
