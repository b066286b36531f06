"""`import`, also of files that the browser hands over."""

from pathlib import Path
from tempfile import TemporaryDirectory

from wirebench_core.model.verb import Input, Result, verb
from wirebench_core.toolbox import files
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.slugs import slug
from wirebench_core.workbench import Workbench
from wirebench_ui.wording import reworded


class ImportInput(Input, frozen=True, kw_only=True):
    source: str | None = None
    text: str | None = None
    uploads: dict[str, bytes] = {}
    """By name. Several are the files of one contract."""
    name: str | None = None
    update: bool = False


class Imported(Result, frozen=True, kw_only=True):
    result: JsonObject
    """As `import --json` prints it."""


@verb("import source", terminal=False, gate="write", locks=False, example="POST /api/import/source")
def import_source(bench: Workbench, arguments: ImportInput) -> Imported:
    """Import a URL, a path, a pasted text or chosen files."""
    with TemporaryDirectory() as scratch:
        # A contract may refer to files in the folders beside its own, so there are none.
        folder, source = Path(scratch, "chosen", "files"), arguments.source
        for name, content in arguments.uploads.items():
            files.write_atomically(path := folder / slug(name), content)
            source = str(path if len(arguments.uploads) == 1 else folder)
        options = {"text": arguments.text, "name": arguments.name, "update": arguments.update}
        result = bench.invoke("import", {"source": source, **options})
    notes = [reworded(bench, note) for note in result.get("notes", ())]
    return Imported(result=result | {"notes": notes})
