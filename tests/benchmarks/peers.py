"""Installs the peers outside the checkout, each Python one apart from the others."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

NODE_PACKAGES = (
    "newman@6.2.2",
    "@usebruno/cli@4.3.0",
    "@ivotoby/openapi-mcp-server@1.16",
    "@stoplight/prism-cli@5.14",
)
PYTHON_PROGRAMS = {
    "fastmcp": "fastmcp==4.2.*",
    "legacy2mcp": "legacy2mcp==0.5.*",
    "schemathesis": "schemathesis==4.32.*",
}
CONDA_PACKAGES = ("k6=1.2",)
LIBRARIES = ("deepdiff", "xmldiff")
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "NO_UPDATE_NOTIFIER": "1",
    "SCARF_ANALYTICS": "false",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "FASTMCP_SHOW_SERVER_BANNER": "false",
}


@dataclass(frozen=True)
class Peers:
    folder: Path

    @property
    def libraries(self):
        return self.folder / "libraries"

    def node(self, program):
        return self.folder / "node_modules/.bin" / program

    def conda(self, program):
        return self.folder / "conda/bin" / program

    def python(self, peer, program="python"):
        return self.folder / peer / "bin" / program

    def install(self):
        wanted = "\n".join([*NODE_PACKAGES, *CONDA_PACKAGES, *PYTHON_PROGRAMS.values(), *LIBRARIES])
        receipt = self.folder / "installed.txt"
        if receipt.exists() and receipt.read_text() == wanted:
            return
        print(f"Installing the peers in {self.folder}", file=sys.stderr)
        quiet = ("--silent", "--ignore-scripts", "--no-audit", "--no-fund")
        _run("npm", "install", *quiet, "--prefix", self.folder, *NODE_PACKAGES)
        create = ("create", "--yes", "--quiet", "--channel", "conda-forge")
        _run("micromamba", *create, "--prefix", self.folder / "conda", *CONDA_PACKAGES)
        pip = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check")
        for peer, requirement in PYTHON_PROGRAMS.items():
            _run(sys.executable, "-m", "venv", self.folder / peer)
            _run(self.python(peer), *pip, requirement)
        _run(sys.executable, *pip, "--upgrade", "--target", self.libraries, *LIBRARIES)
        receipt.write_text(wanted)


def _run(*command):
    subprocess.run(command, check=True, stdout=sys.stderr)
