"""Metadata nodes. Most are debug information, so a node is parsed only when it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.program import Function
from kernvet.engine.ir.signature import SIZE_LISTS
from kernvet.engine.ir.types import LARGEST, Type
from kernvet.engine.readers.llvm_ir.parser import Parser
from kernvet.engine.readers.llvm_ir.scanner import unquote
from kernvet.engine.readers.llvm_ir.types import TypeTable
from kernvet.engine.readers.opencl_terms import hinted_name, language_version
from kernvet.engine.readers.syntax import Unreadable

_REQUIRED_THREADS = ("reqntidx", "reqntidy", "reqntidz")


@dataclass(frozen=True, slots=True)
class Node:
    """A reference such as `!7`, or the text of a node that is written in place."""

    text: str


@dataclass(frozen=True, slots=True)
class Constant:
    type: Type
    global_name: str | None


Entry = int | str | Node | Constant | None


class Metadata:
    def __init__(self, table: TypeTable, definitions: dict[str, str]) -> None:
        self.table, self.definitions = table, definitions
        self.parsed: dict[Node, list[Entry]] = {}

    def entries(self, node: Node) -> list[Entry]:
        """Those of a tuple. Any other node counts as one entry of no known kind."""
        if node not in self.parsed:
            text = node.text if node.text.startswith("!{") else self.definitions.get(node.text)
            if text is None:
                raise Unreadable(f"the metadata '{node.text[:40]}' is not defined")
            parser = Parser(self.table, text)
            parser.accept("distinct")
            is_tuple = parser.accept("!")
            self.parsed[node] = parser.enclosed("{}", lambda: entry(parser)) if is_tuple else [None]
        return self.parsed[node]

    def listed(self, name: str) -> list[list[Entry]]:
        """The nodes of a named list, which may be absent."""
        nodes = self.entries(Node(name)) if name in self.definitions else []
        return [self.entries(node) for node in nodes if isinstance(node, Node)]

    def language_version(self) -> int | None:
        """Linking leaves one entry for each module that went in."""
        versions = [language_version(node) for node in self.listed("!opencl.ocl.version")]
        return max(filter(None, versions), default=None)

    def mark_listed_kernels(self, functions: dict[str, Function]) -> None:
        """Older compilers describe kernels in lists of the module, not on the functions."""
        for subject, *rest in filter(None, self.listed("!opencl.kernels")):
            if function := _named(subject, functions):
                function.attrs = {**function.attrs, "opencl.kernel": True}
                for key, *entries in filter(None, [self.entries(n) for n in _nodes(rest)]):
                    describe(function, str(key), entries)
        for subject, *rest in filter(None, self.listed("!nvvm.annotations")):
            if function := _named(subject, functions):
                for key, value in zip(rest[::2], rest[1::2], strict=False):
                    _annotate(function, key, value)


def entry(parser: Parser) -> Entry:
    if parser.accept("null"):
        return None
    token = parser.next
    if token.startswith('!"'):
        return abridged(unquote(parser.take()))
    if token[:1] == "!":
        tokens = parser.value()
        if token == "!":
            return Node(f"!{{{' '.join(tokens)}}}")
        return Node(token) if token[1:].isdecimal() else None
    type_, tokens = parser.type(), parser.value()
    digits = tokens[0].removeprefix("-") if len(tokens) == 1 else ""
    if type_.kind == "int" and digits.isdecimal() and len(digits) < 20 and int(digits) <= LARGEST:
        return int(tokens[0])
    return Constant(type_, next((unquote(t) for t in tokens if t[0] == "@"), None))


def is_about_kernels(key: str) -> bool:
    return key.startswith("kernel_arg_") or key == "vec_type_hint" or key in SIZE_LISTS


def describe(function: Function, key: str, entries: Sequence[Entry]) -> None:
    """Give a function one of its lists."""
    if not is_about_kernels(key):
        return
    values = tuple(item if isinstance(item, int | str) else None for item in entries)
    if key == "vec_type_hint" and entries and isinstance(entries[0], Constant):
        values = (hinted_name(entries[0].type, signed=values[1:] == (1,)),)
    if key == "reqd_work_group_size":
        function.work_group_size = tuple(size for size in values if isinstance(size, int))
    function.metadata = {**function.metadata, key.removeprefix("kernel_arg_"): values}


def _annotate(function: Function, key: Entry, value: Entry) -> None:
    if (key, value) == ("kernel", 1):
        function.attrs = {**function.attrs, "nvvm.kernel": True}
    elif key in _REQUIRED_THREADS and isinstance(value, int):
        sizes = [*function.work_group_size, 1, 1, 1][:3]
        sizes[_REQUIRED_THREADS.index(key)] = value
        function.work_group_size = tuple(sizes)


def _named(subject: Entry, functions: dict[str, Function]) -> Function | None:
    return functions.get(subject.global_name or "") if isinstance(subject, Constant) else None


def _nodes(entries: Sequence[Entry]) -> list[Node]:
    return [item for item in entries if isinstance(item, Node)]
