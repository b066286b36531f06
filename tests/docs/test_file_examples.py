"""A YAML example whose first line names its file is read as that file, with no warning."""

import re
from pathlib import PurePosixPath

import pytest

from tests.docs.references import DOCS
from wirebench_core import Workbench
from wirebench_core.checking.golden_file import Golden
from wirebench_core.model.files import FolderFile
from wirebench_core.model.keystores import KeystoresFile
from wirebench_core.project.workspace import WorkspaceFile
from wirebench_mock.files import MockFile, OperationFile, ResponseFile
from wirebench_runner.sequences.files import SequenceFile
from wirebench_soap.security.configurations import Outgoing
from wirebench_workflows.targets.tcp import TcpFile

READ_ON_DEMAND = {
    "*.golden.yaml": Golden,
    "*.response.yaml": ResponseFile,
    "*.sequence.yaml": SequenceFile,
    "*.target.yaml": TcpFile,
    "folder.yaml": FolderFile,
    "keystores.yaml": KeystoresFile,
    "mock.yaml": MockFile,
    "operation.yaml": OperationFile,
    "wss/outgoing/*.yaml": Outgoing,
    "workspace.yaml": WorkspaceFile,
}
EXAMPLES = {
    page.name: {name: text for text, name in found}
    for page in sorted(DOCS.glob("*.md"))
    if (found := re.findall(r"(?s)```yaml\n(# ([^\n]+\.yaml)\n.*?)```", page.read_text("utf-8")))
}


def files_above(names):
    """The files that must exist for the named ones to be part of a project."""
    yield "wirebench.yaml", ""
    for name in names:
        match name.split("/"):
            case ["apis", container, *_]:
                yield f"apis/{container}/api.yaml", ""
            case ["interfaces", container, "operations", operation, _]:
                yield f"interfaces/{container}/interface.yaml", f"operations: [name: {operation}]"


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_files_that_a_page_shows_load_with_no_warning(cli, capsys, page):
    examples = EXAMPLES[page]
    cli.write(dict(files_above(examples)) | examples)
    with Workbench(cli.project) as bench:
        project = bench.project
        read = {
            project.root / "wirebench.yaml",
            *(project.root / f"environments/{each.slug}.yaml" for each in project.environments),
            *(each.file for each in [*project.containers, *project.requests()]),
        }
        for name in examples:
            for pattern, file_type in READ_ON_DEMAND.items():
                if PurePosixPath(name).match(pattern):
                    project.reader.read(project.root / name, file_type)
                    read.add(project.root / name)
    assert [name for name in examples if project.root / name not in read] == []
    assert capsys.readouterr().err == ""
