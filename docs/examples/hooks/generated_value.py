"""Fills `${$orderNumber(DE)}`, with one value for each send."""

from wirebench_core.hookspecs import hookimpl


@hookimpl
def wirebench_generated_value(name, arguments, random):
    if name == "orderNumber":
        return f"{arguments[0]}-{random.randrange(10**6):06}"
    return None
