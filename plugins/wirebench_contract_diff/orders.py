"""Compare the orders in which two versions let fields come, as automata."""

import math
from collections.abc import Hashable, Iterator, Mapping, Set
from typing import TypeAlias

from msgspec.structs import replace

from wirebench_contract_diff.differences import UndecidedError
from wirebench_contract_diff.wire import Particle

STEPS = 500_000
_EXACT_COUNT = 6
END = ""

Counts: TypeAlias = dict[str, tuple[int, float]]
_Stack: TypeAlias = tuple[tuple[str, int, Hashable], ...]
"""What is left to match: for each open particle, what is being done, its id and how far it is."""
_State: TypeAlias = frozenset[_Stack]


def counts(particle: Particle) -> Counts:
    """How often each field comes, at least and at most."""
    once: Counts = {particle.name: (1, 1)} if particle.kind == "field" else {}
    ranges: dict[str, list[tuple[int, float]]] = {}
    for member in particle.members:
        for name, found in counts(member).items():
            ranges.setdefault(name, []).append(found)
    for name, each in ranges.items():
        lows, highs = zip(*each, strict=True)
        if particle.kind == "choice":
            once[name] = (min(lows) if len(each) == len(particle.members) else 0, max(highs))
        else:
            once[name] = (sum(lows), sum(highs))
    most = math.inf if particle.most is None else particle.most
    return {
        name: (low * particle.least, most and high * most) for name, (low, high) in once.items()
    }


def renamed(particle: Particle, names: Mapping[str, str]) -> Particle:
    members = tuple(renamed(member, names) for member in particle.members)
    return replace(particle, name=names.get(particle.name, particle.name), members=members)


def refused(writer: Particle, reader: Particle, ignored: Set[str]) -> tuple[str, str] | None:
    """A field that the writer may send and the reader refuses, after the field before it.

    `END` stands for the start and for the end. The reader skips the `ignored` fields, and is known
    to allow each field's count.
    """
    takes_any_order = reader.kind == "all" and reader.least == 1
    if takes_any_order or _is_plainly_within(writer, reader, ignored):
        return None
    machine = _Machine(writer, reader)
    start = (machine.start(writer), machine.start(reader))
    seen, queue = {start}, [(END, *start)]
    for last, writing, reading in queue:
        accepted = machine.moves(reading, frozenset())
        for name, following in machine.moves(writing, ignored).items():
            if name not in accepted:
                return last, name
            if name != END and (following, accepted[name]) not in seen:
                seen.add((following, accepted[name]))
                queue.append((name, following, accepted[name]))
    return None


def _is_plainly_within(inner: Particle, outer: Particle, ignored: Set[str]) -> bool:
    """Whether both have one structure, apart from wider counts and more options in `outer`."""
    if (inner.kind, inner.name) != (outer.kind, outer.name) or inner.least < outer.least:
        return False
    if outer.most is not None and (inner.most is None or inner.most > outer.most):
        return False
    is_choice = inner.kind == "choice"
    members = [member for member in inner.members if is_choice or member.name not in ignored]
    matched = 0
    for candidate in outer.members:
        if matched < len(members) and _is_plainly_within(members[matched], candidate, ignored):
            matched += 1
        elif candidate.least and not is_choice:
            return False
    return matched == len(members)


def _all_of(particle: Particle) -> Iterator[Particle]:
    yield particle
    for member in particle.members:
        yield from _all_of(member)


class _Machine:
    def __init__(self, *roots: Particle) -> None:
        self._particles = {id(found): found for root in roots for found in _all_of(root)}
        bounds = {n for found in self._particles.values() for n in (found.least, found.most or 0)}
        # Of large counts only the rank matters, since the totals are compared exactly elsewhere.
        large = sorted(bound for bound in bounds if bound > _EXACT_COUNT)
        self._ranks = {bound: rank for rank, bound in enumerate(large, _EXACT_COUNT + 1)}
        self._steps = 0

    def start(self, root: Particle) -> _State:
        return frozenset({(("repeat", id(root), 0),)})

    def moves(self, state: _State, ignored: Set[str]) -> dict[str, _State]:
        """The state after each field that may come next."""
        following: dict[str, set[_Stack]] = {}
        seen, queue = set(state), list(state)
        for stack in queue:
            self._steps += 1
            if self._steps > STEPS:
                raise UndecidedError
            if not stack:
                following[END] = set()
                continue
            particle = self._particles[stack[0][1]]
            if stack[0][0] == "field" and particle.name not in ignored:
                following.setdefault(particle.name, set()).add(stack[1:])
                continue
            for inner in self._unfolded(particle, stack):
                if inner not in seen:
                    seen.add(inner)
                    queue.append(inner)
        return {name: frozenset(following[name]) for name in sorted(following)}

    def _unfolded(self, particle: Particle, stack: _Stack) -> Iterator[_Stack]:
        (action, key, done), rest = stack[0], stack[1:]
        members = particle.members
        if action == "repeat" and isinstance(done, int):
            least = self._ranks.get(particle.least, particle.least)
            most = particle.most and self._ranks.get(particle.most, particle.most)
            once = (particle.kind, key, frozenset[int]() if particle.kind == "all" else 0)
            if done >= least:
                yield rest
            if most is None:
                yield (once, (action, key, min(done + 1, least)), *rest)
            elif done < most:
                yield (once, (action, key, done + 1), *rest)
        elif action == "sequence" and isinstance(done, int) and done < len(members):
            yield (("repeat", id(members[done]), 0), (action, key, done + 1), *rest)
        elif action == "choice" and members:
            yield from ((("repeat", id(member), 0), *rest) for member in members)
        elif action == "all" and isinstance(done, frozenset):
            left = [member for member in members if id(member) not in done]
            for member in left:
                yield (("field", id(member), 0), (action, key, done | {id(member)}), *rest)
            if not any(member.least for member in left):
                yield rest
        else:
            yield rest
