"""Fake data for placeholders, such as `${$email}` and `${$lorem(words=3)}`."""

from typing import TYPE_CHECKING

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from random import Random


@hookimpl(trylast=True)
def wirebench_generated_value(
    name: str, arguments: tuple[str, ...], random: "Random"
) -> str | None:
    """Asked last, so that another plugin may give any of these names its own meaning."""
    from wirebench_fake.values import make

    return make(name, arguments, random)
