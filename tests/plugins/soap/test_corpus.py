"""Every operation of the public WSDLs, judged by lxml on the original schemas, and by zeep."""

import csv
import random
from functools import cache

import pytest
import zeep
from lxml import etree

from tests.plugins.soap.envelopes import Codec, meaning, same_arguments
from tests.plugins.soap.mutations import mutate, verdicts
from tests.plugins.soap.original_schemas import XSD, OriginalSchemas
from tests.support.tool_rules import violations
from wirebench_core.model.exchange import Message
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.sample import sample
from wirebench_core.schemas.tool import tool_schema
from wirebench_core.workbench import Workbench
from wirebench_soap.checking.validation import validate

pytestmark = pytest.mark.corpus

DEFECTS = {"iws": {"undefined-reference"}}
"""The contracts whose import has something to report."""


def mend(schema):
    """Undo what keeps lxml from compiling a corpus schema, so that no operation is excused."""
    for node in schema.iter(f"{XSD}attribute"):
        # travelport-air: names end in a space, which XML Schema ignores and libxml2 does not.
        if node.get("name"):
            node.set("name", node.get("name").strip())
    for node in schema.iter(f"{XSD}complexType"):
        # wcf-partner-service: a type has attributes that only an element may have.
        node.attrib.pop("nillable", None)
        node.attrib.pop("type", None)
        # exchange-ews: this model is ambiguous. Its last element's substitutes cover the rest.
        if node.get("name") == "ArrayOfTransitionsType":
            del node[0][:-1]


@pytest.fixture(scope="module")
def rows(corpus):
    with (corpus / "MANIFEST.tsv").open(encoding="utf-8") as file:
        listed = [row for row in csv.DictReader(file, delimiter="\t") if row["kind"] == "wsdl"]
    assert len(listed) == 49
    return {row["entry"].split("/")[1]: {**row, "file": corpus / row["entry"]} for row in listed}


@cache
def compiled(file):
    with Workbench() as bench:
        return bench.read_contract(str(file))[1]


@cache
def samples(file):
    """For each operation and each size of sample: its codec, the arguments and their envelope."""
    contract = compiled(file)
    found = []
    for operation in contract.operations.values():
        codec = Codec(contract, operation)
        for optional in ("required", "all"):
            arguments = sample(operation.input, contract.definitions, optional=optional)
            for part in codec.payload.attachments:
                arguments.pop(part.name, None)
            found.append((operation, codec, arguments, codec.write(arguments)))
    return found


def test_every_contract_imports_with_a_saved_request_for_each_operation(cli, rows):
    for name, row in rows.items():
        imported = cli.json("import", row["file"], "--name", name)
        (added,) = imported["added"]
        assert (added["operations"], added["requests"]) == (int(row["operations"]),) * 2, name
        assert {problem["code"] for problem in imported["problems"]} == DEFECTS.get(name, set())


@pytest.fixture(scope="module")
def judged_samples(rows, tmp_path_factory):
    """For each contract with literal operations: their samples, and lxml's validator."""
    return {
        name: (literal, OriginalSchemas(row["file"], tmp_path_factory.mktemp(name), mend).validator)
        for name, row in rows.items()
        if (literal := [each for each in samples(row["file"]) if not each[1].payload.encoded])
    }


def test_samples_pass_the_original_schemas(judged_samples):
    failures = []
    judged = 0
    for name, (literal, validator) in judged_samples.items():
        for operation, _, _, text in literal:
            judged += 1
            for element in etree.fromstring(text).iterfind("*/*"):
                if not validator.validate(element):
                    failures.append((name, operation.key, validator.error_log[0].message))
    assert failures == []
    assert judged > 4_000


def test_changed_samples_are_valid_just_if_lxml_says_so(rows, judged_samples):
    failures = []
    for name, (literal, validator) in judged_samples.items():
        chance = random.Random(name)
        for operation, _, _, text in chance.choices(literal, k=100):
            document = etree.fromstring(text)
            for element in document.findall("{*}Body/*")[:1]:
                mutate(element, chance)
            ours, theirs = verdicts(compiled(rows[name]["file"]), operation, validator, document)
            if bool(ours) != bool(theirs):
                failures.append((name, operation.key, ours, theirs))
    assert failures == []


def test_samples_pass_our_own_check_and_read_back_unchanged(rows):
    failures = []
    for name, row in rows.items():
        for operation, codec, arguments, text in samples(row["file"]):
            found = validate(compiled(row["file"]), operation, Message.of_text(text), "request")
            is_valid = not found.problems and (found.checked or name in DEFECTS)
            if not (is_valid and same_arguments(arguments, codec.read(text))):
                failures.append((name, operation.key, found))
    assert failures == []


def rewritten_by_zeep(client, text):
    """What zeep writes for what it reads in a Body; None where it cannot do one or the other."""
    document = etree.fromstring(text)
    body = document.find("{*}Body")
    try:
        for node in list(body):
            declaration = client.get_element(node.tag)
            value = declaration.parse(node, client.wsdl.types)
            body.remove(node)
            declaration.render(body, value)
    except (zeep.exceptions.Error, TypeError, ValueError, AttributeError):
        return None
    return etree.tostring(document, encoding="unicode")


@pytest.mark.filterwarnings("ignore::UserWarning:zeep")
def test_zeeps_xml_becomes_json_and_then_the_same_xml(rows):
    failures = []
    compared = 0
    for name, row in rows.items():
        if row["zeep_offline"] != "ok":
            continue
        contract = compiled(row["file"])
        client = zeep.Client(str(row["file"]))
        for operation, codec, _, ours in samples(row["file"]):
            text = None if codec.payload.wrapper else rewritten_by_zeep(client, ours)
            if (
                text is None
                or validate(contract, operation, Message.of_text(text), "request").problems
            ):
                continue
            compared += 1
            arguments = codec.read(text)
            problems = Checker(operation.input, contract.definitions).request_problems(arguments)
            if any(problem.severity == "error" for problem in problems) or meaning(
                codec.write(arguments)
            ) != meaning(text):
                failures.append((name, operation.key, problems))
    assert failures == []
    assert compared > 3_500


def test_tool_schemas_meet_the_rules(rows):
    failures = []
    for name, row in rows.items():
        contract = compiled(row["file"])
        for operation in contract.operations.values():
            if operation.has_tool:
                found = violations(tool_schema(operation.input, contract.definitions))
                failures += [(name, operation.key, each) for each in found]
    assert failures == []
