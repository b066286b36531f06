"""Real contracts, compared with themselves, with reordered copies and with mutated ones."""

import csv
import shutil
from collections import Counter
from random import Random

import pytest
from lxml import etree

from tests.plugins.contract_diff.mutations import OpenApi, Wsdl, reverse_declarations, reversed_keys
from wirebench_contract_diff.affected import compare_in_project
from wirebench_core.toolbox import jsontext, yamltext
from wirebench_core.workbench import Workbench

pytestmark = pytest.mark.corpus

BYTES_TO_MUTATE = 1_000_000
"""A small contract gets several mutations, and a large one gets one."""


def copies(corpus, kind, folder):
    """Each contract's entry file in a scratch copy, and its size."""
    with (corpus / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["kind"] == kind]
    assert rows
    shutil.copytree(corpus / kind, folder / kind, copy_function=shutil.copyfile)
    return [(folder / row["entry"], int(row["bytes"])) for row in rows]


def compiled(path):
    with Workbench() as bench:
        return bench.read_contract(str(path))[1]


def compare_contracts(old, new):
    with Workbench() as bench:
        return compare_in_project(bench, [], old, new)


def document(path):
    text = path.read_text(encoding="utf-8-sig")
    return jsontext.parse(text) if text.lstrip().startswith("{") else yamltext.load(text)


def reorder_openapi(path):
    editor = OpenApi(path, reversed_keys(document(path)))
    editor.save()
    return editor


def reorder_wsdl(path):
    for file in path.parent.rglob("*"):
        if file == path or file.suffix == ".xsd":
            tree = etree.parse(file)
            reverse_declarations(tree.getroot())
            tree.write(file, encoding="utf-8")
    return Wsdl(path)


@pytest.mark.parametrize(
    ("kind", "reorder"), [("openapi", reorder_openapi), ("wsdl", reorder_wsdl)]
)
def test_order_is_no_change_and_each_mutation_is_found(corpus, tmp_path, kind, reorder):
    faults = []
    tried = Counter()
    for path, size in copies(corpus, kind, tmp_path):
        original = compiled(path)
        editor = reorder(path)
        for same in (original, compiled(path)):
            faults += [(path, change) for change in compare_contracts(original, same).changes[:3]]
        count = max(1, min(8, BYTES_TO_MUTATE // size))
        for expected in editor.mutations(Random(path.parent.name), count):
            tried[expected.kind] += 1
            changes = compare_contracts(original, compiled(path)).changes
            if not expected.is_among(changes):
                faults.append((path, expected, changes[:3]))
    assert not faults, "\n".join(map(str, faults))
    assert len(tried) >= 5
    assert tried.total() > 100
