"""Reads a text and analyses it, without a database."""

import textwrap
from functools import cache
from pathlib import Path

from kernvet.engine import readers
from kernvet.engine.analysis import UNSURE, Analysis
from kernvet.engine.ir.build import Build
from kernvet.engine.readers.source import Source
from kernvet.engine.rules.loading import load_rules


@cache
def mappings():
    return load_rules(None).mappings


class Analysed(Analysis):
    def __init__(self, name, text, overrides=None):
        data = textwrap.dedent(text).lstrip("\n").encode() if isinstance(text, str) else text
        source = Source(Path(name), data, Build(std="CL2.0"))
        self.unit = readers.read(readers.FORMATS[source.path.suffix], source)
        self.ops = self.unit.bodies.ops()
        super().__init__(self.unit, mappings() | (overrides or {}))

    def named(self, name):
        return [op for op in self.ops if op.name == name]

    def of_kind(self, kind):
        return [op for op in self.ops if self.kind(op) == kind]

    def divergence(self, op):
        """The dimensions along which its guards vary, or `?`."""
        guards = self.guards(op)
        found = [UNSURE] if guards is UNSURE else [self.varies_with(*guard) for guard in guards]
        return "?" if UNSURE in found else "".join(sorted(set().union(*found)))

    def use(self, param):
        """Such as `r-`, or `?w`."""
        facts = zip("rw", (self.is_read(param), self.is_written(param)), strict=True)
        return "".join("?" if fact is UNSURE else letter if fact else "-" for letter, fact in facts)
