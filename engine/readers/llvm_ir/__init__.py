"""The reader of LLVM IR text, of any version: with typed or opaque pointers."""

from kernvet.engine.ir.program import Unit
from kernvet.engine.readers.llvm_ir.module import ModuleReader
from kernvet.engine.readers.source import Source


def read(source: Source) -> Unit:
    return ModuleReader(source.text()).read()
