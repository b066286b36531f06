"""Runs the protobuf compiler that grpcio-tools carries."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.toolbox import files

SECONDS = 60
"""The longest that a set may take to compile."""

_ERRORS_SHOWN = 5


def text_of(content: bytes, name: str) -> str:
    """Decode a .proto file with LF line ends, since only LF ends a comment for protoc."""
    return re.sub(r"\r\n?", "\n", files.decode(content, name))


def compile_protos(contents: Mapping[str, bytes], includes: Sequence[str] = ()) -> bytes:
    """A FileDescriptorSet of these files, by path, with their comments and what they import."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in contents.items():
            path = Path(scratch, "protos", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text_of(content, name).encode())
        arguments = [
            *(f"--proto_path=protos/{folder}" for folder in includes),
            "--proto_path=protos",
            "--include_imports",
            "--include_source_info",
            "--descriptor_set_out=compiled",
            *(f"protos/{name}" for name in contents),
        ]
        Path(scratch, "arguments").write_bytes("\n".join(arguments).encode())
        _run(scratch)
        return Path(scratch, "compiled").read_bytes()


def _run(folder: str) -> None:
    """Run protoc in its own process, because it prints its errors and cannot be interrupted."""
    try:
        done = subprocess.run(
            [sys.executable, "-m", "grpc_tools.protoc", "@arguments"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise RefusedError(
            "too-large", f"The .proto files took over {SECONDS} s to compile. Import fewer."
        ) from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        errors = [line.removeprefix("protos/") for line in lines if ": warning: " not in line]
        raise UsageError(
            "invalid-contract",
            f"The .proto files do not compile: {' '.join(errors[:_ERRORS_SHOWN])} "
            "Correct them, and import again.",
        )
