"""Makes a unit of what linking has found that a host states."""

from collections.abc import Sequence
from functools import cache

from msgspec import msgpack

from kernvet.engine.ir.hosts import Argument, Handle, HostLaunch, HostType, LinkedHost
from kernvet.engine.ir.program import KernelHandle, Launch, LaunchArgument, Module, Place, Unit
from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE, Member, Type


def unit_of(encoded: bytes) -> Unit:
    linked = msgpack.decode(encoded, type=LinkedHost)
    module = Module("host", Place(1, 1))
    handles = {
        handle: KernelHandle(handle.name, handle.place, *match) for handle, match in linked.handles
    }
    type_of = cache(_type)

    def chosen(some: Sequence[Handle]) -> list[KernelHandle] | None:
        return [handles[handle] for handle in some] if some and all(h.name for h in some) else None

    def argument(stated: Argument) -> LaunchArgument:
        index, size = (UNKNOWN if n is None or n < 0 else n for n in (stated.index, stated.size))
        return LaunchArgument(
            *(None, index, type_of(stated.type), stated.place, size, None),
            *(stated.passing, chosen(stated.handles)),
        )

    arguments = {stated: argument(stated) for stated in linked.arguments}
    launches = [_launch(stated, module, chosen(stated.handles)) for stated in linked.launches]
    for stated, launch in zip(linked.launches, launches, strict=True):
        for each in filter(None, map(arguments.get, stated.arguments)):
            each.launch = each.launch or launch
    return Unit(
        [module], handles=[*handles.values()], arguments=[*arguments.values()], launches=launches
    )


def _launch(stated: HostLaunch, module: Module, handles: Sequence[KernelHandle] | None) -> Launch:
    names = sorted({handle.name or "" for handle in handles or ()})
    given = {argument.index for argument in stated.arguments if argument.index is not None}
    return Launch(
        *(" or ".join(names) or "a kernel", module, module, None, stated.place, ()),
        grid=stated.grid,
        block=stated.block,
        local_bytes=_local_bytes(stated.arguments),
        handles=handles,
        given=tuple(sorted(given)) if stated.is_complete else None,
    )


def _local_bytes(arguments: Sequence[Argument]) -> int:
    """Of several that may have been set at one index, the least counts."""
    least: dict[int | None, int] = {}
    for argument in arguments:
        size = (argument.size or UNKNOWN) if argument.passing == "local" else 0
        least[argument.index] = min(size, least.get(argument.index, size))
    return UNKNOWN if UNKNOWN in least.values() else sum(least.values())


def _type(stated: HostType | None) -> Type:
    if stated is None or stated.kind == "opaque":
        return UNKNOWN_TYPE
    is_number = stated.kind in ("int", "float")
    return Type(
        stated.kind,
        stated.spelling,
        bits=8 * stated.size if is_number else None,
        size=stated.size,
        element=_type(stated.element) if stated.element else None,
        members=tuple(Member(_type(each), name or None, at) for name, at, each in stated.members),
    )
