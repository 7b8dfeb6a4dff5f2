"""The MLIR reader. It tolerates dialects that it has never heard of."""

import re
from itertools import pairwise

from kernvet.engine.ir.program import Unit
from kernvet.engine.readers.mlir import dialects
from kernvet.engine.readers.mlir.bodies import MlirBodies
from kernvet.engine.readers.mlir.facts import Facts
from kernvet.engine.readers.mlir.resources import attach_resources
from kernvet.engine.readers.mlir.scanner import Scan, scan
from kernvet.engine.readers.mlir.tree import TreeBuilder
from kernvet.engine.readers.source import Source

__all__ = ["chunks", "dialects", "read"]

_CHUNK_MARKER = re.compile(r"// -----(?!-)")


def read(source: Source) -> Unit:
    text, facts = source.text(), Facts()
    builder = TreeBuilder(text, facts)
    for scanned in chunks(text):
        known = len(facts.unit.ops)
        builder.chunk(scanned)
        if scanned.resources:
            attach_resources(facts.unit.ops[known:], scanned.resources)
    facts.unit.bodies = MlirBodies(facts.unit, text, chunks)
    return facts.finish()


def chunks(text: str) -> list[Scan]:
    """The parts between `// -----` lines, unless those are mere comments inside an op."""
    bounds = [0, *(marker.start() for marker in _CHUNK_MARKER.finditer(text)), len(text)]
    parts = [scan(text, start, end) for start, end in pairwise(bounds)]
    if len(parts) > 1 and any(part.faults for part in parts):
        whole = scan(text, 0, len(text))
        if not whole.faults:
            return [whole]
    return parts
