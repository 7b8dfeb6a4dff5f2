"""What the functions of one file share: its callees, variables, fields and types."""

import os
import re
from collections import deque
from itertools import count
from typing import NamedTuple

from kernvet.engine.ir.outline import Callee, Global, Load, Local, Node, Outline, Routine, Site
from kernvet.engine.readers.c_host import syntax
from kernvet.engine.readers.c_host.syntax import REFERENCES, Cxx
from kernvet.engine.readers.c_host.translation import is_library, is_own
from kernvet.engine.readers.c_host.types import host_type, items_of
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import ClangType, Cursor, Kind
from kernvet.engine.readers.opencl_c.libclang import Node as Clang

_HANDLE = re.compile(r"_cl_kernel|cl::Kernel")
_NO_RETURN = re.compile(r"\[\[noreturn\]\]|\b_Noreturn\b|\(\(noreturn\)\)(?![),])")
_EXTERNAL_LINKAGE = 4


class Named(NamedTuple):
    """A variable, or a field."""

    name: str
    is_reference: bool
    holds_handles: bool
    is_global: bool
    is_handle_array: bool = False
    """A global or a field that points to kernels. They are taken to lie in it, as in an array."""

    @property
    def address(self) -> Node:
        own = Global(self.name) if self.is_global else Local(self.name)
        return Load(own) if self.is_reference else own


class Symbols:
    def __init__(self, unit: int) -> None:
        self.unit, self.outline = unit, Outline(callees=[Callee("")])
        """The first callee stands for all that are unknown."""
        self.waiting: deque[Cursor] = deque()
        """The functions and globals that were named, and are yet to be outlined."""
        self.constants: set[str] = set()
        self.never_returning: set[int] = set()
        """Indexes of callees."""
        self._named: dict[int, Named] = {}
        self._callees: dict[int | str, int] = {}
        self._temporaries = count()
        self._functions: dict[int, int] = {}
        self._types: dict[tuple[int, bool], int] = {}
        self._paths: dict[int | None, str] = {None: ""}
        self._wide_lines: dict[int | None, list[bytes]] = {None: []}

    def site(self, location: clang.Location) -> Site:
        file, line, column = clang.position(location)
        if file and file not in self._paths:
            path, text = os.path.normpath(clang.file_name(file)), clang.contents(self.unit, file)
            self._paths[file] = "" if is_own(path) or is_library(path) else path
            self._wide_lines[file] = [] if text.isascii() else text.splitlines()
        # clang counts bytes, and a place counts characters.
        for written in self._wide_lines[file][line - 1 : line]:
            column = len(written[: column - 1].decode("utf-8-sig", errors="replace")) + 1
        return self._paths[file], line, column

    def is_in_library(self, cursor: Cursor) -> bool:
        file = clang.position(clang.location(cursor))[0]
        return not file or is_library(clang.file_name(file))

    def named(self, declaration: Cursor) -> Named:
        if (key := declaration.declaration) not in self._named:
            self._named[key] = self._name(declaration)
        return self._named[key]

    def _name(self, declaration: Cursor) -> Named:
        type_ = clang.canonical(clang.type_of(declaration))
        is_global = declaration.kind == Clang.VARIABLE and clang.is_static(declaration) == 1
        if declaration.kind == Cxx.FIELD:
            name = f"{self.site(clang.location(declaration))[0]} {syntax.symbol_of(declaration)}"
        elif is_global:
            name = self._symbol(declaration) or f"static {syntax.symbol_of(declaration)}"
            self._define(name, declaration)
        else:
            name = str(len(self._named))
        holds_handles = bool(_HANDLE.search(clang.spelling(type_)))
        is_array = clang.spelling(type_).removeprefix("struct ") == "_cl_kernel **"
        outlives_calls = is_global or declaration.kind == Cxx.FIELD
        is_reference = type_.kind in REFERENCES
        return Named(name, is_reference, holds_handles, is_global, is_array and outlives_calls)

    def _define(self, name: str, variable: Cursor) -> None:
        definition = clang.definition(variable)
        if definition.kind != Clang.VARIABLE and not clang.is_external(variable):
            definition = variable  # In C, `int n;` is only a tentative definition.
        if definition.kind == Clang.VARIABLE and not self.is_in_library(definition):
            self.waiting.append(definition)
        is_shared = clang.first_declaration(variable).declaration != definition.declaration
        if clang.is_const(clang.canonical(clang.type_of(variable))):
            self.constants.add(name)
        elif is_shared:
            # A file that is not parsed may see the other declaration.
            self.outline.changed.add(name)

    def _symbol(self, declaration: Cursor) -> str:
        is_exported = clang.linkage(declaration) == _EXTERNAL_LINKAGE
        return syntax.symbol_of(declaration) if is_exported else ""

    def callee(self, function: Cursor) -> int:
        if (key := function.declaration) not in self._callees:
            definition, is_in_library = clang.definition(function), self.is_in_library(function)
            has_body = definition.kind in Cxx.FUNCTIONS and not is_in_library
            # Another class may override a virtual method.
            is_followed = has_body and not syntax.is_virtual(function)
            self._callees[key] = len(self.outline.callees)
            if _never_returns(function):
                self.never_returning.add(self._callees[key])
            self.outline.callees.append(
                Callee(
                    syntax.qualified_name(function),
                    "" if syntax.is_virtual(function) else self._symbol(function),
                    self.function(definition) if is_followed else None,
                    _writes(function),
                    is_in_library or not self.site(clang.location(function))[0],
                )
            )
        return self._callees[key]

    def pointer(self, name: str) -> int:
        """The callee of a call through a pointer of this name."""
        if name not in self._callees:
            self._callees[name] = len(self.outline.callees)
            self.outline.callees.append(Callee(name))
        return self._callees[name]

    def temporary(self) -> str:
        return f"t{next(self._temporaries)}"

    def function(self, definition: Cursor) -> int:
        if (key := definition.declaration) not in self._functions:
            self._functions[key] = len(self.outline.functions)
            last_line = clang.position(clang.end(clang.extent(definition)))[1]
            site = self.site(clang.location(definition))
            self.outline.functions.append(Routine(self._symbol(definition), site, last_line))
            self.waiting.append(definition)
        return self._functions[key]

    def type(self, type_: ClangType, is_single: bool) -> int:
        if (key := (type_.key, is_single)) not in self._types:
            self._types[key] = len(self.outline.types)
            found = host_type(type_)
            self.outline.types.append(found if is_single else items_of(found))
        return self._types[key]


def _never_returns(function: Cursor) -> bool:
    """libclang exposes no such attribute. GNU's is in the type, and the standard's is not."""
    head = clang.printed_head(clang.first_declaration(function))
    return bool(_NO_RETURN.search(f"{head} {clang.spelling(clang.type_of(function))}"))


def _writes(function: Cursor) -> tuple[bool, ...]:
    types = [clang.canonical(clang.type_of(param)) for param in clang.arguments(function)]
    writes = [
        t.kind in (Kind.POINTER, *REFERENCES) and not clang.is_const(clang.pointee(t))
        for t in types
    ]
    if function.kind in Cxx.METHODS and not syntax.is_static_method(function):
        writes.insert(0, not syntax.is_const_method(function))
    return *writes, not clang.name(function).endswith("printf")
