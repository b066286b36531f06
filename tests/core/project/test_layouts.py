"""Protocols of third parties that keep their containers outside `apis`."""

import pytest

from tests.core.test_plugins import install  # noqa: F401

PROTOCOL = """
from wirebench_core.model.containers import Layout
from wirebench_core.model.files import InterfaceFile

@hookimpl
def wirebench_protocol():
    return Protocol(kind="guest", request_file=RequestFile, {})
"""
OWN = 'container_file=ContainerFile, own_layout=Layout(name="queue", requests="messages")'
FILES = {
    "wirebench.yaml": "",
    "queues/Mail/queue.yaml": "kind: guest",
    "queues/Mail/messages/Add/one.request.yaml": "",
}
INTERFACE_FILES = {
    "wirebench.yaml": "",
    "interfaces/Mail/interface.yaml": "{kind: guest, operations: [{name: Add}]}",
    "interfaces/Mail/operations/Add/one.request.yaml": "",
}


@pytest.mark.parametrize(
    ("keys", "files"), [(OWN, FILES), ("container_file=InterfaceFile", INTERFACE_FILES)]
)
def test_a_container_is_found_with_or_without_its_plugin(cli, install, keys, files):  # noqa: F811
    install(PROTOCOL.format(keys))
    cli.write(files)
    for plugins in ((), ("--plugin", "guest"), ("--no-plugin", "soap")):
        (row,) = cli.json(*plugins, "operations")["operations"]
        assert row["items"] == ["Mail/Add/one"]
    (note,) = cli.json("--no-plugin", "guest", "operations")["notes"]
    assert note == "Mail: no active plugin serves the kind 'guest'."
