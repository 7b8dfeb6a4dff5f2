"""clang's command line. Settings reach it only as values of options that are chosen here."""

import os
from collections.abc import Iterator, Sequence
from typing import Final

from kernvet.engine.ir.build import Build, version_of
from kernvet.engine.ir.compiler import IMAGES, INT64, Compiler
from kernvet.engine.readers.opencl_c import libclang as clang

MOST_ERRORS: Final = 1000

_OPTIONS = (
    *("--no-default-config", "-x", "cl", "-target", "spir64", "-fno-spell-checking"),
    *("-nostdinc", "-isystem", str(clang.HEADERS), f"-ferror-limit={MOST_ERRORS}"),
    *("-Xclang", "-finclude-default-header", "-Xclang", "-fdeclare-opencl-builtins"),
    *("-Xclang", "-disable-pragma-debug-crash"),
    # Drivers with an older clang only warn of these, and they cost the syntax tree nothing.
    *("-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion"),
    # clang is silent on these unless it is asked.
    *("-Wuninitialized", "-Wtautological-overlap-compare", "-Wtautological-bitwise-compare"),
)

_LONGS = [f"{sign}long{lanes}" for sign in ("", "u") for lanes in ("", 2, 3, 4, 8, 16)]
_IMAGES = [f"image{shape}_t" for shape in "1d 1d_array 1d_buffer 2d 2d_array 3d".split()]
_ASSUMED = {
    INT64: (INT64, [*_LONGS, *(f"convert_{name}" for name in _LONGS)]),
    IMAGES: ("__IMAGE_SUPPORT__", _IMAGES),
}
"""What clang offers whatever it is told: by feature, a macro and some names."""


def _header_without(feature: str) -> str:
    return str(clang.HEADERS / f"no{feature}.h")


def _withdrawal(macro: str, names: Sequence[str]) -> bytes:
    errors = (
        rf"""#define {name} _Pragma("GCC error \"use of '{name}'\"") {name}""" for name in names
    )
    return "\n".join([f"#undef {macro}", *errors]).encode()


OWN_HEADERS: Final = {_header_without(name): _withdrawal(*it) for name, it in _ASSUMED.items()}
"""Files that exist only in memory. Each makes the use of a feature an error."""


def arguments(build: Build, std: str, compiler: Compiler, all_built_ins: bool) -> list[bytes]:
    """`all_built_ins` adds those that clang does not declare on demand, at ten times the cost."""
    headers = [str(clang.HEADERS / "opencl-c.h")] * all_built_ins
    headers += [_header_without(feature) for feature in _ASSUMED if not compiler.has(feature)]
    words = [*_OPTIONS, f"-cl-std={std}", *_device_options(compiler, version_of(std))]
    words += [f"-I{folder}" for folder in build.include]
    words += [f"-D{name}={value}" for name, value in build.defines]
    words += [f"-U{name}" for name in build.undefine]
    for header in (*headers, *build.prelude):
        # The driver's own -include would load a precompiled header that lies beside the file.
        words += ["-Xclang", "-include", "-Xclang", header]
    return [os.fsencode(word) for word in words]


def _device_options(compiler: Compiler, version: int) -> Iterator[str]:
    yield f"-D__OPENCL_VERSION__={version}"
    if compiler.options is not None:
        names = compiler.option_macros(version)
        yield from ("-Xclang", ",+".join(["-cl-ext=-all", *names]))
        # clang defines macros only for the extensions that it knows.
        yield from (f"-D{name}=1" for name in names)
    yield from (f"-D{name}={value}" for name, value in compiler.macros)
