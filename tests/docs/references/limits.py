"""docs/limits.md: the table beside this file, with each `{module:CONSTANT}` read from the code."""

import re
from pathlib import Path
from pkgutil import resolve_name

UNITS = {"KiB": 2**10, "Ki": 2**10, "MiB": 2**20, "Mi": 2**20, "GiB": 2**30}


def limits_page():
    template = Path(__file__).with_suffix(".md").read_text("utf-8")
    return re.sub(r"\{([\w.]+:\w+)\}(?= ?(\w*))", lambda found: _number(*found.groups()), template)


def _number(constant, unit):
    """The constant in the unit that follows it."""
    divisor = 1000 if constant.endswith("_MS") and unit == "s" else UNITS.get(unit, 1)
    return f"{resolve_name(f'wirebench_{constant}') / divisor:,.10g}"
