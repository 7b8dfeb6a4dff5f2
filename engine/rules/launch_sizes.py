"""The `launches` section of a rules file."""

from yaml import Node

from kernvet.engine.ir.build import LaunchSize
from kernvet.engine.rules.diagnostics import Mistake
from kernvet.engine.rules.document import Document
from kernvet.engine.rules.ruleset import LaunchGroup

_KEYS = ("glob", "kernel", "block", "grid")


def launch_groups(document: Document, node: Node) -> list[LaunchGroup]:
    groups = []
    for item in document.items(node):
        with document.collecting():
            groups.append(_group(document, item))
    return groups


def _group(document: Document, node: Node) -> LaunchGroup:
    given = {key: value for key, (_, value) in document.entries(node, _KEYS).items()}
    for key, example in ("glob", '"**/*.cl"'), ("block", "[64, 4]"):
        if key not in given:
            raise Mistake(
                document.span(node), f"this entry lacks `{key}`", f"such as {key}: {example}"
            )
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
