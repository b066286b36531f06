"""Reads a secret with its manager's own program, which holds the person's login."""

import shutil
import subprocess
import sys
from typing import Annotated

import msgspec

from wirebench_core.errors import ProjectError, RefusedError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject

_SECONDS = 60

_Word = Annotated[str, msgspec.Meta(pattern=r'^(?![-@]|fileb?:)[^\x00-\x1f"%&|<>^]+\Z')]
"""What no program takes for an option or a file's name, and Windows' `cmd` not for syntax."""


class _Source(msgspec.Struct, tag_field="kind", rename="camel", forbid_unknown_fields=True):
    def command(self) -> list[str]:
        raise NotImplementedError

    def value_in(self, output: str) -> str:
        return output.removesuffix("\n").removesuffix("\r")


class Vault(_Source, tag="vault"):
    """HashiCorp Vault, through `vault`."""

    path: _Word
    field: _Word
    mount: _Word | None = None
    namespace: _Word | None = None

    def command(self) -> list[str]:
        options = {"field": self.field, "mount": self.mount, "namespace": self.namespace}
        given = [f"-{name}={value}" for name, value in options.items() if value]
        return ["vault", "kv", "get", *given, self.path]


class Aws(_Source, tag="aws"):
    """AWS Secrets Manager, through `aws`."""

    secret_id: _Word
    json_key: str | None = None
    region: _Word | None = None
    profile: _Word | None = None

    def command(self) -> list[str]:
        which = _options(secret_id=self.secret_id, region=self.region, profile=self.profile)
        how = _options(query="SecretString", output="text")
        return ["aws", "secretsmanager", "get-secret-value", *which, *how]

    def value_in(self, output: str) -> str:
        if self.json_key is None:
            return super().value_in(output)
        fields = jsontext.parse_or_text(output)
        found = fields.get(self.json_key) if isinstance(fields, dict) else None
        return "" if found is None else jsontext.as_text(found)


class Gcp(_Source, tag="gcp"):
    """Google Secret Manager, through `gcloud`."""

    secret: _Word
    project: _Word | None = None
    version: _Word | Annotated[int, msgspec.Meta(ge=1)] = "latest"

    def command(self) -> list[str]:
        which = _options(secret=self.secret, project=self.project)
        return ["gcloud", "secrets", "versions", "access", str(self.version), *which]


class Azure(_Source, tag="azure"):
    """Azure Key Vault, through `az`."""

    vault: _Word
    name: _Word

    def command(self) -> list[str]:
        options = _options(vault_name=self.vault, name=self.name, query="value", output="tsv")
        return ["az", "keyvault", "secret", "show", *options]


class OnePassword(_Source, tag="1password"):
    """1Password, through `op`."""

    ref: _Word

    def command(self) -> list[str]:
        return ["op", "read", self.ref]


class Keychain(_Source, tag="keychain"):
    """The system's keychain, through `security` on macOS, and `secret-tool` elsewhere."""

    service: _Word
    account: _Word

    def command(self) -> list[str]:
        if sys.platform == "darwin":
            return [
                "security",
                "find-generic-password",
                "-s",
                self.service,
                "-a",
                self.account,
                "-w",
            ]
        return ["secret-tool", "lookup", "service", self.service, "account", self.account]


_KINDS = {
    kind.__struct_config__.tag: kind for kind in (Vault, Aws, Gcp, Azure, OnePassword, Keychain)
}


def fetch(name: str, fields: JsonObject) -> str | None:
    kind = _KINDS.get(str(fields.get("kind")))
    if kind is None:
        return None
    try:
        source = msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise ProjectError(
            "project-file-invalid", f"Correct secretSources.{name} in workspace.yaml: {error}."
        ) from None
    program, *arguments = source.command()
    if (path := shutil.which(program)) is None:
        raise _failed(name, f"'{program}' is not on the PATH. Install it")
    try:
        done = subprocess.run(
            [path, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise _failed(name, f"'{program}' gave no answer in {_SECONDS} s. Log in to it") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[:300]
        raise _failed(name, f"'{program}' exited with {done.returncode}: {said}. Correct that")
    if value := source.value_in(done.stdout.decode(errors="replace")):
        return value
    raise _failed(name, f"'{program}' gave no value. Correct the source in workspace.yaml")


def _options(**values: str | None) -> list[str]:
    given = ((f"--{name.replace('_', '-')}", value) for name, value in values.items() if value)
    return [word for pair in given for word in pair]


def _failed(name: str, why: str) -> RefusedError:
    return RefusedError(
        "secret-source-failed",
        f"The secret '{name}' could not be fetched. {why}, or set WIREBENCH_SECRET_{name.upper()}.",
    )
