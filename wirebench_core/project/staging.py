"""Puts a whole container folder in place in one step, so that a kill leaves the old or the new.

An import works in a hidden scratch folder beside the container. To replace a container, it moves
that into the scratch folder and then moves the stage out. So a scratch folder holds both only if
the import was killed between the two moves. Whatever writes here must hold the write lock.
"""

import io
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

from wirebench_core.errors import RefusedError
from wirebench_core.project import layout
from wirebench_core.toolbox import files

_SCRATCH_PREFIX = ".new-"
_SCRATCH = _SCRATCH_PREFIX + "[0-9a-f]" * 12
_STAGE = "stage"
_OLD = "old"

_Stamps = dict[str, tuple[int, int, int]]


@contextmanager
def staged(root: Path, folder: Path, *, replace: bool) -> Iterator[Path]:
    """Yield a hidden folder to fill, which then becomes `folder`.

    With `replace` it starts as a copy of `folder`, and the swap is refused if `folder` has been
    edited since. Without, `folder` must not exist.
    """
    scratch = files.inside(root, folder).with_name(_SCRATCH_PREFIX + os.urandom(6).hex())
    stage = scratch / _STAGE
    try:
        try:
            (scratch / _OLD).mkdir(parents=True)
            (scratch / ".gitignore").write_text("*\n")
            if replace:
                copied = _stamps(folder)
                shutil.copytree(folder, stage, symlinks=True)
            else:
                stage.mkdir()
            yield stage
            if replace:
                # The first check spares an editor the instant without a folder. The second is
                # final, as no edit can reach the folder once it has moved.
                _refuse_edits(folder, copied, _stamps(folder))
                old = folder.rename(scratch / _OLD / folder.name)
                _refuse_edits(folder, copied, _stamps(old))
            stage.rename(folder)
        finally:
            _clear(scratch)
    except OSError as error:
        raise files.write_failed(folder, error) from None


def write_new(stage: Path, folder: Path, contents: Mapping[str, bytes]) -> None:
    """Create files in a staged folder. Nothing there is replaced, and no link is followed out."""
    _make_folder(stage, folder)
    for name, content in contents.items():
        if "/" in name or "\\" in name:
            files.inside(stage, folder / name).parent.mkdir(parents=True, exist_ok=True)
        # With a size of its own, `open` makes no system calls to choose one.
        with open(os.path.join(folder, name), "xb", io.DEFAULT_BUFFER_SIZE) as file:
            file.write(content)


def _make_folder(stage: Path, folder: Path) -> None:
    """The whole path is resolved only if a step below the stage could lead elsewhere."""
    depth = len(stage.parts)
    steps = folder.parts[depth:]
    on_the_way = accumulate(steps, os.path.join, initial=os.fspath(stage))
    if folder.parts[:depth] != stage.parts or ".." in steps or any(map(_may_lead_out, on_the_way)):
        files.inside(stage, folder)
    folder.mkdir(parents=True, exist_ok=True)


def _may_lead_out(path: str) -> bool:
    """Windows has junctions too, which are no links to `islink`."""
    return os.name == "nt" or os.path.islink(path)


def displaced_in(parent: Path) -> list[Path]:
    """The containers of a folder such as `apis` that an update moved out and did not replace."""
    return [old for scratch in parent.glob(_SCRATCH) for old in _displaced(scratch)]


def recover(root: Path) -> None:
    """Undo what killed imports left in a project."""
    try:
        for scratch in list(root.glob(f"*/{_SCRATCH}")):
            _clear(files.inside(root, scratch))
    except OSError as error:
        raise files.write_failed(root, error) from None


def _displaced(scratch: Path) -> list[Path]:
    return list(scratch.glob(f"{_OLD}/*")) if (scratch / _STAGE).exists() else []


def _clear(scratch: Path) -> None:
    """Delete a scratch folder, once any container that it displaced is safe."""
    for old in _displaced(scratch):
        home = scratch.with_name(old.name)
        old.rename(home.with_name(layout.SET_ASIDE_PREFIX + old.name) if home.exists() else home)
    shutil.rmtree(scratch, ignore_errors=True)


def _stamps(folder: Path) -> _Stamps:
    """The identity, size and time of each file, by its path in the folder."""
    stamps = {}
    start = len(os.fspath(folder)) + 1
    for parent, _, names in os.walk(folder):
        for name in names:
            status = os.lstat(path := os.path.join(parent, name))
            stamps[path[start:]] = (status.st_ino, status.st_size, status.st_mtime_ns)
    return stamps


def _refuse_edits(folder: Path, before: _Stamps, after: _Stamps) -> None:
    if edited := before.items() ^ after.items():
        raise RefusedError(
            "project-changed",
            f"{folder / min(edited)[0]} changed during the update. That edit is kept, and nothing "
            "was updated. Run the command again.",
        )
