"""`init`: an empty project."""

from typing import Annotated

from wirebench_core.errors import UsageError
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox.files import typed_path
from wirebench_core.workbench import Workbench


class InitInput(Input, frozen=True, kw_only=True):
    folder: Annotated[
        str | None, about("Default: this folder.", positional=True, metavar="DIR")
    ] = None
    name: Annotated[str | None, about("The project's name. Default: the folder's.")] = None


class Created(Result, frozen=True, kw_only=True):
    project: str
    name: str

    def render(self) -> str:
        return f"Created the project '{self.name}' in {self.project}\nNext: wirebench import SOURCE"


@verb("init", gate="write", locks=False, example="wirebench init shop-tests --name Shop")
def init(bench: Workbench, arguments: InitInput) -> Created:
    """Create an empty project."""
    from wirebench_core.project import layout, writing

    root = typed_path(arguments.folder or bench.folder or ".").resolve()
    with bench.writing(root):
        if (root / layout.PROJECT_FILE).exists():
            raise UsageError("project-exists", f"{root} is already a project. Name another folder.")
        writing.create_project(root, arguments.name)
    return Created(project=str(root), name=arguments.name or root.name)
