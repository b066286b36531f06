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
