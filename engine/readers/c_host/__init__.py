"""Reads a C or C++ host through libclang, and gives its outline. Its errors are not reported."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import msgpack

from kernvet.engine.ir.hosts import Host
from kernvet.engine.ir.outline import Global, Outline
from kernvet.engine.ir.program import Unit
from kernvet.engine.readers.c_host.statements import Statements
from kernvet.engine.readers.c_host.symbols import Symbols
from kernvet.engine.readers.c_host.syntax import Cxx, tree_of
from kernvet.engine.readers.c_host.translation import is_library, is_own, parsed
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.errors import errors_of
from kernvet.engine.readers.opencl_c.includes import embeds
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.source import Source
from kernvet.engine.trust import objection_to

_UNEXPOSED_DECLARATION = 1
_SCOPES = (Cxx.NAMESPACE, Cxx.LINKAGE, _UNEXPOSED_DECLARATION, *Cxx.RECORDS)


def read(source: Source) -> Unit:
    """Nothing is taken from a file that includes what a report must not quote."""
    with parsed(source) as unit:
        paths = {file: clang.file_name(file) for file, _ in clang.inclusions(unit)}
        files = {
            file: path for file, path in paths.items() if not (is_own(path) or is_library(path))
        }
        is_trusted = not any(
            objection_to(path, source.path, source.build.folders)
            or embeds(clang.contents(unit, file))
            for file, path in files.items()
        )
        outline = _outline(unit) if is_trusted else Outline()
        missed = {os.path.normpath(path) for path in _missed(unit, source)}
    headers = {os.path.normpath(path) for path in files.values()} - {str(source.path)}
    outline.files = [str(source.path), *sorted(headers)] if is_trusted else []
    includes = sorted(headers | missed)
    return Unit(host=Host(code=msgpack.encode(outline, order="deterministic")), includes=includes)


def _missed(unit: int, source: Source) -> Iterator[Path]:
    """Where a header would be found that is now missing."""
    for error in errors_of(unit):
        if error.cause == "missing-header" and (file := clang.position(error.location)[0]):
            folders = Path(clang.file_name(file)).parent, *source.build.include
            yield from (Path(folder, error.subject or "") for folder in folders)


def _outline(unit: int) -> Outline:
    symbols = Symbols(unit)
    outline = symbols.outline
    for cursor in _definitions(clang.root(unit), symbols):
        if cursor.kind == Node.VARIABLE:
            symbols.named(cursor)
        else:
            symbols.function(cursor)
    while symbols.waiting:
        # The calls in what nests too deeply, or lacks parts for an error, count as unresolved.
        with suppress(RecursionError, ValueError):
            _add(symbols.waiting.popleft(), symbols)
    outline.changed -= symbols.constants
    return outline


def _add(definition: Cursor, symbols: Symbols) -> None:
    outline, statements = symbols.outline, Statements(symbols)
    if definition.kind != Node.VARIABLE:
        statements.fill(outline.functions[symbols.function(definition)], definition)
        return
    name, written = symbols.named(definition).name, tree_of(definition)[0].expressions
    has_initializer = written and clang.initializer(definition).kind in Node.EXPRESSIONS
    outline.globals[name] = (
        statements.initialized(Global(name), written[-1]) if has_initializer else None
    )


def _definitions(scope: Cursor, symbols: Symbols) -> Iterator[Cursor]:
    """The project's own. A template's instances are found through their calls."""
    for cursor in clang.children(scope):
        location = clang.location(cursor)
        if clang.is_in_system_header(location) or not symbols.site(location)[0]:
            continue
        if cursor.kind in _SCOPES:
            yield from _definitions(cursor, symbols)
        elif cursor.kind == Node.VARIABLE or (
            cursor.kind in Cxx.FUNCTIONS and clang.is_definition(cursor)
        ):
            yield cursor
