"""Every public SoapUI project imports whole, into a project that loads. Nothing is sent."""

import csv

import pytest

from wirebench_core.workbench import Workbench
from wirebench_runner.sequences.loading import Library

pytestmark = pytest.mark.corpus


def test_each_project_imports_with_its_count_and_loads(cli, corpus, monkeypatch):
    with (corpus / "collections/MANIFEST.tsv").open(encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["kind"] == "soapui"]
    assert rows
    for number, row in enumerate(rows):
        (folder := cli.project / str(number)).mkdir()
        monkeypatch.chdir(folder)
        source = corpus / "collections" / row["entry"]
        cli.json("import", source)
        with Workbench(folder) as bench:
            assert len(list(bench.project.requests())) == int(row["requests"]), row["entry"]
            files = list(folder.glob("sequences/*.sequence.yaml"))
            assert len(files) >= source.read_text("utf-8").count("<con:testCase ")
            for file in files:
                Library(bench).get(file.name)
        rehearsed = cli("run", ".", "--dry-run")
        assert rehearsed.code in (0, 3), rehearsed.err
        assert "unknown key" not in rehearsed.err.lower()
        if (folder / "mocks").exists():
            checked = cli("mock", "check")
            assert checked.code in (0, 1), checked.err
