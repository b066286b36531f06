"""Stores a sequence once it is known to be sound. An agent's is always `masked`."""

from contextlib import suppress
from pathlib import Path

from wirebench_core.errors import ProjectError, RefusedError, UsageError
from wirebench_core.project.reading import YamlFile
from wirebench_core.redaction import HANDLE, MASK
from wirebench_core.sending.secrets import variable_of
from wirebench_core.toolbox import files, slugs, yamltext
from wirebench_core.workbench import Workbench
from wirebench_runner.agent import tools
from wirebench_runner.agent.verbs import WriteInput, Written
from wirebench_runner.sequences.discretion import require_discreet, secrets_of
from wirebench_runner.sequences.files import SequenceFile
from wirebench_runner.sequences.loading import Library
from wirebench_runner.sequences.steps import FOLDER, SUFFIX, Keys, Sequence

MAX_CHARACTERS = 1_000_000


def write(bench: Workbench, arguments: WriteInput) -> Written:
    name, text = " ".join(arguments.name.split()), arguments.text.removeprefix("\ufeff")
    if not name:
        raise UsageError("invalid-input", "The name is empty. Give the sequence a name.")
    if len(text) > MAX_CHARACTERS:
        raise UsageError("too-large", f"The text is over {MAX_CHARACTERS:,} characters. Split it.")
    root, slug = bench.project.root, slugs.slug(name)
    path = bench.project.reader.inside(root / FOLDER / (slug + SUFFIX))
    _require_free(bench, path, replace=arguments.replace)
    sequence = _checked(bench, path, text)
    if bench.gates.agent:
        require_discreet(sequence)
        text = _masked(path, text)
        sequence = _checked(bench, path, text)
    if not path.exists() or {sequence.spec.name, sequence.spec.id} != {slug}:
        _require_own_names(bench, sequence)
    path.parent.mkdir(exist_ok=True)
    files.write_atomically(path, text.encode())
    bench.reload()
    return Written(
        item=sequence.path,
        file=path.relative_to(root).as_posix(),
        tool=next((tool for tool, each in tools.named(bench).items() if each.file == path), None),
        secrets=list(map(variable_of, secrets_of(sequence))),
    )


def _checked(bench: Workbench, path: Path, text: str) -> Sequence:
    def refuse(file: YamlFile, keys: Keys, hint: str) -> None:
        raise file.invalid(keys, f"There is no such key.{hint}")

    YamlFile(path, text).as_type(SequenceFile, bench.plugins.variants, refuse)
    sequence = Library(bench).check(path.name.removesuffix(SUFFIX), text)
    if not any(sequence.own_steps()):
        raise sequence.source.invalid(("steps",), "It has no step. Add one.")
    for number, line in enumerate(text.splitlines(), start=1):
        if HANDLE.search(line) or MASK in line:
            raise UsageError(
                "invalid-input",
                f"Line {number} holds a handle or a mask, which no later run can use. "
                "Take the value with a transfer, or as an input.",
            )
    return sequence


def _require_free(bench: Workbench, path: Path, *, replace: bool) -> None:
    if not path.exists():
        return
    if not replace:
        raise UsageError(
            "item-exists", f"{FOLDER}/{path.name} exists. Choose another name, or replace it."
        )
    # A login or another sequence may hand it a secret.
    if bench.gates.agent and YamlFile(path).peek("masked") is not True:
        raise RefusedError(
            "item-exists", f"A person wrote {FOLDER}/{path.name}, so it stays. Choose another name."
        )


def _require_own_names(bench: Workbench, sequence: Sequence) -> None:
    """Or `use`, a login and --sequence would no longer know which is meant."""
    library, spec = Library(bench), sequence.spec
    for name in dict.fromkeys((spec.name, spec.id, sequence.file.name)):
        others = [file for file in library.files_called(name) if file != sequence.file]
        if others:
            raise UsageError(
                "item-exists", f"{FOLDER}/{others[0].name} is called '{name}'. Choose another name."
            )


def _masked(path: Path, text: str) -> str:
    """The text with `masked: true`. Its comments stay, unless no line can be added to it."""
    for candidate in (text, text.removesuffix("\n") + "\nmasked: true\n"):
        with suppress(ProjectError):
            if YamlFile(path, candidate).peek("masked") is True:
                return candidate
    return yamltext.dump({**yamltext.load(text), "masked": True}, sort_keys=False)
