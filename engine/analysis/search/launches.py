"""The launches under which a kernel is tried, and the few work-items that run."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Final, NamedTuple

from kernvet.engine.ir.build import LaunchSize
from kernvet.engine.ir.program import Function

Ids = tuple[int, ...]
Asked = Collection[tuple[str, int]]
"""What a kernel asks of its launch, such as `("local_id", 0)`."""

ORIGIN: Final[Ids] = (0, 0, 0)
_AXES: Final = range(3)
_MOST_LAUNCHES: Final = 8
_SMALL_GROUP: Final = 16
_MOST_SPECIAL_IDS: Final = 3
_LEAST_GROUP: Final = 2
"""So many work-items are taken to exist along a dimension whose id a kernel asks for."""
_ASSUMED_ROW: Final = 64
_ASSUMED_SIDE: Final = 16


class Position(NamedTuple):
    group: Ids
    local: Ids


@dataclass(frozen=True, slots=True)
class Grid:
    """A launch, with sizes assumed where none are known."""

    known: LaunchSize
    block: Ids
    groups: Ids
    least: Ids
    """The part of a work-group that exists under any launch that the kernel plainly allows."""

    @classmethod
    def of(cls, known: LaunchSize, asked: Asked, has_barrier: bool) -> "Grid":
        is_flat = not any(("local_id", axis) in asked for axis in (1, 2))
        block, least, groups = [], [], []
        for axis, size, count in zip(_AXES, known.block, known.grid, strict=True):
            is_global = ("global_id", axis) in asked
            if ("local_id", axis) in asked or (is_global and not axis):
                block.append(size or (_ASSUMED_ROW if is_flat else _ASSUMED_SIDE))
                least.append(size or _LEAST_GROUP)
            else:
                block.append(size or 1 + (is_global and has_barrier))
                least.append(size or 1)
            is_spread = ("group_id", axis) in asked or (is_global and known.is_rounded_up[axis])
            groups.append(count or 1 + is_spread)
        return cls(known, tuple(block), tuple(groups), tuple(least))

    def surely_exists(self, local: Ids) -> bool:
        return all(id_ < size for id_, size in zip(local, self.least, strict=True))

    def linear(self, local: Ids) -> int:
        return local[0] + self.block[0] * (local[1] + self.block[1] * local[2])

    def work_groups(
        self, has_barrier: bool, special_ids: Sequence[int]
    ) -> Iterator[tuple[Ids, Sequence[Ids]]]:
        """The first, its neighbours and the last, each with the work-items that run in it."""
        width, is_known = self.block[0], None not in self.known.block
        first = self._work_items(special_ids) if is_known else self._assumed_work_items(has_barrier)
        yield ORIGIN, first
        others = [_along(axis, 1) for axis in _AXES if self.groups[axis] > 1]
        others.append(tuple((count or 1) - 1 for count in self.known.grid))
        if is_known and has_barrier:
            split = [n // width for n in special_ids if n % width and n // width < self.groups[0]]
            others += [_along(0, group) for group in split[:_MOST_SPECIAL_IDS]]
        ends = (
            [ORIGIN, *first[1:2], tuple(size - 1 for size in self.block)] if is_known else [ORIGIN]
        )
        for group in dict.fromkeys(others):
            if group != ORIGIN:
                yield group, list(dict.fromkeys(ends))

    def _work_items(self, special_ids: Sequence[int]) -> list[Ids]:
        """Neighbours, both ends of each dimension, and the strides of a tree between them."""
        if prod(self.block) <= _SMALL_GROUP:
            return [ids[::-1] for ids in product(*map(range, self.block[::-1]))]
        found, last = [ORIGIN], tuple(size - 1 for size in self.block)
        for axis, end in enumerate(last):
            found += [_along(axis, n) for n in (*(1 << n for n in range(end.bit_length())), end)]
        named = [_along(0, n) for n in special_ids if n < last[0] and _along(0, n) not in found]
        found += *named[:_MOST_SPECIAL_IDS], tuple(min(n, 1) for n in last), last
        return list(dict.fromkeys(found))

    def _assumed_work_items(self, has_barrier: bool) -> list[Ids]:
        """Those that may not exist serve only to show that a barrier diverges."""
        found = [ORIGIN, *(_along(axis, 1) for axis in _AXES if self.block[axis] > 1)]
        found += [_along(0, self.block[0] - 1)]
        return [ids for ids in dict.fromkeys(found) if has_barrier or self.surely_exists(ids)]


def launches_of(kernel: Function, stated: Sequence[LaunchSize]) -> list[LaunchSize]:
    """The size that a kernel requires overrules a launch's, which would be refused."""
    required = (*kernel.work_group_size, 1, 1)[:3] if kernel.work_group_size else (None,) * 3
    found = [
        replace(
            launch,
            kernel=kernel.name,
            block=tuple(
                _size(n) or _size(given) for n, given in zip(required, launch.block, strict=True)
            ),
            grid=tuple(map(_size, launch.grid)),
        )
        for launch in stated or [LaunchSize(kernel.name)]
    ]
    return list(dict.fromkeys(found))[:_MOST_LAUNCHES]


def _size(number: int | None) -> int | None:
    return number if number and 0 < number < 2**32 else None


def _along(axis: int, id_: int) -> Ids:
    return tuple(id_ if each == axis else 0 for each in _AXES)
