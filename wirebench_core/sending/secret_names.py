"""Names an agent's secrets, so that it reaches none that is set for another use."""

import hashlib
from collections.abc import Sequence

from wirebench_core.model.request import Container
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.identifiers import snake

__all__ = ["name_for"]


def name_for(container: Container, label: str, place: Sequence[object]) -> str:
    """The name ends in a digest of the place where the value goes, and so fits no other."""
    whole = jsontext.encode([container.id, container.kind, container.slug, *place])
    digest = hashlib.sha256(whole).hexdigest()[:12]
    name = snake(f"{container.slug[:24]} {label[:24]}") + f"_{digest}"
    return name if name[0].isalpha() else f"api_{name.lstrip('_')}"
