"""Keeps what an agent imports from reaching the project's own secrets, properties and files."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from wirebench_core.model.collection import (
    CollectedContract,
    CollectedEnvironment,
    CollectedFiles,
    Collection,
)
from wirebench_core.toolbox.templates import PLACEHOLDER

_HARMLESS = re.compile(r"#Sequence#[^#]*|\$guid|\$isoTimestamp")


def confined(collection: Collection, suffix: str) -> Collection:
    """Every name gets the suffix, which nothing outside this import has.

    It is done last and to every text, since expansions can piece a placeholder together.
    """

    def placeholder(found: re.Match[str]) -> str:
        name = (found[1] or "").strip()
        if found[1] is None or _HARMLESS.fullmatch(name) or name.endswith(suffix):
            return found[0]
        return f"${{{name.replace('#', '_')[:200]}{suffix}}}"

    def walk(value: Any) -> Any:
        if isinstance(value, str):
            return PLACEHOLDER.sub(placeholder, value)
        if isinstance(value, list | tuple):
            return type(value)(map(walk, value))
        if isinstance(value, Mapping):
            return {key: walk(each) for key, each in _without_files(value).items()}
        # A mock's placeholders are its own, and read only the request.
        is_mock = isinstance(value, CollectedFiles) and value.folder == "mocks"
        if not isinstance(value, Struct) or isinstance(value, CollectedContract) or is_mock:
            return value
        fields = {key: walk(each) for key, each in asdict(value).items()}
        if isinstance(value, Collection | CollectedEnvironment):
            fields["properties"] = {key + suffix: v for key, v in fields["properties"].items()}
        return replace(value, **fields)

    return replace(walk(collection), problems=collection.problems)  # type: ignore[no-any-return]


def _without_files(keys: Mapping[str, Any]) -> Mapping[str, Any]:
    if keys.get("kind") == "path":
        return {**keys, "path": f"uploads/{keys['path']}"}
    if isinstance(keys.get("keystores"), list):
        return {"keystores": [each | {"path": "missing"} for each in keys["keystores"]]}
    if keys.get("enableInlineFiles") is True:
        return {**keys, "enableInlineFiles": False}
    return keys
