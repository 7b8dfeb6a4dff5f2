"""The `suppress` section of a rules file."""

from dataclasses import dataclass

from yaml import Node

from kernvet.engine.rules.diagnostics import Span
from kernvet.engine.rules.document import Document

SUPPRESS_KEYS = ("glob", "rules", "function", "reason")


@dataclass(frozen=True, slots=True)
class SuppressEntry:
    span: Span
    globs: tuple[str, ...]
    rules: tuple[str, ...]
    functions: tuple[str, ...] = ()


def suppress_entry(document: Document, node: Node) -> SuppressEntry:
    given = document.record(node, SUPPRESS_KEYS, {"glob": '"vendor/**"', "rules": "[psb-aliasing]"})
    items = {key: document.items(value) for key, value in given.items()}

    def texts(key: str) -> tuple[str, ...]:
        return tuple(document.text(item).value for item in items.get(key, ()))

    globs = tuple(map(document.glob, items["glob"]))
    return SuppressEntry(document.span(node), globs, texts("rules"), texts("function"))
