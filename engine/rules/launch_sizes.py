"""The `launches` section of a rules file."""

from yaml import Node

from kernvet.engine.ir.build import LaunchSize
from kernvet.engine.rules.diagnostics import Mistake
from kernvet.engine.rules.document import Document
from kernvet.engine.rules.ruleset import LaunchGroup

_KEYS = ("glob", "kernel", "block", "grid")


def launch_group(document: Document, node: Node) -> LaunchGroup:
    given = document.record(node, _KEYS, {"glob": '"**/*.cl"', "block": "[64, 4]"})
    size = LaunchSize(
        document.text(given["kernel"]).value if "kernel" in given else "*",
        _sizes(document, given["block"]),
        _sizes(document, given["grid"]) if "grid" in given else (None, None, None),
    )
    globs = tuple(document.glob(item) for item in document.items(given["glob"]))
    return LaunchGroup(globs, size, document.span(node))


def _sizes(document: Document, node: Node) -> tuple[int, ...]:
    sizes = [document.whole_number(item) for item in document.items(node)]
    if not 1 <= len(sizes) <= 3 or not all(0 < size < 2**32 for size in sizes):
        raise Mistake(document.span(node), "expected one to three sizes, from 1 and below 2^32")
    return (*sizes, 1, 1)[:3]
