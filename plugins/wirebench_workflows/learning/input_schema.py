"""The JSON Schema of a workflow's inputs, from the inputs that were recorded."""

from collections.abc import Sequence

from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows import names
from wirebench_workflows.machine import values, views
from wirebench_workflows.machine.base import BaseSource
from wirebench_workflows.machine.checks import Present
from wirebench_workflows.machine.composed import Array, Each, Filtered
from wirebench_workflows.machine.computed import Count
from wirebench_workflows.machine.driver import Machine
from wirebench_workflows.machine.stored import Element, Field, Input, Item
from wirebench_workflows.recording import CREDENTIAL


class InputSchema:
    """Builds the schema. An input whose value the machine never reads is pinned to those recorded.

    A new value could not change the run, though its caller would expect it to.
    """

    def __init__(self, machine: Machine) -> None:
        self._loops = machine.loops
        self._values: set[str] = set()
        self._shapes: set[str] = set()
        """The paths of which only the presence or the length is read."""
        self._never_empty = {
            self._path(loop.over, "") for loop in self._loops.values() if not loop.skip
        }
        for loop in self._loops.values():
            self._note(Each(of=loop.over, make=Array(items=tuple(t.value for t in loop.take))), "")
        for source in machine.expressions()[len(self._loops) :]:
            self._note(source, "")

    def _note(self, source: BaseSource, element: str) -> None:
        """Note what a source reads. `element` is the path of the items that are being reshaped."""
        inner = list(source.inner())
        self._values.add(views.STEP.sub("", self._path(source, element)))
        if isinstance(source, Each | Count | Present) and isinstance(source.of, Field):
            self._shapes.add(path := self._path(inner.pop(0), element))
            self._values.update({views.STEP.sub("", path)} - {path})
        if isinstance(source, Each | Filtered):
            self._note(inner.pop(0), element) if inner[:1] == [source.of] else None
            element = f"{self._path(source.of, element)}/*"
        for part in inner:
            self._note(part, element)

    def of(self, seen: Sequence[Json], path: str = "") -> JsonObject:
        """The schema of the values that were recorded at a path."""
        kinds = list(dict.fromkeys(map(values.kind_of, seen)))
        if kinds == ["null"]:
            return {} if self._is_free(path) else {"type": "null"}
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
            if not self._is_read(f"{path}/*"):
                schema |= {} if items and self._is_read(path) else {"enum": _unique(lists)}
        elif not objects and any(CREDENTIAL.search(str(value)) for value in seen):
            schema["writeOnly"] = True
        elif not objects and not self._is_free(path):
            is_tested = path in self._shapes and (kinds == ["boolean"] or type(seen[0]) is int)
            schema |= {} if is_tested else {"enum": _unique(seen)}
        return schema

    def _object(self, objects: list[JsonObject], path: str) -> JsonObject:
        is_open = bool(path) and (self._is_free(path) or self._is_read(f"{path}/*"))
        if is_open and (
            not self._is_free(path) or any(o.keys() != objects[0].keys() for o in objects)
        ):
            return {}
        keys = dict.fromkeys(key for seen in objects for key in seen)
        properties = {
            key: self.of([seen[key] for seen in objects if key in seen], values.child(path, key))
            for key in keys
        }
        if is_open:
            return {"properties": properties}
        required = [
            key for key in self.needed(objects, path) if not properties[key].get("writeOnly")
        ]
        return {"properties": properties, "required": required, "additionalProperties": False}

    def needed(self, objects: Sequence[JsonObject], path: str = "") -> list[str]:
        """The keys that every recording has, and the machine reads."""
        always = [key for key in objects[0] if all(key in seen for seen in objects)]
        return [key for key in always if self._is_read(values.child(path, key))]

    def _is_free(self, path: str) -> bool:
        """Whether the machine reads the value at a path, or one that holds it."""
        return any(f"{path}/".startswith(f"{read}/") for read in self._values)

    def _is_read(self, path: str) -> bool:
        under = (f"{read}/".startswith(f"{path}/") for read in self._values | self._shapes)
        return self._is_free(path) or any(under)

    def _path(self, source: BaseSource, element: str) -> str:
        if isinstance(source, Item):
            return f"{self._path(self._loops[source.loop].over, '')}/*{source.path}"
        if isinstance(source, Element):
            return element + source.path
        return source.path if isinstance(source, Input) else "(not an input)"


def _unique(seen: Sequence[Json]) -> list[Json]:
    return list({repr(value): value for value in seen}.values())
