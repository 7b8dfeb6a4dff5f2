"""The sizes of a launch, from either way to make one."""

from typing import NamedTuple

from kernvet.engine.ir.hosts import UNKNOWN_EXTENTS, Extents
from kernvet.engine.readers.python_host.standard import truth
from kernvet.engine.readers.python_host.values import NONE, Call, Value, constant, integers_of

_FALSE = constant(False)


class Sizes(NamedTuple):
    block: Extents
    grid: Extents


def of_call(call: Call) -> Sizes:
    keywords = call._replace(args=(), is_complete=True)
    given = call.get(1, "global_size"), call.get(2, "local_size")
    return _sizes(
        *given, keywords.get(0, "global_offset", NONE), keywords.get(0, "g_times_l", _FALSE)
    )


def of_enqueue(call: Call) -> Sizes:
    given = call.get(2, "global_work_size"), call.get(3, "local_work_size")
    return _sizes(*given, call.get(4, "global_work_offset", NONE), call.get(6, "g_times_l", _FALSE))


def _sizes(items: Value, group: Value, offset: Value, counts_groups: Value) -> Sizes:
    """With an offset, the grid would no longer tell which ids there are."""
    total, block, is_in_groups = _padded(items), _padded(group), truth(counts_groups)
    if offset != NONE or is_in_groups is None:
        return Sizes(block, UNKNOWN_EXTENTS)
    groups = (n // b if n and b and not n % b else None for n, b in zip(total, block, strict=True))
    return Sizes(block, total if is_in_groups else tuple(groups))


def _padded(sizes: Value) -> Extents:
    found = integers_of(sizes)
    if not found or len(found) > len(UNKNOWN_EXTENTS):
        return UNKNOWN_EXTENTS
    return (*(size if size and size > 0 else None for size in found), 1, 1)[:3]
