"""What holds for every protocol: it loads lightly, and its sends obey the pipeline."""

import socket
import socketserver
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from wirebench_core.errors import SendError, WirebenchError
from wirebench_core.model.shown import MASK
from wirebench_core.plugins import Plugins
from wirebench_core.project import layout
from wirebench_core.testing.specimen import ENVIRONMENT, Specimen, Trial, contents_of
from wirebench_core.toolbox import jsontext
from wirebench_core.workbench import Workbench

_SECRET = "conformance-4f9a27c1"
_LIST_MODULES = "import sys, wirebench_core.plugins as p; p.Plugins(); print(*sys.modules)"


class SendConformance:
    """Subclass it as `TestSomething`, with a fixture `specimen` that gives a `Specimen`."""

    @pytest.fixture
    def trial(
        self, specimen: Specimen, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> Iterator[Trial]:
        monkeypatch.setenv("WIREBENCH_CACHE_DIR", str(tmp_path / "cache"))
        trial = Trial(specimen, tmp_path / "trial")
        with trial.bench:
            yield trial

    def test_it_loads_without_its_libraries(self, specimen: Specimen) -> None:
        (plugin,) = [each for each in Plugins().found if each.name == specimen.plugin]
        assert (plugin.status, plugin.problem) == ("active", None)
        loaded = subprocess.check_output([sys.executable, "-c", _LIST_MODULES], text=True).split()
        assert getattr(plugin.module, "__name__", None) in loaded
        assert not set(specimen.heavy) & set(loaded)

    def test_a_request_is_listed_sent_and_recorded(self, trial: Trial) -> None:
        rows = trial.bench.invoke("operations")["operations"]
        assert any(trial.item in row["items"] for row in rows)
        sent = trial.send()
        assert (sent["outcome"], sent["kind"]) == ("passed", trial.container.kind)
        entry = trial.bench.history.get(sent["historyId"])
        assert (entry.item, entry.ok, entry.response.text) == (trial.item, True, sent["body"])

    def test_an_assertion_can_fail_it(self, trial: Trial) -> None:
        trial.edit_request({"assertions": [{"type": "status", "equals": 599}]})
        assert trial.send()["outcome"] == "failed"

    def test_it_matches_its_golden_or_says_that_it_has_none(self, trial: Trial) -> None:
        if not trial.bench.plugins.protocol(trial.container.kind).goldens:
            assert trial.send(baseline=True)["baseline"]["status"] == "unsupported"
            return
        assert trial.send(baseline=True)["baseline"]["status"] == "missing"
        trial.bench.invoke("snapshot save", {"item": trial.item})
        assert trial.send(baseline=True)["baseline"]["status"] == "matched"

    def test_the_endpoint_may_hold_placeholders(self, trial: Trial) -> None:
        trial.point_at("${address}")
        properties = {"properties": {"address": trial.specimen.endpoint}}
        trial.edit(trial.root / layout.PROJECT_FILE, properties)
        assert trial.send()["outcome"] == "passed"

    def test_auth_is_sent_and_never_shown(
        self, trial: Trial, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        if trial.specimen.auth is None:
            trial.edit(trial.container.file, {"auth": {"type": "basic", "username": "a"}})
            with pytest.raises(WirebenchError, match="unsupported-feature"):
                trial.send()
            return
        masks_without_auth = _masks_in_request(trial, trial.send())
        trial.edit(trial.container.file, {"auth": trial.specimen.auth})
        with pytest.raises(WirebenchError, match="secret-missing"):
            trial.send()
        monkeypatch.setenv("WIREBENCH_SECRET_CONFORMANCE", _SECRET)
        sent = trial.send()
        assert _masks_in_request(trial, sent) > masks_without_auth
        kept = [jsontext.encode(sent), *contents_of(trial.history).values()]
        assert not any(_SECRET.encode() in content for content in kept)

    def test_a_closed_port_is_an_error_that_may_be_retried(self, trial: Trial) -> None:
        with socket.socket() as reserved:
            reserved.bind(("127.0.0.1", 0))
            _point_at_socket(trial, reserved)
            with pytest.raises(SendError) as raised:
                trial.send()
        assert not raised.value.delivered

    def test_a_silent_server_ends_at_the_deadline(self, trial: Trial) -> None:
        trial.edit(trial.root / layout.PROJECT_FILE, {"settings": {"defaultTimeoutMs": 100}})
        with socket.create_server(("127.0.0.1", 0)) as listener:
            _point_at_socket(trial, listener)
            with pytest.raises(SendError, match=r"^timeout: "):
                trial.send()

    def test_a_server_that_hangs_up_is_an_error(self, trial: Trial) -> None:
        with socketserver.TCPServer(("127.0.0.1", 0), socketserver.BaseRequestHandler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                _point_at_socket(trial, server.socket)
                with pytest.raises(SendError):
                    trial.send()
            finally:
                server.shutdown()

    def test_without_the_plugin_its_files_are_left_alone(self, trial: Trial) -> None:
        before = contents_of(trial.root)
        plugins = Plugins(without=[trial.specimen.plugin])
        with Workbench(trial.root, history_dir=trial.history, plugins=plugins) as bench:
            assert "no active plugin" in bench.invoke("operations")["notes"][0]
            with pytest.raises(WirebenchError, match="unsupported-kind"):
                bench.send(trial.item, environment=ENVIRONMENT)
        assert contents_of(trial.root) == before


def _masks_in_request(trial: Trial, sent: jsontext.JsonObject) -> int:
    entry = trial.bench.history.get(sent["historyId"])
    return str([entry.url, entry.request.headers, entry.request.text]).count(MASK)


def _point_at_socket(trial: Trial, bound: socket.socket) -> None:
    address = f"127.0.0.1:{bound.getsockname()[1]}"
    trial.point_at(urlsplit(trial.specimen.endpoint)._replace(netloc=address).geturl())
