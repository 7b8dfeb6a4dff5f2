"""The host's own modules, functions, classes and objects."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from kernvet.engine.ir.hosts import SourceString
from kernvet.engine.ir.program import Place
from kernvet.engine.readers.python_host.values import Code, Site, Value
from kernvet.engine.readers.source import Lines
from kernvet.engine.readers.strings.python import Strings

Definition = ast.FunctionDef | ast.AsyncFunctionDef
Variables = dict[str, Value]


class File:
    def __init__(self, path: Path, text: str, tree: ast.Module, is_imported: bool) -> None:
        self.path, self.tree, self._text = path, tree, text
        self._header = str(path) if is_imported else None
        self._strings, self._lines = Strings(text, tree), Lines(text)
        self.stored_in = cache(_stored_in)

    def place(self, node: ast.expr) -> Place:
        place = self._lines.place(self._strings.offset(node.lineno, node.col_offset))
        return place._replace(header=self._header)

    def code(self, node: ast.expr) -> Code | None:
        """If the expression gives one of the programs that are audited in this file's strings."""
        return self._programs.get(self._strings.value(node)) if self._programs else None

    @cached_property
    def shared(self) -> set[str]:
        """The names that one function assigns for another."""
        nodes = ast.walk(self.tree) if "global" in self._text or "nonlocal" in self._text else ()
        return {
            n for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for n in node.names
        }

    @cached_property
    def _programs(self) -> dict[object, Code]:
        found: dict[object, Code] = {}
        for program in self._strings.programs() if "kernel" in self._text else ():
            string = SourceString(
                str(self.path), self._lines.place(program.kernels[0][1]).line or 1
            )
            found[program.value] = Code((string, None) if program.has_holes else (string,))
        return found


@dataclass(eq=False, slots=True)
class Frame:
    """A module, a class's body, or one call of a function."""

    file: File
    outer: "Frame | None" = None
    site: Site = ()
    variables: Variables = field(default_factory=dict)
    returned: list[Value] = field(default_factory=list)
    has_left: bool = False
    """Whether the path that is being followed has ended."""
    is_conditional: bool = False
    function: "Function | None" = None
    place: Place = field(default_factory=Place)
    """Of the call that made it."""


@dataclass(frozen=True, slots=True)
class Function:
    node: Definition
    frame: Frame = field(compare=False)
    receiver: "Instance | Class | None" = None

    @property
    def decorators(self) -> list[str]:
        return [ast.unparse(each).partition("(")[0] for each in self.node.decorator_list]

    @property
    def parameters(self) -> list[ast.arg]:
        given = self.node.args
        listed = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
        return [each for each in listed if each]


@dataclass(frozen=True, slots=True)
class Class:
    node: ast.ClassDef
    body: Frame = field(compare=False)
    bases: "tuple[Class, ...]" = field(compare=False)

    def lineage(self) -> "list[Class]":
        found = [self]
        for each in found:
            found += [base for base in each.bases if base not in found]
        return found


@dataclass(frozen=True, slots=True)
class Instance:
    of: Class
    site: Site


@dataclass(frozen=True, slots=True)
class Module:
    path: Path
    frame: Frame = field(compare=False)


def _stored_in(statement: ast.AST) -> list[str]:
    def names() -> Iterator[str]:
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                yield node.id
            elif isinstance(node, ast.MatchAs | ast.MatchStar) and node.name:
                yield node.name

    return list(names())
