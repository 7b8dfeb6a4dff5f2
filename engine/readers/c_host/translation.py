"""Has clang parse a host, with kernvet's own headers in place of an OpenCL SDK."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Final

from kernvet.engine.readers.c_headers import headers_of
from kernvet.engine.readers.c_sources import is_copy_of_bindings
from kernvet.engine.readers.neighbours import Neighbourhood
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.errors import errors_of
from kernvet.engine.readers.opencl_c.translation import _index, parse
from kernvet.engine.readers.source import Source
from kernvet.engine.trust import is_within

OWN_FOLDER: Final = str(Path(__file__).parent)
_LIBRARIES = (str(clang.HEADERS.parents[1]), "/usr/include", "/usr/local/include", "/usr/lib/gcc")
_CORE_TYPES = ("cl_context", "cl_kernel", "cl_mem", "cl_program")

_STAND_INS = {
    "opencl.h": "cl.h opencl.h cl_platform.h cl_ext.h cl_gl.h",
    "bindings.h": "cl.hpp cl2.hpp opencl.hpp",
}
_HEADERS = {
    f"{OWN_FOLDER}/{folder}/{name}": f'#include "{OWN_FOLDER}/{own}"'.encode()
    for own, names in _STAND_INS.items()
    for name in names.split()
    for folder in ("CL", "OpenCL")
}

_OPTIONS = (
    *("--no-default-config", "-w", "-fno-spell-checking", "-ferror-limit=0", f"-I{OWN_FOLDER}"),
    *("-resource-dir", str(clang.HEADERS.parent), "-Xclang", "-disable-pragma-debug-crash"),
    # Older compilers only warn of these.
    *("-Wno-implicit-function-declaration", "-Wno-implicit-int", "-Wno-int-conversion"),
    *("-Wno-incompatible-pointer-types", "-Wno-c++11-narrowing", "-Wno-dynamic-exception-spec"),
    "-Wno-register",
)
_LANGUAGES = {
    "c": ("-x", "c", "-std=gnu17"),
    "c++": (
        *("-x", "c++", "-std=gnu++17", "-nostdinc++", "-isystem", f"{_LIBRARIES[0]}/libcxx"),
        # Only the templates that are used are parsed, and they are few of the library's.
        "-fdelayed-template-parsing",
    ),
}


def is_library(path: str) -> bool:
    return is_within(os.path.normpath(path), _LIBRARIES)


def is_own(path: str) -> bool:
    return is_within(os.path.normpath(path), [OWN_FOLDER])


@contextmanager
def parsed(source: Source) -> Iterator[int]:
    """A host may include OpenCL's header only under a macro of its build system."""
    texts = {str(source.path): source.data, **_HEADERS, **_bindings_in_project(source)}
    unit = _parse(source, texts, ())
    if any(error.subject in _CORE_TYPES for error in errors_of(unit)):
        clang.dispose_unit(unit)
        unit = _parse(source, texts, ("-Xclang", "-include", "-Xclang", f"{OWN_FOLDER}/opencl.h"))
    try:
        yield unit
    finally:
        clang.dispose_unit(unit)


def _parse(source: Source, texts: Mapping[str, bytes], more: Sequence[str]) -> int:
    """Settings reach clang only as values of options that are chosen here."""
    build = source.build
    words = [*_OPTIONS, *_LANGUAGES["c" if source.path.suffix == ".c" else "c++"], *more]
    words += [f"-std={build.std}"] if build.std else []
    # The project's folders are guesses, and must not hide the system's headers.
    words += [
        f"-{option}{folder}" for option in ("iquote", "idirafter") for folder in build.include
    ]
    words += [f"-D{name}={value}" for name, value in build.defines]
    words += [f"-U{name}" for name in build.undefine]
    return parse(_index(), source.path, [*map(os.fsencode, words)], texts)


def _bindings_in_project(source: Source) -> dict[str, bytes]:
    """Many projects keep a copy of Khronos's header, for which ours stands in too."""
    near = Neighbourhood(source.path, source.build.folders)
    headers = headers_of(str(source.path), source.data, source.build.include, near.text)
    ours = _HEADERS[f"{OWN_FOLDER}/CL/opencl.hpp"]
    return {path: ours for path, text in headers.texts.items() if is_copy_of_bindings(text)}
