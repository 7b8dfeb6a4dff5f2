"""Asynchronous copies. A work-group makes each once, at any time until it waits for its event."""

from collections.abc import Sequence
from typing import Final

from kernvet.engine.analysis.builtins import Builtin
from kernvet.engine.analysis.search.machine import Stop
from kernvet.engine.analysis.search.state import Action, Copy, WorkItem
from kernvet.engine.analysis.search.values import ANYTHING, DATA, Pointer, Value
from kernvet.engine.ir.types import POINTER_BYTES, Type

_MOST_PIECES: Final = 64


class Copies:
    """Of one work-group. An event is a number from 1."""

    def __init__(self) -> None:
        self._pending: list[tuple[Value, Copy]] = []
        self._events = 0

    def start(self, item: WorkItem, stop: Stop, builtin: Builtin) -> Value:
        """From the destination on, its arguments are those of OpenCL C. Gives its event."""
        first = builtin.writes[0] if builtin.writes else 0
        if len(stop.args) < first + 4:
            return ANYTHING
        target, source, count, stride = stop.args[first : first + 4]
        self._events += 1
        self._pending.append((event := stop.args[-1] or self._events, copy := Copy()))
        element = stop.call.args[first].type.element or _element_behind(target, source)
        stride = stride if builtin.group_step == "strided_copy" else 1
        is_local = isinstance(source, Pointer) and source.memory.space == "local"
        content = (source, stride, *(item.position.group if is_local else ()))
        ends: Sequence[tuple[Value, Action]] = (source, "read"), (target, "write")
        for pointer, action in ends:
            if isinstance(pointer, Pointer) and element:
                for n, (at, length) in enumerate(_pieces(pointer, count, stride)):
                    piece = pointer._replace(offset=pointer.offset + at * element.size)
                    value = item.terms.apply("copy", (*content, n), DATA)
                    item.touch(stop.call, piece, length * element.size, action, value, copy)
        if isinstance(target, Pointer):
            item.note_written(target.memory, DATA)
        return event

    def wait(self, item: WorkItem, stop: Stop) -> None:
        """An event that is not known may be any."""
        events = awaited(item, stop)
        for event, copy in self._pending:
            is_other = isinstance(event, int) and events is not None and event not in events
            if not is_other and copy.last_wait is None:
                copy.last_wait = item.epoch.waits


def awaited(item: WorkItem, stop: Stop) -> tuple[Value, ...] | None:
    count, pointer = (ANYTHING, ANYTHING, *stop.args)[-2:]
    if not isinstance(count, int) or not isinstance(pointer, Pointer) or pointer.base:
        return None
    cells = sorted(
        item.cells(pointer.memory).within(pointer.offset, POINTER_BYTES * min(count, _MOST_PIECES))
    )
    events = tuple(value for _, _, value in cells[:count])
    return events if len(events) == count and all(type(e) is int for e in events) else None


def _element_behind(*pointers: Value) -> Type | None:
    """LLVM's pointers have no type, but a variable has."""
    elements = (each.memory.element for each in pointers if isinstance(each, Pointer))
    return next(filter(None, elements), None)


def _pieces(pointer: Pointer, count: Value, stride: Value) -> list[tuple[int, int]]:
    """Each start and length, in elements. The stride is on the global side."""
    step = stride if pointer.memory.space == "global" else 1
    if not isinstance(count, int) or not isinstance(step, int):
        return []
    return [(0, count)] if step == 1 else [(n * step, 1) for n in range(min(count, _MOST_PIECES))]
