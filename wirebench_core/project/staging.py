"""Puts a whole container folder in place in one step, so that a kill leaves the old or the new."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from wirebench_core.project import layout
from wirebench_core.toolbox import files


@contextmanager
def staged(root: Path, folder: Path, *, replace: bool) -> Iterator[Path]:
    """Yield a hidden folder to fill, which then becomes `folder`.

    With `replace` it starts as a copy of `folder`; without, `folder` must not exist.
    """
    stage = files.inside(root, folder).with_name(f".new-{os.urandom(6).hex()}")
    try:
        if replace:
            shutil.copytree(folder, stage, symlinks=True)
        else:
            stage.mkdir(parents=True)
        yield stage
        if replace:
            _swap(stage, folder)
        else:
            stage.rename(folder)
    except OSError as error:
        raise files.write_failed(folder, error) from None
    finally:
        shutil.rmtree(stage, ignore_errors=True)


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
        with open(os.path.join(folder, name), "xb") as file:
            file.write(content)
