"""Defines a module's named types, which may come in any order and point at each other."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.llvm_ir.parser import Parser
from kernvet.engine.readers.llvm_ir.scanner import Statement, unquote
from kernvet.engine.readers.llvm_ir.types import TypeTable
from kernvet.engine.readers.syntax import Unreadable


def define_types(
    table: TypeTable, definitions: Sequence[Statement], report: Callable[[Statement, str], None]
) -> None:
    structs: dict[Type, Statement] = {}
    for statement in definitions:
        name, body = unquote(statement.name), "".join(statement.text[4:40].split())
        kind = "struct" if body.startswith(("{", "<{")) else "opaque"
        table.named[name] = Type(kind, abridged(statement.name), name=name)
        if kind == "struct":
            structs[table.named[name]] = statement
    dependencies: dict[Type, list[Type]] = {}
    for statement in definitions:
        name = unquote(statement.name)
        try:
            body_type = _body(table, statement)
        except Unreadable as error:
            report(statement, f"in the type '{statement.name[:80]}': {error}")
            continue
        if structs.get(table.named[name]) is statement and body_type:
            dependencies[table.named[name]] = [t for t in _held_names(body_type) if t in structs]
        elif body_type:
            table.named[name] = body_type
    for struct in _in_order(dict(dependencies)):
        # Sizes are known only now, so the text is read again.
        if dependencies.pop(struct, None) is not None and (
            literal := _body(table, structs[struct])
        ):
            struct.complete(literal.members, literal.size, literal.align)
    for struct in dependencies:
        report(structs[struct], f"'{struct.spelling[:80]}' is or holds a type that holds itself")


def _body(table: TypeTable, statement: Statement) -> Type | None:
    parser = Parser(table, statement.text)
    parser.expect("type")
    type_ = None if parser.accept("opaque") else parser.type()
    parser.expect_end()
    return type_


def _held_names(literal: Type) -> Iterator[Type]:
    pending = [literal]
    while pending:
        current = pending.pop()
        if current.name is None:
            pending += {part: None for part, by_value in current.parts() if by_value}
        else:
            yield current


def _in_order(dependencies: dict[Type, list[Type]]) -> Iterator[Type]:
    """Each after its dependencies. Those in or behind a cycle are left out."""
    sorter = TopologicalSorter(dependencies)
    with suppress(CycleError):
        sorter.prepare()
    while ready := sorter.get_ready():
        yield from ready
        sorter.done(*ready)
