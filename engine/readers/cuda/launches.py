"""The launches that a function makes, with the sizes that follow from constants.

A function that is given a kernel is read again for that call. If it launches the kernel, the
launch stands at the call.
"""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Final, NamedTuple

from kernvet.engine.ir.program import Function, Launch, LaunchArgument
from kernvet.engine.ir.types import UNKNOWN
from kernvet.engine.readers.cuda.declarations import Declarations
from kernvet.engine.readers.cuda.expressions import arguments_of, as_written
from kernvet.engine.readers.cuda.host_values import AXES, Evaluator, Value, Values
from kernvet.engine.readers.cuda.outline import LAUNCHERS, SETTERS, Outline
from kernvet.engine.readers.cuda.propagation import Propagation
from kernvet.engine.readers.cuda.translation import span_of
from kernvet.engine.readers.cuda.uses import Uses
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.arithmetic import INTEGERS
from kernvet.engine.readers.opencl_c.declarations import defining
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.opencl_c.syntax import Syntax, Unexposed, class_of

_PINS: Final = re.compile(rb"(?i)host_?register")
_MOST_WRAPPERS: Final = 4
"""Between a call and its launch."""


class _Context(NamedTuple):
    caller: Function | None
    """The device function that launches, if it is not the host."""
    calls: tuple[Cursor, ...] = ()
    """Those of wrappers that lead here, from the outermost."""
    kernels: tuple[Function, ...] = ()
    """Those that the wrapper was given."""


class Launches:
    def __init__(self, declarations: Declarations, outline: Outline) -> None:
        self._declarations, self._types, self._outline = declarations, declarations.types, outline
        self._translation, self._unit = declarations.translation, declarations.unit
        self._evaluator = Evaluator(declarations)
        self._may_pin = any(map(_PINS.search, self._translation.sources().values()))
        self._wrappers: dict[int, Uses] = {}
        self._has_opted_in = False

    def read(self, definition: Cursor, caller: Function | None) -> None:
        """`caller` is the device function that the definition is, if any."""
        self._has_opted_in = False
        visit = partial(self._call, _Context(caller))
        Propagation(self._evaluator, self._uses(definition), visit).run({}, is_live=True)
        is_written = b"MaxDynamicShared" in self._outline.code_in(span_of(definition))
        if is_written and not self._has_opted_in:  # clang has dropped the call.
            self._opt_in(None)

    def _uses(self, definition: Cursor) -> Uses:
        uses = Uses(definition)
        if self._translation.errors:
            uses.distrust_dropped(self._outline.code_in(span_of(definition)))
        return uses

    def _call(
        self, context: _Context, call: Syntax, name: str, values: Values, is_live: bool
    ) -> None:
        """A launch that cannot run has no sizes, so that no rule judges them."""
        args = arguments_of(call)
        if class_of(call.cursor) == Unexposed.KERNEL_CALL:
            kernel, configuration, *args = call.children
            sizes = arguments_of(configuration)[-4:-1]
        elif name in LAUNCHERS and len(args) == 6:
            kernel, sizes, args = args[0], [*args[1:3], args[4]], []
        elif name in SETTERS and len(args) == 3:
            if "Carveout" not in clang.name(as_written(args[1]).cursor):
                self._opt_in(self._evaluator.kernel(args[0], values))
            return
        else:
            self._follow(context, call, values, is_live)
            return
        target, known = self._evaluator.kernel(kernel, values), values if is_live else None
        if target in context.kernels or not context.calls:
            launch = self._launch(context, call, kernel, target, sizes, known)
            for index, arg in enumerate(args):
                self._unit.arguments.append(self._argument(context, launch, index, arg, known))

    def _follow(self, context: _Context, call: Syntax, values: Values, is_live: bool) -> None:
        given = (self._evaluator.kernel(arg, values) for arg in arguments_of(call))
        kernels = tuple(k for k in given if k and (k in context.kernels or not context.calls))
        if not kernels or len(context.calls) == _MOST_WRAPPERS:
            return
        callee = defining(clang.referenced(call.cursor))
        if callee.kind not in Node.FUNCTIONS or class_of(call.cursor) == Unexposed.OPERATOR_CALL:
            return
        if clang.is_virtual(callee) or self._translation.is_in_library(callee):
            return
        if callee.declaration not in self._wrappers:
            self._wrappers[callee.declaration] = self._uses(callee)
        inner = _Context(context.caller, (*context.calls, call.cursor), kernels)
        uses, visit = self._wrappers[callee.declaration], partial(self._call, inner)
        parameters = self._evaluator.parameters(callee, call, values)
        Propagation(self._evaluator, uses, visit).run(parameters, is_live)

    def _opt_in(self, kernel: Function | None) -> None:
        """If the kernel cannot be told, it may be any."""
        subject, self._has_opted_in = kernel or self._declarations.module, True
        subject.attrs = {**subject.attrs, "raises_shared_limit": True}

    def _launch(
        self,
        context: _Context,
        call: Syntax,
        named: Syntax,
        kernel: Function | None,
        sizes: Sequence[Syntax],
        values: Values | None,
    ) -> Launch:
        module, site = self._declarations.module, (*context.calls, call.cursor)[0]
        grid, block, shared = (
            None if values is None else self._evaluator.value(size, values) for size in sizes
        )
        launch = Launch(
            kernel.name if kernel else clang.name(as_written(named).cursor) or "a pointer",
            *(module, module, context.caller, self._translation.place_of(site), ()),
            kernel=kernel,
            grid=_extents(grid),
            block=_extents(block),
            local_bytes=shared if isinstance(shared, int) and shared < 2**63 else UNKNOWN,
        )
        self._unit.launches.append(launch)
        return launch

    def _argument(
        self, context: _Context, launch: Launch, index: int, arg: Syntax, values: Values | None
    ) -> LaunchArgument:
        type_ = self._types.of(clang.type_of(arg.cursor))
        value, place = (
            self._evaluator.value(arg, values or {}),
            self._translation.place_of(arg.cursor),
        )
        # A default argument has no place.
        if context.calls or not place.line:
            place = launch.place
        argument = LaunchArgument(launch, index, type_, place, type_.size)
        if launch.kernel and index < len(launch.kernel.params):
            argument.param = launch.kernel.params[index]
        if isinstance(value, int) and type_.kind in INTEGERS:
            argument.constant = value
        elif isinstance(value, str) and not (self._may_pin or context.caller):
            argument.passing = value
        return argument


def _extents(dim3: Value) -> tuple[int | None, ...]:
    members = dim3 if isinstance(dim3, Mapping) else {}
    return tuple(n if isinstance(n := members.get(axis), int) else None for axis in AXES)
