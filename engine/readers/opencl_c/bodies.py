"""The bodies of a translation unit's functions, each lowered when it is first asked for."""

import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from typing import ClassVar, Final

from kernvet.engine.ir.body import Body
from kernvet.engine.ir.program import Function, Op
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.arguments import MOST_ERRORS
from kernvet.engine.readers.opencl_c.arithmetic import Arithmetic
from kernvet.engine.readers.opencl_c.emitter import Emitter
from kernvet.engine.readers.opencl_c.libclang import Cursor, Location, Node
from kernvet.engine.readers.opencl_c.references import Symbols
from kernvet.engine.readers.opencl_c.statements import Statements
from kernvet.engine.readers.opencl_c.syntax import tree_of
from kernvet.engine.readers.opencl_c.translation import Translation
from kernvet.engine.readers.opencl_c.types import Types

_FRAMES_PER_NODE: Final = 6


class ClangBodies:
    _LANGUAGE: ClassVar[type[Statements]] = Statements

    def __init__(
        self,
        translation: Translation,
        types: Types,
        symbols: Symbols,
        dialect: type[Arithmetic],
        release: Callable[[], None],
    ) -> None:
        """`release` frees the translation unit, at the latest when this object goes."""
        self._translation, self._types, self._symbols = translation, types, symbols
        self._dialect = dialect
        self._release = weakref.finalize(self, release)
        self._lowered: dict[Function, Emitter] = {}
        self._ops: list[Op] | None = None

    def ops(self) -> Sequence[Op]:
        if self._ops is None:
            self._translation.check_open()
            emitters = [self._emitter(function) for function in self._in_source_order()]
            for emitter in emitters:
                for op in emitter.ops:
                    emitter.locate(op)
            self._ops = [op for emitter in emitters for op in emitter.ops]
        return self._ops

    def body(self, function: Function) -> Body:
        return self._emitter(function).body

    def close(self) -> None:
        self._release()

    def _in_source_order(self) -> list[Function]:
        """A header's helpers were found as they were called."""
        definitions = self._symbols.definitions
        order = {cursor.declaration: index for index, cursor in enumerate(self._top_level)}
        return sorted(definitions, key=lambda f: order.get(definitions[f].declaration, 0))

    @cached_property
    def _top_level(self) -> list[Cursor]:
        return self._translation.declarations()

    def _emitter(self, function: Function) -> Emitter:
        if function not in self._lowered:
            self._translation.check_open()
            definition = self._symbols.definitions[function]
            emitter, tree = Emitter(function, self._translation), tree_of(definition)
            lowering = self._LANGUAGE(emitter, self._dialect(emitter), self._types, self._symbols)
            with stack_for(tree.size):
                lowering.function(tree, self._damage(function))
            self._types.finish()
            self._lowered[function] = emitter
        return self._lowered[function]

    def _damage(self, function: Function) -> list[Location]:
        """Where clang may have dropped some of a function."""
        if not self._translation.errors:
            return []
        extent = clang.extent(self._symbols.definitions[function])
        start, end = clang.start(extent), clang.end(extent)
        inside = [
            error.location
            for error in self._translation.errors
            if error.location.encoding
            and not clang.is_before(error.location, start)
            and not clang.is_before(end, error.location)
        ]
        silence = self._silence
        return inside or ([start] if silence and not clang.is_before(start, silence) else [])

    @cached_property
    def _silence(self) -> Location | None:
        """From here on clang may drop code without an error: past its limit, or because the code
        uses a declaration that it has rejected."""
        errors = self._translation.errors
        rejected = (c for c in self._top_level if c.kind != Node.FUNCTION and clang.is_invalid(c))
        places = [*map(clang.location, rejected), *(e.location for e in errors[MOST_ERRORS - 1 :])]
        known = [place for place in places if place.encoding]
        return reduce(lambda a, b: b if clang.is_before(b, a) else a, known) if known else None


@contextmanager
def stack_for(nodes: int) -> Iterator[None]:
    """`a + b + c + ...` is as deep as it is long. Calls within Python take none of C's stack."""
    frames = _FRAMES_PER_NODE * nodes
    sys.setrecursionlimit(sys.getrecursionlimit() + frames)
    try:
        yield
    finally:
        sys.setrecursionlimit(sys.getrecursionlimit() - frames)
