"""Lowers the calls of C++: functions, methods, operators and constructors.

What a library declares is a built-in, known by its name, whether or not its body is at hand.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Final

from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.cuda.declarations import has_this
from kernvet.engine.readers.cuda.expressions import arguments_of, as_written
from kernvet.engine.readers.cuda.lambdas import Lambdas
from kernvet.engine.readers.cuda.types import is_reference
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.arithmetic import literal
from kernvet.engine.readers.opencl_c.emitter import is_constant
from kernvet.engine.readers.opencl_c.expressions import Operand, handle_of, target_of
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.opencl_c.memory import Lvalue
from kernvet.engine.readers.opencl_c.references import Callee
from kernvet.engine.readers.opencl_c.syntax import Syntax, Unexposed, class_of, is_object
from kernvet.engine.readers.opencl_c.types import pointer_to

_GROUPS: Final = "cooperative_groups::"
_SAME_OBJECT: Final = ("std::forward", "std::move", "std::as_const")
_UPDATE_OF_NUMBER: Final = re.compile(r"(?:__\w+::)?operator([-+*/%&|^]?)=")
"""Of halves and vectors, which are in no namespace."""
_LARGEST_VALUE: Final = 32
"""A built-in is taken to read the whole of a constant object of up to so many bytes."""


class Calls(Lambdas):
    def _any_call(self, node: Syntax, type_: Type) -> Operand:
        form = class_of(node.cursor)
        if form == Unexposed.KERNEL_CALL:
            return self.unknown(node, type_)
        callee = self.symbols.callees[node.cursor.statement]
        if callee.cursor is None:
            has_callee = any(child.is_expression for child in node.children)
            return self._indirect(node) if has_callee else self.unknown(node, type_)
        if form == Unexposed.OPERATOR_CALL:
            args = [node.children[0], *node.children[2:]]
        else:
            args = arguments_of(node)
        if callee.cursor.kind == Node.CONSTRUCTOR:
            return self._construct(node, callee, callee.cursor, args)
        if callee.name in _SAME_OBJECT and len(args) == 1:
            return self.evaluate(args[0])
        op = self.emit.begin("cl.call", node.cursor, {"callee": callee.name or ""})
        this = None
        if has_this(callee.cursor):
            is_operator = form == Unexposed.OPERATOR_CALL
            this = self.lvalue(args.pop(0)) if is_operator else self.object_of(node.children[0])
        if callee.declaration:
            return self._own(op, node, callee, callee.cursor, this, args)
        return self._built_in(op, node, callee.name or "", callee.cursor, this, args)

    def _indirect(self, node: Syntax) -> Operand:
        op = self.emit.begin("cl.call", node.cursor)
        callee, *written = (child for child in node.children if child.is_expression)
        is_method = callee.kind == Node.MEMBER
        args = [handle_of(self.object_of(callee) if is_method else self.evaluate(callee))]
        args += [handle_of(self.evaluate(part)) for part in written]
        return self._returned(op, node, args, self.emit.add(Opcode.CALL, args, self._result(node)))

    def _result(self, call: Syntax) -> Type:
        type_ = self._type(call)
        return pointer_to(type_, "generic", ()) if is_object(call) else type_

    def _returned(
        self, op: Op, call: Syntax, args: Sequence[Instruction], value: Instruction
    ) -> Operand:
        value = self.emit.result(op, args, value)
        return target_of(value) if is_object(call) else value

    def _arguments(self, callee: Cursor, args: Sequence[Syntax], is_own: bool) -> list[Instruction]:
        params, values = clang.arguments(callee), []
        for index, arg in enumerate(args):
            written = clang.canonical(clang.type_of(params[index])) if index < len(params) else None
            if (
                written is None
                or not is_reference(written)
                or (not is_own and clang.is_const(clang.pointee(written)) and self._is_small(arg))
            ):
                values.append(self.value(arg))
            else:
                values.append(self.lvalue(arg).pointer)
        return values

    def _is_small(self, node: Syntax) -> bool:
        type_ = self._type(node)
        return type_.kind != "array" and 0 <= type_.size <= _LARGEST_VALUE

    def _own(
        self,
        op: Op,
        node: Syntax,
        callee: Callee,
        target: Cursor,
        this: Lvalue | None,
        written: Sequence[Syntax],
    ) -> Operand:
        assert callee.declaration
        args = [self._convert(this.pointer, callee.declaration.params[0].type)] if this else []
        args += self._arguments(target, written, is_own=True)
        if folded := self._folded(op, node, args):
            return folded
        call = self.emit.add(Opcode.CALL, args, self._result(node), callee.declaration)
        return self._returned(op, node, args, call)

    def _folded(self, op: Op, call: Syntax, args: Sequence[Instruction]) -> Instruction | None:
        """What a `constexpr` function gives for constants."""
        type_ = self._type(call)
        is_foldable = type_.bits and all(map(is_constant, args))
        if is_foldable and (number := clang.number(call.cursor)) is not None:
            return self.emit.computed(op, args, literal(number, type_))
        return None

    def _built_in(
        self,
        op: Op,
        node: Syntax,
        name: str,
        target: Cursor,
        this: Lvalue | None,
        written: Sequence[Syntax],
    ) -> Operand:
        if name.startswith(_GROUPS) and (of_group := self._of_group(op, node, target, written)):
            return of_group
        if this and clang.is_defaulted(target) and name.endswith("operator="):
            return self._assign(op, this, self.value(written[0]))
        args = self._arguments(target, written, is_own=False)
        if update := _UPDATE_OF_NUMBER.fullmatch(name):
            number = this or target_of(args.pop(0))
            old = [self._read(node, number)] if update[1] else []
            return self._assign(op, number, self.emit.add(Opcode.PURE, [*old, *args], number.type))
        if this:
            is_read = clang.is_const_method(target) and 0 <= this.type.size <= _LARGEST_VALUE
            args.insert(0, self._read(node, this) if is_read else this.pointer)
        if folded := self._folded(op, node, args):
            return folded
        # As from `std::min`, whose result refers to what it was given.
        if not any(arg.type.kind == "pointer" for arg in args):
            return self.emit.result(op, args, self.arithmetic.builtin(name, args, self._type(node)))
        value = self.arithmetic.builtin(name, args, self._result(node))
        return self._returned(op, node, args, value)

    def _assign(self, op: Op, target: Lvalue, value: Instruction) -> Lvalue:
        self.memory.store(target, value)
        return self._designate(op, (target.pointer, value), target)

    def _of_group(
        self, op: Op, node: Syntax, target: Cursor, written: Sequence[Syntax]
    ) -> Instruction | None:
        """`sync(block)` and `block.sync()` are both `thread_block::sync`. Only a group's type
        matters, since libraries differ in what it holds and in which base has which method."""
        if target.kind == Node.METHOD and class_of(node.cursor) != Unexposed.OPERATOR_CALL:
            subjects, first = as_written(node.children[0]).children[:1], 0
        else:
            subjects, first = list(written[:1]), 1
        if not subjects or not subjects[0].is_expression or target.kind == Node.CONVERSION:
            return None
        type_ = self._type(as_written(subjects[0]))
        group = type_.element or type_
        if _GROUPS not in group.spelling or clang.name(target).startswith("operator"):
            return None
        args = [self.emit.add(Opcode.PURE, (), group), *map(self.value, written[first:])]
        name = f"{group.name}::{clang.name(target)}"
        op.attrs = {"callee": name}
        return self.emit.result(op, args, self.arithmetic.builtin(name, args, self._type(node)))

    def _construct(
        self, node: Syntax, callee: Callee, target: Cursor, written: Sequence[Syntax]
    ) -> Instruction:
        type_ = self._type(node)
        if clang.is_defaulted(target):
            return self.value(written[0]) if written else self.emit.add(Opcode.PURE, (), type_)
        if type_.kind == "array" and callee.declaration:
            return self.unknown(node, type_)
        op = self.emit.begin("cl.call", node.cursor, {"callee": callee.name or ""})
        args = self._arguments(target, written, is_own=callee.declaration is not None)
        if callee.declaration is None:
            return self.emit.result(
                op, args, self.arithmetic.builtin(callee.name or "", args, type_)
            )
        temporary = self.memory.spill(self.emit.add(Opcode.UNDEFINED, (), type_))
        self.emit.add(Opcode.CALL, [temporary.pointer, *args], detail=callee.declaration)
        self.emit.finish(op, args)
        return self._read(node, temporary)

    EXPRESSIONS: ClassVar[dict[int, Callable[[Any, Syntax, Type], Operand]]] = {
        **Lambdas.EXPRESSIONS,
        Node.CALL: _any_call,
    }
