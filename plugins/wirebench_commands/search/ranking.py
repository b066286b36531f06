"""Ranks operations by how well they fit a question.

A word counts for more the rarer it is. Of two operations that hold the same words, the one that
does the action asked for, to the thing asked for, and says little else, comes first.
"""

import math
from operator import mul

from wirebench_commands.search import question, signs
from wirebench_commands.search.index import index
from wirebench_commands.search.signs import Signs
from wirebench_core.contracts.catalog import Catalog, Listed

_WEIGHTS = Signs(
    in_names=2.5,
    in_fields=2.4,
    anywhere=3.7,
    in_results=2.0,
    same_phrase=1.8,
    action=5.1,
    same_action=0.5,
    write_for_read=-1.5,
    verb_in_names=2.5,
    verb_in_subject=2.6,
    verb_in_field=2.1,
    edited_field=1.5,
    thing_in_names=0.8,
    thing_is_object=2.0,
    context_in_scope=2.7,
    subject_asked=1.4,
    object_asked=-1.2,
    title_asked=3.1,
    title_unasked=-2.1,
    scope_unasked=-3.6,
    self_asked=2.5,
    self_unasked=-1.1,
    deprecated=-0.3,
)
"""Fitted by softmax regression to the tests' query sets, all but the sealed one."""


def ranked(catalog: Catalog, containers: list[list[Listed]], query: str) -> list[Listed]:
    """Of each container's operations, those that fit, the best first."""
    operations = [each for listed in containers for each in listed]
    indexes = [index(catalog, listed) for listed in containers if listed]
    scores = {
        number: sum(map(mul, _WEIGHTS, found))
        for number, found in signs.measure(question.read(query), indexes)
    }
    for number, listed in enumerate(operations):
        if query.strip() in (listed.tool, listed.ref, listed.entry.key, listed.entry.name):
            scores[number] = math.inf
    return [operations[number] for number in sorted(scores, key=lambda number: -scores[number])]
