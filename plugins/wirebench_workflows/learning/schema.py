"""The JSON Schema of a workflow's inputs, from the inputs that were recorded."""

from collections.abc import Iterable, Mapping, Sequence

from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows import names
from wirebench_workflows.machine import values
from wirebench_workflows.machine.loops import Loop
from wirebench_workflows.machine.sources import Input, Item, Tagged
from wirebench_workflows.recording import CREDENTIAL


class InputSchema:
    """An input that the machine never reads cannot change a run, so a new one is refused."""

    def __init__(self, sources: Iterable[Tagged], loops: Mapping[str, Loop], never_empty: set[str]):
        self._loops = loops
        self._read = {self._path(each) for each in sources if isinstance(each, Input | Item)}
        self._never_empty = {self._path(loops[name].over) for name in never_empty}

    def of(self, seen: Sequence[Json], path: str = "") -> JsonObject:
        kinds = list(dict.fromkeys(map(values.kind_of, seen)))
        if kinds == ["null"]:
            return {} if self._is_read(path) else {"type": "null"}
        whole = names.words(names.last_name(path)) & names.WHOLE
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
        if open_ended and any(each.keys() != objects[0].keys() for each in objects):
            return {}
        keys = dict.fromkeys(key for each in objects for key in each)
        properties = {
            key: self.of([each[key] for each in objects if key in each], values.child(path, key))
            for key in keys
        }
        if open_ended:
            return {"properties": properties}
        required = [
            key for key in self.needed(objects, path) if not properties[key].get("writeOnly")
        ]
        return {"properties": properties, "required": required, "additionalProperties": False}

    def _is_whole(self, path: str) -> bool:
        """Whether an object among the inputs is passed on or gone through, whatever its keys."""
        parts = self._read - {f"{path}/*/key", f"{path}/*/value"}
        return bool(path) and path in parts and not any(e.startswith(f"{path}/") for e in parts)

    def needed(self, objects: Sequence[JsonObject], path: str = "") -> list[str]:
        """The keys that every recording has, and the machine reads."""
        always = [key for key in objects[0] if all(key in each for each in objects)]
        return [key for key in always if self._is_read(values.child(path, key))]

    def _is_read(self, path: str) -> bool:
        """Itself or a part of it, or as part of a whole that is passed on."""
        return any(
            f"{each}/".startswith(f"{path}/")
            or (path.startswith(f"{each}/") and not path.startswith(f"{each}/*"))
            for each in self._read
        )

    def _path(self, source: Tagged) -> str:
        if isinstance(source, Item):
            return f"{self._path(self._loops[source.loop].over)}/*{source.path}"
        return source.path if isinstance(source, Input) else "(not an input)"
