import sqlite3
import stat
import subprocess
import sys
from unittest import mock

import pytest

from tests.support.projects import request, typed_project
from wirebench_core import Workbench
from wirebench_core.errors import WirebenchError
from wirebench_core.history import Filter


@pytest.fixture
def pinged(cli, httpbin):
    files = {
        **request("Ping", "method: GET\nurl: /get\n"),
        **request("Uuid", "method: GET\nurl: /uuid\n"),
    }
    typed_project(cli, httpbin, files)


def database(tmp_path):
    (file,) = (tmp_path / "_history").glob("*.sqlite3")
    return file


def test_entries_are_listed_newest_first_filtered_and_counted(cli, pinged):
    ids = [cli.json("send", item)["historyId"] for item in ("Ping", "Uuid", "Ping")]
    listed = cli.json("history", "list", "--item", "PING", "--limit", 1)
    assert ([entry["id"] for entry in listed["entries"]], listed["total"]) == ([ids[2]], 2)
    assert listed["entries"][0]["tags"] == ["cli"]


def test_a_diff_names_what_changed_and_obeys_ignore(cli, pinged):
    ids = [cli.json("send", "Uuid")["historyId"] for _ in range(2)]
    compared = cli.json("history", "diff", *ids)
    assert [change["path"] for change in compared["changes"]] == ["/uuid"]
    assert [compared[end]["id"] for end in ("from", "to")] == ids
    quiet = cli.json("history", "diff", *ids, "--ignore", "/uuid")
    assert (quiet["changes"], quiet["ignored"]) == ([], 1)


def test_only_prune_trims(cli, pinged):
    ids = [cli.json("send", "Ping")["historyId"] for _ in range(3)]
    assert cli.json("history", "prune", "--keep", 1) == {"removed": 2}
    assert cli.json("history", "show", ids[2])["status"] == 200
    assert cli("history", "show", ids[0]).error_code == "history-entry-not-found"


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_only_the_owner_can_read_it(cli, pinged, tmp_path):
    cli.json("send", "Ping")
    assert stat.S_IMODE(database(tmp_path).stat().st_mode) == 0o600


def test_a_damaged_history_never_stops_a_send(cli, pinged, tmp_path):
    cli.json("send", "Ping")
    database(tmp_path).write_bytes(b"not a database" * 100)
    ran = cli("send", "Ping", "--json")
    assert (ran.code, ran.json["status"], "historyId" in ran.json) == (0, 200, False)
    assert "move it away" in ran.err
    assert database(tmp_path).read_bytes() == b"not a database" * 100


def test_a_busy_history_still_returns_the_result(cli, pinged, tmp_path, monkeypatch):
    monkeypatch.setattr("wirebench_core.history.store._BUSY_SECONDS", 0.05)
    cli.json("send", "Ping")
    holder = sqlite3.connect(database(tmp_path))
    holder.execute("BEGIN EXCLUSIVE")
    sent = cli.json("send", "Ping")
    holder.close()
    assert "historyId" not in sent
    assert "Another process holds" in sent["notes"][0]


def test_writers_that_queued_behind_a_busy_history_do_not_each_wait(cli, pinged, monkeypatch):
    sent = cli.json("send", "Ping")
    busy = sqlite3.OperationalError()
    busy.sqlite_errorname = "SQLITE_BUSY"
    with Workbench(cli.project) as bench:
        history = bench.history
        entry = history.get(sent["historyId"])
        # The clock as two writers read it: both come at 1, and the first gives up at 4.
        clock = mock.Mock(**{"monotonic.side_effect": [1, 4, 1, 5]})
        monkeypatch.setattr("wirebench_core.history.store.time", clock)
        with mock.patch.object(history, "_connection") as connection:
            connection.execute.side_effect = busy
            for _ in range(2):
                with pytest.raises(WirebenchError, match="history-busy"):
                    history.add(entry)
        assert connection.execute.call_count == 1
        history.add(entry)
        assert history.newest(Filter(), 20)[1] == 2


def test_eight_processes_writing_one_new_history_lose_nothing(cli, pinged):
    program = (
        "import sys, wirebench_core\n"
        "bench = wirebench_core.Workbench()\n"
        "bench.pipeline, print(flush=True), sys.stdin.read()\n"
        "for _ in range(5):\n"
        "    assert bench.send('Ping')['historyId']\n"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", program], **pipes) for _ in range(8)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 8
    assert cli.json("history", "list")["total"] == 40
