"""Tool names: the container and the operation in snake case, short and unique."""

from wirebench_core.toolbox.identifiers import TOOL_NAME_LENGTH, snake

_SHORTEST_PREFIX = 8


def prefix_of(container_slug: str) -> str:
    return snake(container_slug) or "api"


def family(name: str) -> str:
    """Two containers can make the same tool name only if their prefixes are of one family."""
    return name.partition("_")[0][:_SHORTEST_PREFIX]


def claim(prefix: str, stem: str, taken: dict[str, int]) -> str:
    """A name that is not yet in `taken`, where it is then entered with its count of clashes."""
    name = first = _fitted(prefix, stem or "operation", "")
    while name in taken:
        taken[first] += 1
        name = _fitted(prefix, stem or "operation", f"_{taken[first]}")
    taken[name] = 1
    return name


def _fitted(prefix: str, stem: str, suffix: str) -> str:
    """The container's part is cut first, then the operation's."""
    room = TOOL_NAME_LENGTH - len(suffix)
    prefix = prefix[: max(_SHORTEST_PREFIX, room - len(stem) - 1)].rstrip("_")
    return f"{prefix}_{stem}"[:room].rstrip("_") + suffix
