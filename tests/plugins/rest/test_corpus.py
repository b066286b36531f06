"""Every operation of the public contracts, judged against its original schemas by a library."""

import csv
import json
from decimal import Decimal
from functools import cache
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit
from urllib.request import url2pathname

import pytest
from openapi_schema_validator import OAS30WriteValidator, OAS31Validator
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT202012

from tests.support.tool_rules import violations
from wirebench_core.schemas.sample import sample
from wirebench_core.schemas.tool import tool_schema
from wirebench_core.toolbox import jsontext, yamltext
from wirebench_core.workbench import Workbench

pytestmark = pytest.mark.corpus

GROUPS = {"path": "path", "query": "query", "header": "headers", "cookie": "cookies"}
IGNORED_HEADERS = ("accept", "authorization", "content-type")

AMBIGUOUS = (
    "The contract's oneOf has open branches that require nothing, so an object matches just one "
    "only if it gives a property of the other a wrong type."
)
IMPOSSIBLE = "The contract wants a body that is both a string and an integer."
EXCEPTIONS = {
    ("discriminators", "PATCH /embedded-discriminator"): (
        "The validator does not see a discriminator that the open branches of a oneOf inherit."
    ),
    ("discriminators", "PATCH /mapping-of-schema-names"): (
        "The validator takes a schema's name in a mapping for a file."
    ),
    ("jira-cloud", "POST /rest/api/3/screenscheme"): (
        "The contract requires defaultScreen, and forbids it with additionalProperties."
    ),
    ("jira-cloud", "PUT /rest/api/3/field/{fieldId}/context/defaultValue"): (
        "The contract forbids every property beside a oneOf whose branches require some."
    ),
    ("polymorphism", "POST /anything/one-of-object"): AMBIGUOUS,
    ("polymorphism", "POST /anything/one-of-object-ref"): AMBIGUOUS,
    ("schema-types-3-0", "PATCH /anything/quirks/polymorphism"): IMPOSSIBLE,
    ("schema-types-3-0", "PUT /anything/quirks/polymorphism"): IMPOSSIBLE,
    ("schema-types-3-1", "PATCH /anything/quirks/polymorphism"): IMPOSSIBLE,
    ("schema-types-3-1", "PUT /anything/quirks/polymorphism"): IMPOSSIBLE,
}
"""By contract and operation: why no sensible sample passes."""


@cache
def load(url):
    text = Path(url2pathname(urlsplit(url).path)).read_text("utf-8-sig")
    value = json.loads(text, parse_float=Decimal) if url.endswith(".json") else yamltext.load(text)
    return Resource(value, DRAFT202012)


class Original:
    """A contract as its author wrote it. A place in it is a URL."""

    def __init__(self, file):
        self.url = file.as_uri()
        self.registry = Registry(retrieve=load)
        version = str(self.at(f"{self.url}#").get("openapi", "2.0"))
        root = self.at(f"{self.url}#")
        schemes = root.get("components", {}).get("securitySchemes") or {}
        schemes = schemes or root.get("securityDefinitions", {})
        self.keys = {(each.get("in"), each.get("name")) for each in schemes.values()}
        """The parameters that auth fills, so that no sample holds them."""
        self.validator = OAS31Validator if version >= "3.1" else OAS30WriteValidator

    def at(self, place):
        return self.registry.resolver().lookup(place).contents

    def down(self, place, *steps):
        for step in steps:
            place += "/" + quote(str(step).replace("~", "~0").replace("/", "~1"))
            while isinstance(value := self.at(place), dict) and "$ref" in value:
                place = urljoin(place, value["$ref"])
                place += "#" * ("#" not in place)
        return place

    def errors(self, schema, value):
        found = self.validator(schema, registry=self.registry).iter_errors(value)
        # readOnly speaks only of properties, but the validator applies it to a parameter too.
        found = (error for error in found if error.path or error.validator != "readOnly")
        return [f"{error.json_path}: {error.message[:200]}" for error in found]

    def faults(self, method, path, arguments, content_type):
        path_item = self.down(f"{self.url}#", "paths", path)
        is_usual = method.lower() in self.at(path_item)
        steps = [method.lower()] if is_usual else ["additionalOperations", method]
        operation = self.down(path_item, *steps)
        places = {}
        for holder in (path_item, operation):
            for at in range(len(self.at(holder).get("parameters", ()))):
                place = self.down(holder, "parameters", at)
                places[self.at(place)["in"], self.at(place)["name"]] = place
        if "requestBody" in self.at(operation):
            places["body", ""] = self.down(operation, "requestBody")
        return [
            f"{location} {name} {fault}"
            for (location, name), place in places.items()
            for fault in self._faults(location, name, place, arguments, content_type)
        ]

    def _faults(self, location, name, place, arguments, content_type):
        declared = self.at(place)
        holder = (
            arguments if location == "body" else arguments.get(GROUPS.get(location, "body"), {})
        )
        key = "body" if location == "body" else name
        if key not in holder:
            is_ignored = location == "header" and name.lower() in IGNORED_HEADERS
            is_ignored |= (location, name) in self.keys
            return ["is missing"] if declared.get("required") and not is_ignored else []
        if "content" in declared:
            offered = declared["content"]
            chosen = content_type if content_type in offered else next(iter(offered))
            place = self.down(place, "content", chosen)
        if "schema" in self.at(place):
            return self.errors({"$ref": f"{place}/schema"}, holder[key])
        if declared.get("type") in (None, "file"):
            return []
        return self.errors({k: v for k, v in declared.items() if k != "required"}, holder[key])


@pytest.fixture(scope="module")
def contracts(corpus):
    with open(corpus / "MANIFEST.tsv", encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["kind"] == "openapi"]
    return {
        row["entry"].split("/")[1]: (corpus / row["entry"], int(row["operations"])) for row in rows
    }


def test_every_contract_imports_with_a_saved_request_for_each_operation(cli, contracts):
    assert len(contracts) == 40
    for name, (file, count) in contracts.items():
        (added,) = cli.json("import", file, "--name", name)["added"]
        assert (name, added["operations"], added["requests"]) == (name, count, count)


def test_samples_and_tool_schemas_are_valid(contracts):
    bench = Workbench()
    failed = {}
    for name, (file, _) in contracts.items():
        _, contract = bench.read_contract(str(file))
        original = Original(file)
        for key, operation in contract.operations.items():
            assert violations(tool_schema(operation.input, contract.definitions)) == [], (name, key)
            for optional in ("required", "all"):
                arguments = sample(operation.input, contract.definitions, optional=optional)
                shown = bench.plugins.generate(contract, operation, arguments, "generate").shown
                content_type = shown.get("contentType", "")
                if content_type.endswith("json"):
                    arguments["body"] = jsontext.parse(shown["body"])
                faults = original.faults(shown["method"], shown["path"], arguments, content_type)
                if faults:
                    failed[name, key] = faults
    assert {key: faults for key, faults in failed.items() if key not in EXCEPTIONS} == {}
    assert failed.keys() == EXCEPTIONS.keys()
    assert len(EXCEPTIONS) <= 0.005 * sum(count for _, count in contracts.values())
