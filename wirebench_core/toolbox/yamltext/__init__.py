"""YAML 1.2 as JSON values: string keys, no dates, merge keys applied, the last duplicate wins."""

from wirebench_core.toolbox.yamltext.lists import with_items
from wirebench_core.toolbox.yamltext.long_values import with_text
from wirebench_core.toolbox.yamltext.reading import Unquoted, line_of, load
from wirebench_core.toolbox.yamltext.writing import dump, edited

__all__ = ["Unquoted", "dump", "edited", "line_of", "load", "with_items", "with_text"]
