import stat
import sys

import pytest

from wirebench_core.toolbox import files


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_a_rewritten_file_keeps_its_permissions(tmp_path):
    path = tmp_path / "local.yaml"
    path.touch(mode=0o600)
    files.write_atomically(path, b"new")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)


def test_a_folder_may_be_named_like_a_missing_users_home(cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert cli("init", "~no-such-user").code == 0
    assert (tmp_path / "~no-such-user/wirebench.yaml").exists()
    assert cli.json("operations", "--project", "~no-such-user")["operations"] == []
