"""What IREE and Triton say of their kernels elsewhere than on the functions."""

import re
from collections.abc import Iterable

from kernvet.engine.ir.attributes import Attrs, Tagged, Value, as_text
from kernvet.engine.ir.program import Function, Op

_LIMIT = re.compile(r"\b(max_(?:workgroup|thread_count)_\w+)\s*=\s*(\d{1,18}\b|\[[^\]]*\])")
_WORKGROUP_SIZE = re.compile(r"\bworkgroup_size\s*=\s*\[([^\]]*)\]")
_NUMBER = re.compile(r"\b\d{1,9}\b")
_WARP = 32


def describe_export(export: Op, functions: Iterable[Function]) -> None:
    """Of an IREE executable: its function is that of its name, in a module beside it."""
    for function in functions:
        if function.module.parent is export.module:
            stated = _texts(export.attrs, function.attrs, export.module.attrs)
            limits = {key: ", ".join(_NUMBER.findall(n)) for key, n in _LIMIT.findall(stated)}
            function.attrs = {**function.attrs, **limits, export.name: True}
            if size := _WORKGROUP_SIZE.search(stated):
                function.work_group_size = tuple(map(int, _NUMBER.findall(size[1])))


def _texts(*holders: Attrs) -> str:
    """A target is kept whole, since its limits follow a long list of matrix instructions."""
    return " ".join(
        f"{key} = {value.body if isinstance(value, Tagged) else as_text(value)}"
        for attrs in holders
        for key, value in attrs.items()
    )


def describe_triton(function: Function) -> None:
    """Once its module is for a GPU, that states the warps of a block."""
    warps, lanes = (_setting(function, name) for name in ("num-warps", "threads-per-warp"))
    if isinstance(warps, int) and isinstance(lanes := lanes or _WARP, int):
        function.work_group_size = (warps * lanes,) if 0 < warps * lanes < 2**31 else ()


def _setting(function: Function, name: str) -> Value | None:
    attrs = function.module.attrs
    return attrs.get(f"ttg.{name}", attrs.get(f"triton_gpu.{name}"))
