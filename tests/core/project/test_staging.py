"""What an import writes stays in its stage."""

import pytest

from wirebench_core.errors import ProjectError
from wirebench_core.project.staging import write_new


@pytest.mark.parametrize("folder", ["link", "link/new", "new/../../outside", "../outside/new"])
def test_no_folder_leads_out_of_the_stage(tmp_path, folder):
    stage, outside = tmp_path.resolve() / "stage", tmp_path / "outside"
    stage.mkdir()
    outside.mkdir()
    (stage / "link").symlink_to(outside, target_is_directory=True)
    with pytest.raises(ProjectError, match="leads outside"):
        write_new(stage, stage / folder, {"a.yaml": b"a"})
    assert list(outside.iterdir()) == []
    write_new(stage, stage / "one/two", {"a.yaml": b"a"})
    assert (stage / "one/two/a.yaml").read_bytes() == b"a"
