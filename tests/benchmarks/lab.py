"""What every benchmark works with: a scratch folder, the peers, the corpus and a fast service."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.measuring import in_turn, process
from tests.benchmarks.peers import Peers

WIREBENCH = Path(sys.executable).with_name("wirebench")
GITHUB = "openapi/github/api.github.com.json"
PETSTORE = "openapi/petstore-expanded/petstore-expanded.yaml"
WORKDAY = "wsdl/workday/workday.wsdl"
VSPHERE = "wsdl/vmware-vim25/vimService.wsdl"
BANK_CODES = "wsdl/blz-service/blz_service.wsdl"


@dataclass(frozen=True)
class Lab:
    scratch: Path
    peers: Peers
    corpus: Path
    url: str
    served: Path
    """The service answers /files/NAME with the file of that name in this folder."""
    quick: bool

    def in_turn(self, rounds, *jobs, warm_up=True):
        return in_turn(max(1, rounds // 3) if self.quick else rounds, *jobs, warm_up=warm_up)

    def folder(self, files=None):
        """A new folder with these texts, by relative path."""
        root = Path(tempfile.mkdtemp(dir=self.scratch))
        write(root, files or {})
        return root

    def file(self, name, text):
        return self.folder({name: text}) / name

    def cache(self, is_empty):
        """What goes before a command, to give it an empty cache or leave it the shared one."""
        if not is_empty:
            return ()
        emptied = self.scratch / "emptied-cache"
        shutil.rmtree(emptied, ignore_errors=True)
        return ("env", f"WIREBENCH_CACHE_DIR={emptied}")

    def command(self, *arguments, empty_cache=False):
        return [*self.cache(empty_cache), WIREBENCH, *arguments]

    def wirebench(self, *arguments, empty_cache=False, **options):
        return process(*self.command(*arguments, empty_cache=empty_cache), **options)

    def project(self, **contracts):
        """A new project, with each contract imported under its name."""
        root = self.folder()
        for name, source in contracts.items():
            self.wirebench("import", source, "--name", name, "--project", root)
        return root


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def started(command, **options):
    with subprocess.Popen(command, **options) as child:
        try:
            yield child
        finally:
            child.terminate()


@contextmanager
def listening(command, port, **options):
    """Start a server, and wait until its port is open."""
    with started(command, stdout=subprocess.DEVNULL, **options) as server:
        while not _is_open(port):
            assert server.poll() is None, f"{command} ended before it listened."
            time.sleep(0.01)
        yield server


@contextmanager
def mocking(command):
    """Start a `wirebench mock` command, and give its process and the URL of its first mock."""
    with started([*command, "--port", "0", "-q"], stdout=subprocess.PIPE, text=True) as server:
        line = server.stdout.readline()
        assert line.startswith("listening"), f"{command} did not start."
        yield server, line.split()[-1]


def _is_open(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
