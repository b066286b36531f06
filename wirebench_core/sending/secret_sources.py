"""Secrets that a workspace fetches from a manager. That runs a program, so it takes trust."""

import hashlib
from collections.abc import Mapping
from functools import partial

import msgspec
from msgspec import Struct

from wirebench_core.errors import RefusedError
from wirebench_core.plugins import Plugins
from wirebench_core.sending.secrets import variable_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.cache import Cache
from wirebench_core.toolbox.jsontext import JsonObject


class SecretSources(Struct, frozen=True):
    sources: Mapping[str, JsonObject]
    trust: str | None
    """As `Gates.secret_sources`."""
    plugins: Plugins
    cache: Cache

    def has(self, name: str) -> bool:
        return name in self.sources and self.trust != "none"

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.sources, order="sorted")).hexdigest()

    @property
    def is_trusted(self) -> bool:
        return (self.trust or "").lower() in ("any", self.digest)

    def read(self, name: str) -> str:
        """Each source is asked once in a process."""
        if not self.is_trusted:
            raise RefusedError(
                "secret-source-untrusted",
                f"workspace.yaml fetches the secret '{name}' by running a program"
                f"{', and has changed' * bool(self.trust)}. Read its secretSources, whose SHA-256 "
                f"is now {self.digest}. Then pass that to --trust-secret-sources-hash, "
                "or pass --trust-secret-sources.",
            )
        source = self.sources[name]
        fetch = partial(self.plugins.fetch_secret, name, source)
        value = self.cache.once((SecretSources, jsontext.dump(source)), fetch)
        fetched_secrets(self.cache)[variable_of(name)] = value
        return value


def fetched_secrets(cache: Cache) -> dict[str, str]:
    """Those that were read so far, by the variables that would take their place."""
    return cache.once(fetched_secrets, dict)
