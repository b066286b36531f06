"""What also holds for a protocol that imports contracts."""

from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from wirebench_core.errors import WirebenchError
from wirebench_core.plugins import Plugins
from wirebench_core.schemas.bundle import bundle
from wirebench_core.testing.sends import SendConformance
from wirebench_core.testing.specimen import ENVIRONMENT, Specimen, Trial
from wirebench_core.toolbox import jsontext
from wirebench_core.workbench import Workbench

_FOREIGN = (b"", b"[1]", b'{"name": "other"}', b"<other/>", b"other: [", b"\x00\xff\xfe")


class ContractConformance(SendConformance):
    """Its specimen has a `source`, an `operation` and that operation's `arguments`."""

    def test_other_formats_are_left_to_other_plugins(
        self, specimen: Specimen, tmp_path: Path
    ) -> None:
        with Workbench(plugins=Plugins(only=[specimen.plugin])) as bench:
            for content in _FOREIGN:
                (tmp_path / "foreign").write_bytes(content)
                with pytest.raises(WirebenchError, match="unknown-format"):
                    bench.read_contract(str(tmp_path / "foreign"))

    def test_every_schema_is_valid_and_its_references_resolve(self, trial: Trial) -> None:
        contract = trial.bench.catalog.contract(trial.container)
        for operation in contract.operations.values():
            assert operation.input.get("type") == "object"
            for schema in (operation.input, *operation.outputs.values()):
                whole = bundle(schema, contract.definitions)
                Draft202012Validator.check_schema(whole)
                assert all(name in contract.definitions for name in whole.get("$defs", ()))

    def test_every_operation_has_a_saved_request_and_a_sample(self, trial: Trial) -> None:
        for row in trial.bench.invoke("operations")["operations"]:
            assert row["items"]
            for optional in ("required", "all"):
                asked = {"operation": row["ref"], "optional": optional}
                arguments = trial.bench.invoke("generate", asked)["arguments"]
                assert trial.bench.catalog.find(row["ref"]).checker.problems(arguments) == []

    def test_the_contract_compiles_again_from_the_project(
        self, trial: Trial, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        imported = _compiled(trial)
        monkeypatch.setenv("WIREBENCH_CACHE_DIR", str(tmp_path / "empty"))
        trial.bench.reload()
        assert _compiled(trial) == imported

    def test_a_call_has_a_result_and_valid_messages(self, trial: Trial) -> None:
        called = trial.call()
        assert called["ok"]
        assert "result" in called
        checked = trial.bench.invoke("validate", {"historyId": called["historyId"]})
        assert (checked["checked"], checked["problems"]) == (True, [])
        asked = {"historyId": called["historyId"], "direction": "request"}
        assert trial.bench.invoke("validate", asked)["problems"] == []

    def test_a_malformed_response_is_not_valid(self, trial: Trial) -> None:
        assert not trial.bench.invoke("validate", {"operation": trial.ref, "text": "{<"})["valid"]

    def test_an_unknown_argument_is_refused(self, trial: Trial) -> None:
        arguments = {**trial.specimen.arguments, "notInTheContract": 1}
        with pytest.raises(WirebenchError, match="invalid-input"):
            trial.bench.call(trial.ref, arguments, environment=ENVIRONMENT)


def _compiled(trial: Trial) -> jsontext.Json:
    contract = trial.bench.catalog.contract(trial.container)
    return jsontext.plain([dict(contract.operations), dict(contract.definitions)])
