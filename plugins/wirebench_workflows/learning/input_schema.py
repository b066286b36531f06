"""The JSON Schema of a workflow's inputs, from the inputs that were recorded."""

from collections.abc import Iterable, Mapping, Sequence

from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows import names
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import Loop
from wirebench_workflows.machine.sources import BaseSource, Input, Item
from wirebench_workflows.recording import CREDENTIAL


class InputSchema:
    """Builds the schema. Where the machine never reads an input, new values of it are refused.

    Such a value could not change the run, though its caller would expect it to.
    """

    def __init__(
        self, sources: Iterable[BaseSource], loops: Mapping[str, Loop], never_empty: set[str]
    ):
        self._loops = loops
        self._read = {self._path(source) for source in sources if isinstance(source, Input | Item)}
        self._never_empty = {self._path(loops[name].over) for name in never_empty}

    def of(self, seen: Sequence[Json], path: str = "") -> JsonObject:
        """The schema of the values that were recorded at a path."""
        kinds = list(dict.fromkeys(map(values.kind_of, seen)))
        if kinds == ["null"]:
            return {} if self._is_read(path) else {"type": "null"}
        whole = names.key_words(path) & names.WHOLE
        if whole and all(type(value) is int for value in seen):
            kinds = ["integer"]
        schema: JsonObject = {"type": kinds[0] if len(kinds) == 1 else kinds}
        if objects := [value for value in seen if isinstance(value, dict)]:
            schema |= self._object(objects, path)
        if lists := [value for value in seen if isinstance(value, list)]:
            items = [item for value in lists for item in value]
            schema["items"] = self.of(items, f"{path}/*") if items else {}
            if path in self._never_empty and all(lists):
                schema["minItems"] = 1
            if not items and not self._is_read(path):
                schema["maxItems"] = 0
        if any(isinstance(value, str) and CREDENTIAL.search(value) for value in seen):
            schema["writeOnly"] = True
        elif kinds == ["boolean"] and len(set(seen)) == 1 and not self._is_read(path):
            schema["enum"] = seen[:1]
        return schema

    def _object(self, objects: list[JsonObject], path: str) -> JsonObject:
        open_ended = self._is_whole(path)
        if open_ended and any(seen.keys() != objects[0].keys() for seen in objects):
            return {}
        keys = dict.fromkeys(key for seen in objects for key in seen)
        properties = {
            key: self.of([seen[key] for seen in objects if key in seen], values.child(path, key))
            for key in keys
        }
        if open_ended:
            return {"properties": properties}
        required = [
            key for key in self.needed(objects, path) if not properties[key].get("writeOnly")
        ]
        return {"properties": properties, "required": required, "additionalProperties": False}

    def _is_whole(self, path: str) -> bool:
        """Whether an input object is sent whole or looped over, whatever its keys."""
        parts = self._read - {f"{path}/*/key", f"{path}/*/value"}
        return bool(path) and path in parts and not any(e.startswith(f"{path}/") for e in parts)

    def needed(self, objects: Sequence[JsonObject], path: str = "") -> list[str]:
        """The keys that every recording has, and the machine reads."""
        always = [key for key in objects[0] if all(key in seen for seen in objects)]
        return [key for key in always if self._is_read(values.child(path, key))]

    def _is_read(self, path: str) -> bool:
        """Whether the machine reads a path, something under it, or an object that holds it."""
        return any(
            f"{read}/".startswith(f"{path}/")
            or (path.startswith(f"{read}/") and not path.startswith(f"{read}/*"))
            for read in self._read
        )

    def _path(self, source: BaseSource) -> str:
        if isinstance(source, Item):
            return f"{self._path(self._loops[source.loop].over)}/*{source.path}"
        return source.path if isinstance(source, Input) else "(not an input)"
