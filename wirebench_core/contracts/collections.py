"""Writes the requests that another tool saved into the project."""

from functools import partial
from pathlib import Path
from typing import Any

from wirebench_core.contracts.importing import Written, make_folders, new_container
from wirebench_core.model.collection import Collection
from wirebench_core.model.contract import Operation
from wirebench_core.model.files import Protocol
from wirebench_core.project import writing
from wirebench_core.project.project import Project
from wirebench_core.project.staging import write_new
from wirebench_core.toolbox.slugs import Slugs, slug


def add_collection(
    project: Project, protocol: Protocol, collection: Collection, name: str
) -> Written:
    """Add it as one container. If any request is not valid, nothing is written."""
    with new_container(project, protocol, name, collection.settings) as (stage, name, stem):
        place = project.layout_of(protocol)
        spec = project.reader.read(stage / place.file, protocol.container_file)
        placement = writing.Placement(place, stage, spec)
        stems: dict[Path, Slugs] = {}
        for order, request in enumerate(collection.requests):
            draft = request.draft
            project.reader.convert(draft.fields, protocol.request_file)
            stand_in = Operation(key=request.name, name="", input={}, folder=request.folder)
            folder, names = placement.folders(stand_in)
            make_folders(stage, names, order)
            own = stems.setdefault(folder, Slugs()).claim(request.name)
            head = {"name": request.name + own.removeprefix(slug(request.name)), "order": order}
            write_new(
                stage, folder, writing.request_files(protocol.kind, draft, own, head, escaped=True)
            )
            writing.store_attachments(project.root, draft)
    for environment, properties in collection.environments.items():
        writing.edit_environment(project, environment, partial(_add_properties, dict(properties)))
    return Written(name, stem, len(collection.requests), list(collection.problems), [])


def _add_properties(properties: dict[str, str], document: Any) -> None:
    held = document["properties"] = document.get("properties") or {}
    held.update({key: value for key, value in properties.items() if key not in held})
