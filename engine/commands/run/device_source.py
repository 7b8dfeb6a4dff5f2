"""The text from which a device builds an OpenCL C file just as the audit read it."""

import os
import re
from pathlib import Path

from kernvet.engine.errors import KernvetError
from kernvet.engine.hashing import digest
from kernvet.engine.ir.build import Build
from kernvet.engine.ir.program import Unit
from kernvet.engine.readers.opencl_c.wrappers import unwrapped
from kernvet.engine.readers.strings import programs_in
from kernvet.engine.runtime.code import SourceText
from kernvet.engine.workspace.inputs import header_digest


def device_source(path: Path, build: Build, unit: Unit) -> SourceText:
    """Macros and preludes are in the text, since each driver splits options in its own way."""
    files = [*map(Path, build.prelude), path]
    # Some drivers cache a build by its text alone, and would miss a change in what that includes.
    stamp = digest(*(header_digest(str(name)) for name in (*files, *unit.includes)))
    lines = [f"// {stamp}".encode()]
    lines += [f"#define {name} {value}\n".encode() for name, value in build.defines]
    lines += [f"#undef {name}".encode() for name in build.undefine]
    folders = list(build.include)
    for file in files:
        content, quoted = file.read_bytes(), os.fsencode(_quoted(str(file)))
        is_holder = file == path and build.string is not None
        code = _string(path, content, build.string or 0) if is_holder else unwrapped(content)
        if code == content:
            lines.append(b"#include " + quoted)
        else:
            lines += [b"#line 1 " + quoted, code.removeprefix(b"\xef\xbb\xbf")]
            folders.insert(0, str(file.parent))
    version = unit.modules[0].language_version or 120
    standards = [build.std] if build.std else [f"CL{version / 100:.1f}", "CL1.2"]
    return SourceText(b"\n".join([*lines, b""]), tuple(folders), tuple(standards))


def _string(path: Path, content: bytes, index: int) -> bytes:
    program = programs_in(path.suffix, content)[index]
    if program.has_holes:
        raise KernvetError("the kernel's string is a template, which only its host can fill in")
    return program.code.chars.encode()


def _quoted(path: str) -> str:
    if re.search(r'["\x00-\x1f]', path):
        raise KernvetError(f"a device cannot be told the path {path!r}")
    return f'"{path}"'
