"""Files that are not what their names say, and that would otherwise give a flood of faults."""

import codecs
import re

from kernvet.engine.readers.unsupported import SIGNATURES

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_WIDE_TEXT = re.compile(rb"\0?(?:[\t-~]\0){4}")


def impostor(data: bytes) -> str | None:
    """What the file is instead, and how to mend that."""
    if data.startswith(_WIDE_MARKS) or _WIDE_TEXT.match(data):
        return "this file is in UTF-16 or UTF-32; save it as UTF-8"
    if data.startswith(b"version https://git-lfs."):
        return "this file is a Git LFS pointer; fetch its contents with `git lfs pull`"
    if data.startswith(b"ML\xefR"):
        return "this is MLIR bytecode; print it as text with mlir-opt"
    if SIGNATURES[".bc"].match(data):
        return "this is LLVM bitcode; print it as text with llvm-dis"
    return None
