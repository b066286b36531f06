"""Puts a whole container folder in place in one step, so that a kill leaves the old or the new."""

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from wirebench_core.project import layout
from wirebench_core.toolbox import files

_SCRATCH_PREFIX = ".new-"
_ABANDONED_SECONDS = 600


@contextmanager
def staged(root: Path, folder: Path, *, replace: bool) -> Iterator[Path]:
    """Yield a hidden folder to fill, which then becomes `folder`.

    With `replace` it starts as a copy of `folder`; without, `folder` must not exist.
    """
    scratch = files.inside(root, folder).with_name(_SCRATCH_PREFIX + os.urandom(6).hex())
    stage = scratch / "stage"
    try:
        _sweep(folder.parent)
        scratch.mkdir(parents=True)
        (scratch / ".gitignore").write_text("*\n")
        if replace:
            shutil.copytree(folder, stage, symlinks=True)
        else:
            stage.mkdir()
        yield stage
        if replace:
            _swap(stage, folder)
        else:
            stage.rename(folder)
    except OSError as error:
        raise files.write_failed(folder, error) from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _sweep(parent: Path) -> None:
    """Delete what killed imports left. A young folder may be another import's, still at work."""
    for scratch in parent.glob(f"{_SCRATCH_PREFIX}{'[0-9a-f]' * 12}"):
        if time.time() - scratch.lstat().st_mtime > _ABANDONED_SECONDS:
            shutil.rmtree(scratch, ignore_errors=True)


def _swap(stage: Path, folder: Path) -> None:
    set_aside = folder.with_name(layout.SET_ASIDE_PREFIX + folder.name)
    shutil.rmtree(set_aside, ignore_errors=True)
    folder.rename(set_aside)
    try:
        stage.rename(folder)
    except OSError:
        set_aside.rename(folder)
        raise
    # Under the stage's name, what is left of the old folder can never be taken for a whole one.
    set_aside.rename(stage)


def write_new(stage: Path, folder: Path, contents: Mapping[str, bytes]) -> None:
    """Create files in a staged folder. Nothing there is replaced, and no link is followed out."""
    files.inside(stage, folder).mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        if "/" in name or "\\" in name:
            files.inside(stage, folder / name).parent.mkdir(parents=True, exist_ok=True)
        with open(os.path.join(folder, name), "xb") as file:
            file.write(content)
