"""The launches that a function makes, with the sizes that follow from constants.

One pass goes through the statements in order. It forgets a variable at any statement that may
assign it along only some paths, and never trusts one whose address is taken.
"""

import operator
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from typing import Final, TypeAlias

from kernvet.engine.ir.program import Function, Launch, LaunchArgument
from kernvet.engine.ir.types import UNKNOWN
from kernvet.engine.readers.cuda.calls import uncast
from kernvet.engine.readers.cuda.declarations import Declarations, attributes
from kernvet.engine.readers.cuda.objects import CASTS
from kernvet.engine.readers.cuda.references import function_named
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.arithmetic import INTEGERS, wrapped
from kernvet.engine.readers.opencl_c.bodies import stack_for
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.opencl_c.syntax import (
    Syntax,
    Unexposed,
    class_of,
    has_init,
    is_dependent,
    is_object,
    loop_parts,
    tree_of,
)

Extents: TypeAlias = tuple[int | None, ...]
Value: TypeAlias = int | Extents | str | None
"""A number, a `dim3`, or where a pointer's memory lies: `heap` or `stack`."""
Values: TypeAlias = dict[int, Value]
"""By declaration."""

MENTIONS: Final = rb"<<<|\b(?:cuda|hip)(?:Launch(?:Cooperative)?Kernel|FuncSetAttribute)"
"""What a function must hold, itself or in a macro, to be worth a look."""

_LAUNCHER: Final = re.compile(r"(cuda|hip)Launch(Cooperative)?Kernel")
_SETTER: Final = re.compile(r"(cuda|hip)FuncSetAttribute")
_PINS: Final = re.compile(rb"(?i)host_?register")
_ALLOCATORS: Final = ("malloc", "calloc", "aligned_alloc")
_NOWHERE: Final[Extents] = (None, None, None)
_AXES: Final = ("x", "y", "z")
_JUMP_TARGETS: Final = (Node.CASE, Node.DEFAULT, Node.LABEL)
_JUMPS: Final = (Node.RETURN, Node.BREAK, Node.CONTINUE, Node.GOTO, Node.THROW)
_EXITS: Final = ("exit", "_Exit", "quick_exit", "abort", "terminate", "__assert_fail")
_OPERATORS: Final[dict[str, Callable[[int, int], int]]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "min": min, "max": max},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne, "&": operator.and_, "|": operator.or_},
    **{"&&": operator.and_, "||": operator.or_},
    **{"/": operator.floordiv, "%": operator.mod, "<<": operator.lshift, ">>": operator.rshift},
}


class Launches:
    def __init__(self, declarations: Declarations) -> None:
        self._declarations, self._types = declarations, declarations.types
        self._translation, self._unit = declarations.translation, declarations.unit
        self._may_pin = any(map(_PINS.search, self._translation.sources().values()))
        self._escaped: set[int] = set()
        self._assigned: set[int] = set()
        self._caller: Function | None = None
        self._has_opted_in = False

    def read(self, definition: Cursor, text: bytes, caller: Function | None) -> None:
        """`text` is the definition's, and `caller` the device function that it is, if any."""
        root = tree_of(definition).root
        nodes = list(_with_lambdas(root))
        uses = list(_uses(root))
        self._caller = caller
        self._escaped = {key for key, use in uses if use == "escape"}
        self._assigned = {key for key, use in uses if use == "assign"}
        if self._translation.errors:
            self._escaped.update(_with_dropped_uses(nodes, text, Counter(key for key, _ in uses)))
        self._has_opted_in = False
        with stack_for(len(nodes)):
            self._within(root, {}, is_live=True)
        if b"MaxDynamicShared" in text and not self._has_opted_in:  # clang has dropped the call.
            self._opt_in(None)

    # Statements

    def _within(self, node: Syntax, values: Values, is_live: bool) -> bool:
        """`values` hold throughout the node. Code that cannot run tells no sizes.

        Gives whether the node jumps, other than under a condition that is unknown.
        """
        if node.kind == Node.CALL:
            self._call(node, values, is_live)
        if node.kind == Node.BLOCK:
            return self._sequence(node.children, dict(values), is_live)
        if node.kind == Node.LAMBDA:
            values = _without(values, self._assigned)
        skipped = self._skipped(node, values)
        jumps = [
            self._within(child, values, is_live and index not in skipped) and index not in skipped
            for index, child in enumerate(node.children)
        ]
        if node.kind in (Node.IF, Node.CONDITIONAL):
            return self._test(node, values) is not None and any(jumps)
        if node.kind in (Node.DO, Unexposed.IMPLICIT, *CASTS):
            return any(jumps)
        return node.kind in _JUMPS or (node.kind == Node.CALL and clang.name(node.cursor) in _EXITS)

    def _test(self, node: Syntax, values: Values) -> Value:
        """The condition of a choice or a loop."""
        test = None
        if node.kind == Node.FOR:
            test = loop_parts(node)[1]
        elif node.kind in (Node.IF, Node.CONDITIONAL, Node.WHILE, Node.SWITCH):
            test = node.children[node.kind == Node.IF and has_init(node)]
        return self._value(test, values) if test else None

    def _skipped(self, node: Syntax, values: Values) -> Container[int]:
        """The children that a known condition rules out. Of a `switch`, that may be any."""
        test, count = self._test(node, values), len(node.children)
        if test is None:
            return ()
        if node.kind in (Node.IF, Node.CONDITIONAL):
            first_arm = 1 + (node.kind == Node.IF and has_init(node))
            return (first_arm + bool(test),)
        return range(count) if node.kind == Node.SWITCH or not test else ()

    def _sequence(self, statements: Sequence[Syntax], values: Values, is_live: bool) -> bool:
        has_jumped = False
        for statement in statements:
            if statement.kind in _JUMP_TARGETS:
                values, has_jumped = _without(values, self._assigned), False
            before, assigned = values, {key for key, use in _uses(statement) if use == "assign"}
            values = _without(values, assigned)
            has_jumped |= self._within(statement, values, is_live and not has_jumped)
            if statement.kind == Node.DECLARATIONS:
                self._declare(statement, values, assigned)
            elif statement.kind == Node.BINARY and _operator(statement) == "=":
                self._assign(statement, before, values)
        return has_jumped

    def _declare(self, statement: Syntax, values: Values, assigned: set[int]) -> None:
        for variable in statement.children:
            key = variable.cursor.declaration
            is_automatic = variable.kind == Node.VARIABLE and not clang.is_static(variable.cursor)
            if is_automatic and key not in self._escaped:
                is_set = variable.children and clang.initializer(variable.cursor).statement
                # A reference is set to an object, and any other variable to a value.
                is_known = is_set and not is_object(variable.children[-1]) and key not in assigned
                values[key] = self._value(variable.children[-1], values) if is_known else None

    def _assign(self, assignment: Syntax, before: Values, values: Values) -> None:
        """Only what was declared here has an entry, and so no reference has."""
        target, source = assignment.children
        value, axis = self._value(source, before), None
        if target.kind == Node.MEMBER and target.children:
            target, axis = target.children[0], clang.name(target.cursor)
        key = clang.referenced(target.cursor).declaration if target.kind == Node.REFERENCE else 0
        if key not in before:
            return
        if axis is None:
            values[key] = value
        elif isinstance(old := before[key], tuple) and axis in _AXES:
            new = value if isinstance(value, int) else None
            values[key] = tuple(new if a == axis else n for a, n in zip(_AXES, old, strict=True))

    # Expressions

    def _value(self, node: Syntax, values: Values) -> Value:
        if not node.is_expression or is_dependent(node.cursor):
            return None
        type_ = self._types.of(clang.type_of(node.cursor))
        if type_.kind in INTEGERS:
            number = clang.number(node.cursor)
            value = self._computed(node, values) if number is None else number
            return wrapped(value, type_) if isinstance(value, int) else None
        if type_.kind == "pointer":
            return self._memory(node, values)
        return self._computed(node, values) if type_.name == "dim3" else None

    def _computed(self, node: Syntax, values: Values) -> Value:
        if node.kind == Node.REFERENCE:
            return values.get(clang.referenced(node.cursor).declaration)
        if node.kind in (Unexposed.IMPLICIT, *CASTS):
            return self._value(node.children[-1], values)
        if node.kind == Node.MEMBER and node.children:
            whole, axis = self._value(node.children[0], values), clang.name(node.cursor)
            return whole[_AXES.index(axis)] if isinstance(whole, tuple) and axis in _AXES else None
        if node.kind in (Node.UNARY, Node.BINARY):
            return _applied(_operator(node), [self._value(c, values) for c in node.children])
        if node.kind == Node.CONDITIONAL:
            test = self._value(node.children[0], values)
            return None if test is None else self._value(node.children[1 if test else 2], values)
        callee = clang.referenced(node.cursor)
        if node.kind != Node.CALL or not self._is_library_function(callee):
            return None
        args = [self._value(arg, values) for arg in _arguments(node)]
        if callee.kind != Node.CONSTRUCTOR:
            return _applied(clang.name(callee), args)
        if len(args) == 3:
            return tuple(arg if isinstance(arg, int) else None for arg in args)
        return args[0] if len(args) == 1 and isinstance(args[0], tuple) else None

    def _memory(self, node: Syntax, values: Values) -> Value:
        while node.kind in (Unexposed.IMPLICIT, *CASTS):
            node = node.children[-1]
        is_address = node.kind == Node.UNARY and _operator(node) == "&"
        subject = node.children[0] if is_address else node
        type_, named = (
            self._types.of(clang.type_of(subject.cursor)),
            clang.referenced(subject.cursor),
        )
        if subject.kind == Node.REFERENCE and (is_address or type_.kind == "array"):
            # A reference may stand for any memory.
            is_local = named.kind == Node.VARIABLE and not clang.is_static(named)
            return "stack" if is_local and self._types.declared(named) is type_ else None
        if node.kind == Node.REFERENCE:
            return values.get(named.declaration)
        if node.kind == Node.NEW:
            # A class may have an `operator new` that gives managed memory.
            return "heap" if type_.element and type_.element.innermost.bits else None
        is_allocator = node.kind == Node.CALL and clang.name(named) in _ALLOCATORS
        return "heap" if is_allocator and self._is_library_function(named) else None

    def _is_library_function(self, named: Cursor) -> bool:
        return named.kind in Node.FUNCTIONS and self._translation.is_in_library(named)

    # Launches

    def _call(self, node: Syntax, values: Values, is_live: bool) -> None:
        if is_dependent(node.cursor):
            return
        name = clang.name(node.cursor)
        if class_of(node.cursor) == Unexposed.KERNEL_CALL:
            kernel, configuration, *args = node.children
            sizes = _arguments(configuration)[-4:-1]
            self._launch(node, kernel, sizes, args, values if is_live else None)
        elif _LAUNCHER.fullmatch(name) and len(args := _arguments(node)) == 6:
            self._launch(node, args[0], [*args[1:3], args[4]], (), values if is_live else None)
        elif _SETTER.fullmatch(name) and len(args := _arguments(node)) == 3:
            is_for_limit = "Carveout" not in clang.name(uncast(args[1]).cursor)
            if is_for_limit:
                self._opt_in(self._kernel(args[0]))

    def _kernel(self, node: Syntax) -> Function | None:
        while node.kind in (Unexposed.IMPLICIT, *CASTS):
            node = node.children[-1]
        named = function_named(node.cursor) if node.kind != Node.CALL else None
        if named is None or self._translation.is_in_library(named):
            return None
        return self._declarations.function(named) if Node.GLOBAL in attributes(named) else None

    def _opt_in(self, kernel: Function | None) -> None:
        """If the kernel cannot be told, it may be any."""
        subject, self._has_opted_in = kernel or self._declarations.module, True
        subject.attrs = {**subject.attrs, "raises_shared_limit": True}

    def _launch(
        self,
        node: Syntax,
        named: Syntax,
        sizes: Sequence[Syntax],
        args: Sequence[Syntax],
        values: Values | None,
    ) -> None:
        module, kernel = self._declarations.module, self._kernel(named)
        grid, block, shared = (None if values is None else self._value(s, values) for s in sizes)
        launch = Launch(
            kernel.name if kernel else clang.name(uncast(named).cursor) or "a pointer",
            *(module, module, self._caller, self._translation.place_of(node.cursor), ()),
            kernel=kernel,
            grid=grid if isinstance(grid, tuple) else _NOWHERE,
            block=block if isinstance(block, tuple) else _NOWHERE,
            local_bytes=shared if isinstance(shared, int) and shared < 2**63 else UNKNOWN,
        )
        self._unit.launches.append(launch)
        for index, arg in enumerate(args):
            type_, value = self._types.of(clang.type_of(arg.cursor)), self._value(arg, values or {})
            # A default argument has no place.
            place = self._translation.place_of(arg.cursor)
            argument = LaunchArgument(
                launch, index, type_, place if place.line else launch.place, type_.size
            )
            argument.param = kernel.params[index] if kernel and index < len(kernel.params) else None
            if isinstance(value, int) and type_.kind in INTEGERS:
                argument.constant = value
            elif isinstance(value, str) and not (self._may_pin or self._caller):
                argument.passing = value
            self._unit.arguments.append(argument)


def _arguments(call: Syntax) -> list[Syntax]:
    return call.children[len(call.children) - max(clang.argument_count(call.cursor), 0) :]


def _operator(node: Syntax) -> str:
    if node.kind == Node.UNARY:
        return clang.unary_spelling(clang.unary_operator(node.cursor))
    return clang.binary_spelling(clang.binary_operator(node.cursor))


def _applied(name: str, args: Sequence[Value]) -> int | None:
    """On natural numbers, Python computes as C does."""
    match args:
        case [int(operand)] if name == "!":
            return int(not operand)
        case [0, _] | [_, 0] if name == "&&":
            return 0
        case [1, _] | [_, 1] if name == "||":
            return 1
        case [int(left), int(right)] if name in _OPERATORS and min(left, right) >= 0:
            is_undefined = (name in ("/", "%") and not right) or (name == "<<" and right >= 64)
            return None if is_undefined else int(_OPERATORS[name](left, right))
    return None


def _without(values: Values, keys: set[int]) -> Values:
    return {key: None if key in keys else value for key, value in values.items()}


def _with_lambdas(root: Syntax) -> Iterator[Syntax]:
    """All nodes. Each lambda is given its body on the way."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        if node.kind == Node.LAMBDA:
            node.children.extend(tree_of(node.cursor).root.children)
        pending += node.children


def _uses(root: Syntax) -> Iterator[tuple[int, str]]:
    """Each declaration that is named, with `read`, `assign` or `escape`."""
    pending = [(root, "escape", False)]
    while pending:
        node, use, is_in_lambda = pending.pop()
        if node.kind == Node.REFERENCE:
            # A lambda may run at any time.
            how = "escape" if is_in_lambda and use == "assign" else use
            yield clang.referenced(node.cursor).declaration, how
        is_in_lambda |= node.kind == Node.LAMBDA
        for index, child in enumerate(node.children):
            pending.append((child, _use_by(node, index, use), is_in_lambda))


def _use_by(parent: Syntax, index: int, outer: str) -> str:
    if parent.kind == Unexposed.IMPLICIT:
        is_const = is_object(parent) and clang.is_const(clang.type_of(parent.cursor))
        return "read" if is_const or not is_object(parent) else outer
    if parent.kind in (Node.MEMBER, Node.CONDITIONAL):
        return outer
    if parent.kind in (Node.BINARY, Node.COMPOUND_ASSIGNMENT) and not index:
        return "assign"
    if parent.kind == Node.UNARY and _operator(parent) in ("++", "--"):
        return "assign"
    is_const = parent.children[index].is_expression and clang.is_const(
        clang.type_of(parent.children[index].cursor)
    )
    return "read" if is_const else "escape"


def _with_dropped_uses(nodes: Sequence[Syntax], text: bytes, uses: Counter[int]) -> Iterator[int]:
    """The variables that the text names more often than the tree does."""
    names: dict[bytes, list[int]] = {}
    for node in nodes:
        if node.kind == Node.VARIABLE and not clang.is_const(clang.type_of(node.cursor)):
            names.setdefault(clang.name(node.cursor).encode(), []).append(node.cursor.declaration)
    written = Counter(re.findall(rb"(?<![.\w])\w+", text))
    for name, keys in names.items():
        if written[name] > sum(uses[key] + 1 for key in keys):
            yield from keys
