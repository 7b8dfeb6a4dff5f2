"""Reads what a Python host does with pyopencl, from its syntax tree. Nothing of it is run."""

import re
from contextlib import suppress

from kernvet.engine.ir.hosts import Host, HostLaunch
from kernvet.engine.ir.program import Unit
from kernvet.engine.readers.python_host.frames import File
from kernvet.engine.readers.python_host.heap import Heap
from kernvet.engine.readers.python_host.imports import Imports
from kernvet.engine.readers.python_host.interpreter import Interpreter
from kernvet.engine.readers.source import Lines, Source
from kernvet.engine.readers.strings.python import parsed


def read(source: Source) -> Unit:
    text, imports = source.text(), Imports(source)
    host = None
    if tree := parsed(text):
        with suppress(RecursionError):
            host = _followed(File(source.path, text, tree, is_imported=False), imports)
    host = host or _unfollowed(text)
    return Unit(host=host, includes=sorted(map(str, imports.files.keys() - {source.path})))


def _unfollowed(text: str) -> Host:
    """Of a file that this Python cannot parse, each program counts as a launch not followed."""
    lines, calls = Lines(text), re.finditer(r"\bProgram\(", text)
    return Host(launches=[HostLaunch((), lines.place(call.start())) for call in calls])


def _followed(file: File, imports: Imports) -> Host:
    Interpreter(first := Heap(), imports).run(file)
    interpreter = Interpreter(Heap(first), imports)
    interpreter.run(file)
    return interpreter.api.uses.host()
