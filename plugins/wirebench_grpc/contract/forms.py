"""Tells a gRPC contract from any other, without the libraries of the extra."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from wirebench_core.model.contract import Source
from wirebench_core.toolbox.files import local_path

Form = Literal["protos", "descriptor-set", "server", "stored-protos", "stored-descriptors"]

_STORED: dict[str, Form] = {"proto": "stored-protos", "descriptors": "stored-descriptors"}
_SET_SUFFIXES = (".protoset", ".binpb", ".desc", ".pb")
_DECLARATION = re.compile(rb"""^(syntax\s*=\s*["']proto|edition\s*=\s*["'])\d+["']\s*;""", re.M)


def form_of(source: Source) -> Form | None:
    if source.folder:
        return _STORED.get(str(source.manifest.get("kind")))
    url = urlsplit(source.location)
    if url.scheme in ("grpc", "grpcs"):
        return "server"
    if source.root is None:
        holds_protos = url.scheme == "file" and any(protos_in(local_path(source.location)))
        return "protos" if holds_protos else None
    if url.path.lower().endswith(_SET_SUFFIXES):
        return "descriptor-set"
    if url.path.lower().endswith(".proto") or _DECLARATION.search(source.root.content[:8192]):
        return "protos"
    return None


def protos_in(folder: Path) -> Iterator[Path]:
    """In a stable order, and without those of hidden folders and installed packages."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        for name in sorted(names):
            if name.lower().endswith(".proto") and name[0] != ".":
                yield Path(parent, name)
