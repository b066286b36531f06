"""Other systems' charsets, line ends, names and drives, simulated on this one."""

import json
import sqlite3
import subprocess
from functools import partial
from pathlib import PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest
from werkzeug import Response

from wirebench_core.toolbox import files


def contract(url, summary="Upload", tag="files"):
    body = {"content": {"application/octet-stream": {}}}
    operation = {"operationId": "put", "summary": summary, "tags": [tag], "requestBody": body}
    paths = {"/": {"put": {**operation, "responses": {"200": {"description": ""}}}}}
    info = {"title": "Store", "version": "1"}
    return json.dumps({"openapi": "3.1.0", "info": info, "servers": [{"url": url}], "paths": paths})


@pytest.fixture
def store(cli, serve, tmp_path):
    def start(answer, **named):
        (tmp_path / "store.json").write_text(contract(serve.function(answer), **named))
        cli.json("import", tmp_path / "store.json")

    return start


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("Windows-31J", "cp932", "①髙橋"),
        ("Shift_JIS", "cp932", "①髙橋"),
        ("windows-874", "cp874", "ไทย€"),
        ("gb2312", "gbk", "朱镕基"),
        ("ks_c_5601-1987", "cp949", "똠방"),
        ("ISO-8859-1", "cp1252", "“5 €” é"),
        ("ISO-8859-1", "latin-1", "\xc3\x8d"),
        ("cp850", "cp850", "é"),
    ],
)
def test_a_charset_is_read_as_servers_mean_it(cli, store, label, codec, text):
    body = json.dumps([text], ensure_ascii=False).encode(codec)
    store(lambda request: Response(body, content_type=f"application/json; charset={label}"))
    assert cli.json("call", "store_put")["result"] == [text]


def test_a_clone_that_converts_line_ends_sends_the_same_bytes(cli, store, tmp_path):
    seen = []
    store(lambda request: seen.append(request.data) or Response("ok"))
    called = cli.json("call", "store_put", "--args", '{"body": "b25lCnR3bwo="}')
    cli.json("save", called["historyId"], "--name", "Lines")
    git = ["git", "-c", "core.autocrlf=true", "-c", "user.name=a", "-c", "user.email=a@a.test"]
    for words in (["init"], ["add", "."], ["commit", "-m", "a"], ["clone", ".", tmp_path / "copy"]):
        subprocess.run([*git, *words], cwd=cli.project, check=True, capture_output=True)
    cli.json("send", "Lines", "--project", tmp_path / "copy")
    assert seen == [b"one\ntwo\n"] * 2

    for attachment in (cli.project / "attachments").iterdir():
        attachment.write_bytes(attachment.read_bytes().replace(b"\n", b"\r\n"))
    assert (cli("send", "Lines").error_code, len(seen)) == ("attachment-changed", 2)


def test_an_import_adds_to_the_users_own_attributes(cli, store):
    cli.write({".gitattributes": "*.png binary"})
    for _ in range(2):
        store(lambda request: Response())
    lines = (cli.project / ".gitattributes").read_text().splitlines()
    assert (lines[0], lines.count("/apis/** -text")) == ("*.png binary", 1)


@pytest.mark.parametrize("name", ["aux.v1", "COM1 .x", "Retrieve a list of mappings " * 3 + "now"])
def test_windows_can_check_out_what_an_import_writes(cli, store, name):
    store(lambda request: Response(), summary=name, tag=name)
    (file,) = (each.relative_to(cli.project) for each in cli.project.rglob("*.request.yaml"))
    stems = {part.partition(".")[0].strip().lower() for part in file.parts}
    assert (len(str(file)) < 120, stems & {"aux", "com1"}) == (True, set())
    assert cli.json("send", file)["status"] == 200


def test_a_network_path_keeps_its_host():
    path = PureWindowsPath(r"\\files\team share\api.yaml")
    assert PureWindowsPath(str(files.local_path("file://files/team%20share/api.yaml"))) == path


def journal_of(folder):
    (file,) = folder.rglob("*.sqlite3")
    database = sqlite3.connect(file)
    (mode,) = database.execute("PRAGMA journal_mode").fetchone()
    database.close()
    return mode


@pytest.mark.parametrize(("system", "mode"), [("nfs4", "delete"), ("ext4", "wal")])
def test_history_uses_no_shared_memory_on_a_network_drive(
    cli, store, tmp_path, monkeypatch, system, mode
):
    mounts = {"/": "ext4", str(tmp_path.resolve()): system, "/elsewhere/and/longer": "cifs"}
    listed = [SimpleNamespace(mountpoint=at, fstype=mounts[at], opts="rw") for at in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda **_: listed)
    monkeypatch.setenv("WIREBENCH_HISTORY_DIR", str(tmp_path / "kept"))
    store(lambda request: Response())
    assert cli.json("call", "store_put")["historyId"]
    assert journal_of(tmp_path / "kept") == mode


def test_a_history_that_was_moved_to_such_a_drive_opens_whole(cli, store, tmp_path, monkeypatch):
    class Remote(sqlite3.Connection):
        is_alone = False

        def execute(self, statement, *values):
            self.is_alone |= "EXCLUSIVE" in statement
            if not self.is_alone and super().execute("PRAGMA journal_mode").fetchone() == ("wal",):
                error = sqlite3.OperationalError("disk I/O error")
                error.sqlite_errorname = "SQLITE_IOERR_SHMMAP"
                raise error
            return super().execute(statement, *values)

    monkeypatch.setenv("WIREBENCH_HISTORY_DIR", str(tmp_path / "kept"))
    store(lambda request: Response())
    cli.json("call", "store_put")
    with monkeypatch.context() as moved:
        moved.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Remote))
        cli.json("call", "store_put")
    assert (cli.json("history", "list")["total"], journal_of(tmp_path / "kept")) == (2, "delete")
