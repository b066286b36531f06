"""The edits that one `auth set` will make. Nothing is written until all are known to be good."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from wirebench_auth.verbs import SetInput
from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.keystores import KEYSTORES_FILE
from wirebench_core.model.request import Container
from wirebench_core.project import writing
from wirebench_core.sending.secrets import variables_of
from wirebench_core.toolbox.files import typed_path
from wirebench_core.toolbox.jsontext import Json, JsonObject

_VARIABLE = re.compile(r"(?:WIREBENCH_SECRET_)?([A-Z][A-Z0-9_]*)")


class Plan:
    def __init__(self, root: Path, container: Container, arguments: SetInput) -> None:
        self.root = root
        self.container = container
        self.type = arguments.type
        self.variables: list[str] = []
        self.container_keys: JsonObject = {}
        """None removes a key."""
        self.new_files: dict[str, JsonObject] = {}
        self._keystores: dict[str, JsonObject] = {}
        given = msgspec.structs.asdict(arguments).items()
        self._unused = {
            name: value for name, value in given if value and name not in ("container", "type")
        }

    def take(self, option: str) -> Json:
        """An option's value, or None. An option that nothing takes is a mistake."""
        return self._unused.pop(option, None)

    def has(self, option: str) -> bool:
        return option in self._unused

    def need(self, option: str) -> Json:
        if not self.has(option):
            raise UsageError("invalid-input", f"{self.type} needs {_flag(option)}. Add it.")
        return self.take(option)

    def variable(self, option: str, usual: str | None = None) -> str:
        """The value of an `xEnv` key: the option's, or else one named after the container."""
        stem = re.sub(r"[^A-Z0-9]+", "_", self.container.slug.upper()).strip("_")
        stem = stem if stem[:1].isalpha() else f"API_{stem}".rstrip("_")
        name = self.take(option) or f"{stem}_{usual or option.removesuffix('_env').upper()}"
        if not (valid := _VARIABLE.fullmatch(name)):
            raise UsageError(
                "invalid-input",
                f"{_flag(option)} takes the name of a variable, such as SHOP_TOKEN, and never "
                "the secret itself.",
            )
        self.variables += variables_of(None, valid[1])
        return valid[1]

    def path(self, typed: str) -> str:
        """Relative if it is in the project, so that the project can move."""
        path = typed_path(typed).resolve()
        shown = path.relative_to(self.root) if path.is_relative_to(self.root) else path
        return str(writing.literal(shown.as_posix()))

    def own_keystore(self) -> str:
        """Register `--keystore` and `--key`, and return their id."""
        from wirebench_core.toolbox import keys

        typed = [file for file in (self.need("keystore"), self.take("key")) if file]
        row = dict(zip(("path", "keyPath"), map(self.path, typed), strict=False))
        try:
            opened = keys.read([typed_path(file) for file in typed])
        except RefusedError as error:
            if error.code != "keystore-locked":
                raise
            row["passwordEnv"] = self.variable("keystore_password_env")
        else:
            self.take("keystore_password_env")
            opened.private_key_pem()
        return self._add_keystore(self.type, row)

    def certificates(self, typed: str) -> str:
        """The path of a file of certificates, once it proves to be that."""
        from wirebench_core.toolbox import keys

        keys.read([typed_path(typed)]).certificate()
        return self.path(typed)

    def their_keystore(self, typed: str, use: str) -> str:
        return self._add_keystore(use, {"path": self.certificates(typed)})

    def write(self) -> list[str]:
        """The container's file goes last, so that it never names what is not there yet."""
        for option in self._unused:
            raise UsageError(
                "invalid-input", f"{_flag(option)} has no use here with {self.type}. Leave it out."
            )
        container_file = self.container.file.relative_to(self.root).as_posix()
        written = {**self.new_files, container_file: self.container_keys}
        if self._keystores:
            writing.edit_file(self.root, self.root / KEYSTORES_FILE, self._merge_keystores)
        for file, keys in written.items():
            writing.edit_file(self.root, self.root / file, partial(_update, keys))
        return [KEYSTORES_FILE] * bool(self._keystores) + list(written)

    def _add_keystore(self, use: str, row: JsonObject) -> str:
        name = f"{self.container.slug}-{use}"
        kind = "pkcs12" if row["path"].lower().endswith((".p12", ".pfx")) else "pem"
        self._keystores[name] = {"id": name, "name": name, "type": kind, **row}
        return name

    def _merge_keystores(self, document: Any) -> None:
        rows = document["keystores"] = document.get("keystores") or []
        places = {row.get("id"): index for index, row in enumerate(rows)}
        for name, row in self._keystores.items():
            place = places.get(name, len(rows))
            rows[place : place + 1] = [row]


def _update(changes: JsonObject, document: Any) -> None:
    for key, value in changes.items():
        if value is None:
            document.pop(key, None)
        else:
            document[key] = value


def _flag(option: str) -> str:
    return "--" + {"place": "in", "scopes": "scope"}.get(option, option).replace("_", "-")
