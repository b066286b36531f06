"""Where a workflow is kept: its driver in the project, and its recordings beside History."""

import hashlib
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal, get_args

import msgspec
from msgspec import structs

from wirebench_core.errors import ProjectError, UsageError, WirebenchError, near_names
from wirebench_core.project.reading import YamlFile
from wirebench_core.toolbox import files, jsontext, yamltext
from wirebench_core.workbench import Workbench
from wirebench_workflows.machine.driver import FORMAT_VERSION, Driver, Evidence, Machine
from wirebench_workflows.pages import folded
from wirebench_workflows.recording import Recording
from wirebench_workflows.targets import all_targets

Event = Literal["drift", "refused"]
"""What has happened since the last driver was activated: the service changed, or a gate failed."""

_SUFFIX = ".workflow.yaml"
_NAME = re.compile(r"\w([\w .-]{0,62}\w)?")


def workflow_names(bench: Workbench) -> list[str]:
    recorded = (path.parent.name for path in _recordings_root(bench).glob("*/0.json"))
    return sorted({*driver_names(bench), *recorded})


def driver_names(bench: Workbench) -> list[str]:
    paths = bench.project.root.glob(f"workflows/[!.]*{_SUFFIX}")
    return sorted(path.name.removesuffix(_SUFFIX) for path in paths)


def readable_drivers(bench: Workbench) -> Iterator[tuple[str, Driver]]:
    """Each active driver, with its name. One that cannot be read is skipped with a warning."""
    for name in driver_names(bench):
        try:
            yield name, Store(bench, name).active()
        except WirebenchError as error:
            bench.console.warn(f"The workflow '{name}' is skipped. {error}")


def hash_of(driver: Driver) -> str:
    """The SHA-256 of a driver's content. Comments, line ends and key order do not count."""
    content = msgspec.json.encode(jsontext.plain(driver), order="sorted")
    return hashlib.sha256(content).hexdigest()


def _refuse_key(file: YamlFile, steps: tuple[str | int, ...], hint: str) -> None:
    """Refuse an unknown key, as ignoring a misspelt condition would change what is sent."""
    raise file.invalid(steps, f"This key is unknown.{hint}")


def _recordings_root(bench: Workbench) -> Path:
    return bench.history.file.with_suffix(".workflows")


class Store:
    def __init__(self, bench: Workbench, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise UsageError(
                "invalid-input",
                f"'{name[:80]}' cannot name a workflow. Use up to 64 letters, digits, '-' and '_'.",
            )
        self.name = name
        self.file = bench.project.root / "workflows" / f"{name}{_SUFFIX}"
        self._bench, self._folder = bench, _recordings_root(bench) / name

    def driver(self) -> Driver | None:
        """The active driver. Its file is read again only when it has changed."""
        if not self.file.exists():
            return None
        status = self.file.stat()
        stamp = (self.file, status.st_mtime_ns, status.st_size, status.st_ino)
        return self._bench.once(stamp, self._read_driver)

    def active(self) -> Driver:
        if driver := self.driver():
            return driver
        hint = near_names(self.name, driver_names(self._bench)) or " Record the task, then compile."
        raise UsageError("workflow-not-compiled", f"'{self.name}' has no active driver.{hint}")

    def activate(self, machine: Machine, evidence: Evidence) -> Driver:
        """Write the next version of the driver, which keeps the caps of the last."""
        parent = self.driver()
        driver = Driver(
            kind="workflow",
            format_version=FORMAT_VERSION,
            name=self.name,
            version=parent.version + 1 if parent else 1,
            parent_hash=hash_of(parent) if parent else None,
            evidence=evidence,
            machine=structs.replace(machine, caps=parent.machine.caps) if parent else machine,
        )
        text = yamltext.dump(jsontext.plain(driver), sort_keys=False)
        files.write_atomically(files.inside(self._bench.project.root, self.file), text.encode())
        for event in get_args(Event):
            with suppress(OSError):
                (self._folder / event).unlink()
        return driver

    def numbers(self) -> list[int]:
        """The numbers of the recordings. An empty file is one that is still being written."""
        paths = (path for path in self._folder.glob("*.json") if path.stem.isdecimal())
        return sorted(int(path.stem) for path in paths if path.stat().st_size)

    def recordings(self, outdated: Collection[str] = ()) -> dict[int, Recording]:
        """The recordings by their numbers, with the pages of each list joined."""
        found, own = {}, all_targets(self._bench)
        for number in self.numbers():
            path = self._folder / f"{number}.json"
            try:
                stored = msgspec.convert(jsontext.parse(files.read_bytes(path)), Recording)
            except (UsageError, msgspec.ValidationError) as error:
                message = f"{path} is damaged ({error}). Delete it."
                raise ProjectError("recording-invalid", message) from None
            found[number] = structs.replace(folded(stored, own), outdated=stored.id in outdated)
        if not found:
            hint = near_names(self.name, workflow_names(self._bench)) or " Record the task first."
            raise UsageError("workflow-not-found", f"'{self.name}' has no recording here.{hint}")
        return found

    def add(self, recording: Recording) -> int:
        try:
            for folder in (self._folder.parent.parent, self._folder.parent, self._folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for number in count(max(self.numbers(), default=-1) + 1):
                with suppress(FileExistsError):
                    (self._folder / f"{number}.json").touch(exist_ok=False)
                    break
        except OSError as error:
            raise files.write_failed(self._folder, error) from None
        files.write_atomically(self._folder / f"{number}.json", jsontext.encode(recording))
        return number

    def noted(self, event: Event) -> bool:
        return (self._folder / event).exists()

    def note(self, event: Event) -> None:
        """Note an event. It is only a hint, so a failure to write it is ignored."""
        with suppress(OSError):
            (self._folder / event).touch()

    def _read_driver(self) -> Driver:
        file = self._bench.project.reader.open(self.file)
        file.require_version("formatVersion", FORMAT_VERSION)
        return file.as_type(Driver, unknown_key=_refuse_key)
